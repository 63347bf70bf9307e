#include "report/diff/runs.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/profile/sources.h"

#define SLICES 128
/* For a recording that doesn't say how long it is, such as a pipe. */
#define USUAL_SLICE_NS (10 * NS_PER_MS)

static uint64_t choose_slice_ns(const struct recorded_run *run)
{
	const struct recording *recording = run_recording(run);
	const struct sample_times times = meta_sample_times(recording->meta);
	uint64_t span = recording->selection.times.count ? 0 : excess(times.last, times.first);

	vec_each(range, &recording->selection.times)
		span += excess(MIN(range->last, times.last), MAX(range->first, times.first));
	if (run->replay.recordings.count > 1)
		span = recordings_selected_ns(replay_recordings(&run->replay));
	return span / SLICES ?: USUAL_SLICE_NS;
}

const struct event *run_event(const struct recorded_run *run, uint32_t index)
{
	const struct profile_event *events = run->profile.events.items;
	size_t namesakes = 0;

	for (uint32_t i = 0; i < index; i++)
		namesakes += events[i].name == events[index].name;
	vec_each(event, &run_recording(run)->meta->events)
		if (equal((*event)->name, events[index].name->raw) && !namesakes--)
			return *event;
	return NULL;
}

const char *run_filter(const struct recorded_run *run, uint32_t index)
{
	const struct recording *recording = run_recording(run);
	const struct event *own = run_event(run, index);

	vec_each(event, &recording->meta->events) {
		const char *filter = recording->ledger->accounts.items[(*event)->index].filter;

		if (own ? *event == own : filter != NULL)
			return filter;
	}
	return NULL;
}

static struct sift_error *check_cpus(const struct recorded_run *run)
{
	for (uint32_t i = 0; i < run->profile.events.count; i++) {
		const struct event *event = run_event(run, i);

		if (event && run->profile.events.items[i].total.samples &&
		    !(event->attr.is.sample_type & PERF_SAMPLE_CPU))
			return error_new("the samples of '%s' in %s don't hold their CPU, which -s "
					 "cpu needs. Record with --sample-cpu",
					 event->name, run_recording(run)->name);
	}
	return NULL;
}

static struct sift_error *read_run(struct runs *runs, struct recorded_run *run,
				   const struct workshop *workshop)
{
	const bool by_line = runs->aspects & (ASPECT_LINE | ASPECT_FILE);

	run->consumer = (struct consumer){.context = &run->profile,
					  .work = profile_work,
					  .needs_symbols = true,
					  .needs_lines = by_line,
					  .only_adds = true};
	TRY(replay_open(&run->replay, workshop, &run->options, &run->consumer));

	const struct profile_plan plan = {
		.grain = by_line ? GRAIN_LINE : GRAIN_FUNCTION,
		.nameless = NAMELESS_TOGETHER,
		.details = runs->details | DETAIL_TIME |
			   (runs->details & (DETAIL_PID | DETAIL_TID) ? DETAIL_COMM : 0) |
			   (runs->has_stacks ? DETAIL_COMM | DETAIL_STACKS : 0),
		.time_quantum_ns = choose_slice_ns(run),
		.is_on_timeline = true,
		.finds_aliases = runs->has_stacks,
		.merges_cores = true};

	profile_open(&run->profile, &plan, binaries_names(workshop->binaries), workshop->crew);
	TRY(replay_run(&run->replay));

	scoped(gaps) struct gaps seen = replay_gaps(&run->replay);

	stack_ends_add(&runs->gaps.ends, &seen.ends);
	profile_finish(&run->profile, replay_recordings(&run->replay), &runs->gaps);
	run->sources = by_line ? sources_label(&run->profile) : NULL;
	vec_append(&runs->recordings, &run->replay.recordings);
	return runs->details & DETAIL_CPU ? check_cpus(run) : NULL;
}

struct sift_error *runs_read(struct runs *runs, const struct diff_options *options,
			     const struct workshop *workshop)
{
	runs->has_stacks = options->flamegraph;
	vec_each(key, &options->keys) {
		runs->details |= (*key)->details;
		runs->aspects |= (*key)->aspects;
	}
	vec_each(side, &options->sides) {
		const size_t at_once = side->is_stretch ? side->inputs.count : 1;

		for (size_t i = 0; i < side->inputs.count; i += at_once) {
			struct recorded_run *run = xnew(struct recorded_run);

			vec_push(&runs->all, run);
			run->side = (uint32_t)(side - options->sides.items);
			run->options = options->replay;
			run->options.inputs =
				(string_vec){&side->inputs.items[i], at_once, at_once};
			run->options.selection = side->selection;
			TRY(read_run(runs, run, workshop));
		}
	}
	return NULL;
}

uint64_t runs_stretch_ns(const struct runs *runs, size_t side)
{
	const struct recorded_run *only = NULL;

	vec_each(run, &runs->all) {
		if ((*run)->side == side && only)
			return 0;
		only = (*run)->side == side ? *run : only;
	}
	return only ? recordings_selected_ns(replay_recordings(&only->replay)) : 0;
}

void runs_destroy(struct runs *runs)
{
	vec_each(run, &runs->all) {
		free((*run)->sources);
		profile_destroy(&(*run)->profile);
		replay_destroy(&(*run)->replay);
		free(*run);
	}
	vec_free(&runs->all);
	vec_free(&runs->recordings);
	gaps_destroy(&runs->gaps);
}
