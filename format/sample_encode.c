/* The way back from sample_decode(), for the samples that a recorder makes itself. */
#include "format/limits.h"
#include "format/sample.h"

#define WORD sizeof(uint64_t)
/* The dump's two sizes and its spare word, the weights and the cgroup. */
#define WORDS_AFTER_DUMP 5

static void add_leading(struct bytes *out, uint64_t fields, const struct sample *sample)
{
	if (fields & PERF_SAMPLE_IDENTIFIER)
		bytes_u64(out, sample->id);
	if (fields & PERF_SAMPLE_IP)
		bytes_u64(out, sample->ip);
	if (fields & PERF_SAMPLE_TID) {
		bytes_u32(out, sample->pid);
		bytes_u32(out, sample->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		bytes_u64(out, sample->time);
	if (fields & PERF_SAMPLE_CPU) {
		bytes_u32(out, sample->cpu);
		bytes_u32(out, 0);
	}
	if (fields & PERF_SAMPLE_PERIOD)
		bytes_u64(out, sample->period);
}

/* A reader takes a dump that fills its room for one that was cut. */
static void add_dump(struct bytes *out, const struct sample *sample, size_t room)
{
	const size_t used = (size_t)MIN(sample->stack_size, room) & ~(WORD - 1);
	const bool is_cut = sample->stack_size > room || sample->stack_size == sample->stack_room;
	const size_t spare = is_cut && used ? 0 : WORD;

	bytes_u64(out, sample->stack_room ? used + spare : 0);
	if (!sample->stack_room)
		return;
	bytes_add(out, sample->stack, used);
	bytes_zeros(out, spare);
	bytes_u64(out, used);
}

void sample_encode(struct bytes *out, const struct perf_event_attr *attr,
		   const struct sample *sample, uint16_t misc)
{
	const struct record_header header = {RECORD_SAMPLE, misc, 0};
	const struct registers *registers = &sample->user_registers;
	const size_t start = bytes_begin_record(out, &header, sizeof(header));
	const uint64_t fields = attr->sample_type;

	add_leading(out, fields, sample);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		bytes_u64(out, sample->callchain_count);
		bytes_add(out, sample->callchain, sample->callchain_count * WORD);
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		bytes_u64(out, registers->abi);
	for (uint64_t left = fields & PERF_SAMPLE_REGS_USER ? attr->sample_regs_user : 0;
	     left && registers->abi; left &= left - 1) {
		uint64_t value = 0;

		registers_get(registers, (unsigned int)__builtin_ctzll(left), &value);
		bytes_u64(out, value);
	}
	if (fields & PERF_SAMPLE_STACK_USER)
		add_dump(out, sample,
			 excess(MAX_RECORD_BYTES, out->size - start + WORDS_AFTER_DUMP * WORD));
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
		bytes_u64(out, (uint32_t)sample->weight | (uint64_t)sample->weight2 << 32 |
				       (uint64_t)sample->weight3 << 48);
	if (fields & PERF_SAMPLE_CGROUP)
		bytes_u64(out, sample->cgroup);
	bytes_end_record(out, start);
}
