#include "base/cleanup.h"
#include "record/advice.h"
#include "record/sample/configure.h"
#include "record/sample/recorder.h"

static struct event_spec *find_spec(const event_specs *specs, enum made_event made)
{
	vec_each(spec, specs)
		if (spec->made == made)
			return spec;
	return NULL;
}

static void heed_bound(struct waits *waits, uint64_t bound, bool delays)
{
	if (!bound)
		return;
	waits->threshold_ns = MIN(waits->threshold_ns, bound);
	if (delays)
		waits->judged_from_ns = MAX(waits->judged_from_ns, bound);
}

/* A bound is a length at which the verdict of a step changes. */
static void heed_steps(struct waits *waits, const filter_steps *steps, bool delays)
{
	vec_each(step, steps) {
		if (step->field != FIELD_PERIOD)
			continue;
		if (step->mask != UINT64_MAX) {
			waits->threshold_ns = 0;
			continue;
		}
		heed_bound(waits, step->low, delays);
		heed_bound(waits, step->low + step->span + 1, delays);
	}
}

/* A sum can be filtered only if all its waits would fare alike, and a piece if its wait's end
 * would. */
static struct sift_error *heed_filters(struct waits *waits, const struct record_options *options)
{
	waits->threshold_ns = options->wait_threshold_ns;
	waits->with_cgroups = options->all_cgroups;
	vec_each(spec, &options->events) {
		scoped(filter) struct filter filter = {};

		if (!spec->made || !spec->filter)
			continue;
		TRY(filter_parse(&filter, spec->filter, NULL));
		waits->with_cgroups |= (filter.sample_type & PERF_SAMPLE_CGROUP) != 0;
		heed_steps(waits, &filter.steps, spec->made == MADE_WAITS);
		heed_steps(waits, &filter.late_steps, spec->made == MADE_WAITS);
	}
	return NULL;
}

struct sift_error *waits_choose(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct waits *waits = &recorder->waits;

	if (!find_spec(&options->events, MADE_WAITS))
		return NULL;
	waits->call_graph = options->call_graph;
	/* A dump can't be added up by its stack, and the frames are the same. */
	if (waits->call_graph.kind != CALL_GRAPH_FP && waits->call_graph.kind != CALL_GRAPH_NONE)
		waits->call_graph = (struct call_graph){
			CALL_GRAPH_FULL,
			waits->call_graph.kind == CALL_GRAPH_FULL ? waits->call_graph.size : 0};
	TRY(heed_filters(waits, options));

	scoped(error) struct sift_error *error = news_source_new(recorder, &waits->source);

	if (error && (options->target.cpus || options->target.cgroups ||
		      (recorder->target.has_user && recorder->target.kind == TARGET_CPUS)))
		return advice_on_bpf(take(error), "--off-cpu with -C, -G or -u");
	if (error && !options->quiet)
		remark(&options->target.remarks, "finding waits without BPF, which sees less: %s",
		       error->message);
	waits->with_cgroups &= !error;
	return error ? switch_source_new(recorder, &waits->source) : NULL;
}

void waits_configure(struct recorder *recorder, struct track *track)
{
	struct waits *waits = &recorder->waits;
	struct track **const by_kind[] = {[MADE_WAITS] = &waits->all,
					  [MADE_WAKERS] = &waits->wakers,
					  [MADE_LONG_WAITS] = &waits->triggers};
	struct event_spec *spec = recorder_spec_of(recorder, track);
	/* What /proc shows lacks the frame pointer, so it is always unwound by rules. */
	const bool is_peeked =
		!waits->source->sees_wakeups && waits->call_graph.kind == CALL_GRAPH_FP;

	*by_kind[spec->made] = track;
	configure_waits(spec, recorder->options,
			is_peeked ? (struct call_graph){CALL_GRAPH_FULL} : waits->call_graph);
	spec->attr.is.exclude_kernel |= !waits->source->sees_kernel;
	if (waits->with_cgroups)
		spec->attr.is.sample_type |= PERF_SAMPLE_CGROUP;
}

struct sift_error *waits_check_filter(const struct event_spec *spec, const struct filter *filter)
{
	const uint64_t missing = filter->sample_type &
				 ~(spec->attr.is.sample_type | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_ID);

	if (!missing)
		return NULL;
	return error_usage("waits have no '%s'%s, which the filter of '%s' asks about",
			   filter_term_name(0, missing),
			   missing & PERF_SAMPLE_CGROUP ? " without BPF" : "", spec->name);
}

struct sift_error *waits_open(struct recorder *recorder)
{
	struct wait_source *source = recorder->waits.source;

	return source ? source->kind->open(source) : NULL;
}

struct sift_error *waits_enable(struct recorder *recorder, bool enable)
{
	struct waits *waits = &recorder->waits;
	struct wait_source *source = waits->source;

	if (!source || waits->is_measuring == enable)
		return NULL;
	if (enable) {
		TRY(source->kind->start(source));
	} else {
		waits->is_ending = true;
		waits_gather(waits, true);
		source->kind->stop(source);
	}
	waits->is_measuring = enable;
	/* The stacks of the waits that are under way are read, and a cut is told, at once. */
	recorder_drain(recorder, DRAIN_PLAIN);
	waits->is_ending = false;
	return NULL;
}

void waits_gather(struct waits *waits, bool cuts)
{
	scoped(error) struct sift_error *error =
		waits->source
			? waits->source->kind->gather(waits->source, cuts && waits->is_measuring)
			: NULL;

	waits->error = waits->error ?: take(error);
}

void waits_tell(struct waits *waits)
{
	if (waits->source)
		waits->source->kind->tell(waits->source);
}

void waits_destroy(struct waits *waits)
{
	if (waits->source)
		waits->source->kind->free(waits->source);
	sift_error_free(waits->error);
}
