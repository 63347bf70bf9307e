/* Why stacks stop early, where, and what would make them whole. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "report/views/notes.h"

#define MAX_STACK_DUMP_BYTES 65528
#define BINARIES_SHOWN 3

/* Who unwound the most of those that end so. UNWOUND_NOT stands for us, just now. */
static enum unwound_by mostly_by(const struct stack_ends *ends, enum stack_end end)
{
	enum unwound_by most = UNWOUND_IN_KERNEL;
	uint64_t unmarked = ends->counts[end];

	for (enum unwound_by by = UNWOUND_IN_KERNEL; by < UNWOUND_WAYS; by++) {
		unmarked -= ends->marked[by][end];
		most = ends->marked[by][end] > ends->marked[most][end] ? by : most;
	}
	return ends->marked[most][end] > unmarked ? most : UNWOUND_NOT;
}

/* The end of a sentence, with the advice. To be freed. */
static char *explain_small_dumps(const struct stack_ends *ends)
{
	const enum unwound_by by = mostly_by(ends, STACK_SMALL_DUMP);

	if (by == UNWOUND_AFTERWARDS)
		return xstrdup("their dump. Record with --call-graph full");
	if (by != UNWOUND_NOT && ends->marked[UNWOUND_IN_KERNEL][STACK_WHOLE])
		return xstrdup("their dump, which is taken only while the kernel lacks the unwind "
			       "rules for a stack");
	if (by != UNWOUND_NOT)
		return xstrdup(
			"their dump. Only the kernel unwinds more: that takes root, .eh_frame, "
			"and the /proc of the recorder's own pid namespace");
	/* The kernel takes the sample's other fields off the largest. */
	if (ends->largest_dump_bytes >= MAX_STACK_DUMP_BYTES - 4 * KIB)
		return xstrdup("the largest dump there is. Record as root with --call-graph full, "
			       "or build with frame pointers");
	return xformat("the %" PRIu64
		       " bytes that were dumped. Record with --call-graph full, or dwarf,%" PRIu64,
		       ends->largest_dump_bytes,
		       MIN(ends->largest_dump_bytes * 4, MAX_STACK_DUMP_BYTES));
}

static void note_small_dumps(const struct stack_ends *ends, const struct remarks *remarks)
{
	scoped(memory) char *explanation = explain_small_dumps(ends);

	remark(remarks, "%" PRIu64 " of %" PRIu64 " stacks were truncated by %s",
	       ends->counts[STACK_SMALL_DUMP], ends->all, explanation);
}

/* Of those that tie, the first to be mapped. Clears its count. */
static const struct binary *take_worst(struct recordings recordings, uint64_t *counts, size_t size,
				       uint64_t least)
{
	const struct binary *worst = NULL;

	vec_each(recording, &recordings)
		vec_each(binary, &(*recording)->binaries)
			if ((*binary)->index < size &&
			    counts[(*binary)->index] > (worst ? counts[worst->index] : least))
				worst = *binary;
	if (worst)
		counts[worst->index] = 0;
	return worst;
}

/* `worst` may be NULL. */
static const char *advice_for(enum stack_end end, enum unwound_by by, const struct binary *worst)
{
	const bool is_jit = worst && worst->is.kind == BINARY_JIT;

	if (is_jit && (end == STACK_NO_FRAME_POINTER || end == STACK_NO_UNWIND_DATA))
		return worst->is.jit.runtime == RUNTIME_JVM
			       ? "Run java with -XX:+PreserveFramePointer"
			       : "The JIT must keep frame pointers, or put unwinding records in a "
				 "jitdump";
	switch (end) {
	case STACK_NO_FRAME_POINTER:
		return by != UNWOUND_NOT ? "Build it with -fno-omit-frame-pointer"
					 : "Record with --call-graph full, or build with "
					   "-fno-omit-frame-pointer";
	case STACK_TOO_DEEP:
		if (by != UNWOUND_NOT)
			return "They were cut before they were written";
		return "Raise --max-stack; for -g, also kernel.perf_event_max_stack, which limits "
		       "the recording";
	case STACK_NO_FILE:
	case STACK_UNLISTED:
		if (by != UNWOUND_NOT)
			return "that was so when they were unwound, and they can't be mended now";
		return worst ? binary_explain(worst) : NULL;
	case STACK_NO_UNWIND_DATA:
		return "Build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer";
	case STACK_SWITCHED:
		return "Only frame pointers lead there, in perfsift's own recordings, and 32-bit "
		       "Go has none. Build C code with -fno-omit-frame-pointer, for cgo in "
		       "CGO_CFLAGS";
	default:
		return NULL;
	}
}

static void note_end(struct recordings recordings, const struct stack_ends *ends,
		     enum stack_end end, const struct remarks *remarks)
{
	const u64_vec *by_binary = &ends->by_binary[end];
	scoped(memory) uint64_t *counts = xcalloc(by_binary->count, sizeof(*counts));
	scoped(out) struct out where = {};
	const struct binary *worst = NULL, *binary;

	for (size_t i = 0; i < by_binary->count; i++)
		counts[i] = by_binary->items[i];
	for (int shown = 0;
	     shown < BINARIES_SHOWN &&
	     (binary = take_worst(recordings, counts, by_binary->count, ends->counts[end] / 20));
	     shown++) {
		out_printf(&where, "%s%s", shown ? ", " : " (", binary->short_name->raw);
		worst = worst ?: binary;
	}

	const char *advice = advice_for(end, mostly_by(ends, end), worst);
	scoped(memory) char *how_many =
		ends->is_estimate
			? xformat("about %.0f%% of", percent_of(ends->counts[end], ends->all))
			: xformat("%" PRIu64 " of %" PRIu64, ends->counts[end], ends->all);

	remark(remarks, "%s stacks %s%s%s%s%s", how_many, stack_end_kinds[end].words,
	       out_text(&where), worst ? ")" : "",
	       !advice					       ? ""
	       : end == STACK_NO_FILE || end == STACK_UNLISTED ? ": "
							       : ". ",
	       advice ?: "");
}

void notes_on_stacks(struct recordings recordings, const struct stack_ends *ends,
		     const struct remarks *remarks)
{
	for (enum stack_end end = STACK_WHOLE + 1; end < STACK_UNKNOWN; end++) {
		if (end == STACK_SMALL_DUMP && ends->counts[end])
			note_small_dumps(ends, remarks);
		else if (percent_of(ends->counts[end], ends->all) > NOTEWORTHY_PERCENT)
			note_end(recordings, ends, end, remarks);
	}
}
