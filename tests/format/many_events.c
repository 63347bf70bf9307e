#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "format/limits.h"
#include "format/reader.h"
#include "format/verdict.h"
#include "tests/support/check.h"
#include "tests/support/synthetic.h"

#define TRIES 3

struct label {
	char text[32];
};

static struct label label_of(uint32_t index)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), "system:event%u", index);
	return label;
}

/* Tracepoints that come in threes of one config, and are named by records as in an old pipe. */
static void add_event(struct synthetic *made, uint32_t index)
{
	const struct attr attr = {.is = {.type = PERF_TYPE_TRACEPOINT,
					 .size = ATTR_MIN_BYTES,
					 .config = index / 3,
					 .sample_period = 1,
					 .sample_type = PERF_SAMPLE_IDENTIFIER}};
	const struct record_header header = {.type = RECORD_ATTR};
	size_t start = bytes_begin_record(&made->records, &header, sizeof(header));

	bytes_add(&made->records, &attr, ATTR_MIN_BYTES);
	bytes_u64(&made->records, index + 1);
	bytes_end_record(&made->records, start);
}

static void add_name_and_records(struct synthetic *made, uint32_t index)
{
	const struct event_type_record type = {{.type = RECORD_EVENT_TYPE}, index / 3};
	const struct lost_record lost = {{RECORD_LOST, 0, sizeof(lost)}, index + 1, 1};
	const struct record_header sample = {RECORD_SAMPLE, MODE_USER, 16};
	size_t start = bytes_begin_record(&made->records, &type.header, sizeof(type));

	bytes_text(&made->records, label_of(index).text);
	bytes_end_record(&made->records, start);
	bytes_add(&made->records, &sample, sizeof(sample));
	bytes_u64(&made->records, index + 1);
	bytes_add(&made->records, &lost, sizeof(lost));
}

enum phase {
	PHASE_READING,
	PHASE_JUDGING,
	PHASE_WRITING,
	PHASE_OPENING,
	PHASES,
};

/* Of CPU time. */
struct stopwatch {
	uint64_t since_ns, least_ns[PHASES];
};

static void lap(struct stopwatch *watch, enum phase phase)
{
	const uint64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - watch->since_ns;

	watch->since_ns += spent_ns;
	watch->least_ns[phase] = MIN(watch->least_ns[phase] ?: UINT64_MAX, spent_ns);
}

static void time_events(struct stopwatch *watch, uint32_t count)
{
	scoped(synthetic) struct synthetic made = {};
	scoped(reader) struct reader reader = {};
	scoped(reader) struct reader again = {};
	scoped(verdict) struct verdict verdict = {};
	scoped(writer) struct writer writer = {};
	scoped(fd) int copy = memfd_create("copy", 0);
	const struct record *record;

	for (uint32_t i = 0; i < count; i++)
		add_event(&made, i);
	for (uint32_t i = 0; i < count; i++)
		add_name_and_records(&made, i);

	scoped(fd) int fd = synthetic_write(&made, &(struct writer_options){.pipe_mode = true});

	watch->since_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	OK(reader_open(&reader, fd_path(fd).text, &(struct reader_options){.ordered = true}));
	do
		OK(reader_next(&reader, &record));
	while (record);
	OK(reader_damage(&reader));
	lap(watch, PHASE_READING);
	OK(verdict_reach(&verdict, &reader.ledger, &reader.meta, true));
	lap(watch, PHASE_JUDGING);
	OK(writer_open(&writer, copy, &reader.meta, &(struct writer_options){}));
	OK(writer_finish(&writer));
	lap(watch, PHASE_WRITING);
	OK(reader_open(&again, fd_path(copy).text, &(struct reader_options){}));
	lap(watch, PHASE_OPENING);

	uint32_t named = 0;

	vec_each(event, &again.meta.events)
		named += !strcmp((*event)->name, label_of((*event)->index).text);
	cr_assert_eq(named, count);
}

/* With 32 times the events, a linear cost grows 32 times and a quadratic one 1,024 times. */
Test(many_events, cost_in_proportion_to_their_number)
{
	struct stopwatch few = {}, many = {};

	for (int i = 0; i < TRIES; i++) {
		time_events(&few, MAX_EVENTS / 32);
		time_events(&many, MAX_EVENTS);
	}
	for (enum phase phase = 0; phase < PHASES; phase++) {
		const uint64_t growth = many.least_ns[phase] / few.least_ns[phase];

		cr_expect_lt(growth, 128, "phase %d took %d times as long", phase, (int)growth);
	}
}
