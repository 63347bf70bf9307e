/* Finds the stacks that rows are on. For all that have a graph, the crew takes a sheet each. */
#include "base/cleanup.h"
#include "report/profile/call_tree.h"

struct gathering {
	const struct histogram *histogram;
	struct table graphs; /* by row task and shape */
	chain_vec *chains;   /* by sheet, then graph */
};

/* One sheet's. */
struct gatherer {
	const struct gathering *gathering;
	chain_vec *chains;
	/* Most frames are of a few places, and most of the rest have no graph. */
	struct {
		uint64_t key; /* the task and the place, plus 1 */
		uint32_t graph;
	} recent[1024];
};

static uint32_t find_graph(const struct gathering *gathering, uint32_t task, uint32_t place)
{
	const struct histogram *histogram = gathering->histogram;

	return table_get(&gathering->graphs, (uint64_t)histogram->row_tasks[task] << 32 |
						     histogram->memos[place].shape);
}

/* A function that is on a stack twice counts once. */
static inline void add_chain(struct gatherer *gatherer, uint32_t place, struct chain chain)
{
	const uint64_t key = ((uint64_t)chain.bucket->task << 32 | place) + 1;
	__typeof__(&*gatherer->recent) recent =
		&gatherer->recent[(place + chain.bucket->task * 61) % ARRAY_SIZE(gatherer->recent)];

	if (recent->key != key) {
		recent->key = key;
		recent->graph = find_graph(gatherer->gathering, chain.bucket->task, place);
	}
	if (recent->graph == TABLE_NONE)
		return;

	chain_vec *chains = &gatherer->chains[recent->graph];

	if (!chains->count || vec_last(chains).bucket != chain.bucket)
		vec_push(chains, chain);
}

/* An entry's own samples bring their whole stacks, and its children's bring the rest from it on. */
static void gather_sheet(void *context, size_t index, uint32_t worker)
{
	const struct gathering *gathering = context;
	const struct histogram *histogram = gathering->histogram;
	const struct sheet *sheet = &histogram->profile->sheets.items[index];
	const struct buckets buckets =
		sheet_buckets(histogram->profile, sheet, *histogram->columns.items);
	struct gatherer gatherer = {gathering, &gathering->chains[index * histogram->graphs.count]};
	scoped(memory) u32_vec places = {};

	(void)worker;
	vec_each(bucket, &buckets) {
		const uint32_t depth = histogram->plan.children ? bucket->stack.depth : 0;

		if (!histogram_counts(histogram, bucket))
			continue;
		add_chain(&gatherer, bucket->own, (struct chain){bucket, (uint32_t)index, 0});
		if (depth)
			bucket_read(sheet, bucket, &places);
		for (uint32_t i = 0; i < depth; i++)
			add_chain(&gatherer,
				  places.items[histogram->plan.from_callers ? i : depth - 1 - i],
				  (struct chain){bucket, (uint32_t)index, i});
	}
}

/* Empties `part`. */
static void append(chain_vec *whole, chain_vec *part)
{
	if (!whole->count) {
		*whole = *part;
		return;
	}
	vec_append(whole, part);
	vec_free(part);
}

void histogram_gather_chains(struct histogram *histogram)
{
	const size_t sheets = histogram->profile->sheets.count, graphs = histogram->graphs.count;
	struct gathering gathering = {histogram,
				      .chains = xcalloc(sheets * graphs, sizeof(chain_vec))};

	vec_each(entry, &histogram->entries)
		if (entry->graph)
			table_add(&gathering.graphs,
				  (uint64_t)histogram->row_tasks[entry->task] << 32 | entry->place,
				  entry->graph - 1);
	crew_each(histogram->profile->crew, sheets, gather_sheet, &gathering);
	for (size_t i = 0; i < sheets * graphs; i++)
		append(&histogram->graphs.items[i % graphs], &gathering.chains[i]);
	table_destroy(&gathering.graphs);
	free(gathering.chains);
}

/* Where in a stack a shape is, from the outermost. `outer` is TABLE_NONE if nowhere. */
struct occurrences {
	uint32_t outer, inner;
};

static struct occurrences find_shape(const bool *is_shape, const u32_vec *places)
{
	struct occurrences span = {TABLE_NONE, 0};

	for (uint32_t i = 0; i < places->count; i++)
		if (is_shape[places->items[i]])
			span = (struct occurrences){MIN(span.outer, i), i};
	return span;
}

/* By run: is the shape in it, or outside it? Most stacks can then be passed over unread. */
static bool *mark_runs(const struct stacks *stacks, const bool *is_shape)
{
	bool *marks = xcalloc(stacks->runs.count, sizeof(*marks));

	for (size_t i = 0; i < stacks->runs.count; i++) {
		const struct run *run = &stacks->runs.items[i];
		const size_t end = i + 1 < stacks->runs.count ? run[1].first : stacks->places.count;

		marks[i] = run->depth && marks[run->parent];
		for (size_t at = run->first; at < end && !marks[i]; at++)
			marks[i] = is_shape[stacks->places.items[at]];
	}
	return marks;
}

void histogram_entry_chains(const struct histogram *histogram, uint32_t entry, chain_vec *callers,
			    chain_vec *callees)
{
	const struct profile *profile = histogram->profile;
	const uint32_t row_task = histogram->row_tasks[histogram->entries.items[entry].task];
	const bool is_function = histogram->plan.aspects & ~ASPECT_BINARY;
	const bool children = histogram->plan.children;
	scoped(memory) bool *is_shape = xcalloc(profile->places.count, sizeof(*is_shape));
	scoped(memory) u32_vec places = {};

	for (size_t i = 0; i < profile->places.count; i++)
		is_shape[i] = histogram->memos[i].shape == histogram->entries.items[entry].place;
	for (uint32_t index = 0; index < profile->sheets.count; index++) {
		const struct sheet *sheet = &profile->sheets.items[index];
		const struct buckets all = sheet_buckets(profile, sheet, *histogram->columns.items);
		scoped(memory) bool *marks = children ? mark_runs(&sheet->stacks, is_shape) : NULL;

		vec_each(bucket, &all) {
			const bool is_own = is_shape[bucket->own];

			if (!(is_own ||
			      (marks && bucket->stack.depth && marks[bucket->stack.run])) ||
			    histogram->row_tasks[bucket->task] != row_task ||
			    !histogram_counts(histogram, bucket))
				continue;
			bucket_read(sheet, bucket, &places);

			const struct occurrences span = find_shape(is_shape, &places);
			const bool is_on_stack = span.outer != TABLE_NONE;
			const bool is_frame = is_on_stack && is_function;

			if (!is_on_stack && !is_own)
				continue;
			/* A sample's own frame may be missing from its chain, or be less fine
			 * there. */
			vec_push(
				callers,
				(struct chain){bucket, index,
					       is_frame ? (uint32_t)places.count - span.inner : 0});
			if (children && is_frame)
				vec_push(callees, (struct chain){bucket, index, span.outer + 1});
		}
	}
}

void histogram_all_chains(const struct histogram *histogram, chain_vec *chains)
{
	const struct profile *profile = histogram->profile;

	for (uint32_t index = 0; index < profile->sheets.count; index++) {
		const struct buckets all = sheet_buckets(profile, &profile->sheets.items[index],
							 *histogram->columns.items);

		vec_each(bucket, &all)
			if (histogram_counts(histogram, bucket) &&
			    histogram->memos[bucket->own].shape != HIDDEN)
				vec_push(chains, (struct chain){bucket, index, 0});
	}
}
