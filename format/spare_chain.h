/*
 * A stack dump shows only the top of one stack. Frame pointers lead further: past its end, and from
 * the C stack of a Go program back to its goroutine. So the recorder asks the kernel for both. perf
 * would print one after the other, so the chain is moved to where it doesn't look: to the end of
 * the dump's room, past the bytes in use. docs/format.md has the layout.
 */
#pragma once

#include "format/sample.h"

struct spare_chain {
	const unaligned_u64 *returns; /* the innermost first */
	uint32_t count;
	uint64_t dump_room; /* as it was without the chain */
};

/* In place, in a sample as the kernel wrote it. Its size stays the same. */
void spare_chain_stow(struct record_header *header, const struct perf_event_attr *attr);
struct spare_chain spare_chain_of(const struct sample *sample);
