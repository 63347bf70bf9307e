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

/* As the task left user space: the start of the kernel's pt_regs. */
struct user_registers {
#if defined(__TARGET_ARCH_x86) || defined(__x86_64__)
	__u64 before[4], fp, between[11], pc, cs, flags, sp;
#define IS_32_BIT(registers) ((__u16)(registers)->cs == 0x23)
#define LINK_REGISTER(registers) 0
#define HAS_LINK_REGISTER 0
#else
	__u64 before[29], fp, link, sp, pc, state;
#define IS_32_BIT(registers) ((registers)->state & 0x10)
#define LINK_REGISTER(registers) ((registers)->link)
#define HAS_LINK_REGISTER 1
#endif
};

/* Room before a walk's registers, for the head of another program's message. */
#define ENVELOPE_WORDS 12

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
