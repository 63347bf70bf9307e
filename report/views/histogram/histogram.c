/* From buckets to rows. */
#include "report/views/histogram/histogram.h"

#include "base/cleanup.h"

#define HIDDEN UINT32_MAX

/* What is known of each place while the rows are built. */
struct place_memo {
	uint32_t shape;	      /* 0: not worked out yet */
	uint32_t task, entry; /* the entry that it was last in, plus 1 */
	/* A shape's first entry is here, and only its further ones are in the table. */
	uint32_t first_task, first_entry;
};

struct builder {
	struct histogram *histogram;
	unsigned int aspects, details;
	struct place_memo *memos;
	uint32_t *task_rows;	 /* by task: the first that is the same to the keys, plus 1 */
	uint32_t *event_columns; /* plus 1 */
	struct table shapes, tasks, entries;
};

static void builder_destroy(struct builder *builder)
{
	free(builder->memos);
	free(builder->task_rows);
	free(builder->event_columns);
	table_destroy(&builder->shapes);
	table_destroy(&builder->tasks);
	table_destroy(&builder->entries);
}

struct shape {
	const struct name *binary, *function, *line, *file;
	uint64_t address, is_inlined;
};

static struct shape shape_of(const struct place *place, unsigned int aspects)
{
	bool by_function = aspects & ASPECT_FUNCTION;

	return (struct shape){
		.binary =
			aspects & ASPECT_BINARY && place->binary ? place->binary->short_name : NULL,
		.function = by_function ? place->function : NULL,
		.line = aspects & ASPECT_LINE ? place->line : NULL,
		.file = aspects & ASPECT_FILE ? place->file : NULL,
		.address = by_function ? place->address : 0,
		.is_inlined = by_function && place->is_inlined,
	};
}

/* The first place that is the same to the keys, plus 1. */
static uint32_t intern_shape(struct builder *builder, uint32_t index)
{
	const struct histogram *histogram = builder->histogram;
	const struct place *places = histogram->profile->places.items;
	struct shape shape = shape_of(&places[index], builder->aspects);
	uint64_t hash = hash_bytes(&shape, sizeof(shape));
	struct table_walk walk;

	if (!selection_has_place(histogram->selection, places[index].binary,
				 places[index].function))
		return HIDDEN;
	/* Most places of a wide profile are bare addresses, which no other shares. */
	if (builder->aspects & ASPECT_FUNCTION && !places[index].function &&
	    (!places[index].binary || !places[index].binary->has_namesake))
		return index + 1;
	for (uint32_t i = table_first(&builder->shapes, hash, &walk); i != TABLE_NONE;
	     i = table_next(&builder->shapes, &walk)) {
		struct shape known = shape_of(&places[i], builder->aspects);

		if (memcmp(&known, &shape, sizeof(shape)) == 0)
			return i + 1;
	}
	table_add(&builder->shapes, hash, index);
	return index + 1;
}

/* The profile keeps the name for "pid" to print, but a thread that is renamed stays one row. */
static struct task task_as_keyed(const struct builder *builder, uint32_t index)
{
	struct task task = builder->histogram->profile->tasks.items[index];

	task.event = 0;
	task.comm = builder->details & DETAIL_COMM ? task.comm : NULL;
	return task;
}

static uint32_t row_task(struct builder *builder, uint32_t index)
{
	struct task task = task_as_keyed(builder, index);
	uint64_t hash = hash_bytes(&task, sizeof(task));
	struct table_walk walk;

	for (uint32_t i = table_first(&builder->tasks, hash, &walk); i != TABLE_NONE;
	     i = table_next(&builder->tasks, &walk)) {
		struct task known = task_as_keyed(builder, i);

		if (same_task(&known, &task))
			return i + 1;
	}
	table_add(&builder->tasks, hash, index);
	return index + 1;
}

static __attribute__((noinline)) struct entry *find_entry(struct builder *builder, uint32_t task,
							  uint32_t place)
{
	struct histogram *histogram = builder->histogram;
	struct place_memo *memo = &builder->memos[place];

	memo->shape = memo->shape ?: intern_shape(builder, place);
	if (memo->shape == HIDDEN)
		return NULL;
	builder->task_rows[task] = builder->task_rows[task] ?: row_task(builder, task);

	uint64_t key = (uint64_t)builder->task_rows[task] << 32 | memo->shape;
	struct place_memo *first = &builder->memos[memo->shape - 1];
	uint32_t index = first->first_task == builder->task_rows[task] ? first->first_entry
			 : first->first_task ? table_get(&builder->entries, key)
					     : TABLE_NONE;

	if (index == TABLE_NONE) {
		index = (uint32_t)histogram->entries.count;
		if (first->first_task) {
			table_add(&builder->entries, key, index);
		} else {
			first->first_task = builder->task_rows[task];
			first->first_entry = index;
		}
		vec_push(&histogram->entries,
			 (struct entry){.place = place,
					.tallies = (uint32_t)histogram->tallies.count});
		vec_extend(&histogram->tallies,
			   histogram->tallies.count + 2 * histogram->columns.count);
	}
	memo->task = task;
	memo->entry = index + 1;
	histogram->entries.items[index].task = MAX(histogram->entries.items[index].task, task);
	return &histogram->entries.items[index];
}

/* NULL if the place was not selected. */
static inline struct entry *entry_of(struct builder *builder, uint32_t task, uint32_t place)
{
	const struct place_memo *memo = &builder->memos[place];

	if (likely(memo->entry && memo->task == task))
		return &builder->histogram->entries.items[memo->entry - 1];
	return find_entry(builder, task, place);
}

/* A function that is on a stack twice counts once. */
static inline bool first_visit(struct entry *entry, const struct bucket *bucket)
{
	if (!entry || entry->last_bucket == bucket)
		return false;
	entry->last_bucket = bucket;
	return true;
}

static void add_to(struct tally *sum, struct tally tally)
{
	sum->samples += tally.samples;
	sum->period += tally.period;
}

static void add_bucket(struct builder *builder, const struct bucket *bucket, size_t column)
{
	struct histogram *histogram = builder->histogram;
	struct entry *entry = entry_of(builder, bucket->task, bucket->own);

	if (first_visit(entry, bucket)) {
		add_to(entry_self(histogram, entry, column), bucket->tally);
		add_to(entry_with_children(histogram, entry, column), bucket->tally);
		if (histogram->options->relative)
			add_to(&histogram->totals[column], bucket->tally);
	}
	for (uint32_t i = 0; histogram->children && i < bucket->depth; i++) {
		entry = entry_of(builder, bucket->task, bucket->places[i]);
		if (first_visit(entry, bucket))
			add_to(entry_with_children(histogram, entry, column), bucket->tally);
	}
}

static void add_chain(struct entry *entry, const struct bucket *bucket, uint32_t start)
{
	if (first_visit(entry, bucket) && entry->has_graph)
		vec_push(&entry->chains, (struct chain){bucket, start});
}

/* An entry's own samples bring their whole stacks, and its children's bring the rest from it on. */
static void add_chains(struct builder *builder, const struct bucket *bucket)
{
	const struct histogram *histogram = builder->histogram;
	bool outward = !histogram->options->graph.from_callers;

	add_chain(entry_of(builder, bucket->task, bucket->own), bucket, 0);
	for (uint32_t i = 0; histogram->children && i < bucket->depth; i++)
		add_chain(entry_of(builder, bucket->task,
				   bucket->places[outward ? i : bucket->depth - 1 - i]),
			  bucket, i);
}

static void choose_rows(struct histogram *histogram)
{
	const struct histogram_options *options = histogram->options;

	vec_each(entry, &histogram->entries) {
		double percent =
			percent_of(entry_period(histogram, entry), histogram->totals->period);

		entry->last_bucket = NULL;
		if (percent < options->percent_limit)
			continue;
		entry->has_graph =
			histogram->has_graph &&
			(options->graph.style == GRAPH_FRACTAL ||
			 entry_period(histogram, entry) >=
				 graph_threshold(&options->graph, histogram->totals->period));
		vec_push(&histogram->rows, entry);
	}
	histogram_rank(histogram);
}

void histogram_build(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	scoped(builder) struct builder builder = {
		.histogram = histogram,
		.memos = xcalloc(profile->places.count, sizeof(*builder.memos)),
		.task_rows = xcalloc(profile->tasks.count, sizeof(uint32_t)),
		.event_columns = xcalloc(profile->events.count, sizeof(uint32_t)),
	};

	vec_reserve(&histogram->entries, profile->places.count + profile->places.count / 4);
	vec_each(key, &histogram->options->keys) {
		builder.aspects |= (*key)->aspects;
		builder.details |= (*key)->details;
	}
	histogram->totals = xcalloc(histogram->columns.count, sizeof(struct tally));
	for (uint32_t column = 0; column < histogram->columns.count; column++) {
		builder.event_columns[histogram->columns.items[column]] = column + 1;
		if (!histogram->options->relative)
			histogram->totals[column] =
				profile->events.items[histogram->columns.items[column]].total;
	}
	vec_each(bucket, &profile->buckets) {
		uint32_t column =
			builder.event_columns[profile->tasks.items[(*bucket)->task].event];

		if (column)
			add_bucket(&builder, *bucket, column - 1);
	}
	choose_rows(histogram);
	for (size_t i = 0; histogram->has_graph && i < profile->buckets.count; i++)
		if (builder.event_columns[profile->tasks.items[profile->buckets.items[i]->task]
						  .event] == 1)
			add_chains(&builder, profile->buckets.items[i]);
}

void histogram_destroy(struct histogram *histogram)
{
	vec_each(entry, &histogram->entries)
		vec_free(&entry->chains);
	vec_free(&histogram->entries);
	vec_free(&histogram->tallies);
	vec_free(&histogram->rows);
	vec_free(&histogram->columns);
	free(histogram->totals);
}
