/* Sampling is turned on and off: at the start, after a delay, and by --control. */
#include "base/text.h"
#include "format/waits.h"
#include "record/sample/recorder.h"

/* Running tasks are enabled again in so many ticks, for any that record/target/anchors.h missed. */
#define ENABLING_TICKS 4

static bool is_any_enabled(const struct recorder *recorder)
{
	vec_each(track, &recorder->tracks)
		if (track->is_enabled)
			return true;
	return false;
}

static bool is_named(const struct recorder *recorder, const struct track *track, const char *name)
{
	if (track == recorder_side_band(recorder))
		return false;
	return !name || equal(name, recorder_spec_of(recorder, track)->made ? WAITS_EVENT
									    : track->event->name);
}

/* A command's counters are enabled by its exec. */
static void switch_counters(struct recorder *recorder, uint32_t spec, bool enable)
{
	if (recorder->target.kind != TARGET_COMMAND || recorder->target.workload.started)
		counters_enable(&recorder->counters, spec, enable);
}

static bool has_running_tasks(const struct target *target)
{
	return target->kind == TARGET_COMMAND ? target->workload.started
					      : target->kind == TARGET_TASKS;
}

/* These run while any event does. */
static void switch_helpers(struct recorder *recorder, bool enable)
{
	if (recorder->switches)
		switch_counters(recorder, recorder->switches, enable);
	if (recorder->witness)
		switch_counters(recorder, recorder->witness, enable);
}

struct sift_error *steering_enable(struct recorder *recorder, const char *name, bool enable)
{
	const bool was_enabled = is_any_enabled(recorder);

	if (enable && !was_enabled) {
		measure_begin(recorder);
		loss_begin(recorder);
	}
	vec_each(track, &recorder->tracks) {
		const struct event_spec *spec = recorder_spec_of(recorder, track);

		if (!is_named(recorder, track, name))
			continue;
		track->is_enabled = enable;
		if (name)
			switch_counters(recorder,
					spec->leader == NO_LEADER ? track->event->index
								  : spec->leader,
					enable);
	}
	if (name)
		switch_helpers(recorder, is_any_enabled(recorder));
	else
		switch_counters(recorder, NO_LEADER, enable);
	recorder->enabling_ticks =
		enable && !name && has_running_tasks(&recorder->target) ? ENABLING_TICKS : 0;
	recorder->was_steered_apart |= name != NULL;
	if (was_enabled && !is_any_enabled(recorder))
		measure_pause(recorder);
	return waits_enable(recorder, recorder->waits.all && recorder->waits.all->is_enabled);
}

static struct sift_error *switch_events(struct recorder *recorder, const char *name, bool enable)
{
	const struct remarks *remarks = &recorder->options->target.remarks;
	bool is_known = false;

	vec_each(track, &recorder->tracks)
		is_known |= is_named(recorder, track, name);
	if (!is_known) {
		remark(remarks, "--control: there is no event '%s'. 'evlist' lists them", name);
		return NULL;
	}
	recorder->enable_ns = UINT64_MAX;
	recorder->has_paused = true;
	TRY(steering_enable(recorder, name, enable));
	if (!recorder->options->quiet)
		remark(remarks, "%s %s", name ?: "Events", enable ? "enabled" : "disabled");
	return NULL;
}

static struct sift_error *take_snapshot(struct recorder *recorder)
{
	if (!record_has_parts(recorder->options)) {
		remark(&recorder->options->target.remarks,
		       "--control: 'snapshot' needs --keep-last or --switch-output");
		return NULL;
	}
	recorder->target.wants_switch = true;
	return recorder->course->go_on(recorder, output_status(recorder));
}

static struct sift_error *obey(struct recorder *recorder, struct remote_command command)
{
	const struct remarks *remarks = &recorder->options->target.remarks;

	switch (command.verb) {
	case REMOTE_ENABLE:
	case REMOTE_DISABLE:
		return switch_events(recorder, command.argument, command.verb == REMOTE_ENABLE);
	case REMOTE_SNAPSHOT:
		return take_snapshot(recorder);
	case REMOTE_STOP:
		recorder->target.interrupted = true;
		break;
	case REMOTE_EVLIST:
		vec_each(track, &recorder->tracks)
			if (track != recorder_side_band(recorder))
				remark(remarks, "%s", track->event->name);
		break;
	case REMOTE_PING:
		break;
	default:
		remark(remarks,
		       "--control: '%s' is no command. There are enable [EVENT], disable [EVENT], "
		       "snapshot, evlist, ping and stop",
		       command.argument);
		break;
	}
	return NULL;
}

struct sift_error *steering_obey(struct recorder *recorder)
{
	struct remote_command command;

	while (remote_next(&recorder->remote, &command)) {
		TRY(obey(recorder, command));
		remote_acknowledge(&recorder->remote);
	}
	return NULL;
}
