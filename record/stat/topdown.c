#include "record/stat/topdown.h"

#include <math.h>

#include "base/cleanup.h"
#include "base/out.h"
#include "base/text.h"
#include "record/events/pmu.h"

#define MOST_TERMS 4

/* Each name follows "topdown-". */
struct sum {
	const char *plus[MOST_TERMS], *minus[MOST_TERMS];
};

/* Since Ice Lake, the kernel rounds each to 8 bits, so their sum is a better whole than `slots`. */
static const struct sum all_four = {{"retiring", "bad-spec", "fe-bound", "be-bound"}};
static const struct sum all_slots = {{"total-slots"}};

static const struct topdown_share {
	const char *event; /* in whose row it stands */
	const char *unit;  /* NULL: the event is only needed by others */
	uint64_t level;
	const struct sum *whole;
	struct sum part; /* empty: the event itself */
} shares[] = {
	{"retiring", "retiring", 1, &all_four},
	{"bad-spec", "bad speculation", 1, &all_four},
	{"fe-bound", "frontend bound", 1, &all_four},
	{"be-bound", "backend bound", 1, &all_four},
	{"heavy-ops", "heavy operations", 2, &all_four},
	{"br-mispredict", "branch mispredict", 2, &all_four},
	{"fetch-lat", "fetch latency", 2, &all_four},
	{"mem-bound", "memory bound", 2, &all_four},
	{"slots-retired", "retiring", 1, &all_slots},
	{"slots-issued",
	 "bad speculation",
	 1,
	 &all_slots,
	 {{"slots-issued", "recovery-bubbles"}, {"slots-retired"}}},
	{"fetch-bubbles", "frontend bound", 1, &all_slots},
	{"total-slots",
	 "backend bound",
	 1,
	 &all_slots,
	 {{"total-slots"}, {"fetch-bubbles", "slots-issued", "recovery-bubbles"}}},
	{"recovery-bubbles", NULL, 1, &all_slots},
};

static struct sift_error *add_of_pmu(event_specs *events, const char *pmu, uint64_t level)
{
	scoped(out) struct out group = {};

	array_each(share, shares) {
		scoped(memory) char *name = xformat("topdown-%s", share->event);

		if ((!level || share->level <= level) && pmu_has_event(pmu, name))
			out_printf(&group, "%c%s/%s/", group.size ? ',' : '{', pmu, name);
	}
	if (!group.size)
		return NULL;
	out_str(&group, "}:W");
	return event_specs_parse(events, out_text(&group));
}

struct sift_error *topdown_add_events(event_specs *events, uint64_t level)
{
	scoped(strings) string_vec pmus = {};
	const size_t before = events->count;

	pmu_list(&pmus);
	vec_each(pmu, &pmus)
		if (pmu_is_core(*pmu) && !pmu_is_offline(*pmu))
			TRY(add_of_pmu(events, *pmu, level));
	if (events->count == before)
		return error_new("sysfs has no topdown events for this CPU. Intel's cores have "
				 "them, though seldom in a virtual machine. Try -d");
	return NULL;
}

static bool is_event(const struct event_spec *spec, const char *name)
{
	const char *own = strstr(spec->name, "topdown-");

	return own && starts_with(own += strlen("topdown-"), name) &&
	       strchr("/:,", own[strlen(name)]);
}

/* Of the events on the row's PMU. False if one is missing. */
static bool add_terms(const struct counts *counts, struct row_id id, const char *const *names,
		      double sign, double *sum)
{
	const struct event_spec *events = counts->events->items, *own = &events[id.event];

	for (size_t i = 0; i < MOST_TERMS && names[i]; i++) {
		for (id.event = 0; !is_event(&events[id.event], names[i]) ||
				   !event_spec_has_pmu(&events[id.event], own->pmu);)
			if (++id.event == counts->events->count)
				return false;

		const struct stat_row *row = counts_row(counts, id);

		*sum += sign * (row->counted ? row->values.value * events[id.event].scale : NAN);
	}
	return true;
}

bool topdown_metric(const struct counts *counts, struct row_id id, struct metric *metric)
{
	array_each(share, shares) {
		const struct sum part =
			*share->part.plus ? share->part : (struct sum){{share->event}};
		double slots = 0, all = 0;

		if (!is_event(&counts->events->items[id.event], share->event) ||
		    !add_terms(counts, id, part.plus, 1, &slots) ||
		    !add_terms(counts, id, part.minus, -1, &slots) ||
		    !add_terms(counts, id, share->whole->plus, 1, &all))
			continue;
		/* Counters that took turns can make a difference come out below 0. */
		*metric = (struct metric){
			share->unit, all > 0 ? 100 * (slots < 0 ? 0 : slots) / all : NAN, 2, true};
		return true;
	}
	return false;
}
