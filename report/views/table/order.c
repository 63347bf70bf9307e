/* Another order of the rows than by overhead, as --fields and --group-sort-idx ask for. */
#include "base/cleanup.h"
#include "base/sort.h"
#include "base/text.h"
#include "report/views/table/rows.h"

struct row_text {
	const char *text;
	uint32_t row;
};

/* Numbers within the texts compare as numbers. */
COMPARISON(by_text, struct row_text)
{
	return strverscmp(a->text, b->text);
}

/* Equal texts get equal keys. Functions go by their names, whichever mode they are of. */
static void rank_texts(const struct histogram *histogram, const struct sort_key *key,
		       struct keyed *order)
{
	scoped(memory) VEC(struct row_text) texts = {};
	scoped(arena) struct arena arena = {};
	scoped(out) struct out cell = {};
	uint64_t rank = 0;

	for (uint32_t row = 0; row < histogram->rows.count; row++) {
		cell.size = 0;
		sort_key_print(key, &cell, entry_value(histogram, order[row].index));

		const char *text = arena_strndup(&arena, out_text(&cell), cell.size);

		vec_push(
			&texts,
			(struct row_text){
				text + (key->aspects & ASPECT_FUNCTION ? strlen("[.] ") : 0), row});
	}
	vec_sort(&texts, by_text);
	vec_each(text, &texts) {
		rank += text != texts.items && !equal(text[-1].text, text->text);
		order[text->row].key =
			key->is_number && key->sample_type != PERF_SAMPLE_CPU ? ~rank : rank;
	}
}

/* Stable sorts, by the least significant field first. */
void rows_order(struct histogram *histogram, const struct table_layout *layout)
{
	const size_t count = histogram->rows.count;
	const size_t event =
		layout->ranking_event < histogram->columns.count ? layout->ranking_event : 0;
	const struct table_field overhead = {histogram->plan.children ? TABLE_CHILDREN
								      : TABLE_SELF};

	if (!layout->order.count && !event)
		return;

	scoped(memory) struct keyed *order = xcalloc(2 * count, sizeof(*order));

	for (size_t row = 0; row < count; row++)
		order[row].index = histogram->rows.items[row];
	for (size_t i = MAX(layout->order.count, 1); i--;) {
		const struct table_field *field =
			layout->order.count ? &layout->order.items[i] : &overhead;

		if (field->key)
			rank_texts(histogram, field->key, order);
		for (size_t row = 0; !field->key && row < count; row++)
			order[row].key = ~figure_value(
				entry_figures(histogram, order[row].index, event), field->figure);
		keyed_sort(order, order + count, count);
	}
	for (size_t row = 0; row < count; row++)
		histogram->rows.items[row] = order[row].index;
}
