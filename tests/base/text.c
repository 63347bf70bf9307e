#include "base/text.h"

#include <inttypes.h>

#include "base/json.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

Test(text, numbers_come_out_as_from_printf)
{
	for (uint64_t random = 3, i = 0; i < 2000; i++) {
		scoped(out) struct out out = {};
		uint64_t value = random_next(&random) >> i % 64;
		int width = (int)random_below(&random, 50) - 25;
		scoped(memory) char *expected =
			xformat("%*" PRIu64 "%*" PRId64 "%*" PRIx64, width, value, width,
				(int64_t)~value, width, value);

		out_u64(&out, value, width);
		out_i64(&out, (int64_t)~value, width);
		out_hex(&out, value, width);
		cr_assert_str_eq(out_text(&out), expected);
	}
}

Test(text, numbers_that_dont_fit_are_refused)
{
	uint64_t value;

	cr_expect(parse_u64("18446744073709551615", &value) && value == UINT64_MAX);
	cr_expect_not(parse_u64("18446744073709551616", &value));
	cr_expect_not(parse_u64("-1", &value));
	cr_expect(parse_size("3M", &value) && value == 3 * MIB);
	cr_expect_not(parse_size("99999999999G", &value));
}

Test(text, control_characters_and_bad_bytes_are_spelt_out)
{
	scoped(out) struct out out = {};

	out_safe_str(&out, "\033[2J\xc2\x9b\xff caf\xc3\xa9");
	cr_expect_str_eq(out_text(&out), "\\x1b[2J\\xc2\\x9b\\xff caf\xc3\xa9");
}

Test(text, json_is_utf8_and_safe_in_a_script_element)
{
	scoped(out) struct out out = {};

	json_string(&(struct json){.out = &out}, NULL, "</script>\"\n\xff\xed\xa0\x80");
	cr_expect_null(strpbrk(out_text(&out), "<\n\xff\xed"));
	cr_expect(strstr(out_text(&out), "\\\""));
}
