/* Gives each row that has a graph the stacks that it is on. The crew takes a sheet each. */
#include "base/cleanup.h"
#include "report/profile/histogram.h"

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
	vec_reserve(whole, whole->count + part->count);
	vec_each(chain, part)
		whole->items[whole->count++] = *chain;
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
