#include "base/md5.h"

#include "base/out.h"
#include "tests/support/check.h"

/* The lengths are those around which the padding takes another block. The digests are md5sum's. */
Test(md5, agrees_with_md5sum_at_the_edges_of_a_block)
{
	static const struct {
		size_t size;
		const char *digest;
	} cases[] = {
		{0, "d41d8cd98f00b204e9800998ecf8427e"},   {55, "ef1772b6dff9a122358552954ad0df65"},
		{56, "3b0c8ac703f828b04c6c197006d17218"},  {64, "014842d480b571495a4a0363793f7367"},
		{130, "e016e4ccc7fdaea56fc377600b58c4cb"},
	};
	char letters[130];

	memset(letters, 'a', sizeof(letters));
	array_each(each, cases) {
		const struct md5 digest = md5_of(letters, each->size);
		scoped(out) struct out text = {};

		array_each(byte, digest.bytes)
			out_printf(&text, "%02x", *byte);
		cr_assert_str_eq(out_text(&text), each->digest);
	}
}
