#include "report/diff/runs.h"

#include "report/profile/sources.h"

#define SLICES 128
/* For a recording that doesn't say how long it is, such as a pipe. */
#define USUAL_SLICE_NS (10 * NS_PER_MS)

static void add_batch(void *profile, struct worker *worker, const struct batch *batch)
{
	profile_add(profile, worker, batch);
}

static uint64_t choose_slice_ns(const struct recording *recording)
{
	const struct sample_times times = meta_sample_times(recording->meta);
	uint64_t span = recording->selection.times.count ? 0 : excess(times.last, times.first);

	vec_each(range, &recording->selection.times)
		span += excess(MIN(range->last, times.last), MAX(range->first, times.first));
	return span / SLICES ?: USUAL_SLICE_NS;
}

static struct sift_error *read_run(struct runs *runs, struct recorded_run *run,
				   const struct workshop *workshop)
{
	const bool by_line = runs->aspects & (ASPECT_LINE | ASPECT_FILE);

	run->consumer = (struct consumer){.context = &run->profile,
					  .work = add_batch,
					  .needs_symbols = true,
					  .needs_lines = by_line,
					  .only_adds = true};
	TRY(replay_open(&run->replay, workshop, &run->options, &run->consumer));

	const struct profile_plan plan = {
		.grain = by_line ? GRAIN_LINE : GRAIN_FUNCTION,
		.nameless = NAMELESS_TOGETHER,
		.details = runs->details | DETAIL_TIME |
			   (runs->details & (DETAIL_PID | DETAIL_TID) ? DETAIL_COMM : 0),
		.time_quantum_ns = choose_slice_ns(run_recording(run)),
		.merges_cores = true};

	profile_open(&run->profile, &plan, binaries_names(workshop->binaries), workshop->crew);
	TRY(replay_run(&run->replay));
	profile_finish(&run->profile, replay_recordings(&run->replay), &runs->gaps);
	run->sources = by_line ? sources_label(&run->profile) : NULL;
	vec_push(&runs->recordings, run_recording(run));
	return NULL;
}

struct sift_error *runs_read(struct runs *runs, const struct diff_options *options,
			     const struct workshop *workshop)
{
	vec_each(key, &options->keys) {
		runs->details |= (*key)->details;
		runs->aspects |= (*key)->aspects;
	}
	vec_each(side, &options->sides) {
		vec_each(input, &side->inputs) {
			struct recorded_run *run = xnew(struct recorded_run);

			vec_push(&runs->all, run);
			run->side = (uint32_t)(side - options->sides.items);
			run->options = options->replay;
			run->options.inputs = (string_vec){input, 1, 1};
			run->options.selection = side->selection;
			TRY(read_run(runs, run, workshop));
		}
	}
	return NULL;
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
