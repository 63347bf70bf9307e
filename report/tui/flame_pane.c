/*
 * The flame graph, hanging from its root. The cursor and the zoom are a path of nodes' ids, which
 * outlasts a new picture or query as far as its nodes do.
 */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/tui/pane.h"

struct box {
	struct call_node *node;
	uint32_t parent; /* an index; the root is its own */
	int depth, column, width;
};

struct flame_pane {
	struct pane pane;
	bool is_inverted;
	struct call_tree tree;
	u64_vec path;	      /* to the cursor, without the root */
	int zoom_depth;	      /* the node of the path that has the whole width */
	struct scroll scroll; /* by depth */

	/* As of the last layout. */
	VEC(struct box) boxes; /* by depth, and from the left */
	uint32_t cursor;
	int width, height;
};

static void plant(struct browser *browser, struct flame_pane *own)
{
	if (own->tree.splitter)
		return;
	if (browser->shown.projection->table != TABLE_NONE)
		histogram_all_chains(&browser->shown.projection->histogram, &own->tree.chains);
	call_tree_plant(&own->tree, browser_splitter(browser, !own->is_inverted), 0);
}

/* Down to the zoom, only the path has boxes. Below it, those that are a column wide. */
static void add_children(struct flame_pane *own, uint32_t parent, double columns_per_period)
{
	const struct box above = own->boxes.items[parent];
	const bool is_on_path = parent == own->cursor && (size_t)above.depth < own->path.count;
	const uint64_t wanted = is_on_path ? own->path.items[above.depth] : 0;
	uint64_t before = 0;

	call_tree_split(&own->tree, above.node);
	vec_each(node, &above.node->children) {
		struct box box = {node, parent, above.depth + 1, above.column, above.width};

		if (above.depth >= own->zoom_depth) {
			box.column += (int)((double)before * columns_per_period + 0.5);
			before += node->part.tally.period;
			box.width =
				MIN((int)((double)before * columns_per_period + 0.5), above.width) +
				above.column - box.column;
			if ((double)node->part.tally.period * columns_per_period < 0.5)
				break;
		} else if (node->id != wanted) {
			continue;
		}
		if (box.width < 1)
			continue;
		if (is_on_path && node->id == wanted)
			own->cursor = (uint32_t)own->boxes.count;
		vec_push(&own->boxes, box);
	}
}

static void lay_out(struct browser *browser, struct flame_pane *own)
{
	double columns_per_period = 0;

	plant(browser, own);
	own->scroll.cursor = own->path.count;
	scroll_fit(&own->scroll, INT32_MAX, own->height);
	own->boxes.count = own->cursor = 0;
	vec_push(&own->boxes, (struct box){&own->tree.root, .width = own->width});
	for (uint32_t i = 0; i < own->boxes.count; i++) {
		const struct box box = own->boxes.items[i];

		if (box.depth == own->zoom_depth)
			columns_per_period =
				own->width / (double)MAX(box.node->part.tally.period, 1);
		/* One row further than shows, for the cursor to go to. */
		if (box.depth < (int)own->scroll.top + own->height)
			add_children(own, i, columns_per_period);
	}

	const int depth = own->boxes.items[own->cursor].depth;

	if ((size_t)depth == own->path.count)
		return;
	own->path.count = (size_t)depth;
	own->zoom_depth = MIN(own->zoom_depth, depth);
	lay_out(browser, own);
}

static enum ink ink_of(const struct browser *browser, const struct box *box, bool is_odd)
{
	const struct site *site = box->node->part.place ? box->node->part.place->site : NULL;

	if (!site || !site->function)
		return INK_NAMELESS;
	if (search_matches(browser->query.search, site->function->text))
		return INK_MATCH;
	if (site->is_kernel)
		return INK_KERNEL + is_odd;
	return (site_is_in_library(site) ? INK_LIBRARY : INK_PROGRAM) + is_odd;
}

static void print_name(struct out *out, const struct call_node *node)
{
	if (node->part.place)
		print_frame_name(out, node->part.place);
	else
		out_str(out, "all");
}

static void draw_box(const struct browser *browser, const struct flame_pane *own, uint32_t index,
		     struct area area)
{
	const struct box *box = &own->boxes.items[index];
	const int row = box->depth - (int)own->scroll.top;
	struct pen pen =
		canvas_pen(area.canvas, row >= 0 && row < own->height ? area.top + row : -1,
			   index == own->cursor ? INK_CHOSEN : ink_of(browser, box, index % 2));
	scoped(out) struct out name = {};

	pen.column = MIN(box->column, pen.end);
	pen.end = MIN(pen.end, box->column + box->width);
	pen_text(&pen, area.canvas->has_colours ? "" : "|");
	print_name(&name, box->node);
	pen_field(&pen, pen.end - pen.column > 2 ? out_text(&name) : "", pen.end);
}

static void draw(struct browser *browser, struct pane *pane, struct area area)
{
	struct flame_pane *own = (struct flame_pane *)pane;
	const struct projection *projection = browser->shown.projection;
	scoped(out) struct out name = {};

	if (area.height < 2 || projection->table == TABLE_NONE)
		return;
	own->width = area.canvas->width;
	own->height = area.height - 1;
	lay_out(browser, own);
	for (uint32_t i = 0; i < own->boxes.count; i++)
		draw_box(browser, own, i, (struct area){area.canvas, area.top + 1});

	struct call_node *node = own->boxes.items[own->cursor].node;
	struct pen pen = canvas_pen(area.canvas, area.top, INK_HEADING);

	call_tree_split(&own->tree, node);
	pen_printf(&pen, "%s%.2f%%, ", own->is_inverted ? "Inverted: " : "",
		   projection_percent(projection, node->part.tally.period));
	if (!own->is_inverted)
		pen_printf(&pen, "self %.2f%%, ", projection_percent(projection, node->own_period));
	pen_printf(&pen, "%" PRIu64 " samples: ", node->part.tally.samples);
	print_name(&name, node);
	if (node->part.place && node->part.place->site->function)
		out_printf(&name, " in %s", site_binary_text(node->part.place->site));
	pen_field(&pen, out_text(&name), pen.end);
}

static struct flame_pane *flame_of(struct browser *browser, struct pane *pane)
{
	struct flame_pane *own = (struct flame_pane *)pane;

	lay_out(browser, own);
	return own;
}

static void go_to(struct flame_pane *own, const struct box *box)
{
	vec_extend(&own->path, (size_t)box->depth);
	own->path.count = (size_t)box->depth;
	own->zoom_depth = MIN(own->zoom_depth, box->depth);
	for (; box->depth; box = &own->boxes.items[box->parent])
		own->path.items[box->depth - 1] = box->node->id;
}

static void move(struct browser *browser, uint32_t press)
{
	struct flame_pane *own = flame_of(browser, browser_top(browser));
	const struct box *at = &own->boxes.items[own->cursor];
	const struct box *to = press == PRESS_UP     ? &own->boxes.items[at->parent]
			       : press == PRESS_HOME ? own->boxes.items
						     : at;

	if (press == PRESS_LEFT && at->depth && at[-1].depth == at->depth)
		to = at - 1;
	if (press == PRESS_RIGHT && at < &vec_last(&own->boxes) && at[1].depth == at->depth)
		to = at + 1;
	for (const struct box *box = &vec_last(&own->boxes); press == PRESS_DOWN && box > at; box--)
		to = box->parent == own->cursor ? box : to;
	go_to(own, to);
}

static void zoom_in(struct browser *browser, uint32_t press)
{
	struct flame_pane *own = flame_of(browser, browser_top(browser));

	(void)press;
	own->zoom_depth = (int)own->path.count;
	own->scroll.top = excess(own->path.count, 2);
}

static void escape(struct browser *browser, uint32_t press)
{
	struct flame_pane *own = (struct flame_pane *)browser_top(browser);

	if (own->zoom_depth) {
		own->zoom_depth = 0;
		own->scroll.top = 0;
	} else if (!zoom_out(browser)) {
		leave_pane(browser, press);
	}
}

static void forget(struct browser *browser, struct pane *pane)
{
	(void)browser;
	call_tree_destroy(&((struct flame_pane *)pane)->tree);
}

static void invert(struct browser *browser, uint32_t press)
{
	struct flame_pane *own = (struct flame_pane *)browser_top(browser);

	(void)press;
	forget(browser, &own->pane);
	own->is_inverted = !own->is_inverted;
	own->path.count = 0;
	own->zoom_depth = 0;
}

static void zoom_into_thread(struct browser *browser, uint32_t press)
{
	const struct flame_pane *own = flame_of(browser, browser_top(browser));
	const struct part *part = &own->boxes.items[own->cursor].node->part;

	(void)press;
	choose_thread(browser, &(chain_vec){part->chains, part->count});
}

static struct focus focus(struct browser *browser, struct pane *pane)
{
	const struct flame_pane *own = flame_of(browser, pane);

	return (struct focus){own->boxes.items[own->cursor].node->part.place};
}

static void destroy(struct pane *pane)
{
	struct flame_pane *own = (struct flame_pane *)pane;

	vec_free(&own->path);
	vec_free(&own->boxes);
}

static const struct key_binding bindings[] = {
	{{PRESS_UP, PRESS_DOWN, PRESS_LEFT, PRESS_RIGHT, PRESS_HOME}, "Arrows Home", "move", move},
	{{PRESS_ENTER}, "Enter", "give this function the whole width", zoom_in},
	{{PRESS_ESCAPE}, "Esc", "zoom out, and then go back", escape, BINDING_SLOW},
	{{'c'},
	 "c",
	 "start from the functions that were sampled, or from the outermost",
	 invert,
	 BINDING_SLOW},
	{{'g'}, "g", "back to the table", leave_pane},
	{{'t'},
	 "t",
	 "zoom into its thread, process or command; or out again",
	 zoom_into_thread,
	 BINDING_SLOW},
	{},
};

static const struct pane_kind kind = {
	"? keys  Enter zoom  Esc out  a annotate  c invert  / search  t d T zoom  q back",
	{bindings, query_bindings, common_bindings},
	draw,
	.forget = forget,
	.focus = focus,
	.destroy = destroy};

void flame_pane_open(struct browser *browser, uint32_t press)
{
	struct flame_pane *own = xnew(struct flame_pane);

	(void)press;
	*own = (struct flame_pane){{&kind}, .width = 80, .height = browser->page_rows};
	browser_push(browser, &own->pane);
	if (!browser->shown.projection->has_stacks)
		browser_say(browser,
			    "There are no call chains. Record with -g, or with --call-graph full");
}
