/* The types of system call arguments: what BPF copies for each, and how it is shown. */
#pragma once

#include "base/out.h"
#include "base/vec.h"
#include "bpf/tracer_shared.h"

struct argument {
	const struct argument_type *type;
	uint64_t value;
	const struct piece *piece; /* NULL if nothing was copied */
	bool for_json;		   /* which does its own quoting and escaping */
};

/* The name stands for the bits of `mask` being `value`. */
struct constant {
	uint32_t mask, value;
	const char *name;
};

struct argument_type {
	const char *name;
	void (*print)(struct out *out, const struct argument *argument);
	enum capture capture;
	const struct constant *constants; /* ends with one that has no name */
};

const struct argument_type *argument_type_find(const char *name);
/* A pointer whose memory was not copied is shown as its address. */
void argument_print(struct out *out, const struct argument *argument);
/* As in perf, a line leaves out a zero, unless that has a name or is a descriptor. */
bool argument_is_worth_showing(const struct argument *argument);
void print_constants(struct out *out, const struct argument *argument);
/* "ENOENT". The text lasts until `buffer` ends. */
const char *errno_name(int errnum, char buffer[static 16]);

/* constants.c */
const struct argument_type *constant_set_find(const char *name);
