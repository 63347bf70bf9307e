/*
 * The jumps to one row share an arrow, which has a lane for as far as it reaches. There are only so
 * many lanes, so the arrows of code that ran come first, and among those the short ones.
 */
#include "base/cleanup.h"
#include "report/annotate/rows.h"

#define MAX_LANES 6
#define NO_LANE UINT32_MAX

struct arrow {
	uint32_t target, first, last; /* rows */
	uint32_t lane;		      /* 0 is next to the text */
	bool is_hot;
};

typedef VEC(struct arrow) arrow_vec;

static uint32_t row_at(const struct listing *listing, uint64_t address)
{
	const size_t count = vec_count_up_to(&listing->rows, address, address);

	return count && listing->rows.items[count - 1].address == address ? (uint32_t)count - 1
									  : NO_ROW;
}

/* An instruction that traps or waits has its samples on the next. */
static bool is_near_samples(const struct listing *listing, uint32_t index)
{
	const uint32_t reach = 4;

	for (size_t i = excess(index, reach); i <= index + reach && i < listing->rows.count; i++)
		if (listing->rows.items[i].tallies)
			return true;
	return false;
}

static void gather(struct listing *listing, arrow_vec *arrows)
{
	scoped(table) struct table by_target = {};

	for (uint32_t i = 0; i < listing->rows.count; i++) {
		struct listing_row *row = &listing->rows.items[i];

		if ((row->flow != FLOW_JUMP && row->flow != FLOW_BRANCH) || !row->destination)
			continue;

		const uint32_t target = row->target_row = row_at(listing, row->destination);

		if (target == NO_ROW)
			continue;
		if (table_get(&by_target, target) == TABLE_NONE) {
			table_add(&by_target, target, (uint32_t)arrows->count);
			vec_push(arrows, (struct arrow){target, target, target, NO_LANE});
		}

		struct arrow *arrow = &arrows->items[table_get(&by_target, target)];

		arrow->first = MIN(arrow->first, i);
		arrow->last = MAX(arrow->last, i);
		arrow->is_hot |= is_near_samples(listing, i) && is_near_samples(listing, target);
	}
}

COMPARISON(by_claim, struct arrow)
{
	return COMPARE(b->is_hot, a->is_hot) ?: COMPARE(a->last - a->first, b->last - b->first)
		       ?: COMPARE(a->target, b->target);
}

/* Returns how many are used. */
static uint32_t assign_lanes(const struct listing *listing, arrow_vec *arrows)
{
	scoped(memory) uint8_t *taken = xcalloc(listing->rows.count, sizeof(*taken));
	const unsigned int all = BIT(MAX_LANES) - 1;
	uint32_t lanes = 0;

	vec_sort(arrows, by_claim);
	vec_each(arrow, arrows) {
		unsigned int crossed = 0;

		for (uint32_t i = arrow->first; i <= arrow->last && crossed != all; i++)
			crossed |= taken[i];
		if (crossed == all)
			continue;
		arrow->lane = (uint32_t)__builtin_ctz(~crossed);
		for (uint32_t i = arrow->first; i <= arrow->last; i++)
			taken[i] |= (uint8_t)BIT(arrow->lane);
		lanes = MAX(lanes, arrow->lane + 1);
	}
	return lanes;
}

/* After the lanes, a gutter has a column for what arrives, and one for what leaves. */
static void draw(const struct listing *listing, const struct arrow *arrow, uint32_t lanes,
		 char *gutters)
{
	const size_t stride = listing->gutter_width + 1;

	gutters[arrow->target * stride + lanes] = '>';
	for (uint32_t i = arrow->first; arrow->lane != NO_LANE && i <= arrow->last; i++) {
		char *gutter = gutters + i * stride, *cell = gutter + lanes - 1 - arrow->lane;
		const bool is_joined =
			i == arrow->target || listing->rows.items[i].target_row == arrow->target;

		*cell = (char)(!is_joined	   ? '|'
			       : i == arrow->first ? ','
			       : i == arrow->last  ? '`'
						   : '+');
		for (cell++; is_joined && cell <= gutter + lanes; cell++)
			if (*cell == ' ')
				*cell = '-';
	}
}

void listing_add_arrows(struct listing *listing)
{
	scoped(memory) arrow_vec arrows = {};

	gather(listing, &arrows);

	const uint32_t lanes = assign_lanes(listing, &arrows), width = lanes ? lanes + 2 : 0;
	char *gutters = arena_alloc(&listing->arena, listing->rows.count * (width + 1));

	listing->gutter_width = width;
	for (uint32_t i = 0; i < listing->rows.count; i++) {
		struct listing_row *row = &listing->rows.items[i];
		char *gutter = memset(gutters + (size_t)i * (width + 1), ' ', width);

		if (row->target_row != NO_ROW)
			gutter[width - 1] = row->target_row > i ? 'v' : '^';
		row->gutter = gutter;
	}
	vec_each(arrow, &arrows)
		draw(listing, arrow, lanes, gutters);
}

void listing_print_gutter(const struct listing_row *row, bool as_unicode, struct out *out)
{
	static const char plain[] = "|,`+->v^";
	static const char *const drawn[] = {"\u2502", "\u250c", "\u2514", "\u251c",
					    "\u2500", "\u2192", "\u2193", "\u2191"};

	for (const char *cell = row->gutter; *cell; cell++) {
		if (as_unicode && *cell != ' ')
			out_str(out, drawn[strchr(plain, *cell) - plain]);
		else
			out_char(out, *cell);
	}
}
