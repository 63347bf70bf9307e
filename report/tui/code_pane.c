/* A function's listing. It knows its function by names and address, to find it in each picture. */
#include <ctype.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/tui/pane.h"

#define SIDEWAYS_STEP 8

/* A function, as `struct sampled_function` tells them apart. */
struct function_key {
	char *name, *binary; /* raw; the name may be NULL */
	uint64_t start, code_tag;
};

struct code_pane {
	struct pane pane;
	struct function_key key;
	struct listing listing; /* without rows while it is still to be made */
	struct scroll scroll;
	uint64_t address; /* of the cursor, from one listing to the next; 0: the hottest */
	size_t rows_above;
	u64_vec jumped_from;
	int sideways;
	char search[MAX_TYPED_BYTES];
};

static bool is_called(const struct name *name, const char *raw)
{
	return name && raw ? equal(name->raw, raw) : !name && !raw;
}

/* By place: is it in a function of this name? A NULL binary is any. To be freed. */
static bool *places_called(const struct profile *profile, const char *name, const char *binary)
{
	bool *places = xcalloc(profile->places.count, sizeof(*places));

	for (uint32_t i = 0; i < profile->places.count; i++) {
		const struct site *site = profile_site(profile, i);

		places[i] = site->binary && is_called(site->function, name) &&
			    (!binary || is_called(site->binary->is.path, binary));
	}
	return places;
}

static struct listing_request request_of(struct browser *browser,
					 const struct projection *projection)
{
	return (struct listing_request){&projection->picture->profile,
					.events = projection->histogram.columns.items,
					.event_count = projection->histogram.columns.count,
					.tasks = projection->tasks,
					.options = browser->options.listing,
					.kit = &browser->kit};
}

/* Takes `places`. */
static sampled_function_vec find_among(struct listing_request request, bool *places)
{
	sampled_function_vec functions = {};

	request.places = places;
	sampled_functions_find(&functions, &request);
	free(places);
	return functions;
}

static const struct sampled_function *pick(const sampled_function_vec *functions,
					   const struct function_key *key)
{
	vec_each(function, functions)
		if (function->start == key->start && function->site->code_tag == key->code_tag)
			return function;
	return NULL;
}

static bool can_follow(struct browser *browser, struct pane *pane, struct delivery *next)
{
	const struct function_key *key = &((struct code_pane *)pane)->key;

	browser_project(browser, next);

	scoped(sampled_functions) sampled_function_vec functions =
		find_among(request_of(browser, next->projection),
			   places_called(&next->picture->profile, key->name, key->binary));

	return pick(&functions, key);
}

static size_t row_of(const struct listing *listing, uint64_t address)
{
	vec_each(row, &listing->rows)
		if (row->kind == LISTING_INSTRUCTION && row->address >= address)
			return (size_t)(row - listing->rows.items);
	return 0;
}

static void centre_on(struct browser *browser, struct code_pane *own, size_t row)
{
	own->scroll = (struct scroll){row, excess(row, (uint64_t)browser->page_rows / 2)};
}

static struct code_pane *code_of(struct browser *browser, struct pane *pane)
{
	struct code_pane *own = (struct code_pane *)pane;
	struct listing *listing = &own->listing;

	if (listing->rows.count)
		return own;

	const struct listing_request request = request_of(browser, browser->shown.projection);
	scoped(sampled_functions) sampled_function_vec functions =
		find_among(request, places_called(request.profile, own->key.name, own->key.binary));

	listing_fill(listing, pick(&functions, &own->key), &request);
	if (own->address) {
		own->scroll.cursor = row_of(listing, own->address);
		own->scroll.top = excess(own->scroll.cursor, own->rows_above);
	} else {
		centre_on(browser, own, *listing->hottest.items);
	}
	return own;
}

static void forget(struct browser *browser, struct pane *pane)
{
	struct code_pane *own = (struct code_pane *)pane;

	(void)browser;
	if (own->listing.rows.count) {
		own->address = own->listing.rows.items[own->scroll.cursor].address;
		own->rows_above = excess(own->scroll.cursor, own->scroll.top);
	}
	listing_destroy(&own->listing);
	own->listing = (struct listing){};
}

static void draw_heading(const struct browser *browser, const struct listing *listing,
			 struct pen pen)
{
	const struct listing_style *style = &browser->options.style;
	const struct listing_column *column = listing->columns.items;
	const bool is_global = style->percent_type >= PERCENT_GLOBAL_PERIOD;

	pen_printf(&pen, "%s; %.2f%%, %" PRIu64 " samples: ",
		   style->figure == FIGURE_SAMPLES  ? "Samples"
		   : style->figure == FIGURE_PERIOD ? "Periods"
		   : is_global			    ? "Percent of all"
						    : "Percent",
		   projection_percent(browser->shown.projection, column->total.period),
		   column->total.samples);

	scoped(memory) char *name =
		xformat("%s in %s", listing->label->text, listing->binary->short_name->text);

	pen_field(&pen, name, pen.end);
}

static void draw_row(const struct browser *browser, const struct code_pane *own, size_t index,
		     struct pen pen)
{
	const struct listing *listing = &own->listing;
	const struct listing_row *row = &listing->rows.items[index];
	struct listing_style style = browser->options.style;
	scoped(out) struct out text = {};
	double most = 0;

	style.is_unicode = pen.canvas->is_unicode;
	listing_print_row(listing, &style, row, &text);
	text.size--;
	for (size_t i = 0; row->tallies && i < listing->columns.count; i++)
		most = fmax(most, listing_percent(&listing->columns.items[i], row->tallies[i],
						  style.percent_type));

	const char *code = strchr(out_text(&text), ':') + 1;

	/* Only what has samples has figures, so that those stand out. */
	pen.ink = ink_of_percent(most);
	pen_printf(&pen, "%*.*s", (int)(code - text.data),
		   row->tallies ? (int)(code - text.data) - 1 : 0, text.data);
	if (row->kind != LISTING_INSTRUCTION)
		pen.ink = row->kind == LISTING_HEADING ? INK_HEADING
			  : row->is_stale	       ? INK_WARNING
						       : INK_SOURCE;
	pen.skip = own->sideways;
	pen_field(&pen, code + 1, pen.end);
	if (index == own->scroll.cursor)
		pen_mark(&pen, 0, INK_CURSOR);
}

static void draw(struct browser *browser, struct pane *pane, struct area area)
{
	struct code_pane *own = code_of(browser, pane);
	const struct listing *listing = &own->listing;
	const int end = area.top + area.height;
	int row = area.top;

	if (area.height < 2)
		return;
	draw_heading(browser, listing, canvas_pen(area.canvas, row++, INK_HEADING));
	vec_each(note, &listing->notes) {
		for (const char *rest = *note; *rest && row < area.top + area.height / 3;) {
			const size_t size = text_wrap(rest, area.canvas->width);
			struct pen pen = canvas_pen(area.canvas, row++, INK_WARNING);

			pen_printf(&pen, "%.*s", (int)size, rest);
			rest += size;
		}
	}
	scroll_fit(&own->scroll, listing->rows.count, end - row);
	for (size_t i = own->scroll.top; row < end && i < listing->rows.count; i++)
		draw_row(browser, own, i, canvas_pen(area.canvas, row++, INK_PLAIN));
}

static void move(struct browser *browser, uint32_t press)
{
	struct code_pane *own = code_of(browser, browser_top(browser));
	const ptrdiff_t distance = scroll_distance(press, browser->page_rows);

	scroll_move(&own->scroll, distance, own->listing.rows.count);
	if (labs(distance) > 1)
		own->scroll.top = (size_t)MAX((int64_t)own->scroll.top + distance, 0);
}

static void move_sideways(struct browser *browser, uint32_t press)
{
	struct code_pane *own = (struct code_pane *)browser_top(browser);

	own->sideways = MAX(own->sideways + (press == '<' ? -SIDEWAYS_STEP : SIDEWAYS_STEP), 0);
}

static void go_by_heat(struct browser *browser, uint32_t press)
{
	struct code_pane *own = code_of(browser, browser_top(browser));
	const u32_vec *hottest = &own->listing.hottest;
	size_t next = 0;

	for (size_t i = 0; press != 'H' && i < hottest->count; i++)
		if (hottest->items[i] == own->scroll.cursor)
			next = (i + (press == PRESS_TAB ? 1 : hottest->count - 1)) % hottest->count;
	centre_on(browser, own, hottest->items[next]);
}

static void open_function(struct browser *browser, const struct sampled_function *function);

/* Those that the menu's value is among. */
static sampled_function_vec find_like(struct browser *browser, const struct site *site)
{
	const struct listing_request request = request_of(browser, browser->shown.projection);

	return find_among(request, places_called(request.profile,
						 site->function ? site->function->raw : NULL,
						 site->binary->is.path->raw));
}

/* The value has the index of a place, and of a function among those like it. */
static void open_chosen(struct browser *browser, uint64_t value)
{
	const struct site *site =
		profile_site(&browser->shown.picture->profile, (uint32_t)(value >> 32));

	if (!browser_can_read(browser, site->binary))
		return;

	scoped(sampled_functions) sampled_function_vec functions = find_like(browser, site);

	open_function(browser, &functions.items[(uint32_t)value]);
}

static void open_like(struct browser *browser, const struct place *place)
{
	if (place->site->binary && !browser_can_read(browser, place->site->binary))
		return;

	const uint64_t index = (uint64_t)(place - browser->shown.picture->profile.places.items);
	scoped(sampled_functions) sampled_function_vec functions =
		place->site->binary ? find_like(browser, place->site) : (sampled_function_vec){};
	choice_vec choices = {};

	if (!functions.count) {
		browser_say(browser, place->site->is_inlined
					     ? "It was inlined: annotate the function that it is in"
				     : place->site->function ? "It has no samples of its own"
							     : "No function is known there");
		return;
	}
	if (functions.count == 1) {
		open_function(browser, functions.items);
		return;
	}
	vec_each(function, &functions)
		vec_push(&choices,
			 (struct choice){xformat("%6.2f%%  %s at %" PRIx64, function->percent,
						 place->site->function ? place->site->function->text
								       : "code",
						 function->start),
					 index << 32 | choices.count});
	menu_pane_open(browser, "Annotate", &choices, open_chosen);
}

/* The place in the function of that name that has samples and is hottest; or NULL. */
static const struct place *find_named(struct browser *browser, const char *name, const char *binary)
{
	const struct listing_request request = request_of(browser, browser->shown.projection);
	scoped(sampled_functions) sampled_function_vec functions =
		find_among(request, places_called(request.profile, name, binary));

	vec_each(place, &request.profile->places)
		if (functions.count && place->site == functions.items->site)
			return place;
	return NULL;
}

static void follow(struct browser *browser, uint32_t press)
{
	struct code_pane *own = code_of(browser, browser_top(browser));
	const struct listing_row *row = &own->listing.rows.items[own->scroll.cursor];

	(void)press;
	if (row->kind == LISTING_INSTRUCTION && row->target_row != NO_ROW) {
		vec_push(&own->jumped_from, row->address);
		centre_on(browser, own, row->target_row);
		return;
	}
	if (!row->target) {
		browser_say(browser, "This is no jump or call with a known target");
		return;
	}

	const bool is_stub = ends_with(row->target->raw, "@plt");
	scoped(memory) char *name = xstrndup(
		row->target->raw, strlen(row->target->raw) - (is_stub ? strlen("@plt") : 0));
	const struct place *place = find_named(
		browser, name,
		is_stub || !row->target_binary ? NULL : row->target_binary->is.path->raw);

	if (place)
		open_like(browser, place);
	else
		browser_say(browser, "%s has no samples of its own", name);
}

static void go_back(struct browser *browser, uint32_t press)
{
	struct code_pane *own = code_of(browser, browser_top(browser));

	if (own->jumped_from.count)
		centre_on(browser, own,
			  row_of(&own->listing, own->jumped_from.items[--own->jumped_from.count]));
	else
		leave_pane(browser, press);
}

static void search_on(struct browser *browser, uint32_t press)
{
	struct code_pane *own = code_of(browser, browser_top(browser));
	const size_t count = own->listing.rows.count;
	scoped(out) struct out text = {};

	for (size_t step = 1; step <= count; step++, text.size = 0) {
		const size_t row =
			(own->scroll.cursor + (press == 'N' ? count - step : step)) % count;

		listing_print_row(&own->listing, &browser->options.style,
				  &own->listing.rows.items[row], &text);
		if (search_matches(own->search, out_text(&text))) {
			centre_on(browser, own, row);
			return;
		}
	}
	browser_say(browser, "No line has \"%s\"", own->search);
}

static void set_search(struct browser *browser, const char *text)
{
	struct code_pane *own = (struct code_pane *)browser_top(browser);

	snprintf(own->search, sizeof(own->search), "%s", text);
	search_on(browser, 'n');
}

static void ask_for_search(struct browser *browser, uint32_t press)
{
	static const struct prompt prompt = {"Search: ", .entered = set_search};

	(void)press;
	prompt_pane_open(browser, &prompt, ((struct code_pane *)browser_top(browser))->search);
}

static void toggle(struct browser *browser, uint32_t press)
{
	struct listing_style *style = &browser->options.style;

	switch (press) {
	case 't':
		style->figure = (style->figure + 1) % (FIGURE_PERIOD + 1);
		break;
	case 'p':
		style->percent_type ^= PERCENT_GLOBAL_PERIOD;
		break;
	case 'l':
		style->shows_lines = !style->shows_lines;
		break;
	case 'o':
		style->shows_bytes = !style->shows_bytes;
		break;
	default:
		if (!browser_can_read(browser,
				      code_of(browser, browser_top(browser))->listing.binary))
			break;
		browser->options.listing.no_source = !browser->options.listing.no_source;
		forget(browser, browser_top(browser));
	}
}

static void show_summary(struct browser *browser, uint32_t press)
{
	scoped(out) struct out text = {};

	(void)press;
	listing_print_summary(&code_of(browser, browser_top(browser))->listing,
			      &browser->options.style, &text);
	text_pane_open(browser, "Summary", &text);
}

static void write_listing(struct browser *browser, uint32_t press)
{
	const struct listing *listing = &code_of(browser, browser_top(browser))->listing;
	scoped(memory) char *stem = xformat("%.100s.annotation", listing->label->text);
	scoped(out) struct out text = {};

	(void)press;
	for (char *at = stem; *at; at++)
		if (!isalnum((uint8_t)*at) && (*at != '.' || at == stem))
			*at = '_';
	listing_print(listing, &browser->options.style, &text);
	browser_write_file(browser, stem, &text);
}

static void destroy(struct pane *pane)
{
	struct code_pane *own = (struct code_pane *)pane;

	free(own->key.name);
	free(own->key.binary);
	vec_free(&own->jumped_from);
}

static const struct key_binding bindings[] = {
	{{MOVING_PRESSES}, "Up Down", "move; also PgUp, PgDn, Space, Home and End", move},
	{{'<', '>'}, "< >", "scroll long lines", move_sideways},
	{{'H', PRESS_TAB, PRESS_BACK_TAB},
	 "H Tab Shift-Tab",
	 "the hottest instruction; the next; the one before",
	 go_by_heat},
	{{'L'}, "L", "the hottest source lines, and notes", show_summary},
	{{PRESS_ENTER, PRESS_RIGHT},
	 "Enter Right",
	 "follow the jump or call",
	 follow,
	 BINDING_SLOW},
	{{PRESS_ESCAPE, PRESS_LEFT}, "Esc Left", "back to where that was", go_back},
	{{'/'}, "/", "search, in any case", ask_for_search},
	{{'n', 'N'}, "n N", "the next match, or the one before", search_on},
	{{'s', 'l', 'o'}, "s l o", "show the source; each instruction's line; its bytes", toggle},
	{{'t'}, "t", "percentages, samples or periods", toggle},
	{{'p'}, "p", "percentages of the function, or of all", toggle},
	{{'P'}, "P", "write the listing to FUNCTION.annotation.N", write_listing},
	{},
};

static const struct pane_kind kind = {
	"? keys  Tab next hottest  L hot lines  Enter follow  s source  / search  q back",
	{bindings, common_bindings},
	draw,
	.forget = forget,
	.can_follow = can_follow,
	.destroy = destroy};

static void open_function(struct browser *browser, const struct sampled_function *function)
{
	const struct site *site = function->site;
	struct code_pane *own = xnew(struct code_pane);

	*own = (struct code_pane){{&kind},
				  {site->function ? xstrdup(site->function->raw) : NULL,
				   xstrdup(site->binary->is.path->raw), function->start,
				   site->code_tag}};
	browser_push(browser, &own->pane);
}

/* A row of code without a name is one address, and its function is what lies around that. */
static bool open_around(struct browser *browser, const struct place *place)
{
	if (!place->site->binary || binary_is_overwritten(place->site->binary))
		return false;

	const struct listing_request request = request_of(browser, browser->shown.projection);
	bool *only = xcalloc(request.profile->places.count, sizeof(*only));

	only[place - request.profile->places.items] = true;

	scoped(sampled_functions) sampled_function_vec functions = find_among(request, only);

	if (functions.count)
		open_function(browser, functions.items);
	return functions.count;
}

void code_pane_open(struct browser *browser, uint32_t press)
{
	const struct focus focus = browser_focus(browser);

	(void)press;
	if (!focus.place || focus.is_wider)
		browser_say(browser, "The cursor is on no function. Sort by sym, with s");
	else if (!focus.is_exact || !open_around(browser, focus.place))
		open_like(browser, focus.place);
}

bool code_pane_open_named(struct browser *browser, const char *function)
{
	const struct place *place = find_named(browser, function, NULL);

	if (!*function)
		code_pane_open(browser, PRESS_NONE);
	else if (place)
		open_like(browser, place);
	return !*function || place;
}
