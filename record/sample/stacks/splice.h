/*
 * Under --call-graph full a sample is still the kernel's, with whatever fields were asked for. What
 * the BPF unwinder found comes in a message just before it, and is spliced in here.
 */
#pragma once

#include "bpf/unwinder_shared.h"
#include "format/sample.h"

/*
 * Appends the sample, with a whole chain or with no more of a dump than is in use. `message` is the
 * last that came for its event and CPU, and may be empty or about a sample that was lost.
 * Returns the nanoseconds that the kernel spent on it.
 */
uint32_t splice_sample(struct bytes *out, const struct record_header *header,
		       const struct perf_event_attr *attr, const struct bytes *message);
