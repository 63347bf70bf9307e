#include "report/profile/events.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/waits/wall.h"

#define SEVERAL_NAMES (TABLE_NONE - 1)

/* Of one recording. All are by the ids of names. */
struct namesakes {
	struct table uses;	     /* how many events of the profile have taken it */
	struct table repeats;	     /* how many twins have had it */
	struct table names_by_terms; /* of events on cores: the only name, or SEVERAL_NAMES */
	struct table twins;	     /* by the common name, and the repeat: the profile's event */
};

static void namesakes_destroy(struct namesakes *namesakes)
{
	table_destroy(&namesakes->uses);
	table_destroy(&namesakes->repeats);
	table_destroy(&namesakes->names_by_terms);
	table_destroy(&namesakes->twins);
}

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

/*
 * "cycles:u" for cpu_core/cycles/u, and NULL for an event that is on no kind of core. Not every
 * recording lists those, but Intel's and Arm's PMUs are named alike.
 */
static const struct name *common_name(struct names *names, const struct meta *meta,
				      const char *name)
{
	const char *opening = strchr(name, '/'), *closing = strrchr(name, '/');

	if (opening == closing || !(starts_with(name, "cpu_") || starts_with(name, "armv") ||
				    is_listed_as_core(meta, name)))
		return NULL;

	const char *modifiers = closing + 1 + (closing[1] == ':');

	return names_format(names, "%.*s%s%s", (int)(closing - opening - 1), opening + 1,
			    *modifiers ? ":" : "", modifiers);
}

static void find_twins(struct namesakes *namesakes, const struct profile *profile,
		       const struct meta *meta)
{
	const char *asked = profile->plan.asked_event;

	vec_each(event, &meta->events)
		if (!profile->plan.merges_cores || (asked && equal((*event)->name, asked)))
			return;
	vec_each(event, &meta->events) {
		const struct name *common = common_name(profile->names, meta, (*event)->name);
		const uint32_t name = names_intern(profile->names, (*event)->name)->id;
		const uint32_t known =
			common ? table_get(&namesakes->names_by_terms, common->id) : name;

		if (known != name)
			table_put(&namesakes->names_by_terms, common->id,
				  known == TABLE_NONE ? name : SEVERAL_NAMES);
	}
}

/* How often it has been asked before. */
static uint32_t count_use(struct table *uses, const struct name *name)
{
	uint32_t before = table_get(uses, name->id) + 1;

	table_put(uses, name->id, before);
	return before;
}

static uint32_t find_event(struct table *by_name, struct profile *profile,
			   struct namesakes *namesakes, const struct event *event,
			   const struct name *name)
{
	const uint64_t key = (uint64_t)name->id << 32 | count_use(&namesakes->uses, name);
	uint32_t found = table_get(by_name, key);

	if (found != TABLE_NONE)
		return found;
	found = (uint32_t)profile->events.count;
	table_add(by_name, key, found);
	vec_push(
		&profile->events,
		(struct profile_event){
			.name = name,
			.group_name = event->group_name
					      ? names_intern(profile->names, event->group_name)
					      : NULL,
			.leader =
				event->leader < event->index
					? profile->origins.items[vec_last(&profile->first_origins) +
								 event->leader]
					: found,
			.is_clock = attr_is_clock(&event->attr.is),
			.is_dummy = event_is_dummy(event),
			.balance = {.has_filtered = true, .has_lost = true}});
	return found;
}

static uint32_t merge_event(struct table *by_name, struct profile *profile,
			    struct namesakes *namesakes, const struct meta *meta,
			    const struct event *event)
{
	const struct name *name = names_intern(profile->names, event->name);
	const struct name *common = common_name(profile->names, meta, event->name);

	if (!common || table_get(&namesakes->names_by_terms, common->id) != SEVERAL_NAMES)
		return find_event(by_name, profile, namesakes, event, name);

	const uint64_t key = (uint64_t)common->id << 32 | count_use(&namesakes->repeats, name);

	if (table_get(&namesakes->twins, key) == TABLE_NONE)
		table_add(&namesakes->twins, key,
			  find_event(by_name, profile, namesakes, event, common));
	return table_get(&namesakes->twins, key);
}

void balance_add(struct balance *sum, struct balance part)
{
	sum->kept += part.kept;
	sum->filtered += part.filtered;
	sum->lost += part.lost;
	sum->expired += part.expired;
	/* Each snapshot counts from the recorder's start. */
	sum->rolled_off = MAX(sum->rolled_off, part.rolled_off);
	sum->throttles += part.throttles;
	sum->has_filtered &= part.has_filtered;
	sum->has_lost &= part.has_lost;
}

/* Without what an earlier window has brought already. */
static struct balance new_balance(const struct recording *recording, const struct event *event)
{
	struct balance balance = ledger_balance(recording->ledger, event);

	if (event->index < recording->repeats.count) {
		const struct repeats *repeats = &recording->repeats.items[event->index];

		balance.kept = excess(balance.kept, repeats->kept);
		balance.filtered = excess(balance.filtered, repeats->filtered);
		balance.lost = excess(balance.lost, repeats->lost);
	}
	return balance;
}

/* All are one, whose ledger is that of the samples that have a length. */
static void merge_on_wall(struct profile *profile, const struct recording *recording)
{
	scoped(memory) enum wall_role *roles =
		xcalloc(recording->meta->events.count, sizeof(*roles));

	if (!profile->events.count)
		vec_push(&profile->events,
			 (struct profile_event){.name = names_intern(profile->names, WALL_EVENT),
						.balance = {.has_filtered = true, .has_lost = true},
						.has_stacks = true,
						.is_clock = true});
	wall_find_roles(recording->meta, roles);
	vec_each(event, &recording->meta->events) {
		const enum wall_role role = roles[(*event)->index];

		vec_push(&profile->origins, 0);
		if (role != WALL_IGNORED && role != WALL_WAKERS && role != WALL_WAKEUPS)
			balance_add(&profile->events.items->balance,
				    new_balance(recording, *event));
	}
}

void profile_merge_events(struct profile *profile, struct recordings recordings)
{
	/* The events so far, by name, and by which of that name each is. */
	scoped(table) struct table by_name = {};

	vec_each(each, &recordings) {
		const struct recording *recording = *each;
		scoped(namesakes) struct namesakes namesakes = {};
		uint64_t side_band;

		find_twins(&namesakes, profile, recording->meta);
		vec_push(&profile->first_origins, (uint32_t)profile->origins.count);
		profile->lost_unattributed +=
			ledger_unattributed(recording->ledger, recording->meta, &side_band);
		if (recording->wall.options.is_on) {
			merge_on_wall(profile, recording);
			continue;
		}
		vec_each(event, &recording->meta->events) {
			uint32_t found =
				merge_event(&by_name, profile, &namesakes, recording->meta, *event);
			struct profile_event *merged = &profile->events.items[found];

			vec_push(&profile->origins, found);
			merged->has_stacks |=
				!!((*event)->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN);
			balance_add(&merged->balance, new_balance(recording, *event));
		}
	}
}
