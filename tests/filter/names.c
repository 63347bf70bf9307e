#include <fnmatch.h>

#include "base/out.h"
#include "base/text.h"
#include "filter/findings.h"
#include "replay/spelling.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

#define MOST_PATTERNS 64

/* What a filter sees of one sample. */
struct seen {
	struct sample sample;
	const char *comm, *function;
};

/* Both tables, as any command runs them. */
static uint32_t verdict_on(const char *text, const struct seen *seen, uint32_t open_kinds)
{
	const struct filter_task task = {seen->comm};
	scoped(filter) struct filter filter = {};
	scoped(arena) struct arena arena = {};
	const struct spellings comm = {{seen->comm}},
			       function = spell_function(seen->function, &arena);
	bool matched[MOST_PATTERNS] = {};

	OK(filter_parse(&filter, text, NULL));
	cr_assert_leq(filter.patterns.count, MOST_PATTERNS);
	vec_each(pattern, &filter.patterns)
		matched[pattern - filter.patterns.items] = pattern_matches(
			pattern, pattern->term->kind == TERM_COMM ? &comm : &function);

	const uint32_t early = filter_judge(&filter, &seen->sample, &task);

	return early != FILTER_KEPT
		       ? early
		       : filter_judge_late(&filter, &seen->sample, &task, matched, open_kinds);
}

static bool keeps(const char *text, const char *function)
{
	return verdict_on(text, &(struct seen){.comm = "app", .function = function}, 0) ==
	       FILTER_KEPT;
}

static void is_refused(const char *text, const char *words)
{
	scoped(filter) struct filter filter = {};

	must_fail(filter_parse(&filter, text, NULL), words);
}

Test(name_filters, a_name_needs_no_quotes_where_its_end_is_plain)
{
	static const char *const names[] = {
		"libstdc++.so.6",
		"[kernel.kallsyms]",
		"foo*",
		"std::map<int, std::pair<int, char> >::at",
		"walk(int, char const*)",
		"(anonymous namespace)::run",
		"main.(*Tree).Walk",
		"Set::operator<",
		"Set::operator<<",
		"Set::operator()",
		"Set::operator[]",
		"Set::operator==",
		"Tree::~Tree",
		"memcpy@@GLIBC_2.14",
		"swap<int&>",
	};

	array_each(name, names) {
		scoped(memory) char *text =
			xformat("(sym == %s), sym != %s, period > 0", *name, *name);
		scoped(filter) struct filter filter = {};

		OK(filter_parse(&filter, text, NULL));
		cr_assert_eq(filter.clauses.count, 3, "%s", text);
		cr_expect_str_eq(filter.patterns.items[0].value, *name);
		cr_expect_str_eq(filter.patterns.items[1].value, *name);
	}
	is_refused("sym == operator new", "in quotes");
	cr_expect(keeps("sym == \"operator new\"", "_Znwm"));
}

Test(name_filters, what_is_typed_says_which_spelling_is_meant)
{
	const char *at = "_ZNSt6vectorIiSaIiEE2atEm", *serve = "_Z5serveRK7Request";

	cr_expect(keeps("sym == std::vector<int, std::allocator<int> >::at", at));
	cr_expect(keeps("sym == std::vector<…>::at", at));
	cr_expect(keeps("sym ~ *<…>::at", at));
	cr_expect(keeps("sym == std::vector<...>::at", at));
	cr_expect(keeps("sym == serve, sym == serve(Request const&), sym ~ _Z5s*", serve));
	cr_expect(keeps("sym ~ \"*(Request*\"", serve));
	cr_expect(!keeps("sym ~ *Request*", serve));
	cr_expect(!keeps("sym == serve(int)", serve));
	cr_expect(keeps("sym == memcpy, sym == memcpy@@GLIBC_2.14, sym ~ *cpy",
			"memcpy@@GLIBC_2.14"));
	cr_expect(keeps("sym == serve@plt, sym != serve", "_Z5serveRK7Request@plt"));
	cr_expect(keeps("sym == [unknown], sym ~ [unknown], !(sym ~ *)", UNKNOWN_NAME));
}

Test(name_filters, early_clauses_come_first_and_keep_their_numbers)
{
	const struct seen seen = {{.cpu = 1}, "app", "main"};

	cr_expect_eq(verdict_on("sym == other, cpu == 2, comm ~ b*", &seen, 0), 1);
	cr_expect_eq(verdict_on("sym == other, cpu == 1, comm ~ b*", &seen, 0), 2);
	cr_expect_eq(verdict_on("comm ~ *b, sym == other, cpu == 1", &seen, 0), 0);
	cr_expect_eq(verdict_on("sym == other || cpu == 1, sym != main", &seen, 0), 1);
}

Test(name_filters, only_a_prefix_of_a_command_is_left_to_the_kernel)
{
	static const char *const globs[] = {
		"*",  "a*",  "abcdefgh*", "abcdefghi**", "abcdefghijklmno*", "ab", "*b",
		"a?", "a*c", "[a]*",	  "a\\*"};
	static const char *const comms[] = {"",	       "a",	   "ab",	"a*",
					    "abcdefg", "abcdefgh", "abcdefghX", "abcdefghijklmno"};
	const ptrdiff_t prefixes = 6;

	array_each(glob, globs) {
		scoped(memory) char *text = xformat("comm ~ '%s'", *glob);
		scoped(filter) struct filter filter = {};

		OK(filter_parse(&filter, text, NULL));
		cr_expect_eq(filter_has_late_clauses(&filter), glob - globs >= prefixes, "%s",
			     text);
		cr_expect_eq(filter.steps.count == 0, glob - globs >= prefixes, "%s", text);
		array_each(comm, comms)
			cr_expect_eq(verdict_on(text,
						&(struct seen){.comm = *comm, .function = "f"},
						0) == FILTER_KEPT,
				     fnmatch(*glob, *comm, 0) == 0, "%s of %s", text, *comm);
	}
}

/* Writes a random expression about the function "ab" of the command "ab" on CPU 1. */
static bool write_truth(struct out *out, uint64_t *random, int depth)
{
	static const struct {
		const char *text;
		bool holds;
	} leaves[] = {{"sym == ab", true},   {"sym != ab", false}, {"stack ~ b*", false},
		      {"stack != a", true},  {"comm ~ a*", true},  {"comm ~ *a", false},
		      {"comm != ab", false}, {"cpu == 1", true},   {"cpu > 1", false}};
	const uint32_t kind = depth ? random_below(random, 4) : 3;

	if (kind == 3) {
		const uint32_t leaf = random_below(random, ARRAY_SIZE(leaves));

		out_str(out, leaves[leaf].text);
		return leaves[leaf].holds;
	}
	out_str(out, kind == 2 ? "!(" : "(");

	const bool left = write_truth(out, random, depth - 1);

	out_str(out, kind ? " || " : " && ");

	const bool right = write_truth(out, random, depth - 1);

	out_char(out, ')');
	return (kind ? left || right : left && right) != (kind == 2);
}

Test(name_filters, the_two_tables_agree_with_the_expression)
{
	for (uint64_t seed = 0; seed < 2000; seed++) {
		scoped(out) struct out text = {};
		uint64_t random = seed;
		bool holds[3];

		array_each(each, holds) {
			out_str(&text, each == holds ? "" : ", ");
			*each = write_truth(&text, &random, 3);
		}

		const uint32_t clause =
			verdict_on(out_text(&text), &(struct seen){{.cpu = 1}, "ab", "ab"}, 0);

		if (clause == FILTER_KEPT ? !holds[0] || !holds[1] || !holds[2] : holds[clause])
			cr_assert_fail("%s", out_text(&text));
	}
}

Test(name_filters, a_missing_frame_leaves_in_doubt_only_what_hangs_on_it)
{
	const struct seen seen = {{.cpu = 1}, "app", "main"};
	const uint32_t cut = KIND_BIT(TERM_STACK);

	cr_expect_eq(verdict_on("stack == other", &seen, cut), FILTER_UNDECIDED);
	cr_expect_eq(verdict_on("stack != other", &seen, cut), FILTER_UNDECIDED);
	cr_expect_eq(verdict_on("stack == main", &seen, cut), FILTER_KEPT);
	cr_expect_eq(verdict_on("stack == other || cpu == 1", &seen, cut), FILTER_KEPT);
	cr_expect_eq(verdict_on("stack == other, sym == other", &seen, cut), 1);
}

Test(name_filters, an_error_says_what_to_write)
{
	is_refused("sym < main", "~ for a glob");
	is_refused("sym !~ main", "!(sym ~ GLOB)");
	is_refused("sym = main", "== != ~");
	is_refused("cgroup ~ /a*", "only == and !=");
	is_refused("ip ~ 1", "== != < <= > >= &");
	is_refused("stack ==", "expected a name");
	is_refused("comm ~ abcdefghijklmnop*", "15 bytes");
	is_refused("sym == main || uid == 0", "a clause of its own");
	cr_expect(keeps("sym == main && uid == 0", "main"));
}

static void note_down(void *out, const char *text)
{
	out_str(out, text);
}

Test(name_filters, the_nearest_name_is_the_same_however_names_are_shared_out)
{
	static const char *const names[] = {"main",
					    "handle_reply",
					    "http::handle_request",
					    "handle_request",
					    "xhandle_request",
					    "handle_requesu",
					    "zz"};
	static const char *const cases[][2] = {
		{"sym == handle_requets", "The nearest is 'handle_request'"},
		{"sym ~ http::hnadle*", "The nearest is 'http::handle_request'"},
		{"sym == handle_rep*", "'handle_reply'. For a glob, use ~"},
		{"sym == mian", "The nearest is 'main'"},
		{"sym == 0", "never matched any name"}};

	array_each(each, cases) {
		for (uint32_t sharing = 0; sharing < BIT(ARRAY_SIZE(names)); sharing++) {
			scoped(findings) struct findings one = {};
			scoped(findings) struct findings other = {};
			scoped(filter) struct filter filter = {};
			scoped(out) struct out notes = {};

			OK(filter_parse(&filter, (*each)[0], NULL));
			array_each(name, names)
				findings_try(sharing & BIT(name - names) ? &one : &other, &filter,
					     0, &(struct spellings){{*name}});
			findings_add(&one, &other);
			findings_tell(&one, &filter, NULL, &(struct remarks){note_down, &notes});
			if (!ends_with(out_text(&notes), (*each)[1]))
				cr_assert_fail("%s", out_text(&notes));
		}
	}
}

Test(name_filters, a_tracepoint_keeps_all_that_does_not_name_code)
{
	static const char format[] =
		"\tfield:long ret;\toffset:8;\n\tfield:char dso[16];\toffset:16;\n";
	static const char *const cases[][3] = {
		{"ret < 0", "ret < 0"},
		{"name == \"a, sym == b\"", "name == \"a, sym == b\""},
		{"dso == x", "dso == x"},
		{"stack ~ main*", "stack ~ main*"},
		{"sym == f(int, int), ret < 0", "ret < 0", "sym == f(int, int)"},
		{"a || b, !(stack == f), c & CPUS{1,2}", "(a || b) && (c & CPUS{1,2})",
		 "!(stack == f)"},
	};
	scoped(filter) struct filter mixed = {};

	array_each(each, cases) {
		scoped(filter) struct filter filter = {};

		OK(filter_parse_for_tracepoint(&filter, (*each)[0], format));
		cr_assert_eq(filter.clauses.count, (*each)[2] ? 2 : 1, "%s", (*each)[0]);
		cr_expect_eq(filter.steps.count, 0);
		for (size_t i = 0; i < filter.clauses.count; i++) {
			cr_expect_str_eq(filter.clauses.items[i], (*each)[i + 1]);
			cr_expect_eq(filter.is_late.items[i],
				     i || starts_with((*each)[0], "stack"));
		}
	}
	must_fail(filter_parse_for_tracepoint(&mixed, "ret < 0 && sym == f", format),
		  "with commas");
	must_fail(filter_parse_for_tracepoint(&mixed, "pid == 1 || sym == f", format), "'pid'");
}
