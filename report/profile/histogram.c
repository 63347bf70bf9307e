#include "report/profile/histogram.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/profile/sources.h"

/* What the keys see of a place. */
struct shape {
	const struct name *binary, *function, *line, *file;
	uint64_t address, flags;
};

static struct shape shape_of(const struct histogram *histogram, uint32_t index)
{
	const struct place *place = &histogram->profile->places.items[index];
	const struct site *site = place->site;
	const unsigned int aspects = histogram->plan.aspects;
	const bool by_function = aspects & ASPECT_FUNCTION;

	return (struct shape){
		.binary = aspects & ASPECT_BINARY && site->binary ? site->binary->short_name : NULL,
		.function = by_function ? site->function : NULL,
		.line = aspects & ASPECT_LINE ? histogram->sources[index].line : NULL,
		.file = aspects & ASPECT_FILE ? histogram->sources[index].file : NULL,
		.address = by_function ? histogram_address(histogram, place) : 0,
		.flags = by_function ? site->is_inlined << 1 | site->is_kernel : 0,
	};
}

static uint32_t intern_shape(const struct histogram *histogram, struct table *shapes,
			     uint32_t index)
{
	const struct shape shape = shape_of(histogram, index);
	const uint64_t hash = hash_bytes(&shape, sizeof(shape));
	struct table_walk walk;

	for (uint32_t i = table_first(shapes, hash, &walk); i != TABLE_NONE;
	     i = table_next(shapes, &walk)) {
		struct shape known = shape_of(histogram, i);

		if (memcmp(&known, &shape, sizeof(shape)) == 0)
			return i;
	}
	table_add(shapes, hash, index);
	return index;
}

/* The short names that more than one of the profile's binaries has. */
static void find_namesakes(const struct profile *profile, struct table *namesakes)
{
	scoped(table) struct table binaries = {};
	const struct binary *recent = NULL;

	vec_each(place, &profile->places) {
		const struct binary *binary = place->site->binary;

		if (!binary || binary == recent)
			continue;
		recent = binary;

		uint32_t known = table_get(&binaries, binary->short_name->id);

		if (known == TABLE_NONE)
			table_add(&binaries, binary->short_name->id, binary->index);
		else if (known != binary->index)
			table_put(namesakes, binary->short_name->id, 0);
	}
}

static void find_shapes(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	const struct selection *selection = histogram->plan.selection;
	scoped(table) struct table shapes = {};
	scoped(table) struct table namesakes = {};

	find_namesakes(profile, &namesakes);
	for (uint32_t i = 0; i < profile->places.count; i++) {
		const struct site *site = profile_site(profile, i);
		/* Most places of a wide profile are bare addresses, which no other shares. */
		const bool is_unique =
			histogram->plan.aspects & ASPECT_FUNCTION && !site->function &&
			!site->file &&
			(!site->binary ||
			 table_get(&namesakes, site->binary->short_name->id) == TABLE_NONE);

		if (selection->by_place &&
		    !selection_has_place(selection, site->binary, site->function))
			histogram->memos[i].shape = HIDDEN;
		else
			histogram->memos[i].shape =
				is_unique ? i : intern_shape(histogram, &shapes, i);
	}
}

/* The profile keeps the name for "pid" to print, but a thread that is renamed stays one row. */
static struct task task_as_keyed(const struct histogram *histogram, uint32_t index)
{
	const struct task *task = &histogram->profile->tasks.items[index];
	const unsigned int details = histogram->plan.details;

	return (struct task){.comm = details & DETAIL_COMM ? task->comm : NULL,
			     .cgroup = details & DETAIL_CGROUP ? task->cgroup : NULL,
			     .waker = details & DETAIL_WAKER ? task->waker : NULL,
			     .facets = details & DETAIL_FACETS ? task->facets : NULL,
			     .state = details & DETAIL_STATE ? task->state : STATE_RUNNING,
			     .time = details & DETAIL_TIME ? task->time : 0,
			     .pid = details & DETAIL_PID ? task->pid : 0,
			     .tid = details & DETAIL_TID ? task->tid : 0,
			     .cpu = details & DETAIL_CPU ? task->cpu : 0};
}

/* The first that is the same to the keys. */
static uint32_t intern_row_task(const struct histogram *histogram, struct table *tasks,
				uint32_t index)
{
	const struct task task = task_as_keyed(histogram, index);
	struct table_walk walk;

	for (uint32_t i = table_first(tasks, task_hash(&task), &walk); i != TABLE_NONE;
	     i = table_next(tasks, &walk)) {
		struct task known = task_as_keyed(histogram, i);

		if (same_task(&known, &task))
			return i;
	}
	table_add(tasks, task_hash(&task), index);
	return index;
}

static void hide_places(struct histogram *histogram)
{
	const struct histogram_plan *plan = &histogram->plan;
	const struct site *recent = NULL;
	bool is_other = false;

	vec_each(was, &histogram->zoomed_out)
		histogram->memos[*was >> 32].shape = (uint32_t)*was;
	histogram->zoomed_out.count = 0;
	for (uint32_t i = 0;
	     (plan->only_binary || plan->hidden) && i < histogram->profile->places.count; i++) {
		const struct site *site = profile_site(histogram->profile, i);

		if (plan->only_binary && (!recent || recent->binary != site->binary))
			is_other = !equal(plan->only_binary, site_binary_text(recent = site));
		if (!is_other && !histogram_hides(histogram, i))
			continue;
		vec_push(&histogram->zoomed_out, (uint64_t)i << 32 | histogram->memos[i].shape);
		histogram->memos[i].shape = HIDDEN;
	}
}

void histogram_replan(struct histogram *histogram, const struct histogram_plan *plan)
{
	scoped(table) struct table tasks = {};

	histogram->plan = *plan;
	hide_places(histogram);
	for (uint32_t i = 0; i < histogram->profile->tasks.count; i++)
		histogram->row_tasks[i] = intern_row_task(histogram, &tasks, i);
}

void histogram_open(struct histogram *histogram, const struct profile *profile,
		    const struct histogram_plan *plan)
{
	*histogram = (struct histogram){
		.plan = *plan,
		.profile = profile,
		.sources =
			plan->aspects & (ASPECT_LINE | ASPECT_FILE) ? sources_label(profile) : NULL,
		.memos = xcalloc(profile->places.count, sizeof(*histogram->memos)),
		.row_tasks = xcalloc(profile->tasks.count, sizeof(*histogram->row_tasks))};
	histogram->alphabet = names_sort(profile->names);
	find_shapes(histogram);
	histogram_replan(histogram, plan);
}

/* One pass over the buckets. */
struct filling {
	struct histogram *histogram;
	struct table further_entries;
	u32_vec places;
	uint32_t visit;
};

static void filling_destroy(struct filling *filling)
{
	table_destroy(&filling->further_entries);
	vec_free(&filling->places);
}

static __attribute__((noinline)) uint32_t find_entry(struct filling *filling, uint32_t task,
						     uint32_t shape)
{
	struct histogram *histogram = filling->histogram;
	struct place_memo *first = &histogram->memos[shape];
	const uint64_t key = (uint64_t)histogram->row_tasks[task] << 32 | shape;
	uint32_t index = first->entry ? table_get(&filling->further_entries, key) : TABLE_NONE;

	if (index != TABLE_NONE)
		return index;
	index = (uint32_t)histogram->entries.count;
	if (first->entry)
		table_add(&filling->further_entries, key, index);
	else
		*first = (struct place_memo){first->shape, index + 1, histogram->row_tasks[task]};
	vec_push(&histogram->entries, (struct entry){.task = task, .place = shape});
	vec_extend(&histogram->figures, histogram->figures.count + histogram->columns.count);
	return index;
}

/* TABLE_NONE if the place was not selected, or the bucket has met its entry before: a function that
 * is on a stack twice counts once. */
static inline uint32_t visit(struct filling *filling, uint32_t task, uint32_t place)
{
	struct histogram *histogram = filling->histogram;
	const uint32_t shape = histogram->memos[place].shape;

	if (shape == HIDDEN)
		return TABLE_NONE;

	const struct place_memo *first = &histogram->memos[shape];
	const uint32_t index = likely(first->entry && first->row_task == histogram->row_tasks[task])
				       ? first->entry - 1
				       : find_entry(filling, task, shape);
	struct entry *entry = &histogram->entries.items[index];
	const struct task *tasks = histogram->profile->tasks.items;

	if (entry->visit == filling->visit)
		return TABLE_NONE;
	entry->visit = filling->visit;
	if (unlikely(entry->task != task) && tasks[task].last_seen > tasks[entry->task].last_seen)
		entry->task = task;
	return index;
}

static void add_bucket(struct filling *filling, const struct sheet *sheet,
		       const struct bucket *bucket, size_t column)
{
	struct histogram *histogram = filling->histogram;

	filling->visit++;

	uint32_t entry = visit(filling, bucket->task, bucket->own);

	if (entry != TABLE_NONE) {
		tally_add(&entry_figures(histogram, entry, column)->self, bucket->tally);
		entry_figures(histogram, entry, column)->with_children += bucket->tally.period;
		if (unlikely(histogram->plan.splits_modes) &&
		    profile_site(histogram->profile, bucket->own)->is_kernel)
			entry_figures(histogram, entry, column)->in_kernel += bucket->tally.period;
		if (histogram->plan.relative)
			tally_add(&histogram->totals.items[column], bucket->tally);
	}
	if (!histogram->plan.children || !bucket->stack.depth)
		return;
	bucket_read(sheet, bucket, &filling->places);
	vec_each(place, &filling->places)
		if ((entry = visit(filling, bucket->task, *place)) != TABLE_NONE)
			entry_figures(histogram, entry, column)->with_children +=
				bucket->tally.period;
}

static void choose_rows(struct histogram *histogram)
{
	const struct histogram_plan *plan = &histogram->plan;
	const uint64_t total = histogram->totals.items->period;
	const uint64_t least_with_graph = (uint64_t)((double)total * plan->graph_percent / 100);
	const bool has_graphs =
		plan->has_graphs &&
		histogram->profile->events.items[*histogram->columns.items].has_stacks;

	vec_reserve(&histogram->rows, histogram->entries.count);
	for (uint32_t i = 0; i < histogram->entries.count; i++) {
		const uint64_t period = entry_period(histogram, i, 0);

		if (plan->percent_limit > 0 && percent_of(period, total) < plan->percent_limit)
			continue;
		vec_push(&histogram->rows, i);
		if (has_graphs && period >= least_with_graph) {
			vec_push(&histogram->graphs, (chain_vec){});
			histogram->entries.items[i].graph = (uint32_t)histogram->graphs.count;
		}
	}
}

static void empty(struct histogram *histogram)
{
	vec_each(entry, &histogram->entries)
		histogram->memos[entry->place].entry = 0;
	vec_each(chains, &histogram->graphs)
		vec_free(chains);
	histogram->entries.count = histogram->figures.count = histogram->graphs.count = 0;
	histogram->rows.count = histogram->totals.count = 0;
}

/* The two don't depend on each other. */
static void finish_rows(void *histogram, size_t step, uint32_t worker)
{
	(void)worker;
	(step ? histogram_gather_chains : histogram_rank)(histogram);
}

/* The memos and entries of a wide profile are all over memory. */
static void fetch_buckets_ahead(const struct histogram *histogram, const struct sheet *sheet,
				const struct buckets *buckets, const struct bucket *bucket)
{
	const ptrdiff_t gap = 6;

	if (buckets->items + buckets->count - bucket <= 2 * gap)
		return;

	const uint32_t entry = histogram->memos[bucket[gap].own].entry;

	__builtin_prefetch(&histogram->memos[bucket[2 * gap].own]);
	stacks_prefetch_run(&sheet->stacks, bucket[2 * gap].stack);
	stacks_prefetch_places(&sheet->stacks, bucket[gap].stack);
	if (entry) {
		__builtin_prefetch(&histogram->entries.items[entry - 1]);
		__builtin_prefetch(entry_figures(histogram, entry - 1, 0));
	}
}

/* Where own places are instructions, each leads to its function's memo, as does a stack's leaf. */
static void fetch_instructions_ahead(const struct histogram *histogram, const struct sheet *sheet,
				     const struct buckets *buckets, const struct bucket *bucket)
{
	const struct place_memo *memos = histogram->memos;
	const ptrdiff_t gap = 6;

	if (buckets->items + buckets->count - bucket <= 4 * gap)
		return;

	const struct stack_id stack = bucket[2 * gap].stack;
	const uint32_t far = memos[bucket[2 * gap].own].shape, near = memos[bucket[gap].own].shape;

	__builtin_prefetch(&memos[bucket[4 * gap].own]);
	if (far != HIDDEN)
		__builtin_prefetch(&memos[far]);
	if (near != HIDDEN && memos[near].entry) {
		__builtin_prefetch(&histogram->entries.items[memos[near].entry - 1]);
		__builtin_prefetch(entry_figures(histogram, memos[near].entry - 1, 0));
	}
	if (!histogram->plan.children)
		return;
	stacks_prefetch_run(&sheet->stacks, bucket[4 * gap].stack);
	stacks_prefetch_places(&sheet->stacks, bucket[3 * gap].stack);
	if (stack.depth)
		__builtin_prefetch(&memos[stacks_place(&sheet->stacks, stack, stack.depth - 1)]);
}

void histogram_fill(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	scoped(filling) struct filling filling = {.histogram = histogram};

	empty(histogram);
	vec_extend(&histogram->totals, histogram->columns.count);
	for (size_t column = 0; column < histogram->columns.count; column++) {
		const uint32_t event = histogram->columns.items[column];

		if (!histogram->plan.relative)
			histogram->totals.items[column] = profile->events.items[event].total;
		vec_each(sheet, &profile->sheets) {
			const struct buckets buckets = sheet_buckets(profile, sheet, event);

			vec_each(bucket, &buckets) {
				if (profile->plan.instructions == INSTRUCTIONS_SAMPLED)
					fetch_instructions_ahead(histogram, sheet, &buckets,
								 bucket);
				else
					fetch_buckets_ahead(histogram, sheet, &buckets, bucket);
				if (histogram_counts(histogram, bucket))
					add_bucket(&filling, sheet, bucket, column);
			}
		}
	}
	table_destroy(&filling.further_entries);
	choose_rows(histogram);
	crew_each(profile->crew, histogram->graphs.count ? 2 : 1, finish_rows, histogram);
	histogram->rows.count = MIN(histogram->rows.count, histogram->plan.max_rows ?: SIZE_MAX);
}

void histogram_destroy(struct histogram *histogram)
{
	vec_each(chains, &histogram->graphs)
		vec_free(chains);
	vec_free(&histogram->graphs);
	vec_free(&histogram->entries);
	vec_free(&histogram->figures);
	vec_free(&histogram->rows);
	vec_free(&histogram->columns);
	vec_free(&histogram->totals);
	vec_free(&histogram->zoomed_out);
	alphabet_destroy(&histogram->alphabet);
	free(histogram->sources);
	free(histogram->memos);
	free(histogram->row_tasks);
}
