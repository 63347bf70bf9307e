/* How the recordings differ in other ways than by what the program did. */
#include "base/text.h"
#include "report/diff/views.h"

/* Less than this between two coverages moves no time by as much as its noise. */
#define COVERAGE_GAP 0.02

/* One event of one run. */
struct recorded_event {
	const struct recording *recording;
	const struct profile_event *event;
	const char *filter;
	double coverage; /* NaN: unknown */
	const char *stacks;
};

static void add(mismatch_vec *mismatches, const char *cause, char *text)
{
	vec_each(known, mismatches)
		if (equal(known->text, text)) {
			free(text);
			return;
		}
	vec_push(mismatches, (struct mismatch){cause, text});
}

/* Where the target's time is unknown, the loss may still be. */
static double coverage_or_bound(double coverage, const struct balance *balance)
{
	if (!isnan(coverage) || !balance->has_lost)
		return coverage;
	return 1 - share_of(balance->lost, balance->kept + balance->filtered + balance->lost);
}

/* How an event's stacks were taken. */
static const char *stack_method(const struct recorded_run *run, uint32_t index)
{
	const struct event *event =
		run_event(run, index) ?: run_recording(run)->meta->events.items[0];
	const uint64_t fields = event->attr.is.sample_type;

	if (fields & PERF_SAMPLE_STACK_USER ||
	    run_recording(run)->ledger->accounts.items[event->index].desc_flags & DESC_UNWOUND)
		return "unwound stacks";
	return fields & PERF_SAMPLE_CALLCHAIN ? "stacks by frame pointers" : "no stacks";
}

static struct recorded_event source_of(const struct recorded_run *run, uint32_t index)
{
	const struct recording *recording = run_recording(run);
	const struct event *event = run_event(run, index);
	const struct profile_event *own = &run->profile.events.items[index];
	const struct balance balance = own->balance;
	const double coverage = event ? recording->verdict.coverages.items[event->index].covered
				      : recording->verdict.least_coverage;

	return (struct recorded_event){recording, own, run_filter(run, index),
				       coverage_or_bound(coverage, &balance),
				       stack_method(run, index)};
}

static void compare_events(mismatch_vec *mismatches, struct recorded_event one,
			   struct recorded_event other)
{
	if (one.event->name != other.event->name)
		add(mismatches, "events",
		    xformat("the events differ: %s has '%s', and %s has '%s'. Record both with the "
			    "same -e",
			    one.recording->name, one.event->name->raw, other.recording->name,
			    other.event->name->raw));
}

static void compare_filters(mismatch_vec *mismatches, struct recorded_event one,
			    struct recorded_event other)
{
	if (!equal(one.filter ?: "", other.filter ?: ""))
		add(mismatches, "filters",
		    xformat("the filters differ: %s has '%s', and %s has '%s'. What only one of "
			    "them "
			    "drops looks like a change. Record both with the same --filter",
			    one.recording->name, one.filter ?: "none", other.recording->name,
			    other.filter ?: "none"));
}

static void compare_coverages(mismatch_vec *mismatches, struct recorded_event one,
			      struct recorded_event other)
{
	if (fabs(one.coverage - other.coverage) >= COVERAGE_GAP)
		add(mismatches, "coverage",
		    xformat("the coverage differs: %s of '%s' in %s, and %s in %s. What only one "
			    "of "
			    "them missed looks like a change. 'perfsift report --summary' has the "
			    "cause",
			    share_text(one.coverage).text, one.event->name->raw,
			    one.recording->name, share_text(other.coverage).text,
			    other.recording->name));
}

static void compare_stacks(mismatch_vec *mismatches, struct recorded_event one,
			   struct recorded_event other)
{
	if (!equal(one.stacks, other.stacks))
		add(mismatches, "stacks",
		    xformat("the stacks differ: %s has %s, and %s has %s. So the same code is in "
			    "different boxes. Record both with the same --call-graph",
			    one.recording->name, one.stacks, other.recording->name, other.stacks));
}

static void tell_of_absence(mismatch_vec *mismatches, const struct event_comparison *comparison,
			    const struct recorded_run *run)
{
	const struct name *name = comparison->event->name;
	bool has_namesake = false;

	vec_each(event, &run->profile.events)
		has_namesake |= event->name == name && event->total.samples;
	add(mismatches, "events",
	    has_namesake
		    ? xformat("the events differ: %s has no counterpart of the further '%s', whose "
			      "filter is '%s', so it is left out of that table. Record all with "
			      "the same -e",
			      run_recording(run)->name, name->raw, comparison->filter ?: "none")
		    : xformat("the events differ: %s has no samples of '%s', so it is left out of "
			      "that table. Record all with the same -e",
			      run_recording(run)->name, name->raw));
}

/* One such run widens the total's interval until it holds any change. */
static void check_size(mismatch_vec *mismatches, const struct diff *diff,
		       const struct event_comparison *comparison, size_t index)
{
	const struct recorded_run *run = diff->runs.all.items[index];
	const struct tally usual = comparison_usual_total(comparison, &diff->runs, run->side);
	const double ratio = (double)comparison_run_total(comparison, &diff->runs, index).period /
			     (double)usual.period;

	if (usual.samples >= FEWEST_RUN_SAMPLES && fmax(ratio, 1 / ratio) > ODD_RUN_RATIO)
		add(mismatches, "runs",
		    xformat("the runs differ: %s has %.0f%% of the '%s' that is usual on its side, "
			    "which blurs the total. Leave it out, or record it again",
			    run_recording(run)->name, 100 * ratio, comparison->event->name->raw));
}

static void check_comparison(mismatch_vec *mismatches, const struct diff *diff,
			     const struct event_comparison *comparison)
{
	struct recorded_event first = {};

	for (size_t i = 0; i < diff->runs.all.count; i++) {
		const struct recorded_run *run = diff->runs.all.items[i];

		if (comparison->events.items[i] == NO_EVENT) {
			tell_of_absence(mismatches, comparison, run);
			continue;
		}

		const struct recorded_event source = source_of(run, comparison->events.items[i]);

		first = first.event ? first : source;
		check_size(mismatches, diff, comparison, i);
		if (diff->runs.has_stacks)
			compare_stacks(mismatches, first, source);
		compare_events(mismatches, first, source);
		compare_filters(mismatches, first, source);
		compare_coverages(mismatches, first, source);
	}
}

/* A binary that has lost its names looks as if all its functions were gone. */
static void check_names(mismatch_vec *mismatches, const struct diff *diff)
{
	const double least_gap = 0.5, least_share = 0.01;
	const struct kinship *kinship = &diff->kinship;

	vec_each(kin, &kinship->kins) {
		const struct kin *old = kinship_baseline(kinship, kin);
		uint64_t side_period = 0;

		if (!kin->side || !old)
			continue;

		const double before = share_of(old->named_period, old->period),
			     after = share_of(kin->named_period, kin->period);

		if (fabs(after - before) < least_gap)
			continue;
		vec_each(other, &kinship->kins)
			side_period += other->side == kin->side ? other->period : 0;
		if (share_of(kin->period, side_period) >= least_share)
			add(mismatches, "names",
			    xformat("the names differ: %s of %s has them in %s, and %s in %s. So "
				    "its "
				    "functions look new or gone. Find its symbols, or give -s dso",
				    share_text(before).text, old->name->raw, side_name(diff, 0),
				    share_text(after).text, side_name(diff, kin->side)));
	}
}

void mismatches_find(mismatch_vec *mismatches, const struct diff *diff)
{
	vec_each(comparison, &diff->comparisons)
		check_comparison(mismatches, diff, comparison);
	if (diff->runs.aspects & ASPECT_FUNCTION)
		check_names(mismatches, diff);
}

void mismatches_destroy(mismatch_vec *mismatches)
{
	vec_each(mismatch, mismatches)
		free(mismatch->text);
	vec_free(mismatches);
}
