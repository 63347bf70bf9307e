#include "record/events/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"

#define MOST_PRECISE 3
/* Held events outlast the raised file limit, and are not to take every descriptor below the old. */
#define FIRST_HELD_FD 64

/* Where an event is tried. */
struct seat {
	struct counter_site site;
	int group_fd;
};

struct outcome {
	int errnum; /* 0: it opens */
	struct attr attr;
	unsigned int concessions;
};

/* As it will be opened in earnest: a member is enabled, or x86 doesn't count it against the PMU. */
static int open_at(struct attr attr, struct seat seat)
{
	attr.is.disabled = seat.group_fd < 0;
	attr.is.enable_on_exec = 0;
	return event_open(&attr, seat.site, seat.group_fd);
}

static unsigned int possible_concessions(const struct event_spec *spec)
{
	const struct perf_event_attr *attr = &spec->attr.is;
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return (is_generic && spec->has_cpus && attr->config >> 32 ? CONCEDE_PMU_IN_CONFIG : 0) |
	       (attr->exclude_guest && !spec->has_guest_modes ? CONCEDE_EXCLUDE_GUEST : 0) |
	       (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? CONCEDE_BRANCH_INDEX : 0) |
	       (attr->build_id ? CONCEDE_BUILD_ID : 0) | (attr->ksymbol ? CONCEDE_KSYMBOL : 0) |
	       (attr->read_format & FORMAT_LOST ? CONCEDE_LOST_COUNT : 0);
}

static void concede(struct perf_event_attr *attr, unsigned int concessions)
{
	if (concessions & CONCEDE_PMU_IN_CONFIG)
		attr->config &= UINT32_MAX;
	if (concessions & CONCEDE_EXCLUDE_GUEST)
		attr->exclude_guest = 0;
	if (concessions & CONCEDE_BRANCH_INDEX)
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
	if (concessions & CONCEDE_BUILD_ID)
		attr->build_id = 0;
	if (concessions & CONCEDE_KSYMBOL)
		attr->ksymbol = 0;
	if (concessions & CONCEDE_LOST_COUNT)
		attr->read_format &= ~FORMAT_LOST;
}

static bool may_be_a_setting(int errnum)
{
	return errnum == EINVAL || errnum == E2BIG || event_is_unsupported(errnum);
}

/* Every set of concessions comes after all its subsets, so the first that opens has none to spare.
 */
static struct outcome search(const struct event_spec *spec, struct seat seat)
{
	bool seeks_precision = spec->most_precise && spec->pmu_kind == PMU_CORE;
	unsigned int possible = possible_concessions(spec);
	unsigned int precision = seeks_precision ? MOST_PRECISE : spec->attr.is.precise_ip;
	struct outcome outcome = {};

	for (;;) {
		outcome.attr = spec->attr;
		outcome.attr.is.precise_ip = precision & MOST_PRECISE;
		concede(&outcome.attr.is, outcome.concessions);

		scoped(fd) int fd = open_at(outcome.attr, seat);

		/* A target that has just gone is noticed when it is attached to. */
		outcome.errnum = fd >= 0 || errno == ESRCH ? 0 : errno;
		if (!may_be_a_setting(outcome.errnum))
			return outcome;
		outcome.concessions = (outcome.concessions - possible) & possible;
		if (!outcome.concessions && (!spec->most_precise || !precision--))
			return outcome;
	}
}

static void use_cpu_clock(struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr.is;
	bool has_own_name = !strstr(spec->name, "cycles");

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = attr->exclude_guest = 0;
	spec->pmu_kind = PMU_OTHER;
	if (!has_own_name)
		event_spec_rename(spec, xformat("cpu-clock%s", attr->exclude_kernel ? ":u"
							       : attr->exclude_user ? ":k"
										    : ""));
}

static void leave_out_kernel(struct event_spec *spec)
{
	bool has_modifiers =
		strchr(spec->name, '/') || (strchr(spec->name, ':') && !spec->tracepoint);

	spec->attr.is.exclude_kernel = spec->attr.is.exclude_hv = 1;
	spec->attr.is.exclude_callchain_kernel =
		(spec->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
	event_spec_rename(spec, xformat("%s%su", spec->name, has_modifiers ? "" : ":"));
}

/* These change what is measured, and so the event's name. */
static bool fall_back(struct event_trial *trial, struct event_spec *spec, int errnum)
{
	const struct perf_event_attr *attr = &spec->attr.is;
	bool is_cycles =
		attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES;

	if ((errnum == EACCES || errnum == EPERM) && !attr->exclude_kernel && !spec->has_modes) {
		leave_out_kernel(spec);
		trial->left_out_kernel = true;
		return true;
	}
	/* Where there is a counter that is only not as precise as was asked, that is an error. */
	if (event_is_unsupported(errnum) && is_cycles && trial->to_cpu_clock &&
	    !attr->branch_sample_type) {
		struct event_spec lenient = *spec;

		lenient.most_precise = true;
		if (!search(&lenient, (struct seat){trial->site, -1}).errnum)
			return false;
		use_cpu_clock(spec);
		trial->used_cpu_clock = true;
		return true;
	}
	return false;
}

static void tell_concessions(const struct event_trial *trial, const struct event_spec *spec,
			     const struct outcome *outcome)
{
	/* In the order of their bits. */
	static const char *const names[] = {
		"its PMU in the config", "exclude_guest", "the index of branches",
		"build ids in maps",	 "ksymbol",	  "PERF_FORMAT_LOST"};

	array_each(name, names)
		if (outcome->concessions & BIT(name - names))
			remark_verbose(trial->remarks, "fallback: '%s' opens only without %s",
				       spec->name, *name);
	if (spec->most_precise && spec->pmu_kind == PMU_CORE &&
	    outcome->attr.is.precise_ip < MOST_PRECISE)
		remark_verbose(trial->remarks,
			       "fallback: '%s' opens with a precision of %u at most", spec->name,
			       (unsigned int)outcome->attr.is.precise_ip);
}

/* Returns 0 or the kernel's errno. */
static int settle(struct event_trial *trial, struct event_spec *spec, struct seat seat)
{
	struct outcome outcome;

	do {
		outcome = search(spec, seat);
		if (outcome.errnum)
			remark_verbose(trial->remarks, "the kernel refuses '%s': %s", spec->name,
				       strerror(outcome.errnum));
	} while (outcome.errnum && fall_back(trial, spec, outcome.errnum));
	if (!outcome.errnum) {
		tell_concessions(trial, spec, &outcome);
		spec->attr = outcome.attr;
		spec->pmu_by_cpu |= outcome.concessions & CONCEDE_PMU_IN_CONFIG;
		trial->concessions |= outcome.concessions;
	}
	return outcome.errnum;
}

static const char *clock_unsafe_in_nmi(const struct perf_event_attr *attr)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime", [CLOCK_BOOTTIME] = "boottime", [CLOCK_TAI] = "tai"};

	return attr->use_clockid && (size_t)attr->clockid < ARRAY_SIZE(names) ? names[attr->clockid]
									      : NULL;
}

/* Finds the one thing asked for without which the event would open. To be freed; NULL if none. */
static char *find_culprit(const struct event_spec *spec, struct seat seat)
{
	const struct perf_event_attr *asked = &spec->attr.is;
	struct event_spec other = *spec;
	struct perf_event_attr *attr = &other.attr.is;

	if (spec->pmu_kind == PMU_UNCORE && seat.site.tid >= 0 && !asked->sample_period)
		return xstrdup("it counts only on whole CPUs. Add -a");
	attr->clockid = CLOCK_MONOTONIC;
	if (clock_unsafe_in_nmi(asked) && !search(&other, seat).errnum)
		return xformat("its PMU samples in an NMI, where the clock '%s' can't be read. Use "
			       "-k monotonic or -k monotonic_raw",
			       clock_unsafe_in_nmi(asked));
	other = *spec;
	attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = attr->exclude_idle = 0;
	attr->exclude_host = attr->exclude_guest = 0;
	if (!search(&other, seat).errnum)
		return xformat(
			"its PMU can't leave out any mode%s. Leave out the modifiers u, k, h, "
			"G, H and I%s",
			asked->precise_ip ? " when it samples precisely" : "",
			asked->precise_ip ? ", or use :P in place of p" : "");
	other = *spec;
	other.most_precise = true;
	if (asked->precise_ip && !search(&other, seat).errnum)
		return xformat("it can't be sampled that precisely here%s. Use fewer p modifiers, "
			       "or :P",
			       asked->exclude_kernel ? ", at least without the kernel" : "");
	other = *spec;
	attr->sample_period = attr->freq = 0;
	if (asked->sample_period && (spec->pmu_kind == PMU_UNCORE || !search(&other, seat).errnum))
		return xformat("it can be counted, but not sampled. Use 'perfsift stat%s'",
			       spec->pmu_kind == PMU_UNCORE ? " -a" : "");
	return NULL;
}

static struct sift_error *refusal(const struct event_spec *spec, struct seat seat, int errnum)
{
	scoped(memory) char *culprit =
		errnum == EINVAL || errnum == EOPNOTSUPP ? find_culprit(spec, seat) : NULL;

	return culprit ? event_error(spec, errnum, culprit)
		       : event_open_error(spec, seat.site, errnum);
}

/*
 * Closing the last event of a tracepoint waits for an RCU grace period, some 50 ms. With one more
 * held open, neither a trial nor a repeated run is the last.
 */
static void hold_tracepoint(struct event_spec *spec)
{
	const struct attr bare = {.is = {.type = PERF_TYPE_TRACEPOINT,
					 .config = spec->attr.is.config,
					 .disabled = 1,
					 .exclude_kernel = 1}};

	if (spec->attr.is.type != PERF_TYPE_TRACEPOINT || spec->hold_fd >= 0)
		return;

	scoped(fd) int fd = event_open(&bare, (struct counter_site){0, -1, -1}, -1);

	spec->hold_fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_HELD_FD);
}

/* A kind of core is tried on a CPU of its own even for a task, as that may be what selects it. */
static struct counter_site site_for(const struct event_spec *spec, struct counter_site site)
{
	if (spec->cpus.count && (site.cpu < 0 || !event_spec_counts_on(spec, site.cpu)))
		site.cpu = (int)spec->cpus.items[0];
	return site;
}

static void close_group(struct event_trial *trial)
{
	while (trial->group_fds.count)
		close(trial->group_fds.items[--trial->group_fds.count]);
}

static void stay_in_group(struct event_trial *trial, const struct event_spec *spec,
			  struct seat seat)
{
	int fd = open_at(spec->attr, seat);

	if (fd >= 0)
		vec_push(&trial->group_fds, fd);
}

static struct sift_error *negotiate_alone(struct event_trial *trial, struct event_spec *spec)
{
	struct seat seat = {site_for(spec, trial->site), -1};
	int errnum = settle(trial, spec, seat);

	return errnum ? refusal(spec, seat, errnum) : NULL;
}

static struct sift_error *negotiate_leader(struct event_trial *trial, uint32_t index)
{
	struct event_spec *specs = trial->specs->items;
	size_t end = event_specs_group_end(trial->specs, index);

	close_group(trial);
	TRY(negotiate_alone(trial, &specs[index]));
	trial->leader = index;
	trial->group_site = trial->site;
	for (size_t i = end; i-- > index;)
		trial->group_site = site_for(&specs[i], trial->group_site);
	if (end > index + 1 && !specs[index].skipped)
		stay_in_group(trial, &specs[index], (struct seat){trial->group_site, -1});
	return NULL;
}

static struct sift_error *negotiate_member(struct event_trial *trial, struct event_spec *spec)
{
	struct seat seat = {trial->group_site, trial->group_fds.items[0]};
	int errnum = settle(trial, spec, seat);

	if (!errnum) {
		stay_in_group(trial, spec, seat);
		return NULL;
	}
	if (!succeeded(negotiate_alone(trial, spec)))
		return refusal(spec, seat, errnum);
	if (!spec->weak_group)
		return event_error(spec, 0,
				   "it doesn't fit in its group. Use a smaller group, or :W");
	remark_verbose(trial->remarks,
		       "fallback: '%s' doesn't fit in its group, and is opened alone", spec->name);
	spec->leader = NO_LEADER;
	return NULL;
}

struct sift_error *event_trial_negotiate(struct event_trial *trial, uint32_t index)
{
	struct event_spec *spec = &trial->specs->items[index];

	if (!event_spec_counts_on(spec, -1))
		return event_error(spec, ENODEV, "all the CPUs of its PMU are offline");
	hold_tracepoint(spec);
	if (spec->leader == NO_LEADER)
		return negotiate_leader(trial, index);
	if (spec->skipped || !trial->group_fds.count || spec->leader != trial->leader)
		return negotiate_alone(trial, spec);
	return negotiate_member(trial, spec);
}

void event_trial_destroy(struct event_trial *trial)
{
	close_group(trial);
	vec_free(&trial->group_fds);
}
