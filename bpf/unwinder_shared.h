/* What the unwinding program shares with its loader. */
#pragma once

#include "bpf/unwind_table.h"

#define UNWINDER_TABLES 4096
/* With its head, a message must fit in one record. */
#define MESSAGE_WORDS 8064

struct unwinder_constants {
	__u64 address_mask; /* a return address may be signed above this */
	__u32 max_frames, pid_namespace;
};

enum message_kind {
	MESSAGE_WHOLE,	  /* the words are a call chain, which reaches the start of its thread */
	MESSAGE_GUESSED,  /* one that gets there by the frame pointer of a file without rules */
	MESSAGE_TOO_DEEP, /* one that has the most frames allowed */
	MESSAGE_DUMP,	  /* they are the stack, for as far as it could be read */
	MESSAGE_CUT_DUMP, /* its top */
	MESSAGE_NO_STACK, /* an exec has taken the old one away, and not yet begun the new */
};

/* It goes into the ring just before the sample that it is about. Its words follow it. */
struct stack_message {
	__u64 sp; /* of user space, as the sample has it */
	__u16 kind, count;
	__u32 spent_ns;
};

enum code_kind {
	CODE_OTHER, /* which gets no table */
	CODE_FILE,
	CODE_VDSO,
	CODE_JIT, /* all the anonymous code of one process */
};

/* For a table that was missing. */
struct table_request {
	__u64 identity; /* of the code; never the same again once that has changed */
	__u64 address;
	__u32 tid, kind;
};
