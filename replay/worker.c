#include "replay/worker.h"

#include "base/cleanup.h"
#include "replay/judge.h"

struct tracepoints *hit_tracepoints(const struct hit *hit)
{
	const struct recording *recording = hit->recording;
	struct worker *worker = hit->worker;

	if (worker->tracepoints_recording != recording->index ||
	    worker->tracepoints_edition != recording->tracing_edition)
		tracepoints_close(take(worker->tracepoints));
	if (!worker->tracepoints)
		worker->tracepoints =
			tracepoints_open(&recording->tracing_data, worker->parser_lock);
	worker->tracepoints_recording = recording->index;
	worker->tracepoints_edition = recording->tracing_edition;
	return worker->tracepoints;
}

const char *hit_trace_text(const struct hit *hit)
{
	return tracepoints_print(hit_tracepoints(hit), &hit->sample, &hit->context);
}

void gaps_count(struct gaps *gaps, const struct binary *binary, bool is_named, bool is_kernel,
		uint64_t samples)
{
	gaps->located += samples;
	if (likely(is_named))
		return;
	if (binary) {
		vec_extend(&gaps->unnamed, binary->index + 1);
		gaps->unnamed.items[binary->index] += samples;
	} else {
		*(is_kernel ? &gaps->unmapped_in_kernel : &gaps->unmapped) += samples;
	}
}

void gaps_add(struct gaps *sum, const struct gaps *part)
{
	sum->located += part->located;
	sum->unmapped += part->unmapped;
	sum->unmapped_in_kernel += part->unmapped_in_kernel;
	vec_extend(&sum->unnamed, part->unnamed.count);
	for (size_t i = 0; i < part->unnamed.count; i++)
		sum->unnamed.items[i] += part->unnamed.items[i];
	stack_ends_add(&sum->ends, &part->ends);
}

void gaps_destroy(struct gaps *gaps)
{
	vec_free(&gaps->unnamed);
	stack_ends_destroy(&gaps->ends);
}

void worker_destroy(struct worker *worker)
{
	resolver_destroy(&worker->resolver);
	vec_free(&worker->stack.frames);
	gaps_destroy(&worker->gaps);
	tracepoints_close(worker->tracepoints);
	judge_free(worker->judge);
}
