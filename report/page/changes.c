#include "report/page/changes.h"

#include "base/cleanup.h"

static struct function_change read_change(const struct event_comparison *comparison, uint32_t row,
					  size_t side)
{
	const struct row_reading reading = comparison_read(comparison, row, side);
	const double drift = comparison->sides.items[side].judgement.drift;
	const double pace = reading.ratio / reading.change.ratio;

	if (!is_significant(reading.change))
		return (struct function_change){reading.change};
	/* What is new or gone has no ratio of its own. */
	return (struct function_change){reading.change, isnormal(pace)	  ? pace
							: isnormal(drift) ? drift
									  : 1};
}

void flame_changes_find(struct flame_changes *changes, const struct flame *flame,
			const struct event_comparison *comparison, size_t side)
{
	scoped(table) struct table rows = {};

	changes->runs[0] = MAX(comparison->sides.items[0].evidence.runs, 1);
	changes->runs[1] = MAX(comparison->sides.items[side].evidence.runs, 1);
	for (uint32_t i = 0; i < comparison->rows.count; i++)
		table_put(&rows,
			  row_key(comparison->rows.items[i].place.binary,
				  comparison->rows.items[i].place.function),
			  i);
	vec_each(function, &flame->functions) {
		const uint32_t row =
			function->is_inlined || function->paint == PAINT_COMMAND
				? TABLE_NONE
				: table_get(&rows, row_key(function->binary,
							   function->paint == PAINT_NAMELESS
								   ? NULL
								   : function->name));

		vec_push(&changes->functions, row == TABLE_NONE
						      ? (struct function_change){{NAN, NAN, NAN}}
						      : read_change(comparison, row, side));
	}
}

struct box_change flame_cell_change(const struct flame_changes *changes, const struct flame *flame,
				    const struct flame_cell *cell)
{
	const double pace = changes->functions.items[flame_stack(flame, cell->stack).own - 1].pace;
	const double weight =
		(double)flame_weight(flame, cell->tally) / changes->runs[cell->thread];
	const double gain = !pace ? 0 : cell->thread ? weight / pace : -weight;

	return (struct box_change){cell->thread ? 0 : weight, gain,
				   gain * gain / (double)MAX(cell->tally.samples, 1)};
}

static void print_bounded(struct json *json, double value)
{
	json_fraction(json, NULL, isfinite(value) ? value : NAN);
}

void flame_changes_print_json(const struct flame_changes *changes, struct json *json)
{
	json_array(json, "changes");
	vec_each(function, &changes->functions) {
		if (isnan(function->change.ratio)) {
			json_null(json, NULL);
			continue;
		}
		json_array(json, NULL);
		print_bounded(json, function->change.ratio);
		print_bounded(json, function->change.low);
		print_bounded(json, function->change.high);
		print_bounded(json, function->pace);
		json_end_array(json);
	}
	json_end_array(json);
}

void flame_changes_destroy(struct flame_changes *changes)
{
	vec_free(&changes->functions);
}
