#include "report/views/cores.h"

#include "base/text.h"

static bool is_listed_as_core(const struct meta *meta, const char *name)
{
	struct cursor cursor = meta_feature(meta, FEATURE_HYBRID_TOPOLOGY);

	for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--) {
		const char *pmu = cursor_string(&cursor);

		if (starts_with(name, pmu) && name[strlen(pmu)] == '/')
			return true;
		cursor_string(&cursor); /* its CPUs */
	}
	return false;
}

/* Not every recording lists its kinds of core, but Intel's and Arm's PMUs are named alike. */
static bool is_on_core(const struct meta *meta, const struct event *event)
{
	return starts_with(event->name, "cpu_") || starts_with(event->name, "armv") ||
	       is_listed_as_core(meta, event->name);
}

/* A recording may have one name several times, and the nth is then the twin of the nth. */
static size_t rank_of(const struct meta *meta, const struct event *event)
{
	size_t rank = 0;

	for (uint32_t i = 0; i < event->index; i++)
		rank += equal(meta->events.items[i]->name, event->name);
	return rank;
}

static const struct event *find_ranked(const struct meta *meta, const char *name, size_t rank)
{
	vec_each(event, &meta->events)
		if (equal((*event)->name, name) && !rank--)
			return *event;
	return NULL;
}

const struct event *cores_find_twin(const struct meta *meta, const struct event *event)
{
	const char *terms = strchr(event->name, '/');

	if (!terms || strrchr(terms, '/') == terms || !is_on_core(meta, event))
		return NULL;
	vec_each(each, &meta->events) {
		const struct event *other = *each;

		if (equal(strchrnul(other->name, '/'), terms) && !equal(other->name, event->name) &&
		    is_on_core(meta, other))
			return find_ranked(meta, other->name, rank_of(meta, event));
	}
	return NULL;
}

char *cores_common_name(const struct event *event)
{
	const char *terms = strchr(event->name, '/') + 1, *closing = strrchr(terms, '/');
	const char *modifiers = closing + 1 + (closing[1] == ':');

	return xformat("%.*s%s%s", (int)(closing - terms), terms, *modifiers ? ":" : "", modifiers);
}
