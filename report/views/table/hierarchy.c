/* --hierarchy: the rows are gathered by their first key, each of those by the second, and so on. */
#include "base/cleanup.h"
#include "base/sort.h"
#include "base/text.h"
#include "report/views/table/rows.h"

#define LEVEL_INDENT 3

struct hierarchy {
	const struct rows *rows;
	VEC(const struct table_column *) keys;
	int levels;
	struct graph graph;
	struct out *out;
	size_t lines;
};

/* The entries that a level's keys can't tell apart. */
struct tier {
	char *text;
	u32_vec entries;
	struct figures *sums; /* by event */
	uint64_t weight;
};

typedef VEC(struct tier) tier_vec;

static void tiers_destroy(tier_vec *tiers)
{
	vec_each(tier, tiers) {
		free(tier->text);
		free(tier->sums);
		vec_free(&tier->entries);
	}
	vec_free(tiers);
}

static void hierarchy_destroy(struct hierarchy *hierarchy)
{
	vec_free(&hierarchy->keys);
	graph_destroy(&hierarchy->graph);
}

/* The key after the level that starts with `first`. */
static size_t level_end(const struct hierarchy *hierarchy, size_t first)
{
	while (++first < hierarchy->keys.count &&
	       hierarchy->keys.items[first]->field.joins_previous)
		continue;
	return first;
}

static void print_keys(const struct hierarchy *hierarchy, size_t first, uint32_t entry,
		       struct out *text)
{
	const char *separator = hierarchy->rows->options->separator;
	const size_t end = level_end(hierarchy, first);
	scoped(out) struct out cell = {};

	for (size_t i = first; i < end; i++) {
		const struct table_column *column = hierarchy->keys.items[i];

		cell.size = 0;
		sort_key_print(column->field.key, &cell,
			       entry_value(hierarchy->rows->histogram, entry));
		out_hide_separator(&cell, separator);
		out_padded(text, out_text(&cell), cell.size, i + 1 < end ? -column->width : 0);
		out_str(text, i + 1 < end ? separator ?: "  " : "");
	}
}

/* On the last level, each entry stands alone, as two may look alike and have graphs of their own.
 */
static struct tier *find_tier(tier_vec *tiers, struct table *by_text, struct out *text,
			      bool is_last)
{
	const uint64_t hash = hash_bytes(out_text(text), text->size);
	struct table_walk walk;

	for (uint32_t i = table_first(by_text, hash, &walk); i < tiers->count;
	     i = table_next(by_text, &walk))
		if (equal(tiers->items[i].text, out_text(text)))
			return &tiers->items[i];
	if (!is_last)
		table_add(by_text, hash, (uint32_t)tiers->count);
	vec_push(tiers, (struct tier){xstrdup(out_text(text))});
	return &vec_last(tiers);
}

static void gather(const struct hierarchy *hierarchy, const u32_vec *entries, size_t first,
		   tier_vec *tiers)
{
	const struct histogram *histogram = hierarchy->rows->histogram;
	const size_t events = histogram->columns.count,
		     ranking = hierarchy->rows->options->layout->ranking_event;
	scoped(table) struct table by_text = {};
	scoped(out) struct out text = {};

	vec_each(entry, entries) {
		text.size = 0;
		print_keys(hierarchy, first, *entry, &text);

		struct tier *tier = find_tier(tiers, &by_text, &text,
					      level_end(hierarchy, first) == hierarchy->keys.count);

		tier->sums = tier->sums ?: xcalloc(events, sizeof(*tier->sums));
		vec_push(&tier->entries, *entry);
		for (size_t event = 0; event < events; event++) {
			tally_add(&tier->sums[event].self,
				  entry_figures(histogram, *entry, event)->self);
			tier->sums[event].in_kernel +=
				entry_figures(histogram, *entry, event)->in_kernel;
		}
		tier->weight = tier->sums[ranking < events ? ranking : 0].self.period;
	}
}

/* They were gathered in the order of the rows, which settles ties. */
static void rank(const struct hierarchy *hierarchy, size_t first, const tier_vec *tiers,
		 struct keyed *order)
{
	const bool by_time = hierarchy->keys.items[first]->field.key->details & DETAIL_TIME;
	const struct histogram *histogram = hierarchy->rows->histogram;

	for (uint32_t i = 0; i < tiers->count; i++)
		order[i] = (struct keyed){
			by_time ? entry_value(histogram, *tiers->items[i].entries.items).task->time
				: ~tiers->items[i].weight,
			i};
	keyed_sort(order, order + tiers->count, tiers->count);
}

static void print_tier(struct hierarchy *hierarchy, const struct tier *tier, int depth)
{
	const struct rows *rows = hierarchy->rows;
	const char *separator = rows->options->separator;
	struct out *out = hierarchy->out;

	out_repeat(out, ' ', (ptrdiff_t)depth * LEVEL_INDENT);
	vec_each(column, &rows->columns) {
		if (column->field.key)
			continue;
		out_str(out, separator ? "" : "  ");
		rows_print_figures(rows, tier->sums, column, out);
		out_str(out, separator ?: "");
	}
	out_repeat(out, ' ', separator ? 0 : (hierarchy->levels - 1) * LEVEL_INDENT + 2);
	out_printf(out, "%s\n", tier->text);
	hierarchy->lines++;
}

static void print_level(struct hierarchy *hierarchy, const u32_vec *entries, size_t first,
			int depth)
{
	const struct table_options *options = hierarchy->rows->options;
	const struct histogram *histogram = hierarchy->rows->histogram;
	scoped(tiers) tier_vec tiers = {};

	gather(hierarchy, entries, first, &tiers);

	scoped(memory) struct keyed *order = xcalloc(2 * tiers.count, sizeof(*order));

	rank(hierarchy, first, &tiers, order);
	for (size_t i = 0; i < tiers.count && hierarchy->lines < (options->max_rows ?: SIZE_MAX);
	     i++) {
		const struct tier *tier = &tiers.items[order[i].index];
		const uint32_t graph = histogram->entries.items[*tier->entries.items].graph;

		if (percent_of(tier->sums->self.period, histogram->totals.items->period) <
		    options->percent_limit)
			continue;
		print_tier(hierarchy, tier, depth);
		if (depth + 1 < hierarchy->levels)
			print_level(hierarchy, &tier->entries, level_end(hierarchy, first),
				    depth + 1);
		else if (graph)
			graph_print(&hierarchy->graph, &histogram->graphs.items[graph - 1]);
	}
}

static void print_headings(const struct hierarchy *hierarchy)
{
	const char *separator = hierarchy->rows->options->separator;
	scoped(out) struct out figures = {};
	scoped(out) struct out keys = {};

	out_repeat(&figures, ' ', separator ? 0 : (hierarchy->levels - 1) * LEVEL_INDENT);
	vec_each(column, &hierarchy->rows->columns) {
		if (column->field.key)
			out_printf(&keys, "%s%s",
				   !keys.size			  ? ""
				   : column->field.joins_previous ? "+"
								  : " / ",
				   column->heading + strspn(column->heading, " "));
		else
			out_printf(&figures, "%*s%s", column->width, column->heading,
				   separator ?: "  ");
	}
	out_printf(hierarchy->out, "# %s%s\n", out_text(&figures), out_text(&keys));
	if (separator)
		return;
	out_str(hierarchy->out, "# ");
	out_repeat(hierarchy->out, '.', (ptrdiff_t)figures.size - 2);
	out_str(hierarchy->out, "  ");
	out_repeat(hierarchy->out, '.', (ptrdiff_t)keys.size);
	out_str(hierarchy->out, "\n#\n");
}

void hierarchy_print(struct rows *rows, struct out *out)
{
	scoped(hierarchy) struct hierarchy hierarchy = {rows, .out = out};

	rows_plan_columns(rows);
	rows_prepare_graph(rows, &hierarchy.graph, out);
	vec_each(column, &rows->columns)
		if (column->field.key)
			vec_push(&hierarchy.keys, column);
	for (size_t first = 0; first < hierarchy.keys.count; first = level_end(&hierarchy, first))
		hierarchy.levels++;
	if (!rows->reading->quiet)
		print_headings(&hierarchy);
	if (hierarchy.levels)
		print_level(&hierarchy, &rows->histogram->rows, 0, 0);
}
