#include <pthread.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "format/reader.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"

#define MODES 24

static struct writer_options options_of(uint64_t mode)
{
	return (struct writer_options){
		.pipe_mode = mode & 1, .swapped = mode & 2, .zstd_level = mode & 4 ? 1 : 0};
}

static enum encoding encoding_of(uint64_t mode)
{
	return (enum encoding)(mode / 8 % 3);
}

static void check_ledger(const struct reader *reader, const struct synthetic *made)
{
	cr_assert_eq(reader->meta.events.count, SYNTHETIC_EVENTS);
	for (size_t i = 0; i < SYNTHETIC_EVENTS; i++) {
		const struct event *event = reader->meta.events.items[i];
		const struct account *read = &reader->ledger.accounts.items[i];
		const struct account *written = &made->accounts[i];
		struct balance balance = ledger_balance(&reader->ledger, event);
		struct attr attr = made->meta.events.items[i]->attr;

		attr.is.size = event->attr.is.size;
		cr_assert_arr_eq(event->attr.bytes, attr.bytes, sizeof(attr));
		cr_assert_str_eq(event->name, made->meta.events.items[i]->name);
		cr_assert_eq(balance.kept, written->kept);
		cr_assert_eq(balance.filtered, written->filtered.count);
		cr_assert_eq(balance.filtered_period, written->filtered.period);
		cr_assert_eq(balance.lost, written->total_lost);
		cr_assert_str_eq(read->filter, written->filter);
		cr_assert_str_eq(read->clauses.items[1].text, "cpu == 2");
		cr_assert_eq(read->clauses.items[1].drops.count,
			     written->clauses.items[1].drops.count);
	}
}

static void check_reads_back(int fd, const struct synthetic *made)
{
	scoped(reader) struct reader reader = {};
	const struct record *record;
	size_t seen = 0;

	OK(reader_open(&reader, fd_path(fd).text, &(struct reader_options){}));
	records_each(written, made->records.data, made->records.size) {
		if (written->type != RECORD_SAMPLE)
			continue;
		do {
			OK(reader_next(&reader, &record));
			cr_assert_not_null(record);
		} while (record->header->type != RECORD_SAMPLE);

		const struct expected_sample *expected = &made->samples.items[seen++];
		const struct sample *sample = &record->sample;

		cr_assert(!memcmp(record->header, written, written->size) &&
			  record->event->index == expected->event && sample->ip == expected->ip &&
			  sample->time == expected->time && sample->period == expected->period &&
			  sample->code_page_size == expected->code_page_size);
	}
	do {
		OK(reader_next(&reader, &record));
		cr_assert(!record || record->header->type != RECORD_SAMPLE);
	} while (record);
	OK(reader_damage(&reader));
	check_ledger(&reader, made);
}

Test(round_trip, holds_in_every_mode_encoding_and_byte_order)
{
	for (uint64_t seed = 0; seed < (uint64_t)MODES * 10; seed++) {
		scoped(synthetic) struct synthetic made;
		const struct writer_options options = options_of(seed);

		synthetic_make(&made, seed, seed < MODES ? 3000 : 60, encoding_of(seed));

		scoped(fd) int fd = synthetic_write(&made, &options);

		check_reads_back(fd, &made);
	}
}

struct drip {
	int from, to;
	uint64_t random;
};

/* Waits until each piece is taken, so that the reader really meets every boundary. */
static void *drip_pieces(void *argument)
{
	struct drip *drip = argument;
	char piece[300];
	ssize_t size;

	while ((size = read(drip->from, piece, 1 + random_below(&drip->random, sizeof(piece)))) >
		       0 &&
	       !write_all(drip->to, piece, (size_t)size))
		for (int waiting = 1; waiting && !ioctl(drip->to, FIONREAD, &waiting);)
			sched_yield();
	close(drip->to);
	return NULL;
}

Test(round_trip, holds_in_any_chunking_of_a_pipe, .timeout = 60)
{
	for (uint64_t seed = 0; seed < MODES; seed++) {
		scoped(synthetic) struct synthetic made;
		const struct writer_options options = options_of(seed);
		pthread_t thread;
		int ends[2];

		synthetic_make(&made, seed, 80, encoding_of(seed));
		cr_assert_eq(pipe(ends), 0);

		scoped(fd) int fd = synthetic_write(&made, &options);
		struct drip drip = {fd, ends[1], seed};

		pthread_create(&thread, NULL, drip_pieces, &drip);
		check_reads_back(ends[0], &made);
		pthread_join(thread, NULL);
		close(ends[0]);
	}
}

Test(round_trip, ordering_gives_every_sample_once_and_by_time)
{
	for (uint64_t seed = 0; seed < MODES; seed++) {
		scoped(synthetic) struct synthetic made;
		scoped(reader) struct reader reader = {};
		const struct writer_options options = options_of(seed);
		const struct record *record;
		uint64_t latest = 0, checksum = 0;

		synthetic_make(&made, seed, 2000, encoding_of(seed));

		scoped(fd) int fd = synthetic_write(&made, &options);

		OK(reader_open(&reader, fd_path(fd).text,
			       &(struct reader_options){.ordered = true}));
		for (OK(reader_next(&reader, &record)); record; OK(reader_next(&reader, &record))) {
			if (record->header->type != RECORD_SAMPLE)
				continue;
			cr_assert_geq(record->sample.time, latest);
			latest = record->sample.time;
			checksum += record->sample.ip;
		}
		vec_each(sample, &made.samples)
			checksum -= sample->ip;
		cr_assert_eq(checksum, 0);
	}
}
