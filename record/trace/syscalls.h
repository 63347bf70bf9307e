/* The system calls: their names, their arguments, and which of them are wanted. */
#pragma once

#include "base/error.h"
#include "record/trace/arguments.h"

struct parameter {
	const char *name;
	const struct argument_type *type;
};

struct syscall {
	const char *name; /* NULL: the headers don't know its number */
	struct parameter parameters[CALL_ARGUMENTS];
	uint32_t parameter_count;
	bool described, returns_address;
};

struct syscalls {
	struct syscall all[RULE_COUNT];
	struct rule rules[RULE_COUNT];
	struct arena names;
	char unknown_name[32];
	int tracefs;
	bool tried_tracefs;
};

/* Each selection is a list of names and globs. From a '!' on, they are the ones not wanted. */
MUST_USE struct sift_error *syscalls_open(struct syscalls **result, const string_vec *selections);
/* syscall_N for an unknown number, which lasts until the next one. */
const char *syscalls_name(struct syscalls *syscalls, uint64_t code);
const struct syscall *syscalls_describe(struct syscalls *syscalls, uint64_t code);
void syscalls_destroy(struct syscalls **syscalls);

/* signatures.c: "name:type name ...", with the types of arguments.c; or NULL. */
const char *signature_of(const char *name);
