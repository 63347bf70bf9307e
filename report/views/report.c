#include "report/views/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/notice.h"
#include "base/text.h"
#include "report/notes.h"
#include "report/views/flamegraph.h"
#include "report/views/header.h"
#include "report/views/pprof.h"
#include "report/views/stacks.h"
#include "report/views/stats.h"

#define PAGE_INTERVAL_MS 10
#define PAGE_INTERVALS 300
#define FEW_SAMPLES 100

struct reporter {
	const struct report_options *options;
	struct sessions sessions;
	struct profile profile;
	/* One for each input, or NULL. */
	struct timeline *timelines;
	struct stats *stats;
	bool wants_profile;
};

static void reporter_destroy(struct reporter *reporter)
{
	for (size_t i = 0; i < reporter->options->session.inputs.count; i++) {
		if (reporter->timelines)
			timeline_destroy(&reporter->timelines[i]);
		if (reporter->stats)
			stats_destroy(&reporter->stats[i]);
	}
	free(reporter->timelines);
	free(reporter->stats);
	profile_destroy(&reporter->profile);
	sessions_destroy(&reporter->sessions);
}

static struct sift_error *on_sample(void *context, struct session *session, const struct hit *hit)
{
	struct reporter *reporter = context;

	if (reporter->timelines && hit->event == hit->record->event)
		timeline_add_sample(&reporter->timelines[session->index], session, hit->record,
				    true);
	if (reporter->wants_profile)
		profile_add(&reporter->profile, session, hit);
	return NULL;
}

static void on_dropped(void *context, struct session *session, const struct record *record,
		       uint32_t clause)
{
	struct reporter *reporter = context;

	(void)clause;
	if (reporter->timelines)
		timeline_add_sample(&reporter->timelines[session->index], session, record, false);
}

static void on_passed_over(void *context, struct session *session, const struct record *record)
{
	struct reporter *reporter = context;

	if (reporter->timelines)
		timeline_add_sample(&reporter->timelines[session->index], session, record, true);
}

static struct sift_error *on_other(void *context, struct session *session,
				   const struct record *record, bool after)
{
	struct reporter *reporter = context;

	if (after && reporter->timelines)
		timeline_add_other(&reporter->timelines[session->index], session, record);
	if (after && reporter->stats)
		stats_add(&reporter->stats[session->index], record->header->type);
	return NULL;
}

static bool exports(const struct report_options *options)
{
	return options->folded || options->flamegraph || options->pprof;
}

static void plan(struct reporter *reporter)
{
	const struct report_options *options = reporter->options;
	const struct histogram_options *histogram = &options->histogram;
	size_t inputs = options->session.inputs.count;
	unsigned int details = exports(options) ? DETAIL_COMM | DETAIL_STACKS : 0;

	reporter->wants_profile = !options->summary && !options->stats && !options->header_only;
	vec_each(key, &histogram->keys)
		details |= exports(options) ? 0 : (*key)->details;
	if (details & (DETAIL_PID | DETAIL_TID))
		details |= DETAIL_COMM;
	if (histogram->children || (histogram->graph.style != GRAPH_NONE && !options->json))
		details |= DETAIL_STACKS;
	reporter->profile =
		(struct profile){.details = details, .time_quantum_ns = options->time_quantum_ns};
	reporter->profile.merges_cores = exports(options);
	reporter->profile.asked_event = options->event;
	if (options->stats)
		reporter->stats = xcalloc(inputs, sizeof(struct stats));
	if (options->interval_ms || options->flamegraph)
		reporter->timelines = xcalloc(inputs, sizeof(struct timeline));
	for (size_t i = 0; reporter->timelines && i < inputs; i++) {
		reporter->timelines[i].interval_ns =
			(options->interval_ms ?: PAGE_INTERVAL_MS) * NS_PER_MS;
		reporter->timelines[i].fit_intervals = options->flamegraph ? PAGE_INTERVALS : 0;
	}
}

static struct sift_error *print_ledgers(struct reporter *reporter, struct out *out)
{
	const struct report_options *options = reporter->options;
	struct json json = {out, false};

	vec_each(each, &reporter->sessions.all) {
		const struct session *session = *each;
		const struct timeline *timeline =
			reporter->timelines ? &reporter->timelines[session->index] : NULL;

		if (reporter->sessions.all.count > 1 && !options->json) {
			out_str(out, session->index ? "\n" : "");
			out_safe_str(out, session->name);
			out_str(out, ":\n");
		}
		if (options->stats && options->json)
			stats_print_json(&reporter->stats[session->index], session, &json);
		else if (options->stats)
			stats_print(&reporter->stats[session->index], session, out);
		else if (options->json)
			summary_print_json(session, timeline, &json);
		else
			summary_print(session, timeline, out);
		if (options->json)
			json_end_line(&json);
	}
	vec_each(session, &reporter->sessions.all) {
		struct sift_error *error = summary_check_gates(*session, options->gates);

		if (error)
			return error_context(error, "%s", (*session)->name);
	}
	return NULL;
}

static struct sift_error *export_to(struct reporter *reporter, const char *path, bool as_pprof)
{
	scoped(out) struct out file = {};
	struct stat target, input;

	vec_each(session, &reporter->sessions.all)
		if ((*session)->origin.path && stat(path, &target) == 0 &&
		    stat((*session)->origin.path, &input) == 0 && target.st_ino == input.st_ino &&
		    target.st_dev == input.st_dev)
			return error_usage(
				"'%s' is the recording itself. Name another file to write", path);

	scoped(fd) int fd = equal(path, "-")
				    ? dup(STDOUT_FILENO)
				    : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_os(errno, "can't write to '%s'", path);
	out_open(&file, fd);
	if (as_pprof)
		TRY(pprof_print(&reporter->profile, &reporter->sessions, &file));
	else
		flamegraph_print(&reporter->profile, &reporter->sessions, reporter->timelines,
				 &file);
	return out_finish(&file);
}

static struct sift_error *print_folded(struct reporter *reporter, struct out *out)
{
	struct profile *profile = &reporter->profile;
	size_t sampled = 0;
	uint32_t event;

	TRY(profile_choose_event(profile, reporter->options->event, &event));
	vec_each(each, &profile->events)
		sampled += each->total.samples != 0;
	if (sampled > 1 && !reporter->options->event && !reporter->options->session.quiet)
		notice("these are the stacks of '%s'. --event chooses another of the recording's "
		       "events",
		       profile->events.items[event].name->raw);
	folded_print(profile, &reporter->sessions.all.items[0]->selection, event, out);
	return NULL;
}

static void note_thin_profile(const struct reporter *reporter)
{
	const struct report_options *options = reporter->options;
	uint64_t samples = 0;
	bool has_stacks = false;

	vec_each(event, &reporter->profile.events) {
		samples += event->total.samples;
		has_stacks |= event->has_stacks;
	}
	if (options->session.quiet)
		return;
	if (!samples)
		notice("there are no samples to show. Record for longer, or check the filter and "
		       "the selection");
	else if (samples < FEW_SAMPLES)
		notice("with only %" PRIu64
		       " samples, the percentages are rough. Record for longer, or with a "
		       "higher -F",
		       samples);
	if (samples && !has_stacks && (exports(options) || options->asks_for_graph))
		notice("the recording has no call chains. Record with -g, or with --call-graph "
		       "dwarf");
}

static struct sift_error *print_profile(struct reporter *reporter, struct out *out)
{
	const struct report_options *options = reporter->options;

	profile_finish(&reporter->profile, &reporter->sessions);
	if (options->folded)
		TRY(print_folded(reporter, out));
	if (options->flamegraph)
		TRY(export_to(reporter, options->flamegraph, false));
	if (options->pprof)
		TRY(export_to(reporter, options->pprof, true));
	if (!exports(options) && !options->json && !options->header && !options->session.quiet)
		out_str(out, "# To display the perf.data header info, please use "
			     "--header/--header-only options.\n#\n");
	if (!exports(options))
		histogram_print(&reporter->profile, &reporter->sessions, &options->histogram,
				options->json, out);
	out_flush(out);
	note_thin_profile(reporter);
	notes_on_recording(&reporter->sessions);
	notes_on_symbols(&reporter->sessions);
	return NULL;
}

static bool any_is_pipe(const struct sessions *sessions)
{
	vec_each(session, &sessions->all)
		if ((*session)->reader.input.is_pipe_mode)
			return true;
	return false;
}

struct sift_error *report_run(const struct report_options *options, struct out *out)
{
	scoped(reporter) struct reporter reporter = {.options = options};

	plan(&reporter);

	const struct view view = {.context = &reporter,
				  .sample = reporter.wants_profile || reporter.timelines ? on_sample
											 : NULL,
				  .other = on_other,
				  .dropped = on_dropped,
				  .passed_over = on_passed_over,
				  .needs_machine = reporter.wants_profile,
				  .needs_symbols = reporter.wants_profile,
				  .only_adds = true};

	TRY(sessions_open(&reporter.sessions, &options->session, &view));
	reporter.sessions.resolver->inlines_need_lines = reporter.profile.details & DETAIL_LINES;
	if (!options->header_only || any_is_pipe(&reporter.sessions))
		TRY(sessions_run(&reporter.sessions));
	vec_each(session, &reporter.sessions.all) {
		session_name_tracepoints(*session);
		if (reporter.timelines)
			TRY(timeline_finish(&reporter.timelines[(*session)->index], *session));
		if ((options->header && !options->json) || options->header_only)
			header_print(*session, out);
	}

	scoped(error) struct sift_error *error = options->header_only ? NULL
						 : reporter.wants_profile
							 ? print_profile(&reporter, out)
							 : print_ledgers(&reporter, out);

	return take(error) ?: sessions_damage(&reporter.sessions);
}
