/* The ordered reading has short cuts for plain samples. The unordered one is the reference. */
#include "format/reader.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"

#define SEEDS 60
#define ROUNDS 12
#define ROUND_NS 1000
#define HAS(field) (attr->sample_type & PERF_SAMPLE_##field)

static void add_event(struct synthetic *made)
{
	const uint64_t optional = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
				  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
				  PERF_SAMPLE_CALLCHAIN;
	struct attr attr = {.is = {.sample_period = 7, .sample_id_all = 1}};
	struct event *event;

	attr.is.freq = random_below(&made->random, 2);
	attr.is.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME |
			      (random_next(&made->random) & optional) |
			      (random_below(&made->random, 5) ? 0 : PERF_SAMPLE_CGROUP);
	OK(meta_add_event(&made->meta, &attr, &event));
	OK(meta_add_id(&made->meta, event, 100 + event->index));
}

static void add_words(struct synthetic *made, size_t count)
{
	while (count--)
		bytes_u64(&made->records, random_next(&made->random) | BIT(31));
}

/* Now and then, its call chain claims a frame too many or too few. */
static void add_sample(struct synthetic *made, const struct event *event, uint64_t time,
		       bool may_lie)
{
	const struct perf_event_attr *attr = &event->attr.is;
	const struct record_header header = {RECORD_SAMPLE, MODE_USER};
	const size_t start = bytes_begin_record(&made->records, &header, sizeof(header));
	const uint64_t frames = random_below(&made->random, 20);
	const uint64_t lies[] = {frames + 1, frames - 1, frames + BIT(61)};
	const uint32_t lie = random_below(&made->random, 300);

	bytes_u64(&made->records, event_first_id(event));
	add_words(made, !!HAS(IP) + !!HAS(TID));
	bytes_u64(&made->records, time);
	add_words(made, !!HAS(ADDR) + !!HAS(STREAM_ID) + !!HAS(CPU) + !!HAS(PERIOD));
	if (HAS(CALLCHAIN)) {
		bytes_u64(&made->records, may_lie && lie < ARRAY_SIZE(lies) ? lies[lie] : frames);
		add_words(made, frames);
	}
	add_words(made, !!HAS(CGROUP));
	bytes_end_record(&made->records, start);
}

/* A sorted run, with ties, that overlaps those of the round before. */
static void add_ring(struct synthetic *made, uint64_t round, bool may_lie)
{
	const struct record_header header = {.type = RECORD_SWITCH};
	const uint64_t end = (round + 2) * ROUND_NS;

	for (uint64_t time = end - ROUND_NS * 3 / 2; time < end;
	     time += random_below(&made->random, 40)) {
		const struct event *event =
			made->meta.events
				.items[random_below(&made->random, made->meta.events.count)];

		if (round % 4 || random_below(&made->random, 50))
			add_sample(made, event, time, may_lie);
		else
			trailer_end_record(
				&made->records,
				bytes_begin_record(&made->records, &header, sizeof(header)),
				&event->attr.is,
				&(struct sample){.id = event_first_id(event), .time = time});
	}
}

static int write_rounds(uint64_t seed)
{
	const struct record_header end = {RECORD_FINISHED_ROUND, 0, sizeof(end)};
	scoped(synthetic) struct synthetic made = {.random = seed};

	for (uint64_t i = 0; i <= seed % 3; i++)
		add_event(&made);
	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (uint32_t rings = 1 + random_below(&made.random, 9); rings; rings--)
			add_ring(&made, round, seed % 2);
		bytes_add(&made.records, &end, sizeof(end));
	}
	return synthetic_write(&made, &(struct writer_options){.zstd_level = seed % 5 == 0});
}

struct timed {
	uint64_t time, place, hash;
	bool is_sample;
};

struct outcome {
	VEC(struct timed) records;
	uint64_t hash; /* of the ledger and the damage */
};

static void outcome_destroy(struct outcome *outcome)
{
	vec_free(&outcome->records);
}

static void read_outcome(struct outcome *outcome, int fd, struct reader_options options)
{
	scoped(reader) struct reader reader = {};
	const struct record *record;

	OK(reader_open(&reader, fd_path(fd).text, &options));
	for (OK(reader_next(&reader, &record)); record; OK(reader_next(&reader, &record))) {
		const uint64_t hash = hash_bytes(record->header, record->header->size);

		if (record->sample.time != NO_TIME)
			vec_push(&outcome->records,
				 (struct timed){record->sample.time, outcome->records.count,
						hash_mix(hash_mix(hash, record->offset),
							 record->sample.period),
						record->header->type == RECORD_SAMPLE});
	}
	vec_each(account, &reader.ledger.accounts)
		outcome->hash = hash_mix(hash_mix(outcome->hash, account->kept), account->period);
	outcome->hash = hash_mix(hash_mix(outcome->hash, reader.damage.places),
				 reader.damage.skipped_bytes);
}

COMPARISON(by_time, struct timed)
{
	return COMPARE(a->time, b->time) ?: COMPARE(a->place, b->place);
}

/* With `samples_may_mix`, those between two other records are compared as a set. */
static uint64_t digest(const struct outcome *outcome, bool samples_may_mix)
{
	uint64_t hash = outcome->hash;

	vec_each(record, &outcome->records)
		hash = samples_may_mix && record->is_sample ? hash + record->hash
							    : hash_mix(hash, record->hash);
	return hash;
}

Test(ordering, is_a_stable_sort_with_the_same_ledger_and_damage)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scoped(fd) int fd = write_rounds(seed);
		scoped(outcome) struct outcome wanted = {};

		read_outcome(&wanted, fd, (struct reader_options){});
		vec_sort(&wanted.records, by_time);
		cr_assert_gt(wanted.records.count, 500);
		for (int mix = 0; mix < 2; mix++) {
			scoped(outcome) struct outcome got = {};

			read_outcome(
				&got, fd,
				(struct reader_options){.ordered = true, .samples_may_mix = mix});
			cr_assert_eq(digest(&got, mix), digest(&wanted, mix), "seed %d, mix %d",
				     (int)seed, mix);
		}
	}
}
