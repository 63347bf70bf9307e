#include "format/coverage.h"

/* With a handful of samples, their resolution is itself a blind spot. */
#define MAX_RESOLUTION_SHARE 0.05

/* One event's figures, on their way through the gates. */
struct passage {
	const struct perf_event_attr *attr;
	const struct account *account;
	const struct coverage_record *measured;
	struct balance balance;
	bool lacks_a_mode;
	double taken; /* samples, whatever became of them */
	double left;  /* of the whole */
	struct coverage coverage;
};

bool attr_measures_time(const struct perf_event_attr *attr)
{
	const uint32_t config = (uint32_t)attr->config;

	return attr_is_clock(attr) ||
	       (attr->type == PERF_TYPE_HARDWARE &&
		(config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES));
}

uint64_t attr_clock_period_ns(const struct perf_event_attr *attr)
{
	uint64_t asked = attr->freq ? NS_PER_S / MAX(attr->sample_freq, 1) : attr->sample_period;

	return MAX(asked, SHORTEST_TIMER_NS);
}

uint64_t attr_tolerable_walk_ns(const struct perf_event_attr *attr)
{
	const uint64_t parts = 10, usual_cycles_per_ns = 3;

	if (!attr_measures_time(attr))
		return UINT64_MAX;
	if (attr_is_clock(attr) || attr->freq)
		return attr_clock_period_ns(attr) / parts;
	return attr->sample_period / usual_cycles_per_ns / parts;
}

static double least(double a, double b)
{
	return a < b ? a : b;
}

/* Takes up to `most` out of `*rest`. */
static double take_from(double *rest, double most)
{
	double part = least(*rest, most);

	*rest -= part;
	return part;
}

/* Of the `*whole` that reaches this gate, `part` goes no further. */
static void gate(struct passage *passage, enum cause cause, double part, double *whole)
{
	double before = *whole;

	if (!(part > 0 && before > 0))
		return;

	double share = passage->left * (take_from(whole, part) / before);

	passage->coverage.shares[cause] += share;
	passage->left -= share;
}

static void pass_the_counters(struct passage *passage)
{
	const struct coverage_record *measured = passage->measured;
	double whole = (double)measured->target_ns + (double)measured->elsewhere_ns +
		       (double)measured->setuid_ns + (double)measured->unfollowed_ns;

	if (measured->twins_ns)
		passage->coverage.weight = whole / (whole + (double)measured->twins_ns);
	gate(passage, CAUSE_SETUID, (double)measured->setuid_ns, &whole);
	gate(passage, CAUSE_UNFOLLOWED, (double)measured->unfollowed_ns, &whole);
	gate(passage, CAUSE_OTHER_CORES, (double)measured->elsewhere_ns, &whole);
	gate(passage, CAUSE_MULTIPLEXED, whole - (double)measured->running_ns, &whole);
}

/*
 * A counter ends with a period unfinished. One for each CPU is the resolution of any sampling, and
 * the samples stand for it. With many short tasks, the others add up to a blind spot.
 */
static double without_resolution(const struct passage *passage, double rest, double period)
{
	take_from(&rest, period * least(MAX(passage->measured->cpus, 1),
					passage->taken * MAX_RESOLUTION_SHARE));
	return rest;
}

static double unfinished_at_most(const struct passage *passage, double period)
{
	return period > 1 ? period * (double)passage->measured->counters : 0;
}

/* A user was sampled on whole CPUs, so time without a sample may be anyone's. */
static bool is_among_others(const struct coverage_record *measured)
{
	return measured->flags & COVERAGE_OF_USER && !(measured->flags & COVERAGE_ON_TASKS);
}

/* A clock runs in every mode and while it is throttled, so all that it missed is in its time. */
static void pass_as_clock(struct passage *passage, double whole)
{
	const struct coverage_record *measured = passage->measured;
	const double period = (double)attr_clock_period_ns(passage->attr);
	const double sampled = (passage->taken + (double)measured->foreign) * period;
	const double unfinished = unfinished_at_most(passage, period);
	double rest = whole - least(whole, sampled);

	whole -= take_from(&rest, (double)measured->absent_ns);
	gate(passage, CAUSE_THROTTLED, take_from(&rest, (double)passage->account->throttled_ns),
	     &whole);
	rest = without_resolution(passage, rest, period);
	if (passage->lacks_a_mode && is_among_others(measured)) {
		passage->coverage.shares[CAUSE_EXCLUDED] = NAN;
		return;
	}
	/* The kernel's own account of the modes is coarse, so it only settles what else might be.
	 */
	if (passage->lacks_a_mode) {
		double accounted = measured->excluded_of ? whole * ((double)measured->excluded /
								    (double)measured->excluded_of)
							 : rest;

		gate(passage, CAUSE_EXCLUDED, take_from(&rest, MAX(accounted, rest - unfinished)),
		     &whole);
	}
	gate(passage, CAUSE_SHORT_LIVED, take_from(&rest, unfinished), &whole);
	gate(passage, CAUSE_UNACCOUNTED, rest, &whole);
}

/* Holds the periods of the samples against what the counter saw. */
static void pass_the_count(struct passage *passage)
{
	const struct balance *balance = &passage->balance;
	const struct perf_event_attr *attr = passage->attr;
	const double delivered =
		(double)balance->kept + (double)balance->expired + (double)balance->filtered;
	double whole = (double)(balance->has_count ? balance->count : passage->measured->count);
	double period = (double)attr->sample_period;

	if (balance->has_unaccounted) {
		gate(passage, CAUSE_UNACCOUNTED, (double)balance->unaccounted, &whole);
		return;
	}
	if (!(passage->measured->flags & COVERAGE_HAS_COUNT) || !balance->has_lost)
		return;
	if (attr->freq) {
		/* The kernel's guess at the next period of a software event can be any size. */
		if (attr->type == PERF_TYPE_SOFTWARE || !balance->has_filtered_period ||
		    balance->lost || !delivered)
			return;
		period = ((double)balance->period + (double)balance->expired_period +
			  (double)balance->filtered_period) /
			 delivered;
	}

	double rest =
		without_resolution(passage, whole - least(whole, passage->taken * period), period);

	gate(passage, CAUSE_SHORT_LIVED, take_from(&rest, unfinished_at_most(passage, period)),
	     &whole);
	gate(passage, CAUSE_UNACCOUNTED, rest, &whole);
}

/* Any other counter stands still in the modes that it leaves out, and while it is throttled. */
static void pass_as_counter(struct passage *passage)
{
	const struct coverage_record *measured = passage->measured;
	double running = (double)measured->running_ns, modes = (double)measured->excluded_of;

	gate(passage, CAUSE_THROTTLED, (double)passage->account->throttled_ns, &running);
	if (passage->lacks_a_mode && measured->excluded_of)
		gate(passage, CAUSE_EXCLUDED, (double)measured->excluded, &modes);
	else if (passage->lacks_a_mode)
		passage->coverage.shares[CAUSE_EXCLUDED] = NAN;
	pass_the_count(passage);
}

/* A file of perf's, or one that ended early, tells that something was missed but not how much. */
static void pass_unmeasured(struct passage *passage)
{
	if (passage->balance.throttles)
		passage->coverage.shares[CAUSE_THROTTLED] = NAN;
	if (passage->lacks_a_mode)
		passage->coverage.shares[CAUSE_EXCLUDED] = NAN;
	if (passage->balance.has_unaccounted)
		pass_the_count(passage);
}

static void pass_the_buffer(struct passage *passage)
{
	const struct balance *balance = &passage->balance;
	double whole = passage->taken;

	gate(passage, CAUSE_BUFFER, (double)(balance->lost - balance->lost_to_kernel), &whole);
	gate(passage, CAUSE_KERNEL, (double)balance->lost_to_kernel, &whole);
}

/* Nothing tells when a throttle ended that its task didn't outlive. Those must be the lesser part.
 */
static bool knows_throttled_time(const struct account *account)
{
	const uint64_t open = excess(account->throttles, account->unthrottles);

	return !open || (account->unthrottles && (open <= account->measured.cpus ||
						  (double)open * (double)account_tick_ns(account) <=
							  (double)account->throttled_ns));
}

static struct coverage coverage_of_waits(const struct coverage_record *measured)
{
	struct passage passage = {.left = 1, .coverage = {.weight = 1, .has_throttled_ns = true}};
	double whole = (double)measured->target_ns;

	gate(&passage, CAUSE_UNACCOUNTED, whole - (double)measured->running_ns, &whole);
	gate(&passage, CAUSE_BUFFER, (double)measured->lost_ns, &whole);
	passage.coverage.covered = passage.left;
	return passage.coverage;
}

struct coverage coverage_of(const struct ledger *ledger, const struct event *event)
{
	if (ledger_only_counts(ledger, event))
		return (struct coverage){.covered = NAN, .has_throttled_ns = true};

	const struct account *account = &ledger->accounts.items[event->index];

	if (account->measured.flags & COVERAGE_OF_WALL_TIME &&
	    account->measured.flags & COVERAGE_HAS_TIMES)
		return coverage_of_waits(&account->measured);

	const struct balance balance = ledger_balance(ledger, event);
	struct passage passage = {
		.attr = &event->attr.is,
		.account = account,
		.measured = &account->measured,
		.balance = balance,
		.taken = (double)balance.kept + (double)balance.expired + (double)balance.filtered +
			 (double)balance.lost,
		.lacks_a_mode = attr_lacks_a_mode(&event->attr.is, account->measured.flags),
		.left = 1,
		.coverage = {.weight = 1,
			     .throttled_ns = account->throttled_ns,
			     .has_throttled_ns = !balance.throttles || account->unthrottles},
	};
	const bool is_clock = attr_is_clock(passage.attr);
	const bool has_times = account->measured.flags & COVERAGE_HAS_TIMES;
	/* The first format has no times, but there a clock's count is one, and a period of 1 needs
	 * none. */
	const bool is_first_format = !account->measured.header.size && balance.has_count;
	bool is_known = balance.has_lost;

	if (has_times)
		pass_the_counters(&passage);
	if (is_clock && (has_times || is_first_format)) {
		pass_as_clock(&passage,
			      (double)(has_times ? account->measured.running_ns : balance.count));
	} else if (has_times) {
		pass_as_counter(&passage);
	} else {
		pass_unmeasured(&passage);
		is_known &= is_first_format && balance.has_unaccounted;
	}
	pass_the_buffer(&passage);
	if (!is_clock && !knows_throttled_time(account))
		passage.coverage.shares[CAUSE_THROTTLED] = NAN;
	array_each(share, passage.coverage.shares)
		is_known &= !isnan(*share);
	passage.coverage.covered = is_known ? passage.left : NAN;
	return passage.coverage;
}
