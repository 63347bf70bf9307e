#include "symbols/short_name.h"

#include "base/cleanup.h"
#include "tests/support/check.h"

Test(short_names, fold_arguments_and_hashes_and_nothing_else)
{
	static const struct {
		const char *name, *shortened; /* NULL: the same */
	} cases[] = {
		{"std::__detail::_Executor<__gnu_cxx::__normal_iterator<char const*, std::string>, "
		 "true>::_M_dfs",
		 "std::__detail::_Executor<…>::_M_dfs"},
		{"std::sort<int*, less<int> >", "std::sort<…>"},
		{"std::operator<< <std::char_traits<char> >", "std::operator<< <…>"},
		{"std::operator< <int>", "std::operator< <…>"},
		{"box<int>::operator->", "box<…>::operator->"},
		{"box<int>::operator<=>", "box<…>::operator<=>"},
		{"box<int>::operator()<long>", "box<…>::operator()<…>"},
		{"pick<(1>2), &box::operator>, int>::run", "pick<…>::run"},
		{"cooperator<int>::run", "cooperator<…>::run"},
		{"make[abi:cxx11]<int>", "make[abi:cxx11]<…>"},
		{"f::{lambda(std::vector<int>&)#1}::operator()",
		 "f::{lambda(std::vector<…>&)#1}::operator()"},
		{"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
		 "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop"},
		{"core::ptr::drop_in_place::<fn(u8) -> Vec<u8>>", "core::ptr::drop_in_place::<…>"},
		{"core::fmt::write::h0123456789abcdef.llvm.1234", "core::fmt::write"},
		{"core::fmt::num::<impl core::fmt::Display for u32>::fmt", NULL},
		{"cache::hash_of_the_contents", NULL},
		{"void java.lang.Object.<init>()", NULL},
		{"py::<module>:/app/main.py", NULL},
		{"JS:*<anonymous> a.js:1", NULL},
		{"cut<short", NULL},
		{"", NULL},
	};

	array_each(each, cases) {
		scoped(out) struct out out = {};

		short_name_print(&out, each->name);
		cr_expect_str_eq(out_text(&out), each->shortened ?: each->name);
	}
}
