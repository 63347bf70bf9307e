#include "replay/stack/stack_end.h"

#include "base/text.h"

const struct stack_end_kind stack_end_kinds[STACK_ENDS] = {
	[STACK_WHOLE] = {"whole", "are whole", "is whole"},
	[STACK_NO_FRAME_POINTER] = {"no_frame_pointer", "stop in code without frame pointers",
				    "stops in code without frame pointers"},
	[STACK_TOO_DEEP] = {"too_deep", "have more frames than the limit",
			    "has more frames than the limit"},
	[STACK_SMALL_DUMP] = {"small_dump", "are larger than their dump",
			      "is larger than its dump"},
	[STACK_SHORT_DUMP] = {"short_dump", "stop where the kernel could copy no more of them",
			      "stops where the kernel could copy no more of it"},
	[STACK_NO_FILE] = {"no_file", "stop in a binary that is not at hand",
			   "stops in a binary that is not at hand"},
	[STACK_UNLISTED] = {"unlisted", "stop in code that its JIT has not listed",
			    "stops in code that its JIT has not listed"},
	[STACK_NO_UNWIND_DATA] = {"no_unwind_data", "stop in code without unwind data",
				  "stops in code without unwind data"},
	[STACK_LEFT_CODE] = {"left_code", "stop where the unwind data leads to no code",
			     "stops where the unwind data leads to no code"},
	[STACK_SWITCHED] = {"switched", "go on in a stack that was not dumped",
			    "goes on in a stack that was not dumped"},
	[STACK_ARCHITECTURE] = {"architecture", "are of an architecture that can't be unwound",
				"is of an architecture that can't be unwound"},
	[STACK_UNKNOWN] = {"unknown", "may or may not be whole", "may or may not be whole"},
};

void stack_ends_add(struct stack_ends *sum, const struct stack_ends *part)
{
	sum->all += part->all;
	sum->is_estimate |= part->is_estimate;
	sum->largest_dump_bytes = MAX(sum->largest_dump_bytes, part->largest_dump_bytes);
	for (enum stack_end end = 0; end < STACK_ENDS; end++) {
		sum->counts[end] += part->counts[end];
		for (enum unwound_by by = 0; by < UNWOUND_WAYS; by++)
			sum->marked[by][end] += part->marked[by][end];
		vec_extend(&sum->by_binary[end], part->by_binary[end].count);
		for (size_t i = 0; i < part->by_binary[end].count; i++)
			sum->by_binary[end].items[i] += part->by_binary[end].items[i];
	}
}

void stack_ends_destroy(struct stack_ends *ends)
{
	array_each(counts, ends->by_binary)
		vec_free(counts);
}

/* Whatever its version or suffix: "__libc_start_main@@GLIBC_2.34", "runtime.goexit.abi0". */
static bool is_named(const char *function, const char *name)
{
	return starts_with(function, name) && strchr("@.", function[strlen(name)]);
}

enum frame_role role_by_name(const char *function)
{
	/* Of glibc, musl, bionic and Go. */
	static const char *const starts[] = {
		"_start",
		"__libc_start_main",
		"__libc_start_main_impl",
		"__libc_start_call_main",
		"_dl_start_user",
		"start_thread",
		"thread_start",
		"clone",
		"__clone",
		"__GI___clone",
		"clone3",
		"__clone3",
		"__GI___clone3",
		"__start_context",
		"libc_start_main_stage2",
		"__libc_init",
		"__start_thread",
		"runtime.goexit",
		"runtime.mstart",
		"runtime.rt0_go",
		"runtime.mcall",
		"runtime.morestack",
	};
	static const char *const interrupts[] = {"asm_",	 "el1h_64_",   "el1_irq",
						 "el1_sync",	 "page_fault", "async_page_fault",
						 "ret_from_intr"};

	array_each(name, starts)
		if (is_named(function, *name))
			return FRAME_START;
	array_each(prefix, interrupts)
		if (starts_with(function, *prefix))
			return FRAME_INTERRUPT;
	return ends_with(function, "_interrupt") ? FRAME_INTERRUPT
	       : equal(function, "main")	 ? FRAME_MAIN
						 : FRAME_ORDINARY;
}
