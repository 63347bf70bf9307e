#include "base/file.h"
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

static void follow(struct jit *jit, int fd, const void *added, size_t size, bool is_dump,
		   uint64_t oldest_time)
{
	struct stat status;

	cr_assert_eq(write_all(fd, added, size), 0);
	cr_assert_eq(fstat(fd, &status), 0);
	jit_follow(jit, fd, &status, is_dump, oldest_time);
}

static void follow_text(struct jit *jit, int fd, const char *text)
{
	follow(jit, fd, text, strlen(text), false, 0);
}

Test(jit_formats, a_map_is_followed_in_bounded_memory)
{
	scoped(fd) int fd = memfd_create("map", 0);
	scoped(jit) struct jit jit = {};
	scoped(out) struct out lines = {};

	follow_text(&jit, fd, "9000 10 lasting\n1000 10 cut sh");
	cr_expect_str_eq(name_at(&jit, 0x1000), "nothing");
	follow_text(&jit, fd, "ort\n");
	cr_expect_str_eq(name_at(&jit, 0x1000), "cut short");
	for (int round = 0; round < 50000; round++)
		out_printf(&lines, "%x 10 round %d\n", 0x1000 + 0x10 * (round % 10), round);
	follow_text(&jit, fd, out_text(&lines));
	cr_expect_str_eq(name_at(&jit, 0x1000), "round 49990");
	cr_expect_str_eq(name_at(&jit, 0x9000), "lasting");
	cr_expect_eq(jit.code.count, 31);
	jit.age.not_after = UINT64_MAX;
	cr_expect_str_eq(name_at_fork(&jit, 0x1000, 1), "nothing");

	/* Written anew, and longer than before. */
	cr_assert_eq(lseek(fd, 0, SEEK_SET), 0);
	out_str(&lines,
		"8000 10 the last of a map that was written anew, and longer than before\n");
	follow_text(&jit, fd, out_text(&lines));
	cr_expect_str_eq(name_at(&jit, 0x9000), "nothing");
	cr_expect_str_eq(name_at(&jit, 0x1000), "round 49990");
}

Test(jit_formats, a_jitdump_is_followed_however_it_is_cut)
{
	const uint32_t header[10] = {0x4a695444, 1, sizeof(header), 62};
	scoped(fd) int fd = memfd_create("dump", 0);
	scoped(jit) struct jit jit = {};
	scoped(out) struct out dump = {};

	out_bytes(&dump, (const char *)header, sizeof(header));
	for (uint64_t time = 1; time <= 100; time++) {
		const struct {
			uint32_t kind, size;
			uint64_t time, ids, vma, address, code_size, index;
			char name[8];
			uint64_t code;
		} load = {0, sizeof(load), time, 0, 0, 0x1000, 8, time, "name   ", time};

		out_bytes(&dump, (const char *)&load, sizeof(load));
	}
	for (size_t at = 0; at < dump.size; at += 37)
		follow(&jit, fd, dump.data + at, MIN(37, dump.size - at), true, 90);
	cr_expect_eq(jit.code.count, 11);
	for (uint64_t time = 90; time <= 100; time++) {
		const struct jit_code *code = jit_find(&jit, 0x1000, time);

		cr_assert_str_eq(code->symbol.mangled, "name   ");
		cr_assert_eq(*(const unaligned_u64 *)code->bytes, time);
	}
}
