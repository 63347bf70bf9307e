#include "symbols/stem.h"

#include "base/cleanup.h"
#include "tests/support/check.h"

Test(stems, lose_what_a_build_adds_and_nothing_else)
{
	static const struct {
		const char *name, *stem; /* NULL: the same */
	} cases[] = {
		{"f.constprop.0", "f"},
		{"f.isra.0.constprop.12.cold", "f"},
		{"f.part.3.lto_priv.0", "f"},
		{"f.cold.7", "f"},
		{"f.__uniq.2098407459.llvm.8BA12F00", "f"},
		{"f._omp_fn.0.isra.0", "f._omp_fn.0"},
		{"box::f(int) [clone .isra.0] [clone .cold]", "box::f(int)"},
		{"_ZN3box1fEi.part.0", "_ZN3box1fEi"},
		{"core::fmt::write::h0123456789abcdef.llvm.1234", "core::fmt::write"},
		{"_ZN4core3fmt5write17h0123456789abcdefE.llvm.1", "_ZN4core3fmt5writeE"},
		{"_RNvCs15kBYyAo9fc_3app4work", "_RNvC3app4work"},
		{"_RNvC3app3Csv", NULL},
		{"cache::hash_of_the_contents", NULL},
		{"f [clone .other]", NULL},
		{"strings.part", NULL},
		{"app.colder", NULL},
		{"app.cold.Start", NULL},
		{"f.isra.", NULL},
		{".cold", NULL},
		{"", NULL},
	};

	array_each(each, cases) {
		scoped(out) struct out stem = {};

		stem_print(&stem, each->name);
		cr_expect_str_eq(out_text(&stem), each->stem ?: each->name);
	}
}

Test(stems, of_v8_lose_the_tier_and_the_position_of_what_has_a_name)
{
	static const struct {
		const char *name, *stem;
	} cases[] = {
		{"JS:*f /a.js:5:13", "JS:f /a.js"},
		{"JS:^f node:fs:6:1", "JS:f node:fs"},
		{"LazyCompile:~f /a.js:5", "LazyCompile:f /a.js"},
		{"JS:* /a.js:5:13", "JS: /a.js:5:13"},
		{"py::f:/a.py", ""},
	};

	array_each(each, cases) {
		scoped(out) struct out stem = {};

		stem.size = stem_print_v8(&stem, each->name);
		cr_expect_str_eq(out_text(&stem), each->stem);
	}
}
