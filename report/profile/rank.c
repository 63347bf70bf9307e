/*
 * The order of the rows: stable sorts by one key after another, the least significant first. All
 * that tells two rows apart is a key, so the order is total.
 */
#include "base/cleanup.h"
#include "base/sort.h"
#include "report/profile/histogram.h"

enum rank_key {
	BY_FACETS,
	BY_WAKER,
	BY_STATE,
	BY_CGROUP,
	BY_CPU,
	BY_TID,
	BY_PID,
	BY_FILE,
	BY_LINE,
	BY_KIND,
	BY_ADDRESS,
	BY_FUNCTION,
	BY_BINARY,
	BY_COMM,
	BY_SELF,
	BY_SECOND_COLUMN,
	BY_OVERHEAD,
	BY_TIME,
	RANK_KEYS,
};

static bool applies(const struct histogram *histogram, enum rank_key key)
{
	static const struct {
		unsigned int details, aspects;
	} needs[RANK_KEYS] = {
		[BY_FACETS] = {.details = DETAIL_FACETS},
		[BY_WAKER] = {.details = DETAIL_WAKER},
		[BY_STATE] = {.details = DETAIL_STATE},
		[BY_CGROUP] = {.details = DETAIL_CGROUP},
		[BY_CPU] = {.details = DETAIL_CPU},
		[BY_TID] = {.details = DETAIL_TID},
		[BY_PID] = {.details = DETAIL_PID},
		[BY_FILE] = {.aspects = ASPECT_FILE},
		[BY_LINE] = {.aspects = ASPECT_LINE},
		[BY_KIND] = {.aspects = ASPECT_FUNCTION},
		[BY_ADDRESS] = {.aspects = ASPECT_FUNCTION},
		[BY_FUNCTION] = {.aspects = ASPECT_FUNCTION},
		[BY_BINARY] = {.aspects = ASPECT_BINARY},
		[BY_COMM] = {.details = DETAIL_COMM | DETAIL_PID | DETAIL_TID},
		[BY_TIME] = {.details = DETAIL_TIME},
	};
	const struct histogram_plan *plan = &histogram->plan;

	if (key == BY_SELF || key == BY_SECOND_COLUMN)
		return key == BY_SELF ? plan->children : histogram->columns.count > 1;
	return key == BY_OVERHEAD || needs[key].details & plan->details ||
	       needs[key].aspects & plan->aspects;
}

static uint64_t rank_of(const struct histogram *histogram, const struct name *name)
{
	return name ? histogram->alphabet.ranks[name->id] + 1 : 0;
}

static inline uint64_t key_of(const struct histogram *histogram, uint32_t index, enum rank_key key)
{
	const struct entry *entry = &histogram->entries.items[index];
	const struct task *task = &histogram->profile->tasks.items[entry->task];
	const struct place *place = &histogram->profile->places.items[entry->place];

	switch (key) {
	case BY_FACETS:
		return rank_of(histogram, task->facets);
	case BY_WAKER:
		return rank_of(histogram, task->waker);
	case BY_STATE:
		return task->state;
	case BY_CGROUP:
		return rank_of(histogram, task->cgroup);
	case BY_CPU:
		return task->cpu;
	case BY_TID:
		return task->tid;
	case BY_PID:
		return task->pid;
	case BY_FILE:
		return rank_of(histogram, histogram->sources[entry->place].file);
	case BY_LINE:
		return rank_of(histogram, histogram->sources[entry->place].line);
	case BY_KIND:
		return place->site->is_inlined << 1 | place->site->is_kernel;
	case BY_ADDRESS:
		return histogram_address(histogram, place);
	case BY_FUNCTION:
		return rank_of(histogram, place->site->function)
			       ?: histogram->alphabet.sorted.count + 1;
	case BY_BINARY:
		return place->site->binary ? rank_of(histogram, place->site->binary->short_name)
					   : 0;
	case BY_COMM:
		return rank_of(histogram, task->comm);
	case BY_SELF:
		return ~entry_figures(histogram, index, 0)->self.period;
	case BY_SECOND_COLUMN:
		return ~entry_period(histogram, index, 1);
	case BY_OVERHEAD:
		return ~entry_period(histogram, index, 0);
	default:
		return task->time;
	}
}

void histogram_rank(struct histogram *histogram)
{
	const size_t count = histogram->rows.count;
	scoped(memory) struct keyed *order = xcalloc(2 * count, sizeof(*order));
	scoped(memory) uint64_t *keys = xcalloc(histogram->entries.count, sizeof(*keys));

	for (size_t i = 0; i < count; i++)
		order[i].index = histogram->rows.items[i];
	for (enum rank_key key = 0; key < RANK_KEYS; key++) {
		if (!applies(histogram, key))
			continue;
		for (uint32_t i = 0; i < histogram->entries.count; i++)
			keys[i] = key_of(histogram, i, key);
		for (size_t i = 0; i < count; i++)
			order[i].key = keys[order[i].index];
		keyed_sort(order, order + count, count);
	}
	for (size_t i = 0; i < count; i++)
		histogram->rows.items[i] = order[i].index;
}
