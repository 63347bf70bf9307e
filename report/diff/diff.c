#include "report/diff/diff.h"

#include "base/cleanup.h"
#include "report/diff/views.h"
#include "report/page/diff_page.h"
#include "report/views/notes.h"

/* The chance, at most, that anything is called significant when nothing has changed. */
#define RISK 0.05

static void diff_destroy(struct diff *diff)
{
	vec_each(comparison, &diff->comparisons)
		comparison_destroy(comparison);
	vec_free(&diff->comparisons);
	table_destroy(&diff->met_binaries);
	table_destroy(&diff->met_functions);
	kinship_destroy(&diff->kinship);
	runs_destroy(&diff->runs);
}

static void compare(struct diff *diff)
{
	size_t columns = 0;

	comparisons_plan(&diff->comparisons, &diff->runs);
	vec_each(comparison, &diff->comparisons) {
		comparison_fill(comparison, diff);
		for (size_t side = 0; side < comparison->sides.count; side++)
			columns += is_judged(comparison, side);
	}
	vec_each(comparison, &diff->comparisons)
		comparison_judge(comparison, diff->options, RISK / (double)MAX(columns, 1));
}

static void print_notes(const struct diff *diff)
{
	const struct remarks *remarks = &diff->options->replay.remarks;

	if (!diff->comparisons.count)
		remark(remarks, "there are no samples to compare. Record for longer, or check the "
				"filter and the selection");
	notes_on_recordings(runs_recordings(&diff->runs), remarks);
	notes_on_gaps(runs_recordings(&diff->runs), &diff->runs.gaps, remarks);
}

struct sift_error *diff_run(const struct diff_options *options, const struct workshop *workshop,
			    struct out *out)
{
	struct names *names = binaries_names(workshop->binaries);
	scoped(diff) struct diff diff = {options, .unknown_line = names_intern(names, "??:0")};
	scoped(mismatches) mismatch_vec mismatches = {};

	TRY(runs_read(&diff.runs, options, workshop));
	kinship_open(&diff.kinship, &diff.runs, names);
	compare(&diff);
	mismatches_find(&mismatches, &diff);
	if (options->flamegraph)
		TRY(page_export_diff(&diff, &mismatches, out));
	if (options->as_json)
		diff_print_json(&diff, &mismatches, out);
	else if (!options->flamegraph)
		diff_print_text(&diff, &mismatches, out);
	out_flush(out);
	vec_each(mismatch, &mismatches)
		if (!options->replay.quiet || options->fail_above >= 0)
			remark(&options->replay.remarks, "Warning: %s", mismatch->text);
	if (!options->replay.quiet)
		print_notes(&diff);
	/* A gate's answer means nothing if part of a recording is missing. */
	vec_each(run, &diff.runs.all)
		TRY(replay_damage(&(*run)->replay));
	return options->fail_above >= 0 ? diff_check_gate(&diff) : NULL;
}
