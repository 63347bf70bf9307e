/*
 * The figures behind the coverage: how long the target ran, and for how much of that each event
 * could see it. They are only gathered here. format/coverage.c does the sums, from the file.
 */
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/coverage.h"
#include "record/advice.h"
#include "record/sample/recorder.h"

/* A task's counters are enabled one after the other. */
#define MAX_SKEW_NS NS_PER_MS
/* Generously, what starting and ending a task takes outside the reach of its counters. */
#define UNMEASURED_NS_PER_TASK (2 * NS_PER_MS)
#define UNMEASURED_NS_PER_SWITCH (50 * NS_PER_US)
#define UNMEASURED_FAULTS_PER_TASK 128

static uint64_t scaled(uint64_t value, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((double)value * ((double)part / (double)whole)) : 0;
}

static bool needs_cpu_usage(const struct recorder *recorder)
{
	vec_each(track, &recorder->tracks)
		if (attr_is_clock(&track->event->attr.is) ||
		    (recorder->target.kind == TARGET_CPUS &&
		     attr_lacks_a_mode(&track->event->attr.is, 0)))
			return true;
	return false;
}

static struct usage usage_of_command(const struct workload *workload)
{
	const struct timeval *user = &workload->usage.ru_utime, *kernel = &workload->usage.ru_stime;

	return (struct usage){
		(uint64_t)user->tv_sec * NS_PER_S + (uint64_t)user->tv_usec * NS_PER_US,
		(uint64_t)kernel->tv_sec * NS_PER_S + (uint64_t)kernel->tv_usec * NS_PER_US};
}

static bool has_waited_for_command(const struct recorder *recorder)
{
	return recorder->target.kind == TARGET_COMMAND && recorder->ended_by_itself &&
	       !recorder->options->target.no_inherit;
}

/* Is the account that its parent is given for just the time of this file? */
static bool has_whole_command(const struct recorder *recorder)
{
	return has_waited_for_command(recorder) && !recorder->has_paused &&
	       !record_has_parts(recorder->options);
}

/*
 * A setuid program may come and go between two looks. But the command's parent is told all its
 * time, so a gap that exits and context switches, which are the kernel's work, can't explain is
 * theirs.
 */
static uint64_t unmeasured_ns(const struct recorder *recorder)
{
	const struct usage command = usage_of_command(&recorder->target.workload);
	const struct family *family = &recorder->family;
	uint64_t gap = excess(usage_busy_ns(command), recorder->before.command_ns);
	struct reading reading;

	vec_each(counter, &recorder->surroundings.counters.all)
		if (!counter->spec &&
		    counter_read(&recorder->surroundings.counters, counter, &reading))
			gap = excess(gap, reading.running_ns);
	if (family->saw_setuid || (family->target && !family->saw_exec))
		return gap;

	/* The kernel's share is sampled at its ticks, and those miss a task that mostly sleeps. */
	const struct rusage *usage = &recorder->target.workload.usage;
	const uint64_t switching_ns = (uint64_t)usage->ru_nvcsw * UNMEASURED_NS_PER_SWITCH;

	return gap > MAX(command.kernel_ns, switching_ns) +
				       (family->forks + 1) * UNMEASURED_NS_PER_TASK
		       ? gap
		       : 0;
}

static struct accounted take_account(struct recorder *recorder)
{
	const struct target *target = &recorder->target;
	const struct usage_before before = recorder->before;
	struct usage_before *now = &recorder->before;

	if (needs_cpu_usage(recorder))
		now->cpus = usage_of_cpus(&target->cpus);
	family_usage(&recorder->family, now->roles);
	now->forks = recorder->family.forks;
	now->setuid_ns = MAX(usage_busy_ns(now->roles[ROLE_SETUID]), recorder->family.saw_setuid);
	now->target = now->roles[ROLE_FOLLOWED];
	if (has_waited_for_command(recorder)) {
		const struct usage command = usage_of_command(&target->workload);

		now->setuid_ns = MAX(now->setuid_ns, unmeasured_ns(recorder));
		if (!recorder->has_paused && usage_busy_ns(command) > usage_busy_ns(now->target))
			now->target = command;
	} else if (target->cgroups.count) {
		now->target = usage_of_cgroups(&target->cgroup_root, &target->cgroups);
	} else if (target->kind == TARGET_CPUS && !target->has_user) {
		now->target = now->cpus;
	}
	return (struct accounted){
		.cpus = usage_minus(now->cpus, before.cpus),
		.target = usage_minus(now->target, before.target),
		.setuid_ns = excess(now->setuid_ns, before.setuid_ns),
		.unfollowed_ns = usage_busy_ns(
			usage_minus(now->roles[ROLE_UNFOLLOWED], before.roles[ROLE_UNFOLLOWED])),
		.forks = recorder->options->target.no_inherit ? 0 : now->forks - before.forks,
		.command_ns = has_whole_command(recorder)
				      ? excess(usage_busy_ns(usage_of_command(&target->workload)),
					       before.command_ns)
				      : 0,
		.has_steal = now->cpus.stolen_ns > 0,
	};
}

void measure_begin(struct recorder *recorder)
{
	struct timespec used = {};
	clockid_t clock;

	if (recorder->target.kind == TARGET_COMMAND && !recorder->target.workload.started &&
	    !clock_getcpuclockid(recorder->target.workload.pid, &clock))
		clock_gettime(clock, &used);
	recorder->before.command_ns = timespec_ns(used);
	take_account(recorder);
	recorder->is_measuring = true;
}

/* Of this file so far, without its pauses. */
static struct accounted take_measured(struct recorder *recorder)
{
	const struct accounted earlier = recorder->before_pause;
	struct accounted sum =
		recorder->is_measuring ? take_account(recorder) : (struct accounted){};

	recorder->before_pause = (struct accounted){};
	sum.cpus = usage_plus(sum.cpus, earlier.cpus);
	sum.target = usage_plus(sum.target, earlier.target);
	sum.setuid_ns += earlier.setuid_ns;
	sum.unfollowed_ns += earlier.unfollowed_ns;
	sum.forks += earlier.forks;
	sum.has_steal |= earlier.has_steal;
	return sum;
}

void measure_pause(struct recorder *recorder)
{
	recorder->before_pause = take_measured(recorder);
	recorder->is_measuring = false;
}

static struct coverage_record settings_of_waits(const struct waits *waits,
						const struct track *track)
{
	const bool lacks_wakeups = track == waits->all && !waits->source->sees_wakeups;

	return (struct coverage_record){
		.header = {RECORD_EVENT_COVERAGE, 0, sizeof(struct coverage_record)},
		.id = event_first_id(track->event),
		.flags = COVERAGE_OF_WALL_TIME | (lacks_wakeups ? COVERAGE_NO_WAKEUPS : 0),
		.ring_pages = waits->source->buffer_bytes / (size_t)getpagesize()};
}

struct coverage_record measure_settings(const struct recorder *recorder, const struct track *track)
{
	struct timespec tick = {};

	if (recorder_spec_of(recorder, track)->made)
		return settings_of_waits(&recorder->waits, track);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (struct coverage_record){
		.header = {RECORD_EVENT_COVERAGE, 0, sizeof(struct coverage_record)},
		.id = event_first_id(track->event),
		.flags = (recorder->target.kind != TARGET_CPUS ? COVERAGE_ON_TASKS : 0) |
			 (recorder->target.has_user ? COVERAGE_OF_USER : 0) |
			 (geteuid() && paranoid_level() > 1 ? COVERAGE_KERNEL_FORBIDDEN : 0) |
			 (track != recorder_side_band(recorder) &&
					  event_spec_lost_the_kernel(
						  recorder_spec_of(recorder, track))
				  ? COVERAGE_KERNEL_WANTED
				  : 0),
		.tick_ns = (uint64_t)tick.tv_nsec,
		.ring_pages =
			recorder->rings.items[track->first_ring].ring.size / (size_t)getpagesize(),
		.most_pages = recorder->most_pages,
	};
}

/* Is there an event like this one on the CPU? On a hybrid machine, each kind of core has its own.
 */
static bool has_peer_on(const struct recorder *recorder, const struct track *track, int cpu)
{
	const struct perf_event_attr *own = &track->event->attr.is;

	vec_each(other, &recorder->tracks)
		if (other->event->attr.is.type == own->type &&
		    (uint32_t)other->event->attr.is.config == (uint32_t)own->config &&
		    event_spec_counts_on(recorder_spec_of(recorder, other), cpu))
			return true;
	return false;
}

/* `witness` is NULL if there is none. A pinned counter that lost its place can't be read. */
static void add_counter(struct readings *sum, const struct reading *own, bool is_read,
			const struct reading *witness)
{
	uint64_t missed_ns = witness ? excess(witness->running_ns, own->running_ns) : 0;

	if (witness && is_read && missed_ns <= MAX_SKEW_NS &&
	    own->enabled_ns != witness->enabled_ns)
		missed_ns = 0;
	sum->count += own->value;
	sum->running_ns += own->running_ns;
	sum->target_ns += own->running_ns + missed_ns;
	sum->counters += own->running_ns > 0;
}

/* The counters of one site, from `first` to `end`. */
static void read_site(const struct recorder *recorder, const struct counter *first,
		      const struct counter *end, bool *has_run_on)
{
	struct reading witness = {}, own;

	for (const struct counter *counter = first; counter < end; counter++)
		if (recorder->witness && counter->spec == recorder->witness &&
		    !counter_read(&recorder->counters, counter, &witness))
			witness = (struct reading){};
	for (const struct counter *counter = first; counter < end; counter++) {
		if (counter->spec >= recorder->tracks.count)
			continue;

		const bool is_read = counter_read(&recorder->counters, counter, &own);
		struct reading meanwhile = witness;

		own = is_read ? own : (struct reading){};
		/*
		 * An event misses nothing while it is disabled and the witness isn't: by name, or
		 * as we were preempted between the two. For a task, the kernel's enabled time may
		 * lack that of a child, and would excuse too much.
		 */
		if (is_read && counter->tid < 0)
			meanwhile.running_ns = MIN(witness.running_ns, own.enabled_ns);
		add_counter(&recorder->tracks.items[counter->spec].now, &own, is_read,
			    recorder->witness ? &meanwhile : NULL);
		has_run_on[counter->cpu] |= own.running_ns > 0;
	}
	if (!recorder->witness)
		return;
	vec_each(track, &recorder->tracks) {
		struct readings *sum = &track->now;

		sum->everywhere_ns += witness.running_ns;
		if (recorder->target.kind != TARGET_CPUS &&
		    attr_measures_time(&track->event->attr.is) &&
		    !has_peer_on(recorder, track, first->cpu))
			sum->elsewhere_ns += witness.running_ns;
	}
}

void measure_read(struct recorder *recorder)
{
	const struct counter *all = recorder->counters.all.items,
			     *end = all + recorder->counters.all.count;
	scoped(memory) bool *has_run_on =
		xcalloc(vec_last(&recorder->target.cpus) + 1, sizeof(bool));

	vec_each(track, &recorder->tracks)
		track->now = (struct readings){};
	for (const struct counter *first = all, *next; first < end; first = next) {
		for (next = first + 1;
		     next < end && next->spec > next[-1].spec && next->cpu == first->cpu; next++)
			continue;
		read_site(recorder, first, next, has_run_on);
	}
	recorder->cpus_used = 0;
	vec_each(cpu, &recorder->target.cpus)
		recorder->cpus_used += has_run_on[*cpu];
}

/* A clock goes on while the hypervisor runs something else, and on a CPU, while that is idle. */
static uint64_t absent_ns(const struct recorder *recorder, const struct perf_event_attr *attr,
			  const struct accounted *accounted, uint64_t running_ns)
{
	const struct usage cpus = accounted->cpus;
	const bool counts_idle =
		recorder->target.kind == TARGET_CPUS && !recorder->target.cgroups.count;
	uint64_t stolen_ns =
		scaled(running_ns, cpus.stolen_ns, usage_busy_ns(cpus) + cpus.stolen_ns);

	if (counts_idle)
		return cpus.stolen_ns +
		       (attr->exclude_kernel || attr->exclude_idle ? cpus.idle_ns : 0);
	if (accounted->command_ns && accounted->has_steal)
		stolen_ns = MAX(stolen_ns, MIN(excess(running_ns, accounted->command_ns),
					       cpus.stolen_ns + usage_resolution_ns()));
	return stolen_ns;
}

static void split_time(struct coverage_record *record, const struct perf_event_attr *attr,
		       const struct usage usage)
{
	const uint64_t busy_ns = usage_busy_ns(usage);

	/* The account of a small part of the target says little about the rest. */
	if (record->flags & COVERAGE_ON_TASKS && busy_ns < record->target_ns / 2)
		return;
	record->excluded = (attr->exclude_kernel ? usage.kernel_ns : 0) +
			   (attr->exclude_user ? usage.user_ns : 0);
	record->excluded_of = busy_ns;
}

/* A command's parent is told all its faults, and so those that the kernel took for it. */
static void split_faults(const struct recorder *recorder, struct track *track, uint64_t tasks)
{
	const struct rusage *usage = &recorder->target.workload.usage;
	const uint64_t kind = track->event->attr.is.config, counted = track->account.total_count;
	const uint64_t all =
		(uint64_t)(kind == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 0 : usage->ru_minflt) +
		(uint64_t)(kind == PERF_COUNT_SW_PAGE_FAULTS_MIN ? 0 : usage->ru_majflt);
	struct coverage_record *record = &track->account.measured;

	if (!has_whole_command(recorder) || recorder->options->target.cpus || record->setuid_ns)
		return;
	record->excluded = excess(all, counted + tasks * UNMEASURED_FAULTS_PER_TASK);
	record->excluded_of = MAX(counted + record->excluded, 1);
}

static void split_modes(const struct recorder *recorder, struct track *track,
			const struct accounted *accounted)
{
	const struct perf_event_attr *attr = &track->event->attr.is;
	struct coverage_record *record = &track->account.measured;

	if (attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
	    attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	    attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ))
		split_faults(recorder, track, accounted->forks + 1);
	else if (attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		 attr_is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
		 attr_is_software(attr, SOFTWARE_CGROUP_SWITCHES))
		record->excluded = record->excluded_of = 1; /* they happen nowhere else */
	else if (attr_is_clock(attr) || recorder_spec_of(recorder, track)->pmu_kind == PMU_CORE)
		split_time(record, attr, accounted->target);
}

static void measure_track(const struct recorder *recorder, struct track *track,
			  const struct accounted *accounted)
{
	struct coverage_record *record = &track->account.measured;
	struct readings now = track->now;
	const struct perf_event_attr *attr = &track->event->attr.is;
	const struct readings before = track->before;
	const struct drops foreign = sieve_foreign(&track->sieve);

	now.foreign = foreign;
	now.undecided = track->sieve.undecided;
	track->before = now;
	track->account.total_count =
		excess(excess(now.count, before.count), foreign.period - before.foreign.period);
	record->target_ns = excess(now.target_ns, before.target_ns);
	record->running_ns = excess(now.running_ns, before.running_ns);
	record->elsewhere_ns = excess(now.elsewhere_ns, before.elsewhere_ns);
	record->foreign = foreign.count - before.foreign.count;
	record->undecided = now.undecided - before.undecided;
	record->counters = now.counters + accounted->forks;

	/* On a hybrid machine, each kind of core bears its share of what no counter saw. */
	const uint64_t own_ns = record->target_ns + record->elsewhere_ns;
	const uint64_t everywhere_ns = excess(now.everywhere_ns, before.everywhere_ns);
	const bool shares = everywhere_ns > own_ns + MAX_SKEW_NS;

	record->twins_ns = shares ? everywhere_ns - own_ns : 0;
	record->setuid_ns =
		shares ? scaled(accounted->setuid_ns, own_ns, everywhere_ns) : accounted->setuid_ns;
	record->unfollowed_ns = shares ? scaled(accounted->unfollowed_ns, own_ns, everywhere_ns)
				       : accounted->unfollowed_ns;
	if (attr_is_clock(attr))
		record->absent_ns = absent_ns(recorder, attr, accounted, record->running_ns);
	if (attr_lacks_a_mode(attr, record->flags))
		split_modes(recorder, track, accounted);
	record->flags |= COVERAGE_HAS_TIMES;
}

/* Their times have been added up as they came. */
static void measure_waits(const struct recorder *recorder, struct track *track)
{
	track->account.measured.undecided = track->sieve.undecided - track->before.undecided;
	track->before.undecided = track->sieve.undecided;
	track->account.measured.flags |=
		COVERAGE_HAS_TIMES | (recorder->was_steered_apart ? COVERAGE_STEERED_APART : 0);
}

void measure_end(struct recorder *recorder)
{
	const struct accounted accounted = take_measured(recorder);
	const uint64_t most_rate =
		(uint64_t)read_setting_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);

	vec_each(track, &recorder->tracks) {
		struct coverage_record *record = &track->account.measured;

		record->needed_pages = track->needed_pages;
		record->most_rate = most_rate;
		record->cpus = recorder->cpus_used;
		track->needed_pages = 0;
		if (recorder_spec_of(recorder, track)->made)
			measure_waits(recorder, track);
		else if (track != recorder_side_band(recorder))
			measure_track(recorder, track, &accounted);
	}
}

static uint64_t count_now(const struct recorder *recorder, const struct track *track)
{
	struct reading reading;
	uint64_t sum = 0;

	vec_each(counter, &recorder->counters.all)
		if (counter->spec == track->event->index &&
		    counter_read(&recorder->counters, counter, &reading))
			sum += reading.value;
	return sum;
}

/*
 * The counter was read before the rings, and is read again now. If the ledger lies between the
 * two, but for a sample under way on each CPU, the counter has had just that value. What the ledger
 * is then ahead of the first reading is taken from the next account.
 */
void measure_running_count(const struct recorder *recorder, struct track *track, bool stopped)
{
	struct account *account = &track->account;

	if (!(account->measured.flags & COVERAGE_HAS_COUNT) ||
	    track == recorder_side_band(recorder))
		return;
	account->totals_flags |= TOTALS_HAS_COUNT;
	if (!attr_samples_every_hit(&track->event->attr.is))
		return;

	const uint64_t taken = account->kept + account->total_filtered.count + account->total_lost;
	const int64_t most = (int64_t)excess(count_now(recorder, track), track->now.count);
	const int64_t least = stopped ? 0 : -(int64_t)recorder->target.cpus.count;
	const int64_t wanted = track->count_lead + (int64_t)(taken - account->total_count);
	const int64_t lead = MAX(least, MIN(wanted, most));

	account->total_count += (uint64_t)(lead - track->count_lead);
	account->measured.count = account->total_count;
	track->count_lead = lead;
}
