#include "symbols/jit/jit.h"
#include "tests/support/check.h"

static const char *name_at(const struct jit *jit, uint64_t address)
{
	const struct jit_code *code = jit_find(jit, address, UINT64_MAX);

	return code ? code->symbol.mangled : "nothing";
}

Test(jit_formats, maps_read_the_same_however_they_were_saved)
{
	static const char *const maps[] = {
		"1000 10 one\n2000 10 two words\n",
		"\xef\xbb\xbf"
		"1000 10 one\r\n\r\n2000 10 two words\r\n",
		"0x1000 0x10 one\n\n  0x2000\t10  two words \n3000 1",
		"2000 10 stale\n1000 10 one\nnonsense\n2000 10 two words",
	};

	array_each(map, maps) {
		scoped(memory) char *text = xstrdup(*map);
		scoped(jit) struct jit jit = {};

		jit_parse_map(&jit, text);
		cr_expect_str_eq(name_at(&jit, 0x1000), "one");
		cr_expect_str_eq(name_at(&jit, 0x1010), "nothing");
		cr_expect_str_eq(name_at(&jit, 0x200f), "two words");
		cr_expect_str_eq(name_at(&jit, 0x3000), "nothing");
	}
}

Test(jit_formats, a_map_that_is_read_again_replaces_the_old_one)
{
	scoped(jit) struct jit jit = {};
	size_t first_left = 0;

	for (int round = 0; round < 100; round++) {
		scoped(memory) char *text = xformat("1000 10 round %02d\n", round);

		jit_parse_map(&jit, text);
		first_left = first_left ?: jit.arena.left;
	}
	cr_expect_str_eq(name_at(&jit, 0x1000), "round 99");
	cr_expect_eq(jit.arena.left, first_left);
}

static const char *name_at_fork(const struct jit *jit, uint64_t address, uint64_t time)
{
	const struct jit_code *code = jit_find_at_fork(jit, address, time, true);

	return code ? code->symbol.mangled : "nothing";
}

Test(jit_formats, a_child_gets_no_name_that_may_be_from_after_the_fork)
{
	char text[] = "1000 10 old\n1000 10 new\n2000 10 only\n3000 10 early\n3000 10 last\n";
	scoped(jit) struct jit jit = {.age = {.not_before = 100, .not_after = 120}};

	jit_parse_map(&jit, text);
	cr_expect_str_eq(name_at_fork(&jit, 0x1000, 130), "new");
	cr_expect_str_eq(name_at_fork(&jit, 0x3000, 130), "last");
	cr_expect_str_eq(name_at_fork(&jit, 0x3000, 110), "nothing");
	cr_expect_str_eq(name_at_fork(&jit, 0x3000, 90), "early");
	cr_expect_str_eq(name_at_fork(&jit, 0x1000, 90), "nothing");
	cr_expect_str_eq(name_at_fork(&jit, 0x2000, 90), "only");
}
