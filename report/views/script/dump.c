/* -D: every record in the order of the file, as bytes and decoded. */
#include <ctype.h>
#include <inttypes.h>

#include "report/views/script/printer.h"

#define BYTES_PER_LINE 16

static void print_bytes(struct out *out, const uint8_t *bytes, size_t size)
{
	for (size_t start = 0; start < size; start += BYTES_PER_LINE) {
		size_t count = MIN(size - start, BYTES_PER_LINE);

		out_printf(out, ".  %04zx: ", start);
		for (size_t i = 0; i < count; i++) {
			out_char(out, ' ');
			out_hex(out, bytes[start + i] >> 4, 0);
			out_hex(out, bytes[start + i] & 15, 0);
		}
		out_repeat(out, ' ', 2 + 3 * (ptrdiff_t)(BYTES_PER_LINE - count));
		for (size_t i = 0; i < count; i++)
			out_char(out, isprint(bytes[start + i]) ? (char)bytes[start + i] : '.');
		out_char(out, '\n');
	}
}

static void print_sample(struct out *out, const struct record *record)
{
	const struct sample *sample = &record->sample;
	uint64_t type = record->event->attr.is.sample_type;

	out_printf(out,
		   "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		   " addr: %#" PRIx64 "\n",
		   record->header->misc, (int32_t)sample->pid, (int32_t)sample->tid, sample->ip,
		   sample->period, sample->addr);
	if (type & PERF_SAMPLE_CALLCHAIN)
		out_printf(out, "... FP chain: nr:%u\n", sample->callchain_count);
	for (uint32_t i = 0; i < sample->callchain_count; i++)
		out_printf(out, "..... %2u: %016" PRIx64 "\n", i, sample->callchain[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		out_printf(out, "... branch stack: nr:%u\n", sample->branch_count);
	for (uint32_t i = 0; i < sample->branch_count; i++)
		out_printf(out, "..... %2u: %016" PRIx64 " -> %016" PRIx64 "\n", i,
			   sample->branches[i].from, sample->branches[i].to);
	for (uint32_t i = 0; i < sample->read_count; i++)
		out_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64 "\n",
			   sample_counter(sample, i).id, sample_counter(sample, i).value);
	if (type & PERF_SAMPLE_STACK_USER)
		out_printf(out, "... ustack: size %" PRIu64 "\n", sample->stack_size);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		out_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		out_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		out_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->phys_addr);
}

void script_dump(struct out *out, const struct record *record)
{
	const struct record_header *header = record->header;

	out_printf(out, "\n%#" PRIx64 " [%#x]: event: %u\n.\n. ... raw event: size %u bytes\n",
		   record->offset, header->size, header->type, header->size);
	print_bytes(out, (const uint8_t *)header, header->size);
	out_char(out, '\n');
	if (record->sample.cpu != ANY_CPU)
		out_printf(out, "%u ", record->sample.cpu);
	out_printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ",
		   record->sample.time == NO_TIME ? 0 : record->sample.time, record->offset,
		   header->size);
	if (header->type == RECORD_SAMPLE)
		print_sample(out, record);
	else
		script_print_record(out, record);
}
