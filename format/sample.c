#include "format/sample.h"

#include <byteswap.h>

#include "format/cursor.h"

#define LEADING_FIELDS                                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |             \
	 PERF_SAMPLE_PERIOD)
#define USUAL_FIELDS (LEADING_FIELDS | PERF_SAMPLE_CALLCHAIN)
#define TRAILER_FIELDS (LEADING_FIELDS & ~(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD))
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/*
 * The order of the fields is written once, in decode_fields(). It is compiled three times: for
 * swapping in place, for plain reading, and for reading just the usual fields, which then needs no
 * register saved.
 */
#define SPECIALISED static inline __attribute__((always_inline))

/* These read from what is known to be there, and step past it. */
SPECIALISED uint64_t next_word(const uint8_t **next, enum swap swap)
{
	unaligned_u64 *at = (unaligned_u64 *)*next;
	uint64_t before = *at;

	*next += sizeof(*at);
	if (swap)
		*at = bswap_64(before);
	return swap == SWAP_TO_NATIVE ? bswap_64(before) : before;
}

SPECIALISED uint32_t next_half_word(const uint8_t **next, enum swap swap)
{
	unaligned_u32 *at = (unaligned_u32 *)*next;
	uint32_t before = *at;

	*next += sizeof(*at);
	if (swap)
		*at = bswap_32(before);
	return swap == SWAP_TO_NATIVE ? bswap_32(before) : before;
}

SPECIALISED uint64_t word(struct cursor *cursor, enum swap swap)
{
	const uint8_t *at = cursor_take(cursor, sizeof(uint64_t));

	return at ? next_word(&at, swap) : 0;
}

SPECIALISED uint32_t half_word(struct cursor *cursor, enum swap swap)
{
	const uint8_t *at = cursor_take(cursor, sizeof(uint32_t));

	return at ? next_half_word(&at, swap) : 0;
}

SPECIALISED const unaligned_u64 *words(struct cursor *cursor, uint64_t count, enum swap swap)
{
	unaligned_u64 *at = (unaligned_u64 *)cursor_array(cursor, count, sizeof(*at));

	for (uint64_t i = 0; swap && at && i < count; i++)
		at[i] = bswap_64(at[i]);
	return at;
}

static unsigned int words_per_counter(uint64_t read_format)
{
	return 1 + count_bits(read_format & (PERF_FORMAT_ID | FORMAT_LOST));
}

SPECIALISED void decode_counters(struct sample *sample, uint64_t format, struct cursor *cursor,
				 enum swap swap)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? word(cursor, swap) : 1;

	sample->read_count = (uint32_t)MIN(count, UINT16_MAX);
	sample->read = words(cursor,
			     count_bits(format & READ_TIMES) +
				     (uint64_t)sample->read_count * words_per_counter(format),
			     swap);
}

SPECIALISED void decode_branches(struct sample *sample, uint64_t type, struct cursor *cursor,
				 enum swap swap)
{
	static const uint8_t wide_fields[] = {4, 16, 20, 4, 24, 2, 26, 4, 30, 3, 0};
	uint64_t count = word(cursor, swap);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		word(cursor, swap);
	sample->branch_count = (uint32_t)count;
	sample->branches = cursor_array(cursor, count, sizeof(struct branch));
	for (uint64_t i = 0; swap && sample->branches && i < count; i++) {
		struct branch *branch = (struct branch *)&sample->branches[i];

		branch->from = bswap_64(branch->from);
		branch->to = bswap_64(branch->to);
		swap_bit_fields((uint8_t *)branch + 2 * sizeof(uint64_t), wide_fields, swap);
	}
	if (type & BRANCH_COUNTERS)
		words(cursor, count, swap);
}

SPECIALISED void decode_registers(struct registers *registers, uint64_t mask, struct cursor *cursor,
				  enum swap swap)
{
	registers->abi = word(cursor, swap);
	registers->mask = mask;
	registers->values = words(cursor, registers->abi ? count_bits(mask) : 0, swap);
}

SPECIALISED void decode_stack(struct sample *sample, struct cursor *cursor, enum swap swap)
{
	sample->stack_room = word(cursor, swap);
	sample->stack = cursor_take(cursor, sample->stack_room);
	sample->stack_size = sample->stack_room ? word(cursor, swap) : 0;
	cursor->overrun |= sample->stack_size > sample->stack_room;
}

static size_t leading_size(uint64_t fields)
{
	return count_bits(fields & LEADING_FIELDS) * sizeof(uint64_t);
}

/* Those but the identifier, which are known to be there. Returns where they end. */
SPECIALISED const uint8_t *decode_leading(struct sample *sample, uint64_t fields, const uint8_t *at,
					  enum swap swap)
{
	if (fields & PERF_SAMPLE_IP)
		sample->ip = next_word(&at, swap);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = next_half_word(&at, swap);
		sample->tid = next_half_word(&at, swap);
	}
	if (fields & PERF_SAMPLE_TIME)
		sample->time = next_word(&at, swap);
	if (fields & PERF_SAMPLE_ADDR)
		sample->addr = next_word(&at, swap);
	if (fields & PERF_SAMPLE_ID)
		sample->id = next_word(&at, swap);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sample->stream_id = next_word(&at, swap);
	if (fields & PERF_SAMPLE_CPU) {
		sample->cpu = next_half_word(&at, swap);
		next_half_word(&at, swap);
	}
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = next_word(&at, swap);
	return at;
}

SPECIALISED void decode_trailing(struct sample *sample, const struct perf_event_attr *attr,
				 struct cursor *cursor, enum swap swap)
{
	uint64_t fields = attr->sample_type;

	if (fields & PERF_SAMPLE_RAW) {
		sample->raw_size = half_word(cursor, swap);
		sample->raw = cursor_take(cursor, sample->raw_size);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(sample, attr->branch_sample_type, cursor, swap);
	if (fields & PERF_SAMPLE_REGS_USER)
		decode_registers(&sample->user_registers, attr->sample_regs_user, cursor, swap);
	if (fields & PERF_SAMPLE_STACK_USER)
		decode_stack(sample, cursor, swap);
	if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		sample->weight = word(cursor, swap);
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->weight2 = (uint16_t)(sample->weight >> 32);
		sample->weight3 = (uint16_t)(sample->weight >> 48);
		sample->weight &= UINT32_MAX;
	}
	if (fields & PERF_SAMPLE_DATA_SRC)
		sample->data_src = word(cursor, swap);
	if (fields & PERF_SAMPLE_TRANSACTION)
		sample->transaction = word(cursor, swap);
	if (fields & PERF_SAMPLE_REGS_INTR)
		decode_registers(&sample->interrupt_registers, attr->sample_regs_intr, cursor,
				 swap);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = word(cursor, swap);
	if (fields & PERF_SAMPLE_CGROUP)
		sample->cgroup = word(cursor, swap);
	if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = word(cursor, swap);
	if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = word(cursor, swap);
	if (fields & PERF_SAMPLE_AUX)
		cursor_take(cursor, word(cursor, swap));
}

SPECIALISED void decode_callchain(struct sample *sample, struct cursor *cursor, enum swap swap)
{
	uint64_t count = word(cursor, swap);

	sample->callchain_count = (uint32_t)count;
	sample->callchain = words(cursor, count, swap);
}

/* `fields` are those of `attr`, in which the caller may have told the compiler of some zeros. */
SPECIALISED size_t decode_fields(struct sample *sample, const struct perf_event_attr *attr,
				 uint64_t fields, const struct record_header *header,
				 enum swap swap)
{
	const uint8_t *at = (const uint8_t *)(header + 1);
	const size_t size = header->size;

	if (unlikely(size < sizeof(*header) + sample->leading_bytes))
		return 0;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		sample->id = next_word(&at, swap);

	struct cursor cursor = {decode_leading(sample, fields, at, swap),
				(const uint8_t *)header + size};

	if (fields & PERF_SAMPLE_READ)
		decode_counters(sample, attr->read_format, &cursor, swap);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		decode_callchain(sample, &cursor, swap);
	if (fields & ~(uint64_t)(USUAL_FIELDS | PERF_SAMPLE_READ))
		decode_trailing(sample, attr, &cursor, swap);
	return cursor.overrun ? 0 : size - cursor_left(&cursor);
}

static uint64_t fixed_period(const struct perf_event_attr *attr)
{
	return attr->freq ? 1 : attr->sample_period;
}

static void reset(struct sample *sample)
{
	*sample = (struct sample){.pid = NO_PID, .tid = NO_PID, .cpu = ANY_CPU, .time = NO_TIME};
}

__attribute__((noinline)) static size_t decode_any(struct sample *sample,
						   const struct perf_event_attr *attr,
						   const struct record_header *header)
{
	if (unlikely(sample->decoded_for != attr)) {
		reset(sample);
		sample->decoded_for = attr;
		sample->leading_bytes = leading_size(attr->sample_type);
		sample->period = fixed_period(attr);
	}
	return decode_fields(sample, attr, attr->sample_type, header, SWAP_NONE);
}

size_t sample_decode(struct sample *sample, const struct perf_event_attr *attr,
		     const struct record_header *header)
{
	const uint64_t fields = attr->sample_type;

	if (sample->decoded_for != attr || fields & ~(uint64_t)USUAL_FIELDS)
		return decode_any(sample, attr, header);
	return decode_fields(sample, attr, fields & USUAL_FIELDS, header, SWAP_NONE);
}

bool sample_swap(const struct perf_event_attr *attr, struct record_header *header, enum swap swap)
{
	struct sample sample = {.leading_bytes = leading_size(attr->sample_type)};

	return decode_fields(&sample, attr, attr->sample_type, header, swap) != 0;
}

struct skim skim_for(const struct perf_event_attr *attr)
{
	const uint64_t fields = attr->sample_type;
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const size_t leading_end = sizeof(struct record_header) + leading_size(fields);

	return (struct skim){
		.attr = attr,
		.applies = fields & PERF_SAMPLE_TIME && !(fields & ~(uint64_t)USUAL_FIELDS),
		.has_callchain = fields & PERF_SAMPLE_CALLCHAIN,
		.time_at = sizeof(struct record_header) + leading_size(fields & before_time),
		.period_at = fields & PERF_SAMPLE_PERIOD ? leading_end - sizeof(uint64_t) : 0,
		.leading_end = leading_end,
		.period = fixed_period(attr),
	};
}

struct counter_value sample_counter(const struct sample *sample, uint32_t index)
{
	uint64_t format = sample->decoded_for->read_format;
	size_t times = count_bits(format & READ_TIMES);
	/* A group has its times before the values; a single counter has them after its value. */
	size_t value_at =
		format & PERF_FORMAT_GROUP ? times + (size_t)index * words_per_counter(format) : 0;
	size_t id_at = value_at + 1 + (format & PERF_FORMAT_GROUP ? 0 : times);

	return (struct counter_value){sample->read[value_at],
				      format & PERF_FORMAT_ID ? sample->read[id_at] : sample->id};
}

int sample_id_position(const struct perf_event_attr *attr)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return 0;
	return attr->sample_type & PERF_SAMPLE_ID ? (int)count_bits(attr->sample_type & before)
						  : -1;
}

int trailer_id_position(const struct perf_event_attr *attr)
{
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (!attr->sample_id_all || sample_id_position(attr) < 0)
		return -1;
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return 1;
	return 1 + (int)count_bits(attr->sample_type & after);
}

static uint64_t trailer_fields(const struct perf_event_attr *attr)
{
	return attr && attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
}

size_t trailer_size(const struct perf_event_attr *attr)
{
	return count_bits(trailer_fields(attr)) * sizeof(uint64_t);
}

SPECIALISED void decode_trailer(struct sample *sample, const struct perf_event_attr *attr,
				const struct record_header *header, enum swap swap)
{
	const uint8_t *at = (const uint8_t *)header + header->size - trailer_size(attr);

	at = decode_leading(sample, trailer_fields(attr), at, swap);
	if (trailer_fields(attr) & PERF_SAMPLE_IDENTIFIER)
		sample->id = next_word(&at, swap);
}

void trailer_decode(struct sample *sample, const struct perf_event_attr *attr,
		    const struct record_header *header)
{
	reset(sample);
	decode_trailer(sample, attr, header, SWAP_NONE);
}

void trailer_swap(const struct perf_event_attr *attr, struct record_header *header)
{
	decode_trailer(&(struct sample){}, attr, header, SWAP_TO_NATIVE);
}

void trailer_end_record(struct bytes *bytes, size_t start, const struct perf_event_attr *attr,
			const struct sample *sample)
{
	uint64_t fields = trailer_fields(attr);

	bytes_pad(bytes, start);
	if (fields & PERF_SAMPLE_TID) {
		bytes_u32(bytes, sample->pid);
		bytes_u32(bytes, sample->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		bytes_u64(bytes, sample->time);
	if (fields & PERF_SAMPLE_ID)
		bytes_u64(bytes, sample->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		bytes_u64(bytes, sample->stream_id);
	if (fields & PERF_SAMPLE_CPU) {
		bytes_u32(bytes, sample->cpu);
		bytes_u32(bytes, 0);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		bytes_u64(bytes, sample->id);
	bytes_end_record(bytes, start);
}
