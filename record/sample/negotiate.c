#include "record/sample/negotiate.h"

#include "base/cleanup.h"
#include "record/advice.h"
#include "record/counters.h"
#include "record/events/companions.h"
#include "record/events/pmu.h"
#include "record/events/trial.h"
#include "record/target/proc.h"

static bool counts_on_target(const struct event_spec *spec, const struct target *target)
{
	vec_each(cpu, &target->cpus)
		if (event_spec_counts_on(spec, (int)*cpu))
			return true;
	return false;
}

static struct sift_error *drop_absent_events(struct record_options *options,
					     const struct target *target)
{
	event_specs *specs = &options->events;

	for (size_t i = specs->count; i--;) {
		const struct event_spec *spec = &specs->items[i];
		const char *why = spec->cpus.count ? "its PMU counts on none of the chosen CPUs"
						   : "all the CPUs of its PMU are offline";

		if (spec->pmu_kind != PMU_CORE || counts_on_target(spec, target))
			continue;
		if (specs->count == 1)
			return error_advise(event_error(spec, 0, why),
					    "Name the event without a PMU, or choose other CPUs");
		if (!options->quiet)
			remark(&target->options->remarks, "'%s' is left out: %s", spec->name, why);
		event_specs_remove(specs, i);
	}
	return NULL;
}

struct sift_error *negotiate_event_list(struct record_options *options, const struct target *target)
{
	vec_each(spec, &options->events)
		if (spec->pmu && pmu_only_traces(spec->pmu))
			return event_error(
				spec, 0,
				"it writes a hardware trace and no samples, and perfsift "
				"doesn't record those. Use 'perf record'");
	TRY(drop_absent_events(options, target));
	TRY(companions_add_slots(&options->events));
	return companions_add_loads_aux(&options->events,
					options->sample_type & PERF_SAMPLE_DATA_SRC);
}

/*
 * Kernels before 6.12 can't both inherit an event and read its group into a sample. That is no
 * PMU's doing, so a software event shows it.
 */
static bool can_inherit_group_reading(struct counter_site site)
{
	const struct attr attr = {.is = {.type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
					 .read_format = PERF_FORMAT_GROUP,
					 .disabled = 1,
					 .inherit = 1,
					 .exclude_kernel = 1}};
	scoped(fd) int fd = event_open(&attr, site, -1);

	return fd >= 0;
}

/* False if some event needed it in vain. */
static bool inherit_group_readings(event_specs *specs, struct counter_site site)
{
	bool needed = false;

	vec_each(spec, specs)
		needed |= spec->reads_group;
	if (needed && !can_inherit_group_reading(site))
		return false;
	vec_each(spec, specs)
		spec->attr.is.inherit |= spec->reads_group;
	return true;
}

/* Of the other concessions, nothing shows in a report. */
static void tell_what_gave(const struct event_trial *trial, const struct target *target)
{
	const struct remarks *remarks = &target->options->remarks;

	if (trial->used_cpu_clock)
		remark(remarks,
		       "this machine has no hardware counter for cycles, so cpu-clock is sampled "
		       "instead");
	if (trial->left_out_kernel)
		remark(remarks,
		       "kernel samples are left out, as kernel.perf_event_paranoid is %d. To "
		       "include them, run as root, or: %s",
		       paranoid_level(), ADVICE_PARANOID(1));
	if (trial->concessions & CONCEDE_LOST_COUNT)
		remark(remarks,
		       "this kernel doesn't count each event's lost samples, as Linux 6.0 does, so "
		       "a loss at the very end may go unreported");
	if (trial->concessions & CONCEDE_KSYMBOL)
		remark(remarks,
		       "this kernel doesn't announce new BPF programs, so those loaded from now on "
		       "will have no names");
	if (trial->concessions & CONCEDE_EXCLUDE_GUEST && target->kind == TARGET_CPUS)
		remark(remarks,
		       "this PMU can't leave out virtual machines, so any that run are sampled "
		       "too");
}

struct sift_error *negotiate_events(struct record_options *options, const struct target *target)
{
	scoped(event_trial) struct event_trial trial = {.specs = &options->events,
							.site = counters_trial_site(target, true),
							.remarks = &target->options->remarks,
							.to_cpu_clock = true};
	bool inherits = target->kind != TARGET_CPUS && !options->target.no_inherit;
	bool loses_children = inherits && !inherit_group_readings(&options->events, trial.site);

	proc_raise_file_limit();
	for (uint32_t i = 0; i < options->events.count; i++)
		if (!options->events.items[i].made)
			TRY(event_trial_negotiate(&trial, i));
	if (options->quiet)
		return NULL;
	if (loses_children)
		remark(&target->options->remarks,
		       "this kernel can't follow new threads and children with :S events");
	tell_what_gave(&trial, target);
	return NULL;
}
