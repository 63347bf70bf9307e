#include "format/verdict.h"

#include "tests/support/check.h"
#include "tests/support/random.h"

/* A recording of one event, as its ledger. */
struct books {
	struct meta meta;
	struct ledger ledger;
	struct verdict verdict;
	struct account *account;
};

static void books_destroy(struct books *books)
{
	verdict_destroy(&books->verdict);
	ledger_destroy(&books->ledger);
	meta_destroy(&books->meta);
}

static void open_books(struct books *books, uint32_t type, uint64_t config, uint64_t period)
{
	const struct attr attr = {.is = {.type = type, .config = config, .sample_period = period}};
	struct event *event;

	OK(meta_add_event(&books->meta, &attr, &event));
	OK(ledger_track_events(&books->ledger, &books->meta));
	books->account = books->ledger.accounts.items;
	*books->account = (struct account){
		.described = true,
		.closed = true,
		.totals_flags = TOTALS_HAS_COUNT | TOTALS_HAS_LOST,
		.measured = {.header.size = sizeof(struct coverage_record),
			     .flags = COVERAGE_HAS_TIMES | COVERAGE_HAS_COUNT | COVERAGE_ON_TASKS,
			     .cpus = 1,
			     .target_ns = NS_PER_S,
			     .running_ns = NS_PER_S,
			     .tick_ns = 4 * NS_PER_MS},
	};
}

static struct perf_event_attr *attr_of(const struct books *books)
{
	return &books->meta.events.items[0]->attr.is;
}

static const struct coverage *judge(struct books *books)
{
	verdict_destroy(&books->verdict);
	books->verdict = (struct verdict){};
	OK(verdict_reach(&books->verdict, &books->ledger, &books->meta, true));
	return books->verdict.coverages.items;
}

static struct reason gravest(const struct books *books)
{
	return books->verdict.reasons.items ? *books->verdict.reasons.items
					    : (struct reason){CAUSE_COUNT};
}

#define CLOSE(got, wanted) cr_expect_float_eq(got, wanted, 1e-9)

Test(coverage, each_gate_takes_its_share_of_what_reaches_it)
{
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1000);
	attr_of(&books)->exclude_kernel = 1;
	books.account->measured.setuid_ns = NS_PER_S;
	books.account->measured.running_ns = NS_PER_S / 2;
	books.account->measured.excluded = 1;
	books.account->measured.excluded_of = 2;
	books.account->throttled_ns = NS_PER_S / 4;
	books.account->throttles = books.account->unthrottles = 100;
	books.account->total_count = 100000;
	books.account->kept = books.account->total_lost = 50;

	const struct coverage *coverage = judge(&books);

	CLOSE(coverage->shares[CAUSE_SETUID], 1.0 / 2);
	CLOSE(coverage->shares[CAUSE_MULTIPLEXED], 1.0 / 4);
	CLOSE(coverage->shares[CAUSE_THROTTLED], 1.0 / 8);
	CLOSE(coverage->shares[CAUSE_EXCLUDED], 1.0 / 16);
	CLOSE(coverage->shares[CAUSE_BUFFER], 1.0 / 32);
	CLOSE(coverage->covered, 1.0 / 32);
	cr_expect_eq(gravest(&books).cause, CAUSE_SETUID);
}

Test(coverage, a_clock_is_not_blamed_for_time_that_was_not_the_targets)
{
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NS_PER_MS);
	books.account->kept = 899;
	CLOSE(judge(&books)->shares[CAUSE_UNACCOUNTED], 0.1);
	cr_expect(strstr(gravest(&books).finding, "unknown"));
	books.account->measured.absent_ns = 100 * NS_PER_MS;
	CLOSE(judge(&books)->covered, 1);
}

Test(coverage, one_sample_doesnt_stand_for_two_periods)
{
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 10000);
	books.account->measured.counters = books.account->kept = 1;
	books.account->total_count = 19000;
	CLOSE(judge(&books)->covered, 10500.0 / 19000);
	books.account->kept = 100;
	books.account->total_count = 1009000;
	CLOSE(judge(&books)->covered, 1);
}

Test(coverage, no_rate_is_advised_that_would_be_throttled)
{
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 50000);
	books.account->measured.counters = books.account->kept = 10000;
	books.account->measured.most_rate = 100000;
	judge(&books);
	cr_expect_eq(gravest(&books).cause, CAUSE_SHORT_LIVED);
	cr_expect(!strstr(gravest(&books).advice, "-c") && strstr(gravest(&books).advice, "-a"));
}

Test(coverage, a_small_cause_is_a_note_unless_it_is_most_of_what_a_filter_kept)
{
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	books.account->total_count = 1000000;
	books.account->kept = 999900;
	books.account->total_lost = 100;
	judge(&books);
	cr_expect(!books.verdict.warns && books.verdict.reasons.count == 1);
	cr_expect(strstr(gravest(&books).finding, "<0.1%"));
	books.account->kept = 100;
	books.account->total_filtered.count = 999800;
	judge(&books);
	cr_expect(books.verdict.warns);
	CLOSE(books.verdict.missing_share, 0.5);
}

Test(coverage, loss_with_room_in_the_buffer_is_not_advised_a_larger_one)
{
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 1);
	books.account->kept = 90000;
	books.account->total_lost = books.account->lost_by_cause[LOSS_KERNEL] = 10000;
	CLOSE(judge(&books)->shares[CAUSE_KERNEL], 0.1);
	cr_assert_eq(books.verdict.reasons.count, 1);
	cr_expect(strstr(gravest(&books).advice, "won't help. Try -c 40000."));
}

Test(coverage, a_throttle_ends_at_the_next_tick_though_its_task_sleeps_on)
{
	static const uint64_t times_ms[] = {10, 11, 20, 920};
	scoped(books) struct books books = {};

	open_books(&books, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1000);
	for (size_t i = 0; i < ARRAY_SIZE(times_ms); i++) {
		const struct throttle_record record = {
			{i % 2 ? RECORD_UNTHROTTLE : RECORD_THROTTLE, 0, sizeof(record)},
			times_ms[i] * NS_PER_MS,
			1,
			7};

		OK(ledger_add_records(&books.ledger, &books.meta, (const uint8_t *)&record,
				      sizeof(record)));
	}
	cr_expect_eq(judge(&books)->throttled_ns, 5 * NS_PER_MS);
}

static uint64_t any_size(uint64_t *seed)
{
	return random_below(seed, 3) ? random_next(seed) >> random_below(seed, 64) : 0;
}

Test(coverage, the_shares_add_up_to_one_whatever_a_file_claims)
{
	for (uint64_t round = 0, seed = 1; round < 5000; round++) {
		scoped(books) struct books books = {};

		open_books(&books, round % 2, round / 2 % 3, any_size(&seed) | 1);

		struct account *account = books.account;
		uint8_t *figures = (uint8_t *)&account->measured;

		for (size_t at = offsetof(struct coverage_record, target_ns);
		     at < sizeof(account->measured); at += 8)
			*(unaligned_u64 *)(figures + at) = any_size(&seed);
		account->measured.excluded_of |= 1;
		attr_of(&books)->freq = random_below(&seed, 2);
		attr_of(&books)->exclude_kernel = random_below(&seed, 2);
		account->kept = any_size(&seed);
		account->period = any_size(&seed);
		account->total_count = any_size(&seed);
		account->total_lost = any_size(&seed);
		account->lost_by_cause[LOSS_KERNEL] = any_size(&seed);
		account->throttled_ns = any_size(&seed);

		const struct coverage *coverage = judge(&books);
		double sum = coverage->covered;

		cr_assert(sum >= 0 && sum <= 1, "round %zu: %g", (size_t)round, sum);
		array_each(share, coverage->shares) {
			cr_assert_geq(*share, 0);
			sum += *share;
		}
		cr_assert_float_eq(sum, 1, 1e-9, "round %zu", (size_t)round);
	}
}

Test(coverage, only_nothing_prints_as_zero_and_only_all_as_a_hundred)
{
	cr_expect_str_eq(share_text(0).text, "0.0%");
	cr_expect_str_eq(share_text(1e-9).text, "<0.1%");
	cr_expect_str_eq(share_text(0.157).text, "15.7%");
	cr_expect_str_eq(share_text(0.99999).text, ">99.9%");
	cr_expect_str_eq(share_text(1).text, "100.0%");
}
