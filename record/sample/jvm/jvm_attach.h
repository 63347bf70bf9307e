/*
 * Asks a HotSpot JVM to write its JIT map, as `jcmd PID Compiler.perfmap` does. A JVM listens on a
 * socket in its /tmp once it has been sent SIGQUIT while a certain file exists. That signal would
 * end a JVM that has no handler yet, and make one that won't listen print its threads, so it is
 * sent only when neither is so.
 */
#pragma once

#include "record/target/proc.h"

struct jvm_address {
	pid_t pid, inner_pid;
	int process; /* a pidfd, or -1 where the kernel has none */
	int tmp;     /* the JVM's /tmp, which this keeps even if its container goes; or -1 */
	uid_t uid;
	gid_t gid;
	bool was_signalled; /* and didn't listen, so that is not tried again */
};

enum jvm_answer {
	JVM_WROTE_MAP,
	JVM_GONE,
	JVM_STARTING,
	JVM_STOPPED,
	JVM_NO_HANDLER,
	JVM_DISABLED,
	JVM_FORBIDDEN,
	JVM_SILENT,
	JVM_REFUSED,
};

void jvm_address_open(struct jvm_address *jvm, pid_t pid);
bool jvm_is_alive(const struct jvm_address *jvm);
/* Whether the JVM got this among its arguments, or in a variable that JVMs read options from. */
bool jvm_was_given(const struct jvm_address *jvm, const char *option);
/* Waits for the JVM, for some seconds at most. */
enum jvm_answer jvm_ask_for_map(struct jvm_address *jvm);
void jvm_address_destroy(struct jvm_address *jvm);
