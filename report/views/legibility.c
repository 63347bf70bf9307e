#include "report/views/legibility.h"

void legibility_add_batch(struct legibility *legibility, struct worker *worker,
			  const struct batch *batch)
{
	struct legibility part = {};
	struct hit hit = {};

	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);

		const uint64_t fields = hit.event->attr.is.sample_type;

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
	json_end_object(json);
}
