#include "record/sample/negotiate.h"

#include <unistd.h>

#include "base/notice.h"
#include "record/advice.h"
#include "record/counters.h"

/* Kernels before 6.12 can't both inherit an event and read its group into a sample. */
static void inherit_groups_if_possible(event_specs *specs, struct site site, bool quiet)
{
	bool possible = true;

	vec_each(spec, specs) {
		struct attr trial = spec->attr;

		if (!spec->reads_group)
			continue;
		trial.is.inherit = 1;

		int fd = event_open(&trial, site, -1);

		possible &= fd >= 0;
		if (fd >= 0)
			close(fd);
	}
	vec_each(spec, specs)
		spec->attr.is.inherit |= spec->reads_group && possible;
	if (!possible && !quiet)
		notice("this kernel can't follow new threads and children with :S events");
}

struct sift_error *negotiate_events(struct record_options *options, const struct target *target)
{
	struct site site = counters_trial_site(target, true);
	struct fallbacks fallbacks = {.to_cpu_clock = true};

	vec_each(spec, &options->events)
		TRY(event_negotiate(spec, site, &fallbacks));
	if (target->kind != TARGET_CPUS && !options->target.no_inherit)
		inherit_groups_if_possible(&options->events, site, options->quiet);
	if (fallbacks.used_cpu_clock && !options->quiet)
		notice("this machine has no hardware counter for cycles, so cpu-clock is sampled "
		       "instead");
	if (fallbacks.left_out_kernel && !options->quiet)
		notice("kernel samples are left out, as kernel.perf_event_paranoid is %d. To "
		       "include "
		       "them, run as root, or: %s",
		       paranoid_level(), ADVICE_PARANOID(1));
	return NULL;
}
