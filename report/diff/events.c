/* Which events of the runs are compared with each other. */
#include "base/cleanup.h"
#include "report/diff/comparison.h"

/* From the best match to the worst that will do. */
enum likeness {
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
		      enum likeness likeness)
{
	const size_t length = base_length(one->name->raw);

	if (likeness == SAME_BUT_FOR_MODIFIERS)
		return length == base_length(other->name->raw) &&
		       strncmp(one->name->raw, other->name->raw, length) == 0;
	return likeness == SAME_NAME ? one->name == other->name : one->is_clock && other->is_clock;
}

static bool join(comparison_vec *comparisons, size_t run, const struct profile *profile,
		 uint32_t event, enum likeness likeness)
{
	vec_each(comparison, comparisons)
		if (comparison->events.items[run] == NO_EVENT &&
		    are_alike(comparison->event, &profile->events.items[event], likeness)) {
			comparison->events.items[run] = event;
			return true;
		}
	return false;
}

static void add_run(comparison_vec *comparisons, const struct runs *runs, size_t run)
{
	const struct profile *profile = &runs->all.items[run]->profile;
	scoped(memory) bool *is_settled = xcalloc(profile->events.count, sizeof(*is_settled));

	for (uint32_t i = 0; i < profile->events.count; i++)
		is_settled[i] = !profile->events.items[i].total.samples;
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
		for (uint32_t i = 0; i < profile->events.count; i++)
			is_settled[i] =
				is_settled[i] || join(comparisons, run, profile, i, likeness);
	for (uint32_t i = 0; i < profile->events.count; i++) {
		struct comparison comparison = {&profile->events.items[i]};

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
