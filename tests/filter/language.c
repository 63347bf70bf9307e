#include "base/out.h"
#include "filter/filter.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

static struct sift_error *resolve(const char *path, uint64_t *id)
{
	*id = strlen(path);
	return NULL;
}

static uint32_t judge(const char *text, const struct sample *sample)
{
	scoped(filter) struct filter filter = {};

	OK(filter_parse(&filter, text, resolve));
	return filter_judge(&filter, sample, &(struct filter_task){"a long task name", 5, 6, 3});
}

static void refused(const char *text, const char *words)
{
	scoped(filter) struct filter filter = {};

	must_fail(filter_parse(&filter, text, resolve), words);
}

static bool write_comparison(struct out *out, uint64_t *random, const struct sample *sample)
{
	static const char *const names[] = {"ip", "addr", "period"};
	static const char *const operators[] = {"==", "!=", "<", "<=", ">", ">=", "&"};
	const uint32_t term = random_below(random, 3), operator= random_below(random, 7);
	const uint64_t left = (uint64_t[]){sample->ip, sample->addr, sample->period}[term];
	const uint64_t right = (uint64_t)random_below(random, 6) - 2;

	out_printf(out, term ? "%s %s %#llx" : "%s%s%llu", names[term], operators[operator],
		   (unsigned long long)right);
	return (bool[]){left == right, left != right, left<right, left <= right, left> right,
			left >= right, left & right}[operator];
}

/* Writes a random expression, and works out its value on the way. */
static bool write_expression(struct out *out, uint64_t *random, const struct sample *sample,
			     int depth)
{
	const uint32_t kind = depth ? random_below(random, 5) : 4;

	if (kind == 4)
		return write_comparison(out, random, sample);
	out_str(out, kind == 3 ? "!(" : "(");

	bool value = write_expression(out, random, sample, depth - 1);

	if (kind < 3) {
		out_str(out, (const char *[]){" || ", " && ", ", "}[kind]);

		bool other = write_expression(out, random, sample, depth - 1);

		value = kind ? value && other : value || other;
	}
	out_char(out, ')');
	return value != (kind == 3);
}

Test(language, the_table_agrees_with_the_expression)
{
	for (uint64_t seed = 0; seed < 5000; seed++) {
		scoped(out) struct out text = {};
		uint64_t random = seed;
		struct sample sample = {};

		sample.ip = (uint64_t)random_below(&random, 6) - 2;
		sample.addr = (uint64_t)random_below(&random, 6) - 2;
		sample.period = random_below(&random, 4);

		bool value = write_expression(&text, &random, &sample, 5);

		if ((judge(out_text(&text), &sample) == FILTER_KEPT) != value)
			cr_assert_fail("%s", out_text(&text));
	}
}

Test(language, the_comma_binds_loosest_and_the_first_failing_clause_is_blamed)
{
	const struct sample sample = {.ip = 1, .cpu = 2};

	cr_expect_eq(judge("ip == 1 || ip == 2, cpu == 3", &sample), 1);
	cr_expect_eq(judge("ip == 1 || ip == 2 && cpu == 3", &sample), FILTER_KEPT);
	cr_expect_eq(judge("ip == 1 && cpu == 2, ip > 1, cpu > 2", &sample), 2);
}

Test(language, what_is_unknown_of_a_task_decides_nothing)
{
	static const struct {
		const char *text;
		uint32_t verdict;
	} cases[] = {
		{"uid == 5", FILTER_UNDECIDED},
		{"!(uid == 5), ip == 1", FILTER_UNDECIDED},
		{"uid == 5, ip == 2", 1},
		{"ip == 2, uid == 5", 0},
		{"uid == 9 || ip == 1", FILTER_KEPT},
		{"gid == 6", FILTER_KEPT},
	};
	const struct filter_task task = {"name", 5, 6, 3, FIELD_BIT(FIELD_UID)};

	array_each(each, cases) {
		scoped(filter) struct filter filter = {};

		OK(filter_parse(&filter, each->text, resolve));
		cr_expect_eq(filter_judge(&filter, &(struct sample){.ip = 1}, &task), each->verdict,
			     "%s", each->text);
	}
}

Test(language, each_term_reads_its_own_field)
{
	static const char *const truths[] = {"id == 1",
					     "pid == 2",
					     "tid == 3",
					     "time == 4",
					     "txn == 5",
					     "weight == 6",
					     "weight1 == 6",
					     "weight2 == 7",
					     "ins_lat == 7",
					     "weight3 == 8",
					     "p_stage_cyc == 8",
					     "retire_lat == 8",
					     "phys_addr == 9",
					     "code_pgsz == 10",
					     "data_pgsz == 11",
					     "uid == 5",
					     "gid == 6",
					     "cgroup == /ab",
					     "comm == \"a long task nam\"",
					     "mem_op == store",
					     "mem_lvl == l3",
					     "mem_lvlnum == l3",
					     "mem_snoop == peer",
					     "mem_remote == remote",
					     "mem_lock == locked",
					     "mem_dtlb == l2_miss",
					     "mem_blk == by_addr",
					     "mem_hops == hops2"};
	const struct sample sample = {.id = 1,
				      .pid = 2,
				      .tid = 3,
				      .time = 4,
				      .transaction = 5,
				      .weight = 6,
				      .weight2 = 7,
				      .weight3 = 8,
				      .phys_addr = 9,
				      .code_page_size = 10,
				      .data_page_size = 11,
				      .data_src = PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVLNUM, L3) |
						  BIT(39) | PERF_MEM_S(REMOTE, REMOTE) |
						  PERF_MEM_S(LOCK, LOCKED) | PERF_MEM_S(TLB, L2) |
						  PERF_MEM_S(TLB, MISS) | PERF_MEM_S(BLK, ADDR) |
						  PERF_MEM_S(HOPS, 2)};

	array_each(truth, truths) {
		scoped(memory) char *lie = xstrdup(*truth);

		*strchr(lie, '=') = '!';
		cr_expect_eq(judge(*truth, &sample), FILTER_KEPT, "%s", *truth);
		cr_expect_eq(judge(lie, &sample), 0, "%s", lie);
	}
}

Test(language, an_error_points_at_its_place_and_suggests)
{
	refused("ip > 1, perod < 5", "'period'");
	refused("ip > 1, perod < 5", "ip > 1, perod < 5\n");
	refused("ip > 1, perod < 5", "        ^");
	refused("mem_op == lod", "load");
	refused("cgroup < /a", "==");
	refused("(ip > 1", "never closed");
	refused("ip > 0x10000000000000000", "^");
	refused("", "term");
}

Test(language, size_and_nesting_have_limits)
{
	scoped(out) struct out text = {};

	for (int i = 0; i < FILTER_MAX_STEPS; i++)
		out_printf(&text, "%sip != %d", i ? "," : "", i);
	cr_expect_eq(judge(out_text(&text), &(struct sample){.ip = 1000}), 1000);
	out_str(&text, ",ip != 1");
	refused(out_text(&text), "1024");
	text.size = 0;
	out_repeat(&text, '(', 20000);
	refused(out_text(&text), "64");
}
