/*
 * Looks into a thread from outside, while it is blocked. That takes the right to trace it, but
 * doesn't stop it. So what is found holds only if the thread turns out not to have run meanwhile.
 */
#pragma once

#include "bpf/waits_shared.h"
#include "format/sample.h"

/* For the registers of a sample. */
struct peeked_registers {
	uint64_t values[64];
};

/* What /proc tells: only the stack pointer and the pc. False if it runs, or may not be seen. */
bool peek_at_call(uint32_t pid, uint32_t tid, struct circumstances *circumstances,
		  struct user_registers *registers);
/* Appends as much of the stack as a sample can hold. False if there is more of it. */
bool peek_at_stack(uint32_t tid, uint64_t sp, struct bytes *out);
/* Appends the pc, and the return addresses that the frame pointers in such a dump lead to. */
void peek_follow_frames(const struct user_registers *registers, const uint8_t *dump, size_t size,
			uint32_t most, struct bytes *chain);
/* In perf's numbering. They lie in `room`. */
struct registers registers_as_sampled(const struct user_registers *registers,
				      struct peeked_registers *room);
