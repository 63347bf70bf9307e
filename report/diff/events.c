/* Which events of the runs are compared with each other. */
#include "base/cleanup.h"
#include "base/text.h"
#include "report/diff/comparison.h"

/* From the best match to the worst that will do. */
enum event_likeness {
	SAME_NAME,
	SAME_BUT_FOR_MODIFIERS,
	BOTH_CLOCKS,
	LIKENESSES,
};

/* Without the ":u" of "cycles:u", but with all of "sched:sched_switch". */
static size_t base_length(const char *name)
{
	const char *last = strrchr(name, ':') ?: strrchr(name, '/');

	if (!last || last[1 + strspn(last + 1, "ukhIGHpPSDWe")])
		return strlen(name);
	return (size_t)(last - name);
}

static bool are_alike(const struct profile_event *one, const struct profile_event *other,
		      enum event_likeness likeness)
{
	const size_t length = base_length(one->name->raw);

	if (likeness == SAME_BUT_FOR_MODIFIERS)
		return length == base_length(other->name->raw) &&
		       strncmp(one->name->raw, other->name->raw, length) == 0;
	return likeness == SAME_NAME ? one->name == other->name : one->is_clock && other->is_clock;
}

/* Between events that are as alike by name: the same filter counts first, and then the nearer
 * total, so that "cycles" goes with whichever of "cycles:k" and "cycles:u" is most of it. */
static double distance(const struct event_comparison *comparison, const struct recorded_run *run,
		       uint32_t event)
{
	const double one = (double)comparison->event->total.period,
		     other = (double)run->profile.events.items[event].total.period;

	return !equal(comparison->filter ?: "", run_filter(run, event) ?: "") +
	       fabs(one - other) / (one + other + 1);
}

static bool join_nearest(comparison_vec *comparisons, const struct runs *runs, size_t index,
			 bool *is_settled, enum event_likeness likeness)
{
	const struct recorded_run *run = runs->all.items[index];
	uint32_t *vacancy = NULL, nearest = 0;
	double least = INFINITY;

	vec_each(comparison, comparisons)
		for (uint32_t i = 0; i < run->profile.events.count; i++) {
			if (is_settled[i] || comparison->events.items[index] != NO_EVENT ||
			    !are_alike(comparison->event, &run->profile.events.items[i],
				       likeness) ||
			    distance(comparison, run, i) >= least)
				continue;
			least = distance(comparison, run, i);
			vacancy = &comparison->events.items[index];
			nearest = i;
		}
	if (!vacancy)
		return false;
	*vacancy = nearest;
	is_settled[nearest] = true;
	return true;
}

static void add_run(comparison_vec *comparisons, const struct runs *runs, size_t run)
{
	const struct profile *profile = &runs->all.items[run]->profile;
	scoped(memory) bool *is_settled = xcalloc(profile->events.count, sizeof(*is_settled));

	for (uint32_t i = 0; i < profile->events.count; i++)
		is_settled[i] = !profile->events.items[i].total.samples;
	for (enum event_likeness likeness = 0; likeness < LIKENESSES; likeness++)
		while (join_nearest(comparisons, runs, run, is_settled, likeness))
			continue;
	for (uint32_t i = 0; i < profile->events.count; i++) {
		struct event_comparison comparison = {&profile->events.items[i],
						      run_filter(runs->all.items[run], i)};

		if (is_settled[i])
			continue;
		for (size_t each = 0; each < runs->all.count; each++)
			vec_push(&comparison.events, each == run ? i : NO_EVENT);
		vec_push(comparisons, comparison);
	}
}

void comparisons_plan(comparison_vec *comparisons, const struct runs *runs)
{
	for (size_t run = 0; run < runs->all.count; run++)
		add_run(comparisons, runs, run);
}

struct tally comparison_run_total(const struct event_comparison *comparison,
				  const struct runs *runs, size_t run)
{
	const uint32_t event = comparison->events.items[run];

	return event == NO_EVENT ? (struct tally){}
				 : runs->all.items[run]->profile.events.items[event].total;
}

COMPARISON(by_period, struct tally)
{
	return COMPARE(a->period, b->period) ?: COMPARE(a->samples, b->samples);
}

struct tally comparison_usual_total(const struct event_comparison *comparison,
				    const struct runs *runs, size_t side)
{
	scoped(memory) VEC(struct tally) totals = {};

	for (size_t run = 0; run < runs->all.count; run++)
		if (runs->all.items[run]->side == side)
			vec_push(&totals, comparison_run_total(comparison, runs, run));
	vec_sort(&totals, by_period);
	return totals.count ? totals.items[totals.count / 2] : (struct tally){};
}
