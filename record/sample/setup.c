/* From the options to counters that are open, filtered and connected to their rings. */
#include "base/cleanup.h"
#include "format/coverage.h"
#include "record/events/tracefs.h"
#include "record/host/host.h"
#include "record/sample/configure.h"
#include "record/sample/negotiate.h"
#include "record/sample/recorder.h"
#include "record/target/proc.h"

/* The kernel counts its ids up from 1, and never gets there. */
#define MADE_ID_BASE BIT(62)

/*
 * A user's new processes come from anywhere, so no inherited counter reaches them. Root samples
 * whole CPUs instead, behind the filter that this returns. NULL if that can't be done.
 */
static char *follow_user_on_cpus(struct target *target, const event_specs *events)
{
	bool can = target->has_user && !target->pids.count && !target->tids.count &&
		   !target->options->no_inherit && !geteuid();

	vec_each(spec, events)
		can &= spec->attr.is.type != PERF_TYPE_TRACEPOINT && !spec->reads_group;
	if (!can)
		return NULL;
	target->kind = TARGET_CPUS;
	return xformat("uid == %u, pid != 0, pid != %d", target->user, getpid());
}

static struct sift_error *prepare_events(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	scoped(memory) char *guard = follow_user_on_cpus(&recorder->target, &options->events);
	bool told = false;

	TRY(waits_choose(recorder));

	const uint32_t count = (uint32_t)options->events.count;

	vec_extend(&recorder->tracks, count + 1);
	for (uint32_t i = 0; i < count; i++) {
		struct sieve *sieve = &recorder->tracks.items[i].sieve;
		struct event_spec *spec = &options->events.items[i];

		if (spec->made)
			waits_configure(recorder, &recorder->tracks.items[i]);
		TRY(sieve_parse(sieve, spec, spec->made ? NULL : guard));
		TRY(spec->made ? waits_check_filter(spec, &sieve->filter)
			       : configure_event(spec, sieve, options, &recorder->target));
	}
	configure_side_band(options, &recorder->target);
	TRY(negotiate_events(options, &recorder->target));
	for (uint32_t i = 0; i < count; i++)
		TRY(sieve_open(&recorder->tracks.items[i].sieve, options, i,
			       vec_last(&recorder->target.cpus) + 1, &told));
	return NULL;
}

/* A dummy event that runs when and where the sampled ones do, and tells of nothing. */
static uint32_t add_dummy(struct recorder *recorder)
{
	event_specs *events = &recorder->options->events;
	struct event_spec *spec = event_specs_add(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	configure_dummy(spec, recorder->options, &recorder->target);
	spec->attr.is.read_format =
		recorder_spec_of(recorder, recorder_side_band(recorder))->attr.is.read_format;
	spec->attr.is.enable_on_exec &= !recorder->options->target.delay_ms;
	return (uint32_t)events->count - 1;
}

static void add_helping_events(struct recorder *recorder)
{
	bool may_multiplex = false;

	vec_each(track, &recorder->tracks) {
		const uint32_t type = recorder_spec_of(recorder, track)->attr.is.type;

		may_multiplex |= type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
				 type != PERF_TYPE_BREAKPOINT;
	}
	if (may_multiplex)
		recorder->witness = add_dummy(recorder);
	if (recorder->options->switch_events) {
		recorder->switches = add_dummy(recorder);
		vec_last(&recorder->options->events).attr.is.context_switch = 1;
	}
	/*
	 * When a child has a copy of all its parent's events, the kernel swaps the two sets at a
	 * switch between them, and swaps the counts back in pairs that don't match. An event that
	 * is not inherited keeps them apart.
	 */
	if (recorder->options->counts_threads) {
		add_dummy(recorder);
		vec_last(&recorder->options->events).attr.is.inherit = 0;
	}
}

static void widen_target(struct surroundings *wide, const struct target *target)
{
	wide->options = *target->options;
	wide->options.no_inherit = false;
	wide->target = (struct target){.options = &wide->options,
				       .kind = target->kind,
				       .has_user = target->has_user,
				       .user = target->user,
				       .workload.pid = target->workload.pid};
	proc_online_cpus(&wide->target.cpus);
	target_named_processes(target, &wide->target.pids);
}

static void prepare_surroundings(struct recorder *recorder)
{
	struct surroundings *wide = &recorder->surroundings;
	struct event_spec *side_band = recorder_spec_of(recorder, recorder_side_band(recorder));
	struct event_spec *copy = event_specs_add(&wide->specs, 0, 0);
	uint32_t fields = 0;

	widen_target(wide, &recorder->target);
	side_band->skipped = true;
	side_band->attr.is.inherit = recorder->target.kind != TARGET_CPUS;
	copy->name = xstrdup(side_band->name);
	copy->attr = side_band->attr;
	copy->attr.is.context_switch = 0;
	vec_each(track, &recorder->tracks)
		fields |= track->sieve.engine == DESC_ENGINE_USER ? track->sieve.filter.fields : 0;
	tasks_open(&recorder->tasks, fields, geteuid() && recorder->target.kind != TARGET_CPUS,
		   recorder->options->clock, &wide->specs);
	for (size_t i = 1; i < wide->specs.count; i++)
		configure_side_band_tracepoint(&wide->specs.items[i], &side_band->attr.is);
}

/* The track to whose ring the counter writes, or NULL. */
static struct track *track_fed_by(const struct recorder *recorder, const struct counters *counters,
				  const struct counter *counter)
{
	if (counters == &recorder->surroundings.counters ||
	    (recorder->switches && counter->spec == recorder->switches))
		return recorder_side_band(recorder);
	return counter->spec < recorder->tracks.count ? &recorder->tracks.items[counter->spec]
						      : NULL;
}

static struct sift_error *connect_counter(void *context, const struct counter *counter)
{
	struct recorder *recorder = context;
	struct track *track = track_fed_by(recorder, &recorder->counters, counter);

	if (!track)
		return NULL;
	TRY(ring_connect(&recorder_ring_of(recorder, track, counter->cpu)->ring, counter->fd));
	TRY(unwinding_attach(track, counter));
	return sieve_attach(&track->sieve, recorder_spec_of(recorder, track), counter);
}

static struct sift_error *connect_side_band(void *context, const struct counter *counter)
{
	struct recorder *recorder = context;

	return ring_connect(
		&recorder_ring_of(recorder, recorder_side_band(recorder), counter->cpu)->ring,
		counter->fd);
}

static struct sift_error *describe_event(const struct recorder *recorder, struct track *track,
					 const struct event_spec *spec)
{
	struct meta *meta = recorder->meta;
	const struct attr written = configure_as_written(spec, recorder->options);

	TRY(meta_add_event(meta, &written, &track->event));
	if (spec->leader != NO_LEADER) {
		struct event *leader = meta->events.items[spec->leader];

		track->event->leader = spec->leader;
		leader->group_size = MAX(leader->group_size, 1) + 1;
	}
	if (spec->made)
		TRY(meta_add_id(meta, track->event, MADE_ID_BASE + spec->made));
	track->event->group_name = spec->group_name ? xstrdup(spec->group_name) : NULL;
	if (spec->attr.is.branch_sample_type &&
	    !(spec->attr.is.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		meta_set_feature(meta, FEATURE_BRANCH_STACK);
	return event_set_name(track->event, spec->name, SIZE_MAX);
}

static struct sift_error *list_feeds(struct recorder *recorder, const struct counters *counters)
{
	vec_each(counter, &counters->all) {
		const struct feed feed = {
			counters, counter, track_fed_by(recorder, counters, counter),
			counters == &recorder->counters ||
				(counters == &recorder->surroundings.counters && !counter->spec)};

		if (!feed.track)
			continue;
		vec_push(&recorder_ring_of(recorder, feed.track, counter->cpu)->feeds, feed);
		if (feed.is_listed)
			TRY(meta_add_id(recorder->meta, feed.track->event, counter->id));
	}
	return NULL;
}

static struct sift_error *describe(struct recorder *recorder)
{
	struct meta *meta = recorder->meta = xnew(struct meta);
	scoped(memory) string_vec tracepoints = {};

	vec_each(track, &recorder->tracks) {
		const struct event_spec *spec =
			&recorder->options->events.items[meta->events.count];

		TRY(describe_event(recorder, track, spec));
		if (spec->tracepoint)
			vec_push(&tracepoints, spec->tracepoint);
	}
	TRY(list_feeds(recorder, &recorder->surroundings.counters));
	TRY(list_feeds(recorder, &recorder->counters));
	TRY(list_feeds(recorder, &recorder->unwinding.outputs));
	vec_each(event, &meta->events)
		if (!(*event)->ids.count)
			return error_new("the event '%s' counts on none of the target's CPUs or "
					 "tasks. Has the target ended already?",
					 (*event)->name);
	host_describe(meta, recorder->options->command_line, recorder->options->clock);
	if (tracepoints.count)
		return tracefs_describe(&tracepoints, meta_set_feature(meta, FEATURE_TRACING_DATA));
	return NULL;
}

static bool wants_modes(const struct recorder *recorder)
{
	vec_each(track, &recorder->tracks)
		if (track != recorder_side_band(recorder) &&
		    (attr_lacks_a_mode(&recorder_spec_of(recorder, track)->attr.is, 0) ||
		     event_spec_lost_the_kernel(recorder_spec_of(recorder, track))))
			return true;
	return false;
}

static void tell_ways(const struct recorder *recorder, const struct track *track)
{
	const struct remarks *remarks = &recorder->options->target.remarks;
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	const uint32_t engine = track->sieve.engine;

	if (track->cpus->count)
		remark_verbose(remarks, "'%s' has a buffer of %zu pages on each of %zu CPUs",
			       spec->name, track->ring_pages, track->cpus->count);
	if (engine)
		remark_verbose(remarks, "'%s' is filtered %s", spec->name,
			       engine == DESC_ENGINE_BPF    ? "in BPF"
			       : engine == DESC_ENGINE_USER ? "in the recorder"
							    : "by the tracepoint");
	if (spec->unwound_frames && !spec->made)
		remark_verbose(remarks, "'%s' is unwound in the %s", spec->name,
			       track->unwinds_in_kernel ? "kernel" : "recorder");
}

struct sift_error *recorder_open(struct recorder *recorder)
{
	struct surroundings *wide = &recorder->surroundings;
	struct target *target = &recorder->target;

	TRY(target_open(target, &recorder->options->target));
	cgroups_drop_nested(&target->cgroup_root, &target->cgroups);
	TRY(negotiate_event_list(recorder->options, target));
	TRY(prepare_events(recorder));
	unwinding_choose(recorder);
	add_helping_events(recorder);
	prepare_surroundings(recorder);
	TRY(recorder_open_rings(recorder));
	TRY(unwinding_open(recorder));
	family_open(&recorder->family, target, wants_modes(recorder));
	wide->counters = (struct counters){.specs = &wide->specs,
					   .target = &wide->target,
					   .per_cpu = true,
					   .prepare = connect_side_band,
					   .context = recorder};
	recorder->counters = (struct counters){.specs = &recorder->options->events,
					       .target = target,
					       .per_cpu = true,
					       .prepare = connect_counter,
					       .context = recorder};
	/* In this order, a child that inherits the sampled events has the side band too. */
	TRY(counters_open(&wide->counters));
	TRY(counters_open(&recorder->counters));
	TRY(waits_open(recorder));
	vec_each(track, &recorder->tracks)
		tell_ways(recorder, track);
	return describe(recorder);
}
