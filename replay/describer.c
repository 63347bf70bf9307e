#include "replay/describer.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/topology.h"

/* Files of perf before 3.8, and of simpleperf, name a tracepoint only in its format. */
static void name_tracepoints(struct describer *describer)
{
	const struct meta *meta = describer->meta;

	for (; describer->named_events < meta->events.count; describer->named_events++) {
		struct event *event = meta->events.items[describer->named_events];

		if (event->named || event->attr.is.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!describer->tracepoints)
			describer->tracepoints =
				tracepoints_open(&describer->recording->tracing_data,
						 &describer->conveyor->replay->parser_lock);
		tracepoints_name(describer->tracepoints, event);
	}
}

static void copy_tracing_data(struct describer *describer)
{
	const struct bytes *data = &describer->meta->features[FEATURE_TRACING_DATA];
	struct recording *recording = describer->recording;

	conveyor_drain(describer->conveyor);
	recording->tracing_data.size = 0;
	bytes_add(&recording->tracing_data, data->data, data->size);
	if (recording->tracing_data.failed)
		out_of_memory();
	recording->tracing_edition++;
	tracepoints_close(take(describer->tracepoints));
	describer->named_events = 0;
}

static struct clock_anchor anchor_of(const struct meta *meta)
{
	struct cursor cursor = meta_feature(meta, FEATURE_CLOCK_DATA);
	struct clock_anchor anchor = {};

	cursor_u32(&cursor); /* the version */
	anchor.may_drift = cursor_u32(&cursor) == CLOCK_MONOTONIC_RAW;
	anchor.wall_ns = cursor_u64(&cursor);
	anchor.own_ns = cursor_u64(&cursor);
	return cursor.overrun ? (struct clock_anchor){} : anchor;
}

/* One that keeps near neither the scheduler's nor the monotonic clock. */
static bool has_other_clock(const struct meta *meta)
{
	const struct perf_event_attr *attr =
		meta->events.count ? &meta->events.items[0]->attr.is : NULL;

	return attr && attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	       attr->clockid != CLOCK_MONOTONIC_RAW;
}

static bool was_given(const struct meta *meta, const char *option)
{
	struct cursor cursor = meta_feature(meta, FEATURE_CMDLINE);

	for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--) {
		const char *word = cursor_string(&cursor);

		if (equal(word, option) || equal(word, "--"))
			return equal(word, option);
	}
	return false;
}

static bool is_same_origin(const struct origin *a, const struct origin *b)
{
	return equal(a->hostname, b->hostname) && equal(a->release, b->release) &&
	       a->anchor.wall_ns == b->anchor.wall_ns && a->has_other_clock == b->has_other_clock &&
	       a->fetches_jvm_maps == b->fetches_jvm_maps;
}

struct origin describer_origin(const struct meta *meta)
{
	return (struct origin){.hostname = meta_string(meta, FEATURE_HOSTNAME),
			       .release = meta_string(meta, FEATURE_OSRELEASE),
			       .anchor = anchor_of(meta),
			       .has_other_clock = has_other_clock(meta),
			       .fetches_jvm_maps = was_given(meta, "--jvm-map")};
}

static void learn_origin(struct describer *describer)
{
	const struct replay *replay = describer->conveyor->replay;
	struct binaries *binaries = replay->workshop.binaries;
	const struct meta *meta = describer->meta;
	struct recording *recording = describer->recording;
	const struct origin *known = describer->machine->origin;
	struct stat status = {.st_uid = geteuid()};
	struct utsname here = {};
	struct origin origin = describer_origin(meta);
	const char *architecture = meta_string(meta, FEATURE_ARCH);

	if (recording->path)
		stat(recording->path, &status);
	recording->clock = origin.anchor;
	origin.path = recording->path;
	origin.modified = describer->is_file ? recording->modified : 0;
	origin.owner = status.st_uid;
	origin.is_rolling = replay->options->rolling.written_ns;
	if (origin.is_rolling)
		binaries_roll(binaries, meta_sample_times(meta).first);
	if (!known || !is_same_origin(known, &origin))
		describer->machine->origin = binaries_add_origin(binaries, &origin);
	if (!*architecture && uname(&here) == 0)
		architecture = here.machine;
	if (recording->architecture && equal(recording->architecture, architecture))
		return;
	conveyor_drain(describer->conveyor);
	recording->architecture = names_intern(binaries_names(binaries), architecture)->raw;
	recording->unwinder = architecture_find(architecture);
}

static void learn_sockets(struct describer *describer)
{
	scoped(topology) struct topology topology = {};

	if (describer->recording->sockets.count ||
	    !describer->meta->has_feature[FEATURE_CPU_TOPOLOGY])
		return;
	topology_read(&topology, describer->meta);
	if (topology.cpus.count)
		conveyor_drain(describer->conveyor);
	vec_each(cpu, &topology.cpus)
		vec_push(&describer->recording->sockets, cpu->socket);
}

void describer_catch_up(struct describer *describer)
{
	describer->has_news = false;
	describer->recording->edition++;
	learn_origin(describer);
	learn_sockets(describer);
	name_tracepoints(describer);
}

void describer_begin(struct describer *describer)
{
	const bool *has_feature = describer->meta->has_feature;

	describer->recording->chains_point_at_calls = has_feature[FEATURE_SIMPLEPERF_META] ||
						      has_feature[FEATURE_SIMPLEPERF_FILE] ||
						      has_feature[FEATURE_SIMPLEPERF_FILE2];
	copy_tracing_data(describer);
	describer_catch_up(describer);
}

static bool brings_tracing_data(uint32_t type)
{
	return type == RECORD_TRACING_DATA || type == RECORD_SIMPLEPERF_TRACING_DATA ||
	       type == RECORD_SIMPLEPERF_SPLIT_END;
}

static bool tells_of_the_recording(uint32_t type)
{
	return type == RECORD_ATTR || type == RECORD_FEATURE || type == RECORD_EVENT_TYPE ||
	       type == RECORD_EVENT_UPDATE || brings_tracing_data(type);
}

void describer_note(struct describer *describer, const struct record *record)
{
	if (brings_tracing_data(record->header->type))
		copy_tracing_data(describer);
	describer->has_news |= tells_of_the_recording(record->header->type);
}

void describer_destroy(struct describer *describer)
{
	tracepoints_close(take(describer->tracepoints));
}
