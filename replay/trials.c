#include "replay/trials.h"

#include "base/cleanup.h"
#include "replay/judge.h"
#include "replay/sequencer.h"
#include "replay/tracepoints.h"

static bool awaits_verdict(const struct trial *trial)
{
	return trial->clause == FILTER_KEPT || trial->clause == SAMPLE_PASSED_OVER;
}

/*
 * A batch may have been sent between a trial and its hits. Those start the next batch, and are
 * judged for themselves. Returns how many of them are kept.
 */
static size_t judge_leftovers(const struct batch *batch, struct worker *worker, size_t count)
{
	struct hit hit = {};

	if (!count)
		return 0;
	worker_open_hit(worker, batch, 0, &hit);
	return judge_hit_again(worker->judge, &hit) == FILTER_KEPT ? count : 0;
}

static size_t first_hit_of(const struct batch *batch, size_t trial)
{
	return trial < batch->trials.count ? batch->trials.items[trial].sample.place
					   : batch->samples.count;
}

void trials_judge(struct batch *batch, struct worker *worker, const struct filter *filter)
{
	struct hit hit = {};

	worker->judge = worker->judge ?: judge_new(filter);

	size_t kept = judge_leftovers(batch, worker, first_hit_of(batch, 0));

	for (size_t i = 0; i < batch->trials.count; i++) {
		struct trial *trial = &batch->trials.items[i];

		if (!awaits_verdict(trial))
			continue;
		worker_open_batched(worker, batch, &trial->sample, &hit);

		const uint32_t clause = judge_hit(worker->judge, &hit, false);

		if (clause != FILTER_KEPT) {
			trial->clause = clause;
			continue;
		}
		for (size_t at = first_hit_of(batch, i); at < first_hit_of(batch, i + 1); at++)
			batch->samples.items[kept++] = batch->samples.items[at];
	}
	batch->samples.count = kept;
}

static void add_up_findings(const struct replay *replay, struct findings *sum)
{
	vec_each(sequencer, &replay->sequencers)
		findings_add(sum, &sequencer_refilter(*sequencer)->findings);
	for (uint32_t i = 0; i < crew_size(replay->workshop.crew); i++)
		if (replay->workers[i] && replay->workers[i]->judge)
			findings_add(sum, judge_findings(replay->workers[i]->judge));
}

struct sift_error *trials_check_binaries(const struct replay *replay)
{
	scoped(findings) struct findings sum = {};

	add_up_findings(replay, &sum);
	if (!sum.doubtful[DOUBT_NO_FILE].dropped || replay->options->symbols.force)
		return NULL;
	return error_new(
		"samples that might have matched would be lost for good, so the recording "
		"was not converted. Run this where the binaries are, or give --symfs; or -f "
		"to do without them. One is %s",
		sum.missing);
}

/* While recording, a tracepoint's filter is the kernel's, where the same word means the field. */
static void tell_namesakes(struct replay *replay, const struct recording *recording,
			   const struct filter *filter)
{
	struct tracepoints *formats = NULL;

	vec_each(event, &recording->meta->events) {
		if ((*event)->attr.is.type != PERF_TYPE_TRACEPOINT)
			continue;
		formats =
			formats ?: tracepoints_open(&recording->tracing_data, &replay->parser_lock);
		vec_each(term, &filter->terms)
			if (tracepoints_have_field(formats, *event, (*term)->name))
				remark(&replay->options->remarks,
				       "the filter's '%s' is that of the sample, and not the field "
				       "of "
				       "%s. Only record can filter by a tracepoint's fields",
				       (*term)->name, (*event)->name);
	}
	tracepoints_close(formats);
}

void trials_tell_findings(struct replay *replay)
{
	scoped(findings) struct findings sum = {};

	if (!replay->sequencers.count || replay->options->quiet || !replay->options->filter)
		return;

	const struct filter *filter = &sequencer_refilter(replay->sequencers.items[0])->filter;

	add_up_findings(replay, &sum);
	if (replay->consumer->out)
		out_flush(replay->consumer->out);
	if (replay->consumer->out && replay->consumer->out->errnum)
		return;
	tell_namesakes(replay, replay->recordings.items[0], filter);
	findings_tell(&sum, filter,
		      replay->recordings.count == 1 ? replay->recordings.items[0]->name : NULL,
		      &replay->options->remarks);
}
