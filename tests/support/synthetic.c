#include "tests/support/synthetic.h"

#include <sys/mman.h>

#include "tests/support/check.h"
#include "tests/support/random.h"

#define ALWAYS                                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |         \
	 PERF_SAMPLE_CODE_PAGE_SIZE)
#define HAS(field) (attr->sample_type & PERF_SAMPLE_##field)
#define RECORDS_PER_ROUND 16

static void add_words(struct synthetic *made, size_t count)
{
	while (count--)
		bytes_u64(&made->records, random_next(&made->random));
}

static void add_counted(struct synthetic *made, size_t words_between, size_t words_each)
{
	uint64_t count = random_below(&made->random, 5);

	bytes_u64(&made->records, count);
	add_words(made, words_between + count * words_each);
}

static void add_registers(struct synthetic *made, uint64_t mask)
{
	uint64_t abi = random_below(&made->random, 3);

	bytes_u64(&made->records, abi);
	add_words(made, abi ? count_bits(mask) : 0);
}

static void add_long_fields(struct synthetic *made, const struct perf_event_attr *attr)
{
	size_t times = count_bits(attr->read_format & 3);
	size_t each = 1 + count_bits(attr->read_format & (PERF_FORMAT_ID | FORMAT_LOST));
	uint64_t stack_words = random_below(&made->random, 4);

	if (HAS(READ) && attr->read_format & PERF_FORMAT_GROUP)
		add_counted(made, times, each);
	else if (HAS(READ))
		add_words(made, times + each);
	if (HAS(CALLCHAIN))
		add_counted(made, 0, 1);
	if (HAS(RAW)) {
		bytes_u32(&made->records, 12);
		bytes_text(&made->records, "eleven long");
	}
	if (HAS(BRANCH_STACK))
		add_counted(made, !!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX), 3);
	if (HAS(REGS_USER))
		add_registers(made, attr->sample_regs_user);
	if (HAS(STACK_USER))
		bytes_u64(&made->records, stack_words * 8);
	if (HAS(STACK_USER) && stack_words) {
		add_words(made, stack_words);
		bytes_u64(&made->records, 8);
	}
	add_words(made,
		  !!(HAS(WEIGHT) | HAS(WEIGHT_STRUCT)) + !!HAS(DATA_SRC) + !!HAS(TRANSACTION));
	if (HAS(REGS_INTR))
		add_registers(made, attr->sample_regs_intr);
	add_words(made, !!HAS(PHYS_ADDR) + !!HAS(CGROUP) + !!HAS(DATA_PAGE_SIZE));
}

static void add_sample(struct synthetic *made, const struct event *event, uint64_t time)
{
	const struct perf_event_attr *attr = &event->attr.is;
	const struct record_header header = {RECORD_SAMPLE, MODE_USER};
	const struct expected_sample sample = {event->index, random_next(&made->random), time,
					       random_below(&made->random, 9999),
					       random_next(&made->random)};
	size_t start = bytes_begin_record(&made->records, &header, sizeof(header));

	bytes_u64(&made->records, event_first_id(event));
	bytes_u64(&made->records, sample.ip);
	add_words(made, !!HAS(TID));
	bytes_u64(&made->records, time);
	add_words(made, !!HAS(ADDR));
	if (HAS(ID))
		bytes_u64(&made->records, event_first_id(event));
	add_words(made, !!HAS(STREAM_ID) + !!HAS(CPU));
	bytes_u64(&made->records, sample.period);
	add_long_fields(made, attr);
	bytes_u64(&made->records, sample.code_page_size);
	bytes_end_record(&made->records, start);
	vec_push(&made->samples, sample);
	made->accounts[event->index].kept++;
}

static void add_event(struct synthetic *made, uint32_t index, enum encoding encoding)
{
	static const char *const names[SYNTHETIC_EVENTS] = {"first", "cpu_core/cycles/", "a b"};
	const uint64_t optional = (PERF_SAMPLE_WEIGHT_STRUCT * 2 - 1) & ~(uint64_t)PERF_SAMPLE_AUX;
	struct account *account = &made->accounts[index];
	struct attr attr = {
		.is = {.type = PERF_TYPE_SOFTWARE, .config = index, .sample_id_all = 1}};
	struct event *event;

	attr.is.sample_type = ALWAYS | (random_next(&made->random) & optional);
	if (attr.is.sample_type & PERF_SAMPLE_WEIGHT)
		attr.is.sample_type &= ~(uint64_t)PERF_SAMPLE_WEIGHT_STRUCT;
	attr.is.read_format = random_below(&made->random, 16) | FORMAT_LOST;
	attr.is.branch_sample_type = random_next(&made->random) & PERF_SAMPLE_BRANCH_HW_INDEX;
	attr.is.sample_regs_user = random_below(&made->random, 64);
	attr.is.sample_regs_intr = random_below(&made->random, 64);
	attr.is.precise_ip = random_below(&made->random, 4);
	attr.is.exclude_kernel = random_below(&made->random, 2);
	OK(meta_add_event(&made->meta, &attr, &event));
	OK(meta_add_id(&made->meta, event, 100 + index));
	OK(event_set_name(event, names[index], strlen(names[index]) + 1));
	*account = (struct account){.desc_flags = DESC_ENGINE_BPF | DESC_OWN_RING,
				    .totals_flags = TOTALS_HAS_LOST,
				    .filter = xstrdup("ip > 1, cpu == 2")};
	vec_push(&account->clauses, (struct clause){xstrdup("ip > 1")});
	vec_push(&account->clauses, (struct clause){xstrdup("cpu == 2")});
	extension_add_description(&made->records, encoding, event, account);
}

static void add_drops(struct synthetic *made, const struct event *event, uint64_t time,
		      enum encoding encoding)
{
	struct account *account = &made->accounts[event->index];
	const uint64_t id = event_first_id(event), count = 1 + random_below(&made->random, 99);
	const struct filtered_record filtered = {{}, id, time, 1, count % 2, count, count * 3};
	const struct lost_record lost = {{RECORD_LOST}, id, count + 1};

	extension_add_filtered(&made->records, encoding, &filtered);
	account_add_filtered(account, &filtered);
	trailer_end_record(&made->records,
			   bytes_begin_record(&made->records, &lost.header, sizeof(lost)),
			   &event->attr.is, &(struct sample){.id = id, .time = time});
	account->total_lost += lost.count;
}

void synthetic_make(struct synthetic *made, uint64_t seed, size_t records, enum encoding encoding)
{
	const struct record_header round = {RECORD_FINISHED_ROUND, 0, sizeof(round)};

	*made = (struct synthetic){.random = seed};
	for (uint32_t i = 0; i < SYNTHETIC_EVENTS; i++)
		add_event(made, i, encoding);
	for (size_t i = 1; i <= records; i++) {
		const struct event *event =
			made->meta.events.items[random_below(&made->random, SYNTHETIC_EVENTS)];
		/* Out of order, but by less than a round. */
		uint64_t time = (i + random_below(&made->random, RECORDS_PER_ROUND)) * 1000;

		if (random_below(&made->random, 5))
			add_sample(made, event, time);
		else
			add_drops(made, event, time, encoding);
		if (i % RECORDS_PER_ROUND == 0)
			bytes_add(&made->records, &round, sizeof(round));
	}
	vec_each(event, &made->meta.events) {
		struct account *account = &made->accounts[(*event)->index];

		account->total_filtered = account->filtered;
		extension_add_closing_loss(&made->records, *event, account->total_lost);
		extension_add_totals(&made->records, encoding, *event, account);
	}
}

int synthetic_write(struct synthetic *made, const struct writer_options *options)
{
	scoped(writer) struct writer writer = {};
	int fd = memfd_create("recording", 0);

	OK(writer_open(&writer, fd, &made->meta, options));
	OK(writer_write(&writer, made->records.data, made->records.size));
	OK(writer_finish(&writer));
	lseek(fd, 0, SEEK_SET);
	return fd;
}

void synthetic_destroy(struct synthetic *made)
{
	array_each(account, made->accounts)
		account_destroy(account);
	meta_destroy(&made->meta);
	bytes_destroy(&made->records);
	vec_free(&made->samples);
}
