/* From the workers' drafts to one profile. */
#include "base/cleanup.h"
#include "base/text.h"
#include "report/profile/events.h"
#include "report/profile/spans.h"

/* How one draft's ids become the profile's. */
struct renumbering {
	struct draft *draft;
	uint32_t *tasks;
	uint32_t *places; /* in the draft that absorbed it; NULL for the first, which absorbs all */
	size_t absorber;
	struct gaps gaps;
};

struct merge {
	struct profile *profile;
	VEC(struct renumbering) drafts;
	size_t distance; /* between the drafts that are paired in this round */
	bool *is_idle;	 /* by task; or NULL */
};

void profile_open(struct profile *profile, const struct profile_plan *plan, struct names *names,
		  struct crew *crew)
{
	*profile = (struct profile){.plan = *plan,
				    .names = names,
				    .crew = crew,
				    .drafts = xcalloc(crew_size(crew), sizeof(*profile->drafts))};
}

void profile_copy(struct profile *copy, const struct profile *growing)
{
	profile_open(copy, &growing->plan, growing->names, growing->crew);
	for (uint32_t i = 0; i < crew_size(growing->crew); i++)
		copy->drafts[i] = growing->drafts[i] ? draft_copy(growing->drafts[i]) : NULL;
}

static uint32_t intern_task(struct profile *profile, struct table *ids, const struct task *task)
{
	struct table_walk walk;

	for (uint32_t id = table_first(ids, task_hash(task), &walk); id != TABLE_NONE;
	     id = table_next(ids, &walk)) {
		struct task *known = &profile->tasks.items[id];

		if (same_task(known, task)) {
			known->last_seen = MAX(known->last_seen, task->last_seen);
			tally_add(&known->total, task->total);
			return id;
		}
	}
	table_add(ids, task_hash(task), (uint32_t)profile->tasks.count);
	vec_push(&profile->tasks, *task);
	return (uint32_t)profile->tasks.count - 1;
}

static void merge_tasks(struct merge *merge, struct recordings recordings)
{
	struct profile *profile = merge->profile;
	scoped(table) struct table ids = {};

	profile_merge_events(profile, recordings);
	vec_each(each, &merge->drafts) {
		each->tasks = xcalloc(each->draft->tasks.count, sizeof(*each->tasks));
		for (size_t i = 0; i < each->draft->tasks.count; i++) {
			struct draft_task task = each->draft->tasks.items[i];

			task.is.event = profile_event_of(profile, task.recording, task.is.event);
			tally_add(&profile->events.items[task.is.event].total, task.is.total);
			each->tasks[i] = intern_task(profile, &ids, &task.is);
		}
	}
}

static void merge_pair(void *context, size_t pair, uint32_t worker)
{
	const struct merge *merge = context;
	const size_t absorber = 2 * pair * merge->distance;
	struct renumbering *other = &merge->drafts.items[absorber + merge->distance];

	(void)worker;
	other->absorber = absorber;
	other->places = xcalloc(other->draft->places.all.count, sizeof(*other->places));
	places_absorb(&merge->drafts.items[absorber].draft->places, &other->draft->places,
		      other->places);
}

static void merge_places(struct merge *merge)
{
	const size_t count = merge->drafts.count;

	for (merge->distance = 1; merge->distance < count; merge->distance *= 2)
		crew_each(merge->profile->crew,
			  (count + merge->distance - 1) / (2 * merge->distance), merge_pair, merge);

	struct draft *first = merge->drafts.items->draft;

	merge->profile->places.items = take(first->places.all.items);
	merge->profile->places.count = merge->profile->places.capacity = first->places.all.count;
}

static uint32_t final_place(const struct merge *merge, size_t draft, uint32_t place)
{
	for (; draft; draft = merge->drafts.items[draft].absorber)
		place = merge->drafts.items[draft].places[place];
	return place;
}

static uint32_t event_of(const struct profile *profile, const struct bucket *bucket)
{
	return profile->tasks.items[bucket->task].event;
}

static void group_by_event(const struct profile *profile, struct sheet *sheet)
{
	scoped(memory) size_t *next = xcalloc(profile->events.count + 1, sizeof(*next));
	scoped(memory) struct bucket *mixed = NULL;
	const size_t count = sheet->buckets.count;

	vec_each(bucket, &sheet->buckets)
		next[event_of(profile, bucket) + 1]++;
	for (size_t event = 1; event <= profile->events.count; event++) {
		if (next[event] == count)
			return;
		next[event] += next[event - 1];
	}
	mixed = sheet->buckets.items;
	sheet->buckets.items = xreallocarray(NULL, sheet->buckets.capacity = count, sizeof(*mixed));
	for (size_t i = 0; i < count; i++)
		sheet->buckets.items[next[event_of(profile, &mixed[i])]++] = mixed[i];
}

static void renumber(void *context, size_t index, uint32_t worker)
{
	const struct merge *merge = context;
	struct renumbering *renumbering = &merge->drafts.items[index];
	struct sheet *sheet = &renumbering->draft->sheet;
	size_t kept = 0;

	(void)worker;
	for (size_t i = 0; index && i < sheet->stacks.places.count; i++)
		sheet->stacks.places.items[i] =
			final_place(merge, index, sheet->stacks.places.items[i]);
	vec_each(bucket, &sheet->buckets) {
		bucket->task = renumbering->tasks[bucket->task];
		if (merge->is_idle && merge->is_idle[bucket->task])
			continue;
		bucket->own = final_place(merge, index, bucket->own);

		const struct site *site = profile_site(merge->profile, bucket->own);

		/* A wait may have no stack, and then is at no address. */
		if (site->binary || merge->profile->places.items[bucket->own].ip)
			gaps_count(&renumbering->gaps, site->binary, site->function,
				   site->is_kernel, bucket->tally.samples);
		sheet->buckets.items[kept++] = *bucket;
	}
	sheet->buckets.count = kept;
	group_by_event(merge->profile, sheet);
}

static void free_drafts(struct profile *profile)
{
	for (uint32_t i = 0; profile->drafts && i < crew_size(profile->crew); i++)
		draft_free(profile->drafts[i]);
	free(take(profile->drafts));
}

void profile_finish(struct profile *profile, struct recordings recordings, struct gaps *gaps)
{
	struct merge merge = {.profile = profile};

	for (uint32_t i = 0; i < crew_size(profile->crew); i++) {
		if (!profile->drafts[i])
			continue;
		draft_close(profile->drafts[i]);
		vec_push(&merge.drafts, (struct renumbering){profile->drafts[i]});
	}
	merge_tasks(&merge, recordings);
	if (recordings.count && recordings.items[0]->wall.options.hides_idle)
		merge.is_idle = profile_drop_idle_tasks(profile);
	if (merge.drafts.count)
		merge_places(&merge);
	crew_each(profile->crew, merge.drafts.count, renumber, &merge);
	vec_each(each, &merge.drafts) {
		each->draft->sheet.sites = each->draft->places.sites;
		each->draft->places.sites = (struct arena){};
		vec_push(&profile->sheets, each->draft->sheet);
		each->draft->sheet = (struct sheet){};
		gaps_add(gaps, &each->gaps);
		gaps_destroy(&each->gaps);
		free(each->tasks);
		free(each->places);
	}
	vec_free(&merge.drafts);
	free(merge.is_idle);
	free_drafts(profile);
}

/* How many buckets are of events before this one. */
static size_t count_before(const struct profile *profile, const struct sheet *sheet, uint32_t event)
{
	size_t low = 0, high = sheet->buckets.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (event_of(profile, &sheet->buckets.items[middle]) < event)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct buckets sheet_buckets(const struct profile *profile, const struct sheet *sheet,
			     uint32_t event)
{
	size_t first = count_before(profile, sheet, event),
	       end = count_before(profile, sheet, event + 1);

	return (struct buckets){first < end ? &sheet->buckets.items[first] : NULL, end - first};
}

bool *profile_find_own(const struct profile *profile)
{
	bool *is_own = xcalloc(profile->places.count, sizeof(*is_own));

	vec_each(sheet, &profile->sheets) {
		vec_each(bucket, &sheet->buckets)
			is_own[bucket->own] = true;
	}
	return is_own;
}

int compare_names(const struct name *a, const struct name *b)
{
	return a == b ? 0 : a && b ? strcmp(a->raw, b->raw) : COMPARE(!a, !b);
}

int place_compare(const struct place *a, const struct place *b)
{
	const struct site *one = a->site, *other = b->site;

	return compare_names(one->function, other->function)
		?: compare_names(one->binary ? one->binary->is.path : NULL, other->binary ? other->binary->is.path : NULL)
		?: COMPARE(a->address, b->address) ?: compare_names(one->file, other->file)
		?: COMPARE(one->line, other->line) ?: COMPARE(one->is_inlined, other->is_inlined);
}

const struct name *binary_label(const struct name *binary, struct names *names)
{
	return binary && *binary->raw == '['
		       ? binary
		       : names_format(names, "[%s]", binary ? binary->raw : "unknown");
}

const struct name *site_label(const struct site *site, struct names *names)
{
	return site->function
		       ?: binary_label(site->binary ? site->binary->short_name : NULL, names);
}

struct sift_error *profile_choose_event(const struct profile *profile, const char *name,
					uint32_t *index)
{
	for (*index = 0; *index < profile->events.count; ++*index) {
		const struct profile_event *event = &profile->events.items[*index];

		if (name ? equal(event->name->raw, name) : event->total.samples != 0)
			return NULL;
	}
	*index = 0;
	return name ? error_new("the recording has no event '%s'. --summary lists them", name)
		    : NULL;
}

void profile_destroy(struct profile *profile)
{
	free_drafts(profile);
	vec_each(sheet, &profile->sheets) {
		vec_free(&sheet->buckets);
		stacks_destroy(&sheet->stacks);
		arena_destroy(&sheet->sites);
	}
	vec_free(&profile->sheets);
	vec_free(&profile->events);
	vec_free(&profile->first_origins);
	vec_free(&profile->origins);
	vec_free(&profile->places);
	vec_free(&profile->tasks);
}
