#include "report/tui/outline.h"

#include "base/cleanup.h"

/* More than any screen shows. */
#define MAX_KEPT_ROWS 1024

static void row_free(struct outline_row *row)
{
	call_tree_destroy(&row->callers);
	call_tree_destroy(&row->callees);
	vec_free(&row->lines);
	free(row);
}

void outline_forget(struct outline *outline)
{
	vec_each(row, &outline->rows)
		row_free(*row);
	outline->rows.count = 0;
}

void outline_destroy(struct outline *outline)
{
	outline_forget(outline);
	vec_free(&outline->rows);
	table_destroy(&outline->foldings);
}

static bool is_notable(const struct outline *outline, uint64_t period)
{
	const struct projection *projection = outline->browser->shown.projection;

	return projection_percent(projection, period) >=
	       projection->query.options.graph.threshold_percent;
}

static enum fold folding_of(const struct outline *outline, uint64_t id, enum fold otherwise)
{
	const uint32_t folding = table_get(&outline->foldings, id);

	return folding == TABLE_NONE ? otherwise : (enum fold)folding;
}

/* A node that leads only one way goes on by itself, at the same indent. */
static void add_children(const struct outline *outline, struct outline_row *row,
			 struct call_node *parent, struct outline_line above, enum fold folding)
{
	const struct call_tree *tree = above.is_callee ? &row->callees : &row->callers;

	call_tree_split(tree, parent);

	const bool is_only_way = above.node && parent->children.count == 1 && !parent->own_period;

	vec_each(node, &parent->children) {
		if (folding == UNFOLDED_BELOW && !is_only_way && above.node &&
		    !is_notable(outline, node->part.tally.period))
			break;
		call_tree_split(tree, node);

		const bool goes_on =
			folding == UNFOLDED_BELOW
				? is_notable(outline, node->part.tally.period)
				: is_only_way && node->children.count == 1 && !node->own_period;
		const enum fold own = folding_of(outline, node->id, goes_on ? folding : FOLDED);
		const struct outline_line line = {node,
						  node->id,
						  above.indent + !is_only_way,
						  above.is_callee,
						  node->children.count,
						  own && node->children.count,
						  is_only_way};

		vec_push(&row->lines, line);
		if (line.is_unfolded)
			add_children(outline, row, node, line, own);
	}
}

static void make_lines(const struct outline *outline, struct outline_row *row)
{
	struct browser *browser = outline->browser;
	const struct projection *projection = browser->shown.projection;
	const uint32_t entry = projection->rows.items[row->index];
	scoped(out) struct out scratch = {};
	const uint64_t id = projection_row_id(projection, entry, &scratch);
	const enum fold folding =
		folding_of(outline, id,
			   is_notable(outline, entry_period(&projection->histogram, entry, 0))
				   ? outline->others
				   : FOLDED);
	struct outline_line line = {.id = id,
				    .can_unfold = projection->has_stacks,
				    .is_unfolded = folding && projection->has_stacks};

	vec_push(&row->lines, line);
	if (!line.is_unfolded)
		return;
	if (!row->callers.splitter) {
		histogram_entry_chains(&projection->histogram, entry, &row->callers.chains,
				       &row->callees.chains);
		call_tree_plant(&row->callers, browser_splitter(browser, false), id + 1);
		call_tree_plant(&row->callees, browser_splitter(browser, true), id + 2);
	}
	add_children(outline, row, &row->callers.root, line, folding);
	line.is_callee = true;
	add_children(outline, row, &row->callees.root, line, folding);
}

const struct outline_row *outline_row(struct outline *outline, size_t index)
{
	struct outline_row *row = NULL;

	vec_each(known, &outline->rows)
		if ((*known)->index == index)
			row = *known;
	if (!row) {
		if (outline->rows.count == MAX_KEPT_ROWS)
			outline_forget(outline);
		row = xnew(struct outline_row);
		row->index = index;
		vec_push(&outline->rows, row);
	}
	if (!row->lines.count)
		make_lines(outline, row);
	return row;
}

const struct outline_line *outline_line(struct outline *outline, struct position position)
{
	const struct outline_row *row = outline_row(outline, position.row);

	return &row->lines.items[MIN(position.line, row->lines.count - 1)];
}

static size_t last_line(struct outline *outline, size_t row)
{
	return outline_row(outline, row)->lines.count - 1;
}

struct position outline_move(struct outline *outline, struct position from, ptrdiff_t distance)
{
	const size_t last_row = outline->browser->shown.projection->rows.count - 1;

	if (distance <= -INT32_MAX)
		return (struct position){};
	if (distance >= INT32_MAX || from.row > last_row)
		return (struct position){last_row, last_line(outline, last_row)};
	from.line = MIN(from.line, last_line(outline, from.row));
	for (; distance < 0 && (from.row || from.line); distance++)
		from = from.line
			       ? (struct position){from.row, from.line - 1}
			       : (struct position){from.row - 1, last_line(outline, from.row - 1)};
	for (; distance > 0; distance--) {
		if (from.line < last_line(outline, from.row))
			from.line++;
		else if (from.row < last_row)
			from = (struct position){from.row + 1, 0};
	}
	return from;
}

static void forget_lines(struct outline *outline)
{
	vec_each(row, &outline->rows)
		(*row)->lines.count = 0;
}

void outline_fold(struct outline *outline, uint64_t id, enum fold folding)
{
	table_put(&outline->foldings, id, folding);
	forget_lines(outline);
}

void outline_fold_all(struct outline *outline, enum fold folding)
{
	table_destroy(&outline->foldings);
	outline->foldings = (struct table){};
	outline->others = folding;
	forget_lines(outline);
}
