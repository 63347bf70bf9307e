#include "format/wording.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define FIND(reason, ...) snprintf((reason)->finding, sizeof((reason)->finding), __VA_ARGS__)
#define ADVISE(reason, ...) snprintf((reason)->advice, sizeof((reason)->advice), __VA_ARGS__)

/* The least by which it is worth changing a rate. */
#define RATE_STEP 4
#define HEADROOM 2
/* A small buffer loses in small steps, which say little of what would have sufficed. */
#define LEAST_ADVISED_PAGES 128
#define NO_LARGER "The buffer had room, so a larger one won't help."

struct phrase {
	char text[64];
};

/* The option that gives the event this frequency, or this period. */
static struct phrase at_rate(const struct evidence *evidence, bool is_frequency, double value)
{
	/* -c and -F are for all events, and yield to an event's own term. */
	const bool by_term = evidence->ledger->listed_events > 1 ||
			     strstr(evidence->event->name, "period=") ||
			     strstr(evidence->event->name, "freq=");
	struct phrase phrase;

	value = MIN(MAX(value, 1), 1e18);
	if (by_term)
		snprintf(phrase.text, sizeof(phrase.text), "the term /%s=%.0f/",
			 is_frequency ? "freq" : "period", value);
	else
		snprintf(phrase.text, sizeof(phrase.text), "-%c %.0f", is_frequency ? 'F' : 'c',
			 value);
	return phrase;
}

/* The option that divides the event's rate by `factor`. */
static struct phrase slower(const struct evidence *evidence, double factor)
{
	const struct perf_event_attr *attr = &evidence->event->attr.is;

	if (attr->freq)
		return at_rate(evidence, true, (double)attr->sample_freq / factor);
	return at_rate(evidence, false,
		       factor * (double)(attr_is_clock(attr) ? attr_clock_period_ns(attr)
							     : attr->sample_period));
}

/* "12.3% of the target's CPU time" */
static struct phrase part_of_time(const struct reason *reason)
{
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s of the target's CPU time",
		 isnan(reason->share) ? "an unknown share" : share_text(reason->share).text);
	return phrase;
}

static struct phrase part_of_event(const struct reason *reason)
{
	struct phrase phrase;

	if (attr_measures_time(&reason->event->attr.is))
		return part_of_time(reason);
	snprintf(phrase.text, sizeof(phrase.text), "%s of the events",
		 isnan(reason->share) ? "an unknown share" : share_text(reason->share).text);
	return phrase;
}

static void tell_setuid(struct reason *reason, const struct evidence *evidence)
{
	(void)evidence;
	FIND(reason,
	     "%s went to programs that gained privileges (setuid), which the kernel stops "
	     "measuring.",
	     part_of_time(reason).text);
	ADVISE(reason, "Record whole CPUs, as root, with -a.");
}

static void tell_unfollowed(struct reason *reason, const struct evidence *evidence)
{
	if (evidence->account->measured.flags & COVERAGE_OF_USER) {
		FIND(reason,
		     "%s went to processes of the user that were started from outside those that "
		     "were followed.",
		     part_of_time(reason).text);
		ADVISE(reason, "Record again now that they run, or as root with -a.");
	} else {
		FIND(reason,
		     "%s went to children that were already running, which -p doesn't follow.",
		     part_of_time(reason).text);
		ADVISE(reason, "Add --children.");
	}
}

static void tell_other_cores(struct reason *reason, const struct evidence *evidence)
{
	(void)evidence;
	FIND(reason, "%s was on a kind of core that the event doesn't count on.",
	     part_of_time(reason).text);
	ADVISE(reason, "Name the event without its PMU, as in -e cycles.");
}

static void tell_multiplexed(struct reason *reason, const struct evidence *evidence)
{
	(void)evidence;
	FIND(reason, "it had no counter for %s, as the PMU has too few for all who want one.",
	     part_of_time(reason).text);
	ADVISE(reason, "Record fewer events at once, or pin this one with :D.");
}

/* Samples a second, where the kernel would throttle: 0 for an event that no interrupt drives. */
static double rate_of(const struct evidence *evidence)
{
	const struct perf_event_attr *attr = &evidence->event->attr.is;
	const struct balance *balance = &evidence->balance;
	const uint64_t free_ns =
		excess(evidence->account->measured.running_ns, evidence->account->throttled_ns);

	if (attr_is_clock(attr))
		return (double)NS_PER_S / (double)attr_clock_period_ns(attr);
	if (attr->freq)
		return (double)attr->sample_freq;
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return 0;
	return NS_PER_S * share_of(balance_taken(balance), free_ns);
}

static void tell_throttled(struct reason *reason, const struct evidence *evidence)
{
	const struct account *account = evidence->account;
	const struct coverage_record *measured = &account->measured;
	const double limit = (double)measured->most_rate;
	struct phrase length = {""};

	if (account->unthrottles)
		snprintf(length.text, sizeof(length.text),
			 " %.3f ms in all:", (double)account->throttled_ns / NS_PER_MS);
	FIND(reason, "the kernel throttled it %" PRIu64 " times, for%s %s.", account->throttles,
	     length.text, part_of_time(reason).text);
	/* The limit is held for each tick. At two samples or fewer, hardly any rate escapes it. */
	if (limit > 0 && limit * (double)measured->tick_ns <= 2 * NS_PER_S)
		ADVISE(reason,
		       "The kernel's limit is down to %.0f samples a second. To lift it: sudo "
		       "sysctl "
		       "kernel.perf_event_max_sample_rate=100000 "
		       "kernel.perf_cpu_time_max_percent=0",
		       limit);
	else
		ADVISE(reason, "Try %s.",
		       slower(evidence,
			      limit > 0 ? MAX(RATE_STEP * rate_of(evidence) / limit, RATE_STEP)
					: RATE_STEP)
			       .text);
}

static void tell_excluded(struct reason *reason, const struct evidence *evidence)
{
	const bool of_kernel = evidence->event->attr.is.exclude_kernel;

	FIND(reason, "%s %s in %s, which the event leaves out.", part_of_event(reason).text,
	     attr_measures_time(&evidence->event->attr.is) ? "was" : "were",
	     of_kernel ? "the kernel" : "user space");
	if (of_kernel && evidence->account->measured.flags & COVERAGE_KERNEL_FORBIDDEN)
		ADVISE(reason,
		       "To see it, record as root, or: sudo sysctl kernel.perf_event_paranoid=1");
	else
		ADVISE(reason, "To see it, record without %s.",
		       of_kernel ? ":u and --all-user" : ":k and --all-kernel");
}

static void tell_short_lived(struct reason *reason, const struct evidence *evidence)
{
	const struct coverage_record *measured = &evidence->account->measured;
	const bool on_tasks = measured->flags & COVERAGE_ON_TASKS;

	FIND(reason, "%s came after a task's last sample, as tasks are short for this rate.",
	     part_of_event(reason).text);
	if (measured->most_rate && RATE_STEP * rate_of(evidence) > (double)measured->most_rate / 2)
		ADVISE(reason, "A higher rate would be throttled. Record %s.",
		       on_tasks ? "whole CPUs, as root, with -a" : "for longer");
	else
		ADVISE(reason, "Try %s%s.", slower(evidence, 1.0 / RATE_STEP).text,
		       on_tasks ? ", or record whole CPUs, as root, with -a" : "");
}

/* These also count for the task that they are about, which then is not the one that runs. */
static bool is_about_another_task(const struct event *event)
{
	return event->attr.is.type == PERF_TYPE_TRACEPOINT &&
	       starts_with(event->name, "sched:sched_wak");
}

static bool is_on_a_pmu(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

static void tell_missing_periods(struct reason *reason, const struct evidence *evidence)
{
	const struct balance *balance = &evidence->balance;
	const double lateness_margin = 4;
	const double mean = (double)balance->count /
			    (double)MAX(balance_arrived(balance) + balance->filtered, 1);

	FIND(reason,
	     "%s of what was counted is in no sample's period, for a cause that is unknown.",
	     share_text(reason->share).text);
	if (!is_on_a_pmu(&evidence->event->attr.is))
		ADVISE(reason,
		       "To hold a frequency, the kernel starts some periods anew. To rule that "
		       "out, try %s.",
		       at_rate(evidence, false, mean).text);
	else
		ADVISE(reason,
		       "A counter skips periods when its interrupt is late, or to hold a "
		       "frequency. To rule that out, try %s.",
		       at_rate(evidence, false, lateness_margin * mean).text);
}

static bool is_of_waits(const struct evidence *evidence)
{
	return evidence->account->measured.flags & COVERAGE_OF_WALL_TIME;
}

static void tell_unexplained(struct reason *reason)
{
	FIND(reason,
	     "%s of the threads' time is unexplained, as some of their context switches were not "
	     "reported. No stack was given that time.",
	     share_text(reason->share).text);
	ADVISE(reason, "'perfsift report --summary --wall' shows whose it is. Record again, to see "
		       "whether it recurs.");
}

static void tell_without_bpf(struct reason *reason, const struct evidence *evidence)
{
	(void)evidence;
	FIND(reason,
	     "without BPF, %s of the threads' time is in waits that have no stack. No waker is "
	     "known, and waiting for a CPU after a wakeup counts as blocked.",
	     share_text(reason->share).text);
	ADVISE(reason, "Record as root, or with CAP_BPF and CAP_PERFMON.");
}

static void tell_unaccounted(struct reason *reason, const struct evidence *evidence)
{
	const struct account *account = evidence->account;
	const bool on_tasks = account->measured.flags & COVERAGE_ON_TASKS;
	struct phrase part = part_of_event(reason);

	if (is_of_waits(evidence)) {
		tell_unexplained(reason);
		return;
	}
	if (evidence->balance.has_unaccounted)
		snprintf(part.text, sizeof(part.text), "%" PRId64 " of %" PRIu64 " events (%s)",
			 evidence->balance.unaccounted, evidence->balance.count,
			 share_text(reason->share).text);
	if (on_tasks && is_about_another_task(evidence->event)) {
		FIND(reason,
		     "%s got no sample: the kernel counts a wakeup for the sleeper too, but "
		     "samples only a task that runs.",
		     part.text);
		ADVISE(reason, "Record whole CPUs, as root, with -a.");
		return;
	}
	if ((evidence->event->attr.is.freq && !attr_is_clock(&evidence->event->attr.is)) ||
	    (is_on_a_pmu(&evidence->event->attr.is) &&
	     evidence->event->attr.is.sample_period > 1)) {
		tell_missing_periods(reason, evidence);
		return;
	}
	FIND(reason, "%s got no sample, for a cause that is unknown.", part.text);
	if (account->desc_flags & DESC_ENGINE_BPF)
		ADVISE(reason, "The kernel drops a sample that meets other BPF code on its CPU. To "
			       "rule that out, try --filter-engine user.");
	else if (on_tasks && attr_is_clock(&evidence->event->attr.is))
		ADVISE(reason, "A task's timer is set anew at each context switch. To rule that "
			       "out, record whole CPUs, as root, with -a.");
	else
		ADVISE(reason, "Record again, to see whether it recurs.");
}

static void find_loss(struct reason *reason, const struct evidence *evidence, uint64_t lost,
		      const char *how)
{
	/* That engine never saw them, and might have dropped them. */
	const bool is_bound = evidence->account->desc_flags & DESC_ENGINE_USER;

	FIND(reason, "%" PRIu64 " samples were lost %s, %s%s of those that should have been kept.",
	     lost, how, is_bound ? "up to " : "",
	     share_text(
		     share_of(lost, balance_arrived(&evidence->balance) + evidence->balance.lost))
		     .text);
}

/* With room for a somewhat worse burst, as far as the user may lock it. 0 if not even this one
 * fits. */
static uint64_t pages_to_advise(const struct coverage_record *measured)
{
	const uint64_t wanted = MAX(HEADROOM * measured->needed_pages, LEAST_ADVISED_PAGES);

	if (measured->needed_pages > measured->most_pages ||
	    measured->ring_pages >= measured->most_pages)
		return 0;
	return MIN(MAX(wanted, RATE_STEP * measured->ring_pages), measured->most_pages);
}

static void advise_on_ring(struct reason *reason, const struct evidence *evidence)
{
	const struct coverage_record *measured = &evidence->account->measured;
	const double shortfall = HEADROOM * share_of(measured->needed_pages, measured->ring_pages);
	const struct phrase fewer = slower(evidence, MAX(shortfall, RATE_STEP));

	if (!measured->ring_pages)
		ADVISE(reason, "Try a larger buffer (-m), or %s.", fewer.text);
	else if (pages_to_advise(measured))
		ADVISE(reason, "Try -m %" PRIu64 ", or %s.", pages_to_advise(measured), fewer.text);
	else
		ADVISE(reason, "Try %s. A buffer that is large enough is more than you may lock.",
		       fewer.text);
}

static void tell_buffer(struct reason *reason, const struct evidence *evidence)
{
	const uint64_t lost = evidence->balance.lost - evidence->balance.lost_to_kernel;

	if (!evidence->event) {
		FIND(reason, "%" PRIu64 " records were lost that the file ties to no one event.",
		     lost);
		ADVISE(reason, "Try a larger buffer (-m), or a lower rate.");
	} else if (is_of_waits(evidence)) {
		FIND(reason,
		     "%" PRIu64 " waits were lost to a full buffer, with %s of the threads' time.",
		     lost, share_text(reason->share).text);
		ADVISE(reason, "Try a larger --off-cpu-thresh, or -m %" PRIu64 ".",
		       RATE_STEP * evidence->account->measured.ring_pages);
	} else if (evidence->account->lost_by_cause[LOSS_OUTPUT] > lost / 2) {
		find_loss(reason, evidence, lost, "while the output couldn't keep up");
		ADVISE(reason, "Try %s, or %s.",
		       evidence->meta->has_feature[FEATURE_COMPRESSED] ? "a faster disk or reader"
								       : "-z",
		       slower(evidence, RATE_STEP).text);
	} else {
		find_loss(reason, evidence, lost,
			  evidence->account->measured.header.size ? "to a full buffer"
								  : "in the buffer");
		advise_on_ring(reason, evidence);
	}
}

static void tell_kernel(struct reason *reason, const struct evidence *evidence)
{
	const struct perf_event_attr *attr = &evidence->event->attr.is;

	find_loss(reason, evidence, evidence->balance.lost_to_kernel,
		  "by the kernel or the hardware");
	if (attr->precise_ip && evidence->account->hardware_lost)
		ADVISE(reason, NO_LARGER " Precise events that overflow together are dropped, so "
					 "record one at a time.");
	else
		ADVISE(reason, NO_LARGER " Try %s.", slower(evidence, RATE_STEP).text);
}

static void tell_undecided(struct reason *reason, const struct evidence *evidence)
{
	FIND(reason,
	     "%" PRIu64 " samples (%s) were kept without being judged, as the recorder couldn't "
	     "know their task's name or owner, or the names of their JIT code.",
	     evidence->account->measured.undecided, share_text(reason->share).text);
	ADVISE(reason, "For names, give the filter to report too. For tasks, filter in the kernel: "
		       "as root, with --filter-engine bpf.");
}

static void tell_unwinding(struct reason *reason, const struct evidence *evidence)
{
	const struct coverage_record *measured = &evidence->account->measured;
	const double mean_ns = share_of(measured->slow_walks_ns, measured->slow_walks);
	const uint64_t tolerable_ns = MAX(attr_tolerable_walk_ns(&evidence->event->attr.is), 1);

	FIND(reason,
	     "%s of the samples took over a tenth of a period to unwind, %.0f us on average. That "
	     "time counts as theirs, so deep stacks look hotter than they are.",
	     share_text(reason->share).text, mean_ns / 1000);
	ADVISE(reason, "Try %s, or fewer frames: --call-graph full,FRAMES.",
	       slower(evidence, RATE_STEP * mean_ns / (double)tolerable_ns).text);
}

static void tell_side_band(struct reason *reason, const struct evidence *evidence)
{
	const struct coverage_record *measured =
		evidence->account ? &evidence->account->measured : NULL;

	FIND(reason,
	     "%" PRIu64 " side-band records (maps, names and forks) were lost. They are not "
	     "samples, but some samples may lack their names.",
	     evidence->balance.lost);
	if (!measured || !measured->needed_pages)
		ADVISE(reason, "Try a larger buffer (-m).");
	else if (pages_to_advise(measured))
		ADVISE(reason, "Try -m %" PRIu64 ".", pages_to_advise(measured));
	else
		ADVISE(reason, "A buffer that is large enough is more than you may lock. Choose a "
			       "narrower target.");
}

static void tell_empty(struct reason *reason, const struct evidence *evidence)
{
	const struct balance *sum = &evidence->balance;

	if (sum->filtered) {
		FIND(reason, "no sample was kept, and the filter dropped %" PRIu64 ".",
		     sum->filtered);
		ADVISE(reason, "Check the filter: 'perfsift report --summary' shows what each "
			       "clause dropped.");
	} else {
		FIND(reason, "no sample was kept.");
		ADVISE(reason,
		       sum->count ? "Record for longer, or at a higher rate."
				  : "Check that the target ran, and that the event occurs in it.");
	}
}

static void tell_incomplete(struct reason *reason, const struct evidence *evidence)
{
	(void)evidence;
	FIND(reason, "the recording is incomplete, and these figures cover only what it holds.");
	ADVISE(reason, "Record again, unless its recorder is still running.");
}

void reason_put_in_words(struct reason *reason, const struct evidence *evidence)
{
	static void (*const tellers[CAUSE_COUNT])(struct reason *, const struct evidence *) = {
		[CAUSE_SETUID] = tell_setuid,		[CAUSE_UNFOLLOWED] = tell_unfollowed,
		[CAUSE_OTHER_CORES] = tell_other_cores, [CAUSE_MULTIPLEXED] = tell_multiplexed,
		[CAUSE_THROTTLED] = tell_throttled,	[CAUSE_EXCLUDED] = tell_excluded,
		[CAUSE_SHORT_LIVED] = tell_short_lived, [CAUSE_UNACCOUNTED] = tell_unaccounted,
		[CAUSE_BUFFER] = tell_buffer,		[CAUSE_KERNEL] = tell_kernel,
		[CAUSE_UNDECIDED] = tell_undecided,	[CAUSE_UNWINDING] = tell_unwinding,
		[CAUSE_SIDE_BAND] = tell_side_band,	[CAUSE_EMPTY] = tell_empty,
		[CAUSE_INCOMPLETE] = tell_incomplete,	[CAUSE_WITHOUT_BPF] = tell_without_bpf,
	};

	tellers[reason->cause](reason, evidence);
}
