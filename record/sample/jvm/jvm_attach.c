#include "record/sample/jvm/jvm_attach.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define LISTEN_PATIENCE_NS (4 * NS_PER_S)
#define ANSWER_PATIENCE_S 10
#define LISTEN_POLL_US 2000
/* The most that a JVM's file of counters can be set to. */
#define MAX_COUNTERS_BYTES (2 * MIB)

static int open_tmp(pid_t pid)
{
	scoped(memory) char *path = xformat("/proc/%d/root/tmp", pid);

	return open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void jvm_address_open(struct jvm_address *jvm, pid_t pid)
{
	struct task_status status;

	*jvm = (struct jvm_address){.pid = pid,
				    .inner_pid = pid,
				    .process = (int)syscall(SYS_pidfd_open, pid, 0),
				    .tmp = open_tmp(pid),
				    .uid = geteuid(),
				    .gid = getegid()};
	if (!proc_status(pid, &status))
		return;
	jvm->inner_pid = status.inner_pid ?: pid;
	jvm->uid = status.uid;
	jvm->gid = status.gid;
}

bool jvm_is_alive(const struct jvm_address *jvm)
{
	struct task_status status;

	if (jvm->process >= 0)
		return poll(&(struct pollfd){.fd = jvm->process, .events = POLLIN}, 1, 0) <= 0;
	return proc_status(jvm->pid, &status) && !status.is_zombie;
}

/* `word` may name a file of further options. */
static bool leads_to_option(pid_t pid, const char *word, const char *option)
{
	static const char other_form[] = "-XX:VMOptionsFile=";
	const char *name = *word == '@'			   ? word + 1
			   : starts_with(word, other_form) ? word + strlen(other_form)
							   : NULL;

	if (!name)
		return false;

	scoped(memory) char *path =
		xformat("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);
	size_t size;
	scoped(memory) char *text =
		fd >= 0 && (uint64_t)status.st_size <= MIB ? read_fd(fd, &size) : NULL;

	return text && strstr(text, option);
}

static bool has_option(pid_t pid, const char *file, const char *option)
{
	static const char *const variables[] = {
		"JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_OPTIONS="};
	scoped(memory) char *path = xformat("/proc/%d/%s", pid, file);
	size_t size = 0;
	scoped(memory) char *words = read_file(path, &size);

	for (const char *word = words; words && word < words + size; word += strlen(word) + 1) {
		if (equal(word, option) || leads_to_option(pid, word, option))
			return true;
		array_each(variable, variables)
			if (starts_with(word, *variable) && strstr(word, option))
				return true;
	}
	return false;
}

bool jvm_was_given(const struct jvm_address *jvm, const char *option)
{
	return has_option(jvm->pid, "cmdline", option) || has_option(jvm->pid, "environ", option);
}

/* The first of the digits that follow this counter's name says whether the JVM can be attached. */
static bool counters_deny_attaching(const char *path)
{
	static const char name[] = "sun.rt.jvmCapabilities";
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);
	size_t size = 0;
	scoped(memory) char *counters = fd >= 0 && (uint64_t)status.st_size <= MAX_COUNTERS_BYTES
						? read_fd(fd, &size)
						: NULL;
	const char *at = counters ? memmem(counters, size, name, sizeof(name)) : NULL;

	if (!at)
		return false;
	for (at += sizeof(name); at < counters + size && !*at;)
		at++;
	return *at == '0';
}

/* The counters know of options from anywhere, but they can be turned off. */
static bool is_attaching_disabled(const struct jvm_address *jvm)
{
	scoped(memory) char *tmp = xformat("/proc/self/fd/%d", jvm->tmp);
	scoped(strings) string_vec names = {};

	list_folder(AT_FDCWD, tmp, &names);
	vec_each(name, &names) {
		scoped(memory) char *path = xformat("%s/%s/%d", tmp, *name, jvm->inner_pid);

		if (starts_with(*name, "hsperfdata_") && counters_deny_attaching(path))
			return true;
	}
	return jvm_was_given(jvm, "-XX:+DisableAttachMechanism");
}

static bool has_thread(pid_t pid, const char *name)
{
	scoped(memory) u32_vec tids = {};

	proc_threads(pid, &tids);
	vec_each(tid, &tids) {
		scoped(memory) char *comm = read_setting("/proc/%d/task/%u/comm", pid, *tid);

		if (comm && equal(comm, name))
			return true;
	}
	return false;
}

static bool is_stopped(pid_t pid)
{
	scoped(memory) char *status = read_setting("/proc/%d/status", pid);

	return status && strcasestr(status, "\nState:\tT"); /* by a signal, or by a debugger */
}

static bool catches_quit(pid_t pid)
{
	scoped(memory) char *status = read_setting("/proc/%d/status", pid);
	const char *line = status ? strstr(status, "\nSigCgt:") : NULL;

	return line && strtoull(line + strlen("\nSigCgt:"), NULL, 16) & BIT(SIGQUIT - 1);
}

/*
 * A JVM serves only its own user, and root if it can tell that, which in a user namespace it can't.
 * Whoever connects counts, so a child becomes that user and connects our socket.
 */
static void connect_as_owner(const struct jvm_address *jvm, int channel,
			     const struct sockaddr_un *address)
{
	const pid_t child = jvm->uid == geteuid() ? -1 : fork();

	if (child > 0) {
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		return;
	}
	if (!child && (setegid(jvm->gid) < 0 || seteuid(jvm->uid) < 0))
		_exit(1);

	const int status = connect(channel, (const struct sockaddr *)address, sizeof(*address));

	if (!child)
		_exit(status < 0);
}

/* -1 unless the JVM itself listens: its socket may be left from another with that pid. */
static int open_channel(const struct jvm_address *jvm)
{
	const struct timeval patience = {.tv_sec = ANSWER_PATIENCE_S};
	scoped(memory) char *name = xformat(".java_pid%d", jvm->inner_pid);
	scoped(fd) int file = openat(jvm->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct ucred peer = {};
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || !S_ISSOCK(status.st_mode))
		return -1;

	scoped(fd) int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	connect_as_owner(jvm, channel, &address);
	getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	return peer.pid == jvm->pid ? take_fd(&channel) : -1;
}

static enum jvm_answer converse(int channel)
{
	/* The protocol's version, the operation and its three arguments, each with a NUL. */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	char reply[256], status[3] = "";
	size_t total = 0;
	ssize_t got;

	if (send(channel, request, sizeof(request), MSG_NOSIGNAL) < 0)
		return JVM_SILENT;
	while (total < MIB && (got = TEMP_FAILURE_RETRY(read(channel, reply, sizeof(reply)))) > 0) {
		for (size_t i = 0; i < (size_t)got && total + i < sizeof(status) - 1; i++)
			status[total + i] = reply[i];
		total += (size_t)got;
	}
	return !total ? JVM_SILENT : equal(status, "0\n") ? JVM_WROTE_MAP : JVM_REFUSED;
}

static bool send_quit(const struct jvm_address *jvm)
{
	return (jvm->process >= 0 ? syscall(SYS_pidfd_send_signal, jvm->process, SIGQUIT, NULL, 0)
				  : kill(jvm->pid, SIGQUIT)) == 0;
}

static enum jvm_answer wake_and_converse(struct jvm_address *jvm)
{
	const uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + LISTEN_PATIENCE_NS;

	if (!send_quit(jvm))
		return JVM_FORBIDDEN;
	while (jvm_is_alive(jvm) && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		usleep(LISTEN_POLL_US);

		scoped(fd) int channel = open_channel(jvm);

		if (channel >= 0)
			return converse(channel);
	}
	jvm->was_signalled = true;
	return JVM_SILENT;
}

/*
 * The JVM heeds only a file of its own user's, and a user namespace's /tmp can't hold one of ours.
 * These ids are the calling thread's alone.
 */
static bool create_as_owner(const struct jvm_address *jvm, const char *name)
{
	struct stat status;

	unlinkat(jvm->tmp, name, 0);

	const gid_t gid = (gid_t)setfsgid(jvm->gid);
	const uid_t uid = (uid_t)setfsuid(jvm->uid);
	scoped(fd) int file = openat(jvm->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	setfsuid(uid);
	setfsgid(gid);
	return file >= 0 && fstat(file, &status) == 0 && status.st_uid == jvm->uid;
}

static enum jvm_answer start_listener(struct jvm_address *jvm)
{
	/* It starts after the thread that takes signals, and after old sockets have been removed.
	 */
	if (!has_thread(jvm->pid, "Service Thread"))
		return JVM_STARTING;
	if (is_attaching_disabled(jvm))
		return JVM_DISABLED;
	if (!has_thread(jvm->pid, "Signal Dispatch") || !catches_quit(jvm->pid))
		return JVM_NO_HANDLER;
	if (jvm->was_signalled)
		return JVM_SILENT;

	scoped(memory) char *name = xformat(".attach_pid%d", jvm->inner_pid);
	const enum jvm_answer answer =
		create_as_owner(jvm, name) ? wake_and_converse(jvm) : JVM_FORBIDDEN;

	unlinkat(jvm->tmp, name, 0);
	return answer;
}

static enum jvm_answer ask(struct jvm_address *jvm)
{
	if (jvm->tmp < 0 || (geteuid() && jvm->uid != geteuid()))
		return JVM_FORBIDDEN;
	if (is_stopped(jvm->pid))
		return JVM_STOPPED;

	scoped(fd) int channel = open_channel(jvm);

	return channel >= 0 ? converse(channel) : start_listener(jvm);
}

enum jvm_answer jvm_ask_for_map(struct jvm_address *jvm)
{
	const enum jvm_answer answer = jvm_is_alive(jvm) ? ask(jvm) : JVM_GONE;

	return answer == JVM_WROTE_MAP || jvm_is_alive(jvm) ? answer : JVM_GONE;
}

void jvm_address_destroy(struct jvm_address *jvm)
{
	fd_destroy(&jvm->process);
	fd_destroy(&jvm->tmp);
}
