#include "replay/trials.h"

#include "base/cleanup.h"
#include "replay/judge.h"
#include "replay/sequencer.h"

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

		const uint32_t clause = judge_hit(worker->judge, &hit);

		if (clause != FILTER_KEPT) {
			trial->clause = clause;
			continue;
		}
		for (size_t at = first_hit_of(batch, i); at < first_hit_of(batch, i + 1); at++)
			batch->samples.items[kept++] = batch->samples.items[at];
	}
	batch->samples.count = kept;
}

void trials_tell_findings(const struct replay *replay)
{
	scoped(findings) struct findings sum = {};

	if (!replay->sequencers.count || replay->options->quiet)
		return;

	const struct filter *filter = &sequencer_refilter(replay->sequencers.items[0])->filter;

	if (!filter->patterns.count)
		return;
	vec_each(sequencer, &replay->sequencers)
		findings_add(&sum, &sequencer_refilter(*sequencer)->findings);
	for (uint32_t i = 0; i < crew_size(replay->workshop.crew); i++)
		if (replay->workers[i] && replay->workers[i]->judge)
			findings_add(&sum, judge_findings(replay->workers[i]->judge));
	if (replay->consumer->out)
		out_flush(replay->consumer->out);
	if (!replay->consumer->out || !replay->consumer->out->errnum)
		findings_tell(&sum, filter,
			      replay->recordings.count == 1 ? replay->recordings.items[0]->name
							    : NULL,
			      &replay->options->remarks);
}
