#include "report/views/legibility.h"

#include <inttypes.h>

void legibility_add_batch(struct legibility *legibility, struct worker *worker,
			  const struct batch *batch)
{
	struct legibility part = {};
	struct hit hit = {};

	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);

		const uint64_t fields = hit.event->attr.is.sample_type;

		/* The verdict tells of the waits that have no stack. */
		if (!hit.sample.ip && attr_is_of_waits(&hit.event->attr.is))
			continue;
		if (fields & PERF_SAMPLE_IP) {
			const struct location own = context_locate(
				&hit.context, record_mode(hit.header), hit.sample.ip);

			gaps_count(&worker->gaps, own.binary, own.function, own.is_kernel, 1);
			part.samples++;
			part.named += own.function != NULL;
		}
		if (fields & PERF_SAMPLE_CALLCHAIN) {
			part.stacks++;
			part.ends[hit_stack(&hit)->end]++;
		}
		if (hit.is_unwound)
			unwound_tally_add(&part.unwound, hit.header);
	}
	legibility_add(legibility, &part);
}

void legibility_add(struct legibility *sum, const struct legibility *part)
{
	sum->samples += part->samples;
	sum->named += part->named;
	sum->stacks += part->stacks;
	for (enum stack_end end = 0; end < STACK_ENDS; end++)
		sum->ends[end] += part->ends[end];
	for (enum unwound_by by = 0; by < UNWOUND_WAYS; by++)
		sum->unwound.by[by] += part->unwound.by[by];
	for (unsigned int end = 0; end < UNWOUND_ENDS; end++)
		sum->unwound.ends[end] += part->unwound.ends[end];
}

/* A later release may know of more ways to end. */
static uint64_t ending_so(const struct unwound_tally *tally, enum stack_end end)
{
	uint64_t count = tally->ends[end];

	for (unsigned int later = STACK_ENDS; end == STACK_UNKNOWN && later < UNWOUND_ENDS; later++)
		count += tally->ends[later];
	return count;
}

static uint64_t not_whole(const struct unwound_tally *tally)
{
	return unwound_tally_total(tally) - tally->ends[STACK_WHOLE];
}

void legibility_print_unwound(const struct unwound_tally *tally, struct out *out)
{
	const char *separator = ": ";

	out_printf(out, "stacks unwound: %" PRIu64 " in the kernel, %" PRIu64 " in the recorder",
		   tally->by[UNWOUND_IN_KERNEL], tally->by[UNWOUND_IN_RECORDER]);
	if (tally->by[UNWOUND_AFTERWARDS])
		out_printf(out, ", %" PRIu64 " afterwards", tally->by[UNWOUND_AFTERWARDS]);
	out_printf(out, "; %" PRIu64 " not to the end", not_whole(tally));
	for (enum stack_end end = STACK_WHOLE + 1; end < STACK_ENDS; end++) {
		if (!ending_so(tally, end))
			continue;
		out_printf(out, "%s%" PRIu64 " %s", separator, ending_so(tally, end),
			   ending_so(tally, end) == 1 ? stack_end_kinds[end].words_of_one
						      : stack_end_kinds[end].words);
		separator = ", ";
	}
}

void legibility_print(const struct legibility *legibility, struct out *out)
{
	if (legibility->samples)
		out_printf(out, "\n%6s of the samples have a name\n",
			   share_text(share_of(legibility->named, legibility->samples)).text);
	for (enum stack_end end = 0; legibility->stacks && end < STACK_ENDS; end++)
		if (end == STACK_WHOLE || legibility->ends[end])
			out_printf(out, "%6s of the stacks %s\n",
				   share_text(share_of(legibility->ends[end], legibility->stacks))
					   .text,
				   stack_end_kinds[end].words);
	if (unwound_tally_total(&legibility->unwound)) {
		legibility_print_unwound(&legibility->unwound, out);
		out_char(out, '\n');
	}
}

static void json_unwound(const struct unwound_tally *tally, struct json *json)
{
	json_object(json, "unwound");
	json_u64(json, "kernel", tally->by[UNWOUND_IN_KERNEL]);
	json_u64(json, "recorder", tally->by[UNWOUND_IN_RECORDER]);
	json_u64(json, "afterwards", tally->by[UNWOUND_AFTERWARDS]);
	json_u64(json, "not_whole", not_whole(tally));
	json_object(json, "causes");
	for (enum stack_end end = STACK_WHOLE + 1; end < STACK_ENDS; end++)
		if (ending_so(tally, end))
			json_u64(json, stack_end_kinds[end].key, ending_so(tally, end));
	json_end_object(json);
	json_end_object(json);
}

void legibility_print_json(const struct legibility *legibility, struct json *json)
{
	if (legibility && legibility->samples) {
		json_object(json, "names");
		json_u64(json, "samples", legibility->samples);
		json_u64(json, "named", legibility->named);
		json_fraction(json, "share", share_of(legibility->named, legibility->samples));
		json_end_object(json);
	} else {
		json_null(json, "names");
	}
	if (!legibility || !legibility->stacks) {
		json_null(json, "stacks");
		return;
	}
	json_object(json, "stacks");
	json_u64(json, "samples", legibility->stacks);
	json_fraction(json, "share", share_of(legibility->ends[STACK_WHOLE], legibility->stacks));
	for (enum stack_end end = 0; end < STACK_ENDS; end++)
		json_u64(json, stack_end_kinds[end].key, legibility->ends[end]);
	json_unwound(&legibility->unwound, json);
	json_end_object(json);
}
