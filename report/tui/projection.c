#include "report/tui/projection.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/views/table/rows.h"

bool query_set_keys(struct query *query, const sort_key_vec *keys)
{
	if (keys->count > MAX_KEYS)
		return false;
	query->key_count = 0;
	vec_each(key, keys)
		query->keys[query->key_count++] = *key;
	return true;
}

bool zoom_has_task(const struct zoom *zoom, const struct task *task)
{
	switch (zoom->task) {
	case ZOOM_COMMAND:
		return task->comm && equal(task->comm->text, zoom->comm);
	case ZOOM_PROCESS:
		return task->pid == zoom->id;
	case ZOOM_THREAD:
		return task->tid == zoom->id;
	default:
		return true;
	}
}

static bool zoom_has_time(const struct zoom *zoom, const struct task *task)
{
	return !zoom->to_time || (task->time >= zoom->from_time && task->time < zoom->to_time);
}

static void choose_table(struct projection *projection)
{
	const struct profile *profile = &projection->picture->profile;
	const size_t count = projection->tables.all.count;

	projection->table = count ? (uint32_t)MIN(projection->query.table, count - 1) : TABLE_NONE;
	if (projection->query.table != TABLE_NONE || !count)
		return;
	for (projection->table = 0; projection->table < count; projection->table++)
		if (profile->events.items[*projection->tables.all.items[projection->table].items]
			    .total.samples)
			return;
	projection->table = 0;
}

/* Callers are known only by function, unless the profile was read for finer keys. */
static bool knows_callers(const struct profile_plan *kept, unsigned int aspects)
{
	return (!(aspects & (ASPECT_LINE | ASPECT_FILE)) || kept->grain == GRAIN_LINE) &&
	       (!(aspects & ASPECT_INSTRUCTION) || kept->instructions == INSTRUCTIONS_ALL);
}

static struct histogram_plan plan_rows(struct projection *projection)
{
	struct query *query = &projection->query;
	struct table_options options = query->options;

	options.keys = (sort_key_vec){query->keys, query->key_count};

	struct histogram_plan plan = tables_plan(&options);

	plan.selection = &projection->picture->recordings.items[0]->selection;
	plan.tasks = projection->tasks;
	plan.only_binary = *query->zoom.binary ? query->zoom.binary : NULL;
	plan.children &= projection->has_stacks &&
			 knows_callers(&projection->picture->profile.plan, plan.aspects);
	plan.has_graphs = false;
	plan.percent_limit = 0;
	return plan;
}

/* A stretch of time is a profile of its own, as with --time. */
static void total_the_stretch(struct projection *projection)
{
	const struct profile *profile = &projection->picture->profile;
	struct histogram *histogram = &projection->histogram;

	for (size_t column = 0; column < histogram->columns.count; column++) {
		histogram->totals.items[column] = (struct tally){};
		vec_each(task, &profile->tasks)
			if (task->event == histogram->columns.items[column] &&
			    zoom_has_time(&projection->query.zoom, task))
				tally_add(&histogram->totals.items[column], task->total);
	}
}

void projection_ask(struct projection *projection, const struct query *query)
{
	const struct profile *profile = &projection->picture->profile;
	struct histogram *histogram = &projection->histogram;

	projection->query = *query;
	table_list_destroy(&projection->tables);
	table_list_make(&projection->tables, profile, &query->options);
	choose_table(projection);
	if (projection->table == TABLE_NONE)
		return;

	u32_vec *columns = &projection->tables.all.items[projection->table];
	const size_t lead = query->lead < columns->count ? query->lead : 0;
	const uint32_t leading = columns->items[lead];

	memmove(columns->items + 1, columns->items, lead * sizeof(*columns->items));
	*columns->items = leading;
	projection->has_stacks = profile->events.items[*columns->items].has_stacks;
	for (size_t i = 0; i < profile->tasks.count; i++)
		projection->tasks[i] = zoom_has_task(&query->zoom, &profile->tasks.items[i]) &&
				       zoom_has_time(&query->zoom, &profile->tasks.items[i]);

	const struct histogram_plan plan = plan_rows(projection);

	if (histogram->profile && histogram->plan.aspects == plan.aspects) {
		histogram_replan(histogram, &plan);
	} else {
		histogram_destroy(histogram);
		histogram_open(histogram, profile, &plan);
	}
	histogram->columns.count = 0;
	vec_append(&histogram->columns, columns);
	histogram_fill(histogram);
	if (query->zoom.to_time && !plan.relative)
		total_the_stretch(projection);
	projection_narrow(projection, query);
}

struct projection *projection_new(const struct picture *picture, const struct query *query)
{
	struct projection *projection = xnew(struct projection);

	projection->picture = picture;
	projection->tasks = xcalloc(picture->profile.tasks.count, sizeof(*projection->tasks));
	projection_ask(projection, query);
	return projection;
}

bool search_matches(const char *search, const char *text)
{
	return *search && strcasestr(text, search);
}

static void print_keys(const struct projection *projection, uint32_t entry, struct out *out)
{
	out->size = 0;
	for (size_t i = 0; i < projection->query.key_count; i++) {
		projection->query.keys[i]->print(out, entry_value(&projection->histogram, entry));
		out_char(out, '\n');
	}
}

/* As in perf, it is for a function's name. In a table without those, it is for any column. */
static bool is_found(const struct projection *projection, uint32_t entry, struct out *scratch)
{
	const struct site *site = entry_value(&projection->histogram, entry).place->site;
	const char *search = projection->query.search;

	if (!(projection->histogram.plan.aspects & ASPECT_FUNCTION)) {
		print_keys(projection, entry, scratch);
		return search_matches(search, out_text(scratch));
	}
	return site->function && search_matches(search, site->function->text);
}

void projection_narrow(struct projection *projection, const struct query *query)
{
	const struct histogram *histogram = &projection->histogram;
	const double least = query->options.percent_limit;
	scoped(memory) bool *is_left = xcalloc(histogram->entries.count, sizeof(*is_left));
	scoped(out) struct out scratch = {};

	projection->query = *query;
	projection->rows.count = 0;
	projection->shown = (struct tally){};
	/* In the order of the entries, which is that of memory. */
	for (uint32_t entry = 0; entry < histogram->entries.count; entry++) {
		is_left[entry] =
			(least <= 0 || projection_percent(projection, entry_period(histogram, entry,
										   0)) >= least) &&
			(!*query->search || is_found(projection, entry, &scratch));
		if (is_left[entry])
			tally_add(&projection->shown, entry_figures(histogram, entry, 0)->self);
	}
	vec_each(entry, &histogram->rows)
		if (is_left[*entry])
			vec_push(&projection->rows, *entry);
}

uint64_t projection_row_id(const struct projection *projection, uint32_t entry, struct out *scratch)
{
	print_keys(projection, entry, scratch);
	return hash_bytes(scratch->data, scratch->size);
}

void projection_free(struct projection *projection)
{
	if (!projection)
		return;
	histogram_destroy(&projection->histogram);
	table_list_destroy(&projection->tables);
	vec_free(&projection->rows);
	free(projection->tasks);
	free(projection);
}
