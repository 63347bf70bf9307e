#include "format/verdict.h"

#include <stdio.h>

#include "format/wording.h"

/* A few walks are slow anywhere: the first ones, and those that a hypervisor interrupts. */
#define LEAST_SLOW_WALKS 50
#define LEAST_SLOW_SHARE 0.05

const char *cause_name(enum cause cause)
{
	static const char *const names[CAUSE_COUNT] = {
		[CAUSE_SETUID] = "setuid",	     [CAUSE_UNFOLLOWED] = "unfollowed",
		[CAUSE_OTHER_CORES] = "other_cores", [CAUSE_MULTIPLEXED] = "multiplexed",
		[CAUSE_THROTTLED] = "throttled",     [CAUSE_EXCLUDED] = "excluded",
		[CAUSE_SHORT_LIVED] = "short_lived", [CAUSE_UNACCOUNTED] = "unaccounted",
		[CAUSE_BUFFER] = "buffer",	     [CAUSE_KERNEL] = "kernel",
		[CAUSE_UNDECIDED] = "undecided",     [CAUSE_UNWINDING] = "unwinding",
		[CAUSE_SIDE_BAND] = "side_band",     [CAUSE_EMPTY] = "empty",
		[CAUSE_INCOMPLETE] = "incomplete",   [CAUSE_WITHOUT_BPF] = "without_bpf",
	};

	return names[cause];
}

struct share_text share_text(double share)
{
	struct share_text result;

	if (isnan(share))
		return (struct share_text){"unknown"};
	if (share > 0 && share < 0.001)
		return (struct share_text){"<0.1%"};
	if (share > 0.999 && share < 1)
		return (struct share_text){">99.9%"};
	snprintf(result.text, sizeof(result.text), "%.1f%%", 100 * share);
	return result;
}

static struct sift_error *add(struct verdict *verdict, const struct evidence *evidence,
			      enum cause cause, double share, bool warns)
{
	struct reason reason = {cause, evidence->event, share, warns};

	reason_put_in_words(&reason, evidence);
	verdict->warns |= warns;
	return vec_try_push(&verdict->reasons, reason) ? NULL : error_no_memory();
}

/* The samples that should be there, and aren't, by this cause. */
static uint64_t missing_by(const struct balance *balance, enum cause cause)
{
	if (cause == CAUSE_BUFFER)
		return balance->lost - balance->lost_to_kernel;
	if (cause == CAUSE_KERNEL)
		return balance->lost_to_kernel;
	return cause == CAUSE_UNACCOUNTED ? (uint64_t)MAX(balance->unaccounted, 0) : 0;
}

/* Of the threads; 0 if waits aren't recorded. */
static uint64_t wall_ns_of(const struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->accounts.count; i++) {
		const struct coverage_record *measured = &ledger->accounts.items[i].measured;

		if (measured->flags & COVERAGE_OF_WALL_TIME && measured->target_ns)
			return measured->target_ns;
	}
	return 0;
}

/* Of that, the share that an event's target ran. */
static double running_share(const struct evidence *evidence)
{
	return evidence->wall_ns
		       ? MIN(1, share_of(evidence->account->measured.target_ns, evidence->wall_ns))
		       : 1;
}

static bool is_grave(const struct evidence *evidence, enum cause cause, double share)
{
	const struct perf_event_attr *attr = &evidence->event->attr.is;
	const struct account *account = evidence->account;
	const uint64_t missing = missing_by(&evidence->balance, cause);

	/* Behind a filter that drops most, a small share of all can be most of what was wanted. */
	if (share_of(missing, balance_arrived(&evidence->balance) + missing) >= WARNING_SHARE)
		return true;
	/* A thread that mostly waits runs for less than a period, and hardly counts. */
	if (cause == CAUSE_SHORT_LIVED)
		return share * running_share(evidence) >= WARNING_SHARE;
	if (!isnan(share))
		return share >= WARNING_SHARE;
	/* Where it can't be measured, a left-out mode is grave only in our own profiles of time. */
	if (cause == CAUSE_EXCLUDED)
		return account->measured.flags & COVERAGE_HAS_TIMES && attr_measures_time(attr);
	/* A throttle lasts a tick at most, and at a set frequency the samples tell the time. */
	return !attr->freq || (double)account->throttles * (double)account_tick_ns(account) >=
				      WARNING_SHARE * (double)balance_arrived(&evidence->balance) *
					      NS_PER_S / (double)MAX(attr->sample_freq, 1);
}

static struct sift_error *judge_event(struct verdict *verdict, const struct evidence *evidence)
{
	const struct coverage *coverage = &verdict->coverages.items[evidence->event->index];
	const struct coverage_record *measured = &evidence->account->measured;
	const double undecided = share_of(measured->undecided, balance_arrived(&evidence->balance));
	const double stackless = share_of(measured->stackless_ns, measured->target_ns);
	const uint64_t slow_walks = measured->slow_walks;
	const double slow_share = share_of(slow_walks, balance_arrived(&evidence->balance));
	uint64_t missing = 0;

	for (enum cause cause = 0; cause < COVERAGE_CAUSES; cause++) {
		const double share = coverage->shares[cause];

		missing += missing_by(&evidence->balance, cause);
		if (share != 0)
			TRY(add(verdict, evidence, cause, share,
				is_grave(evidence, cause, share * coverage->weight)));
	}
	if (undecided > 0)
		TRY(add(verdict, evidence, CAUSE_UNDECIDED, MIN(undecided, 1),
			undecided >= WARNING_SHARE));
	if (slow_walks >= LEAST_SLOW_WALKS && slow_share >= LEAST_SLOW_SHARE)
		TRY(add(verdict, evidence, CAUSE_UNWINDING, MIN(slow_share, 1), true));
	if (measured->flags & COVERAGE_NO_WAKEUPS)
		TRY(add(verdict, evidence, CAUSE_WITHOUT_BPF, MIN(stackless, 1),
			stackless >= WARNING_SHARE));
	verdict->missing_share =
		MAX(verdict->missing_share,
		    share_of(missing, balance_arrived(&evidence->balance) + missing));
	return NULL;
}

static void note_coverage(struct verdict *verdict, const struct evidence *evidence)
{
	const struct event *event = evidence->event;
	const struct coverage *coverage = &verdict->coverages.items[event->index];
	const double excused = coverage->shares[CAUSE_SHORT_LIVED] * (1 - running_share(evidence));
	const double covered = 1 - (1 - coverage->covered - excused) * coverage->weight;

	if (verdict->least_covered &&
	    (isnan(verdict->least_coverage) || covered >= verdict->least_coverage))
		return;
	verdict->least_covered = event;
	verdict->least_coverage = covered;
}

/* `whole` has the sums of the listed events. */
static struct sift_error *judge_recording(struct verdict *verdict, struct evidence *whole,
					  bool is_complete)
{
	const struct balance sum = whole->balance;
	uint64_t side_band, lost = ledger_unattributed(whole->ledger, whole->meta, &side_band);

	lost -= side_band;
	verdict->has_filtered = sum.filtered;
	verdict->missing_share =
		MAX(verdict->missing_share,
		    share_of(sum.lost + lost, balance_arrived(&sum) + sum.lost + lost));
	if (!sum.kept)
		TRY(add(verdict, whole, CAUSE_EMPTY, 1, true));
	if (!is_complete)
		TRY(add(verdict, whole, CAUSE_INCOMPLETE, NAN, true));
	whole->balance.lost = lost;
	if (lost)
		TRY(add(verdict, whole, CAUSE_BUFFER, share_of(lost, balance_taken(&sum) + lost),
			share_of(lost, balance_arrived(&sum) + lost) >= WARNING_SHARE));
	whole->balance.lost = side_band;
	return side_band ? add(verdict, whole, CAUSE_SIDE_BAND, NAN, true) : NULL;
}

COMPARISON(by_gravity, struct reason)
{
	const double first = isnan(a->share) ? 1 : a->share;
	const double second = isnan(b->share) ? 1 : b->share;

	return COMPARE(b->warns, a->warns) ?: COMPARE(second, first) ?:
	       COMPARE(a->event ? a->event->index + 1 : 0, b->event ? b->event->index + 1 : 0) ?:
	       COMPARE(a->cause, b->cause);
}

struct sift_error *verdict_reach(struct verdict *verdict, const struct ledger *ledger,
				 const struct meta *meta, bool is_complete)
{
	struct evidence whole = {.ledger = ledger, .meta = meta, .wall_ns = wall_ns_of(ledger)};

	verdict->least_coverage = NAN;
	vec_each(each, &meta->events) {
		const struct event *event = *each;
		const struct evidence evidence = {ledger,
						  meta,
						  event,
						  &ledger->accounts.items[event->index],
						  ledger_balance(ledger, event),
						  whole.wall_ns};
		struct coverage coverage = coverage_of(ledger, event);

		/* The counters ran on, but what is missing from the file has no known size. */
		if (!is_complete && evidence.account->closed) {
			array_each(share, coverage.shares)
				if (share != &coverage.shares[CAUSE_BUFFER] &&
				    share != &coverage.shares[CAUSE_KERNEL])
					*share = 0;
		}
		coverage.covered = is_complete ? coverage.covered : NAN;
		if (!vec_try_push(&verdict->coverages, coverage))
			return error_no_memory();
		if (!ledger_lists(ledger, event)) {
			whole.account = evidence.account;
			continue;
		}
		whole.balance.kept += evidence.balance.kept;
		whole.balance.expired += evidence.balance.expired;
		whole.balance.filtered += evidence.balance.filtered;
		whole.balance.lost += evidence.balance.lost;
		whole.balance.count += evidence.balance.count;
		if (ledger_only_counts(ledger, event) && !evidence.balance.lost)
			continue;
		note_coverage(verdict, &evidence);
		TRY(judge_event(verdict, &evidence));
	}
	TRY(judge_recording(verdict, &whole, is_complete));
	vec_sort(&verdict->reasons, by_gravity);
	return NULL;
}

void verdict_destroy(struct verdict *verdict)
{
	vec_free(&verdict->reasons);
	vec_free(&verdict->coverages);
}
