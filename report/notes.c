#include "report/notes.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/notice.h"
#include "format/verdict_print.h"

#define NOTEWORTHY_PERCENT 1.0
#define MAX_STACK_DUMP_BYTES 65528

static void note_verdict(const struct session *session)
{
	scoped(out) struct out prefix = {};
	scoped(out) struct out out = {};

	out_str(&prefix, "perfsift: ");
	out_safe_str(&prefix, session->name);
	out_str(&prefix, ": ");
	out_open(&out, STDERR_FILENO);
	verdict_print(&out, &session->verdict, VERDICT_WARNINGS, out_text(&prefix));
	out_flush(&out);
}

void notes_on_recording(const struct sessions *sessions)
{
	vec_each(each, &sessions->all) {
		const struct session *session = *each;
		const struct reader *reader = &session->reader;

		if (sessions->options->quiet)
			return;
		note_verdict(session);
		if (reader->aux_bytes)
			notice("%s: %" PRIu64
			       " bytes of AUX data (a hardware trace) were skipped. perf "
			       "decodes those",
			       session->name, reader->aux_bytes);
		if (reader->order.overflowed && reader->order.late_records)
			notice("%s: %" PRIu64
			       " records were too far out of order to be put in their place",
			       session->name, reader->order.late_records);
	}
}

static void note_unnamed(uint64_t samples, uint64_t total, const char *where, const char *why)
{
	if (percent_of(samples, total) > NOTEWORTHY_PERCENT)
		notice("%s of samples have no name in %s: %s",
		       share_text(share_of(samples, total)).text, where, why);
}

static void note_truncation(const struct stack *stack)
{
	uint64_t larger = MIN(stack->largest_dump_bytes * 4, MAX_STACK_DUMP_BYTES);

	if (!stack->truncated_count)
		return;
	if (larger > stack->largest_dump_bytes)
		notice("%" PRIu64 " of %" PRIu64 " stacks were truncated by the %" PRIu64
		       " bytes that were "
		       "dumped. Record with --call-graph dwarf,%" PRIu64,
		       stack->truncated_count, stack->unwound_count, stack->largest_dump_bytes,
		       larger);
	else
		notice("%" PRIu64 " of %" PRIu64
		       " stacks were truncated by the largest dump there is. Build "
		       "with frame pointers, and record with -g",
		       stack->truncated_count, stack->unwound_count);
}

void notes_on_symbols(const struct sessions *sessions)
{
	uint64_t total = 0, unmapped = 0, in_kernel = 0;

	if (sessions->options->quiet)
		return;
	vec_each(session, &sessions->all) {
		total += (*session)->located_samples;
		unmapped += (*session)->unmapped_samples;
		in_kernel += (*session)->unmapped_kernel_samples;
		note_truncation(&(*session)->stack);
	}
	vec_each(binary, &sessions->resolver->binaries.all)
		note_unnamed((*binary)->unnamed_samples, total, (*binary)->is.path->raw,
			     binary_explain(*binary));
	note_unnamed(in_kernel, total, "the kernel",
		     "the recording has no map of it there. Record as root");
	note_unnamed(unmapped, total, "any binary",
		     "the recording has no map for their addresses. Check for lost side-band "
		     "records with "
		     "--summary");
}
