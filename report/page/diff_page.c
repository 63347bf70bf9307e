#include "report/page/diff_page.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/export/target.h"
#include "report/page/caption.h"
#include "report/page/html.h"
#include "report/page/svg.h"
#include "report/profile/events.h"

/* What is drawn of a column. */
struct contrast {
	struct flame flame;
	struct flame_changes changes;
	struct balance balance; /* of the recordings of both */
	struct out summary;	/* of how the whole has changed */
};

static void contrast_destroy(struct contrast *contrast)
{
	flame_destroy(&contrast->flame);
	flame_changes_destroy(&contrast->changes);
	out_destroy(&contrast->summary);
}

/* By place, as -d and -S chose the rows. To be freed. */
static bool *find_chosen(struct diff *diff, const struct event_comparison *comparison,
			 const struct recorded_run *run)
{
	bool *is_chosen = xcalloc(run->profile.places.count, sizeof(*is_chosen));
	scoped(table) struct table chosen = {};

	vec_each(row, &comparison->rows)
		if (row->place.is_chosen)
			table_put(&chosen, row_key(row->place.binary, row->place.function), 0);
	for (uint32_t i = 0; i < run->profile.places.count; i++) {
		const struct site *site = profile_site(&run->profile, i);

		is_chosen[i] =
			table_get(&chosen, row_key(kinship_binary(&diff->kinship, run->side, site),
						   kinship_function(&diff->kinship, run->side,
								    site))) != TABLE_NONE;
	}
	return is_chosen;
}

static bool is_in_column(const struct diff *diff, struct diff_column column, size_t run)
{
	const uint32_t side = diff->runs.all.items[run]->side;

	return column.comparison->events.items[run] != NO_EVENT && (!side || side == column.side);
}

/* Two stretches of one recording each have its whole ledger. */
static bool repeats_a_ledger(const struct diff *diff, struct diff_column column, size_t run)
{
	for (size_t i = 0; i < run; i++)
		if (is_in_column(diff, column, i) &&
		    equal(run_recording(diff->runs.all.items[i])->name,
			  run_recording(diff->runs.all.items[run])->name))
			return true;
	return false;
}

static void summarize(struct out *out, struct diff_column column)
{
	const struct side *base = column.comparison->sides.items, *own = &base[column.side];
	const struct time_change total = own->judgement.total;

	if (!is_judged(column.comparison, column.side)) {
		out_str(out, "Only one side has samples of this event, so nothing is compared.");
		return;
	}
	out_printf(out, "The total changed by %+.1f%%", 100 * (total.ratio - 1));
	if (isnan(total.low))
		out_str(out, "; only several recordings a side can tell if that is noise.");
	else
		out_printf(out,
			   " (%+.0f%%..%+.0f%%, from %" PRIu32 " recordings against %" PRIu32
			   "), which %s noise.",
			   100 * (total.low - 1), 100 * (total.high - 1), base->evidence.runs,
			   own->evidence.runs, is_significant(total) ? "is more than" : "may be");
	if (!isnan(own->judgement.drift))
		out_printf(out, " Most functions changed by %+.1f%%: that is the drift.",
			   100 * (own->judgement.drift - 1));
}

static void contrast_open(struct contrast *contrast, struct diff *diff, struct diff_column column)
{
	*contrast = (struct contrast){.balance = {.has_filtered = true, .has_lost = true}};
	for (size_t i = 0; column.comparison && i < diff->runs.all.count; i++) {
		const struct recorded_run *run = diff->runs.all.items[i];
		const uint32_t event = column.comparison->events.items[i];

		if (!is_in_column(diff, column, i))
			continue;

		scoped(memory) bool *is_chosen = find_chosen(diff, column.comparison, run);

		flame_add(&contrast->flame,
			  &(struct flame_source){&run->profile, event, is_chosen,
						 .kinship = &diff->kinship, .side = run->side});
		if (!repeats_a_ledger(diff, column, i))
			balance_add(&contrast->balance, run->profile.events.items[event].balance);
	}
	flame_finish(&contrast->flame);
	if (!column.comparison)
		return;
	flame_changes_find(&contrast->changes, &contrast->flame, column.comparison, column.side);
	summarize(&contrast->summary, column);
}

static void print_side_name(struct out *out, const struct diff *diff, size_t side)
{
	const char *time = diff->options->sides.items[side].selection.time;

	out_str(out, side_name(diff, side));
	if (time)
		out_printf(out, " (%s)", time);
}

static void print_side(struct json *json, const char *key, const struct flame_changes *changes,
		       size_t side)
{
	json_object(json, key);
	json_u64(json, "runs", (uint64_t)changes->runs[side]);
	json_u64(json, "whole", changes->wholes[side]);
	json_end_object(json);
}

static void print_column(struct html_page *html, struct diff *diff, struct diff_column column)
{
	const struct event_comparison *comparison = column.comparison;
	const struct diff_column first = diff_first_column(diff);
	scoped(contrast) struct contrast contrast;
	scoped(out) struct out name = {};

	contrast_open(&contrast, diff, column);
	out_str(&name, comparison->event->name->raw);
	if (comparison->sides.count > 2) {
		out_str(&name, " in ");
		print_side_name(&name, diff, column.side);
	}
	html_page_begin_event(html, out_text(&name), comparison->event->is_clock,
			      &contrast.balance);
	json_bool(&html->data, "is_first",
		  comparison == first.comparison && column.side == first.side);
	json_object(&html->data, "comparison");
	json_string(&html->data, "filter", comparison->filter);
	json_string(&html->data, "summary", out_text(&contrast.summary));
	print_side(&html->data, "before", &contrast.changes, 0);
	print_side(&html->data, "after", &contrast.changes, 1);
	json_fraction(&html->data, "drift",
		      is_judged(comparison, column.side)
			      ? comparison->sides.items[column.side].judgement.drift
			      : NAN);
	json_end_object(&html->data);
	html_page_end_event(html, &contrast.flame, &contrast.changes);
}

/* What can't be compared is left out, as from the table, unless that is all there is. */
static void print_page(struct diff *diff, const struct caveats *caveats, const char *title,
		       struct out *out)
{
	const struct diff_column first = diff_first_column(diff);
	scoped(html_page) struct html_page html;

	html_page_open(&html, title, caveats, diff->options->replay.wall.is_on, diff->kinship.names,
		       out);
	json_array(&html.data, "events");
	vec_each(comparison, &diff->comparisons)
		for (size_t side = 1; side < comparison->sides.count; side++)
			if (is_judged(comparison, side) ||
			    (comparison == first.comparison && side == first.side))
				print_column(&html, diff, (struct diff_column){comparison, side});
	json_end_array(&html.data);
	html_page_finish(&html);
}

static void print_picture(struct diff *diff, const struct caveats *caveats, const char *title,
			  struct out *out)
{
	const struct diff_column column = diff_first_column(diff);
	scoped(contrast) struct contrast contrast;
	scoped(out) struct out caption = {};

	contrast_open(&contrast, diff, column);
	if (column.comparison) {
		out_printf(&caption,
			   "%s, in all the recordings: ", column.comparison->event->name->text);
		balance_print(&caption, &contrast.balance);
		out_str(&caption, ". The widths are those of ");
		print_side_name(&caption, diff, column.side);
		out_printf(&caption, ", so what is gone has no box.\n%s\n",
			   out_text(&contrast.summary));
		if (column.comparison->filter)
			out_printf(&caption, "Filter: %s\n", column.comparison->filter);
	}
	caveats_print(caveats, &caption);
	svg_print(&(struct svg_picture){.flame = &contrast.flame,
					.changes = &contrast.changes,
					.has_whole_names = diff->kinship.names->style.is_whole,
					.title = title,
					.caption = out_text(&caption)},
		  out);
}

struct sift_error *page_export_diff(struct diff *diff, const mismatch_vec *mismatches,
				    const struct out *usual)
{
	const char *path = diff->options->flamegraph;
	scoped(export_target) struct export_target target = {-1};
	scoped(out) struct out title = {};
	scoped(caveats) struct caveats caveats;

	caveats_open(&caveats, runs_recordings(&diff->runs), &diff->options->replay,
		     &diff->runs.gaps);
	vec_each(mismatch, mismatches)
		vec_push(&caveats.warnings, xstrdup(mismatch->text));
	vec_each(kin, &diff->kinship.kins)
		if (kin->original)
			remark(&caveats.remarks, KIN_NOTE, kin->name->text,
			       kin->original->name->text);
	TRY(export_target_open(&target, path, usual));
	for (size_t side = 0; side < diff->options->sides.count; side++) {
		out_str(&title, !side ? "" : side == 1 ? " → " : ", ");
		print_side_name(&title, diff, side);
	}
	(names_svg(path) ? print_picture : print_page)(diff, &caveats, out_text(&title),
						       &target.out);
	return out_finish(&target.out);
}
