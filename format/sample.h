/*
 * Samples, and the sample_id trailer that the kernel's other records end with. Which fields are
 * there depends on the event's attribute. A decoded sample points into its record.
 */
#pragma once

#include "format/attr.h"
#include "format/bytes.h"

#define NO_TIME UINT64_MAX

/* Markers in a call chain, which say whose addresses follow. */
#define CONTEXT_FIRST ((uint64_t)-4095)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct branch {
	uint64_t from, to;
	uint64_t mispredicted : 1, predicted : 1, in_transaction : 1, aborted : 1, cycles : 16,
		kind : 4, speculation : 2, new_kind : 4, privilege : 3, reserved : 31;
} PACKED;

struct registers {
	uint64_t abi; /* 0: there are none */
	uint64_t mask;
	const unaligned_u64 *values;
};

struct sample {
	const struct perf_event_attr *decoded_for;
	size_t leading_bytes; /* of the fields that are in the same place in each of its samples */
	uint64_t ip, time, addr, id, stream_id, period;
	uint32_t pid, tid, cpu;
	uint32_t callchain_count, branch_count, read_count, raw_size;
	const unaligned_u64 *callchain;
	const unaligned_u64 *read; /* see sample_counter() */
	const uint8_t *raw;
	const struct branch *branches;
	struct registers user_registers, interrupt_registers;
	const uint8_t *stack;
	uint64_t stack_size, stack_room;
	uint64_t weight;
	uint16_t weight2, weight3;
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
};

/*
 * Returns the bytes that the fields cover, with the header, or 0 if the record is too short.
 * `sample` must be zeroed before its first use; absent fields are reset only when `attr` changes.
 */
size_t sample_decode(struct sample *sample, const struct perf_event_attr *attr,
		     const struct record_header *header);
/*
 * Appends it as a record. The event may have only these fields: identifier, ip, task, time, CPU,
 * period, call chain, user registers and stack, the three weights, cgroup. A dump is cut to fit.
 */
void sample_encode(struct bytes *out, const struct perf_event_attr *attr,
		   const struct sample *sample, uint16_t misc);
/* The header is in native order before and after. False if the record is too short. */
bool sample_swap(const struct perf_event_attr *attr, struct record_header *header, enum swap swap);

/* Where time and period are in the samples of an event that has only the usual fields. */
struct skim {
	const struct perf_event_attr *attr;
	bool applies, has_callchain;
	size_t time_at, period_at, leading_end; /* from the header; a period_at of 0: it is fixed */
	uint64_t period;
};

struct skim skim_for(const struct perf_event_attr *attr);

/* A fraction of the cost of decoding. False unless its fields make up exactly the record. */
static inline bool skim_sample(const struct skim *skim, const struct record_header *header,
			       uint64_t *time, uint64_t *period)
{
	const uint8_t *bytes = (const uint8_t *)header;
	const size_t fixed_end = skim->leading_end + (skim->has_callchain ? sizeof(uint64_t) : 0);

	if (!skim->applies || header->size < fixed_end)
		return false;

	const uint64_t frames =
		skim->has_callchain ? *(const unaligned_u64 *)(bytes + skim->leading_end) : 0;

	*time = *(const unaligned_u64 *)(bytes + skim->time_at);
	*period =
		skim->period_at ? *(const unaligned_u64 *)(bytes + skim->period_at) : skim->period;
	return frames <= UINT16_MAX && fixed_end + frames * sizeof(uint64_t) == header->size;
}

/* One of the read_count counters that a sample carries under PERF_SAMPLE_READ. */
struct counter_value {
	uint64_t value, id;
};

struct counter_value sample_counter(const struct sample *sample, uint32_t index);

/* The register with this number in perf's numbering for the architecture. */
static inline bool registers_get(const struct registers *registers, unsigned int number,
				 uint64_t *value)
{
	if (!registers->abi || !(registers->mask & BIT(number)))
		return false;
	*value = registers->values[count_bits(registers->mask & (BIT(number) - 1))];
	return true;
}

/* Where the id is, in words from the start of a sample and from the end of a trailer; or -1. */
int sample_id_position(const struct perf_event_attr *attr);
int trailer_id_position(const struct perf_event_attr *attr);

size_t trailer_size(const struct perf_event_attr *attr);
/* `attr` may be NULL, for a record without one. The record must be large enough. */
void trailer_decode(struct sample *sample, const struct perf_event_attr *attr,
		    const struct record_header *header);
void trailer_swap(const struct perf_event_attr *attr, struct record_header *header);
/* Pads the record that began at `start`, appends its trailer and ends it. */
void trailer_end_record(struct bytes *bytes, size_t start, const struct perf_event_attr *attr,
			const struct sample *sample);
