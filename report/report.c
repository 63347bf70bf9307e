#include "report/report.h"

#include <inttypes.h>
#include <math.h>

#include "base/cleanup.h"
#include "replay/sequencer.h"
#include "report/export/pprof.h"
#include "report/export/target.h"
#include "report/page/profile_page.h"
#include "report/views/header.h"
#include "report/views/notes.h"
#include "report/views/stats.h"
#include "report/views/thread_counts.h"
#include "report/views/threads.h"

#define FEW_SAMPLES 100
#define NOTEWORTHY_GAP_POINTS 1.0

struct reporter {
	const struct report_options *options;
	struct replay replay;
	struct profile profile;
	/* One for each input, or NULL. */
	struct timeline *timelines;
	struct stats *stats;
	struct thread_counts *thread_counts;
	struct legibility *legibilities; /* for each input and worker, or NULL */
	bool wants_profile;
};

static void reporter_destroy(struct reporter *reporter)
{
	for (size_t i = 0; i < reporter->options->replay.inputs.count; i++) {
		if (reporter->timelines)
			timeline_destroy(&reporter->timelines[i]);
		if (reporter->stats)
			stats_destroy(&reporter->stats[i]);
		if (reporter->thread_counts)
			thread_counts_destroy(&reporter->thread_counts[i]);
	}
	free(reporter->thread_counts);
	free(reporter->timelines);
	free(reporter->stats);
	free(reporter->legibilities);
	profile_destroy(&reporter->profile);
	replay_destroy(&reporter->replay);
}

static struct sift_error *on_sample(void *context, struct sequencer *sequencer,
				    const struct record *record, uint32_t clause)
{
	const struct recording *recording = sequencer_recording(sequencer);
	struct reporter *reporter = context;

	timeline_add_sample(&reporter->timelines[recording->index], recording, record,
			    clause == FILTER_KEPT || clause == SAMPLE_PASSED_OVER);
	return NULL;
}

static struct sift_error *on_other(void *context, struct sequencer *sequencer,
				   const struct record *record, bool after)
{
	const struct recording *recording = sequencer_recording(sequencer);
	struct reporter *reporter = context;

	if (after && reporter->timelines)
		timeline_add_other(&reporter->timelines[recording->index], recording, record);
	if (after && reporter->stats)
		stats_add(&reporter->stats[recording->index], record->header->type);
	if (after && reporter->thread_counts)
		thread_counts_add(&reporter->thread_counts[recording->index], record);
	return NULL;
}

static void add_batch(void *context, struct worker *worker, const struct batch *batch)
{
	profile_add(&((struct reporter *)context)->profile, worker, batch);
}

static struct legibility *legibilities_of(const struct reporter *reporter,
					  const struct recording *recording)
{
	return &reporter->legibilities[(size_t)recording->index *
				       crew_size(reporter->profile.crew)];
}

static void check_batch(void *context, struct worker *worker, const struct batch *batch)
{
	legibility_add_batch(&legibilities_of(context, batch->recording)[worker->index], worker,
			     batch);
}

/* NULL if it was not asked for. */
static const struct legibility *sum_legibility(const struct reporter *reporter,
					       const struct recording *recording)
{
	struct legibility *parts =
		reporter->legibilities ? legibilities_of(reporter, recording) : NULL;

	for (uint32_t i = 1; parts && i < crew_size(reporter->profile.crew); i++)
		legibility_add(parts, &parts[i]);
	return parts;
}

static bool exports(const struct report_options *options)
{
	return options->folded || options->flamegraph || options->pprof;
}

static bool exports_page(const struct report_options *options)
{
	return options->flamegraph && !names_svg(options->flamegraph);
}

static struct profile_plan plan_profile(const struct report_options *options)
{
	struct profile_plan plan = tables_need(&options->table);

	plan.time_quantum_ns = options->time_quantum_ns;
	plan.merges_namesakes =
		options->replay.symbols.style.is_short && plan.grain == GRAIN_FUNCTION;
	if (!exports(options))
		return plan;
	plan = (struct profile_plan){.grain = options->pprof ? GRAIN_LINE : GRAIN_FUNCTION,
				     .nameless =
					     options->pprof ? NAMELESS_IN_CODE : NAMELESS_TOGETHER,
				     .details = DETAIL_COMM | DETAIL_STACKS,
				     .finds_aliases = options->flamegraph,
				     .lens = plan.lens,
				     .merges_cores = true,
				     .asked_event = options->event};
	if (exports_page(options)) {
		plan.details |= DETAIL_PID | DETAIL_TID | DETAIL_TIME;
		plan.instructions = INSTRUCTIONS_ON_LINES;
		plan.enough_slices = 2 * (uint64_t)PAGE_INTERVALS;
		plan.is_on_timeline = true;
	}
	return plan;
}

static void reporter_open(struct reporter *reporter, const struct workshop *workshop)
{
	const struct report_options *options = reporter->options;
	const struct profile_plan plan = plan_profile(options);
	size_t inputs = options->replay.inputs.count;

	reporter->wants_profile = !options->summary && !options->stats && !options->header_only;
	profile_open(&reporter->profile, &plan, binaries_names(workshop->binaries), workshop->crew);
	if (options->summary && !options->no_names)
		reporter->legibilities =
			xcalloc(inputs * crew_size(workshop->crew), sizeof(struct legibility));
	if (options->thread_counts)
		reporter->thread_counts = xcalloc(inputs, sizeof(struct thread_counts));
	if (options->stats)
		reporter->stats = xcalloc(inputs, sizeof(struct stats));
	if (options->summary ? options->interval_ms : exports_page(options))
		reporter->timelines = xcalloc(inputs, sizeof(struct timeline));
}

static struct sift_error *print_ledgers(struct reporter *reporter, struct out *out)
{
	const struct report_options *options = reporter->options;
	struct json json = {out, false};

	if (reporter->timelines)
		TRY(timelines_finish(reporter->timelines, replay_recordings(&reporter->replay),
				     (struct time_range){}));
	vec_each(each, &reporter->replay.recordings) {
		const struct recording *recording = *each;
		const struct timeline *timeline =
			reporter->timelines ? &reporter->timelines[recording->index] : NULL;

		if (reporter->replay.recordings.count > 1 && !options->json) {
			out_str(out, recording->index ? "\n" : "");
			if (timeline && timeline->gap_ns)
				out_printf(out, "(a gap of %.3f s)\n\n",
					   (double)timeline->gap_ns / NS_PER_S);
			out_safe_str(out, recording->name);
			out_str(out, ":\n");
		}
		if (options->stats && options->json)
			stats_print_json(&reporter->stats[recording->index], recording, &json);
		else if (options->stats)
			stats_print(&reporter->stats[recording->index], recording, out);
		else if (options->json)
			summary_print_json(recording, timeline, sum_legibility(reporter, recording),
					   &json);
		else
			summary_print(recording, timeline, sum_legibility(reporter, recording),
				      out);
		if (options->json)
			json_end_line(&json);
	}
	if (reporter->legibilities && !options->json && !options->replay.quiet) {
		scoped(gaps) struct gaps gaps = replay_gaps(&reporter->replay);

		out_flush(out);
		notes_on_gaps(replay_recordings(&reporter->replay), &gaps,
			      &options->replay.remarks);
	}
	out_flush(out);
	vec_each(recording, &reporter->replay.recordings)
		if (!options->replay.quiet)
			notes_on_waits(*recording, &options->replay.remarks);
	vec_each(recording, &reporter->replay.recordings) {
		struct sift_error *error = summary_check_gates(*recording, options->gates);

		if (error)
			return error_context(error, "%s", (*recording)->name);
	}
	return NULL;
}

static struct sift_error *export_pprof(const struct reporter *reporter, const struct out *out)
{
	const struct recordings recordings = replay_recordings(&reporter->replay);
	scoped(export_target) struct export_target target = {-1};

	TRY(export_target_open(&target, reporter->options->pprof, out));
	TRY(pprof_print(&reporter->profile, recordings, &target.out));
	return out_finish(&target.out);
}

static void note_weights(const struct labelled_stacks *stacks, const struct remarks *remarks)
{
	const struct shares gap = labelled_stacks_widest_gap(stacks);

	if (fabs(gap.of_samples - gap.of_period) > NOTEWORTHY_GAP_POINTS)
		remark(remarks,
		       "these stacks count samples, and the periods vary: '%s' has %.1f%% of the "
		       "samples and %.1f%% of the period. To weigh them as the table does, give "
		       "--weight period",
		       gap.function->raw, gap.of_samples, gap.of_period);
}

static struct sift_error *print_folded(const struct reporter *reporter, struct out *out)
{
	const struct report_options *options = reporter->options;
	const struct profile *profile = &reporter->profile;
	scoped(labelled_stacks) struct labelled_stacks stacks = {};
	size_t sampled = 0;
	uint32_t event;

	TRY(profile_choose_event(profile, options->event, &event));
	vec_each(each, &profile->events)
		sampled += each->total.samples != 0;
	if (sampled > 1 && !options->event && !options->replay.quiet)
		remark(&options->replay.remarks,
		       "these are the stacks of '%s'. --event chooses another of the recording's "
		       "events",
		       profile->events.items[event].name->raw);
	labelled_stacks_open(&stacks, profile, &reporter->replay.recordings.items[0]->selection);
	labelled_stacks_fill(&stacks, event);
	folded_print(&stacks, options->weight, out);
	out_flush(out);
	if (!options->has_weight && !options->replay.quiet)
		note_weights(&stacks, &options->replay.remarks);
	return NULL;
}

static void note_thin_profile(const struct reporter *reporter, const struct remarks *remarks)
{
	const struct report_options *options = reporter->options;
	uint64_t samples = 0;
	bool has_stacks = false;

	vec_each(event, &reporter->profile.events) {
		samples += event->total.samples;
		has_stacks |= event->has_stacks;
	}
	if (options->thread_counts && !samples)
		return;
	if (!samples)
		remark(remarks,
		       "there are no samples to show. Record for longer, or check the filter and "
		       "the selection");
	else if (samples < FEW_SAMPLES && !options->replay.wall.is_on)
		remark(remarks,
		       "with only %" PRIu64
		       " samples, the percentages are rough. Record for longer, or with a "
		       "higher -F",
		       samples);
	if (samples && !has_stacks && (exports(options) || options->asks_for_graph))
		remark(remarks,
		       "the recording has no call chains. Record with -g, or with --call-graph "
		       "full");
}

static struct sift_error *export_flamegraph(struct reporter *reporter, const struct gaps *gaps,
					    const struct out *out)
{
	const struct report_options *options = reporter->options;
	scoped(caveats) struct caveats caveats;

	caveats_open(&caveats, replay_recordings(&reporter->replay), &options->replay, gaps);
	note_thin_profile(reporter, &caveats.remarks);
	return page_export_profile(&(struct profile_page){.path = options->flamegraph,
							  .profile = &reporter->profile,
							  .replay = &reporter->replay,
							  .caveats = &caveats,
							  .timelines = reporter->timelines,
							  .event = options->event,
							  .no_source = options->no_source},
				   out);
}

static void print_thread_counts(const struct reporter *reporter, struct out *out)
{
	vec_each(recording, &reporter->replay.recordings) {
		struct thread_counts *counts = &reporter->thread_counts[(*recording)->index];

		if (counts->all.count)
			thread_counts_print(counts, (*recording)->meta, out);
		else
			remark(&reporter->options->replay.remarks,
			       "%s has no counts of threads. Record with -s, and without -a and "
			       "-i: the kernel then tells them of each thread or child that starts "
			       "and ends. Some kernels never do, 6.12 among them",
			       (*recording)->name);
	}
}

static struct sift_error *print_profile(struct reporter *reporter, struct out *out)
{
	const struct report_options *options = reporter->options;
	const struct recordings recordings = replay_recordings(&reporter->replay);
	scoped(gaps) struct gaps gaps = replay_gaps(&reporter->replay);

	profile_finish(&reporter->profile, recordings, &gaps);
	if (options->folded)
		TRY(print_folded(reporter, out));
	if (options->flamegraph)
		TRY(export_flamegraph(reporter, &gaps, out));
	if (options->pprof)
		TRY(export_pprof(reporter, out));
	if (!exports(options) && !options->json && !options->header && !options->replay.quiet)
		out_str(out, "# To display the perf.data header info, please use "
			     "--header/--header-only options.\n#\n");
	if (!exports(options))
		tables_print(&reporter->profile, recordings, &options->table, &options->replay,
			     out);
	if (reporter->thread_counts)
		print_thread_counts(reporter, out);
	out_flush(out);
	if (options->replay.quiet)
		return NULL;
	note_thin_profile(reporter, &options->replay.remarks);
	notes_on_recordings(recordings, &options->replay.remarks);
	notes_on_gaps(recordings, &gaps, &options->replay.remarks);
	return NULL;
}

static bool any_is_pipe(const struct replay *replay)
{
	vec_each(recording, &replay->recordings)
		if ((*recording)->is_pipe_mode)
			return true;
	return false;
}

/* A pipe has said nothing of itself yet. */
static struct sift_error *open_inputs(struct reporter *reporter, struct report_options *options,
				      const struct workshop *workshop,
				      const struct replay_options *replaying,
				      const struct consumer *consumer)
{
	scoped(error) struct sift_error *error =
		replay_open(&reporter->replay, workshop, replaying, consumer);

	if (error)
		return layout_check_spelling(options->layout) ?: take(error);
	if (!options->layout->lens.facets.count || any_is_pipe(&reporter->replay))
		return NULL;
	TRY(layout_parse(options->layout, &options->table.keys, options->layout_request,
			 *reporter->replay.recordings.items));
	return layout_check(options->layout, replay_recordings(&reporter->replay));
}

struct sift_error *report_run(struct report_options *options, const struct workshop *workshop,
			      struct out *out)
{
	struct replay_options replaying = options->replay;
	struct consumer consumer = {.other = on_other, .only_adds = true};
	scoped(reporter) struct reporter reporter = {.options = options};

	reporter_open(&reporter, workshop);
	consumer.context = &reporter;
	consumer.sample = reporter.timelines ? on_sample : NULL;
	consumer.work = reporter.wants_profile	? add_batch
			: reporter.legibilities ? check_batch
						: NULL;
	consumer.keeps_repeats = consumer.keeps_events = !reporter.wants_profile;
	consumer.needs_ends = options->summary;
	consumer.needs_symbols = consumer.work;
	consumer.needs_lines = reporter.profile.plan.grain != GRAIN_FUNCTION;
	replaying.no_inlines |= options->summary;
	TRY(open_inputs(&reporter, options, workshop, &replaying, &consumer));
	if (reporter.timelines)
		timelines_open(reporter.timelines, replay_recordings(&reporter.replay),
			       (options->interval_ms ?: PAGE_INTERVAL_MS) * NS_PER_MS,
			       exports_page(options) ? PAGE_INTERVALS : 0);
	if (reporter.timelines && exports_page(options))
		reporter.profile.plan.time_quantum_ns = reporter.timelines->interval_ns;
	if (!options->header_only || any_is_pipe(&reporter.replay))
		TRY(replay_run(&reporter.replay));
	TRY(layout_check(options->layout, replay_recordings(&reporter.replay)));
	vec_each(recording, &reporter.replay.recordings)
		if ((options->header && !options->json) || options->header_only)
			header_print(*recording, options->full_header, out);

	scoped(error) struct sift_error *error = options->header_only ? NULL
						 : reporter.wants_profile
							 ? print_profile(&reporter, out)
							 : print_ledgers(&reporter, out);

	return take(error) ?: replay_damage(&reporter.replay);
}
