#include "report/diff/diff.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/folders.h"
#include "cli/progress.h"
#include "cli/side_times.h"
#include "cli/terminal.h"
#include "replay/wall_ranges.h"

struct settings {
	struct diff_options diff;
	string_vec operands, before, after;
	string_vec *open_side; /* which further operands join; or NULL */
	const char *before_time, *after_time;
	string_vec times; /* --time, cut into that of each side */
	const char *sort;
	unsigned int computation, percentage;
	enum colour_when colour;
	bool no_pager;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	vec_each(side, &settings->diff.sides) {
		free(side->name);
		strings_destroy(&side->inputs);
	}
	strings_destroy(&settings->times);
	vec_free(&settings->diff.sides);
	vec_free(&settings->diff.keys);
	strings_destroy(&settings->diff.replay.inputs);
	strings_destroy(&settings->operands);
	strings_destroy(&settings->before);
	strings_destroy(&settings->after);
}

OPTION_HANDLER(add_operand)
{
	string_vec *list = settings->open_side ?: &settings->operands;

	vec_push(list, xstrdup(value));
	return NULL;
}

OPTION_HANDLER(add_before)
{
	settings->open_side = &settings->before;
	return add_operand(settings, value);
}

OPTION_HANDLER(add_after)
{
	settings->open_side = &settings->after;
	return add_operand(settings, value);
}

static const char *const computations[] = {[COMPUTE_DELTA_ABS] = "delta-abs",
					   [COMPUTE_DELTA] = "delta",
					   [COMPUTE_RATIO] = "ratio",
					   NULL};

static const struct option options[] = {
	{0, "before", "FILE...", "the baseline, as several recordings or folders of them",
	 CALLS(add_before)},
	{0, "after", "FILE...", "the same, of what is compared with it", CALLS(add_after)},
	{0, "before-time", "RANGES",
	 "the stretch that is the baseline, as for --time. All the operands are then one timeline "
	 "(default: perf.data)",
	 TEXT(before_time), .age = WITH_WAITS},
	{0, "after-time", "RANGES", "the stretch that is compared with it", TEXT(after_time),
	 .age = WITH_WAITS},
	{0, "fail-above", "PERCENT",
	 "fail if a row grew by more than noise, and by more than this much of the baseline's "
	 "total",
	 PERCENT(diff.fail_above)},
	{0, "json", NULL, "print the table as JSON", SETS(diff.as_json)},
	{0, "flamegraph", "FILE",
	 "write a flame graph that is coloured by change: an HTML page, or an SVG if FILE ends in "
	 ".svg",
	 TEXT(diff.flamegraph), .age = WITH_THE_PAGE},
	{'c', "compute", "delta-abs|delta|ratio",
	 "the change of share, ranked by its size or with its sign; or the ratio of periods",
	 CHOICE(computation, computations), .config = "diff.compute"},
	{'s', "sort", "KEYS",
	 "rows by comm, pid, tid, tgid, dso, sym, cpu, cgroup, srcline, srcfile (default: dso,sym)",
	 TEXT(sort)},
	{'o', "order", "N", "rank the rows by this side's column; 0 is the baseline (default: 1)",
	 NUMBER(diff.order, UINT32_MAX), .config = "diff.order"},
	{'b', "baseline-only", NULL, "leave out the rows that the baseline lacks",
	 SETS(diff.baseline_only)},
	{'p', "period", NULL, "add columns of periods", SETS(diff.show_period)},
	{0, "percentage", "absolute|relative", "of all samples, or of the chosen ones",
	 CHOICE(percentage, percentage_names), .config = "hist.percentage"},
	{'t', "field-separator", "TEXT", "put this between the columns", TEXT(diff.separator)},
	{0, "stdio", NULL, "accepted, as the output is always text", IGNORED},
	{0, "stdio-color", "auto|always|never", "when to use colour; NO_COLOR is honoured",
	 CHOICE(colour, colour_when_names)},
	{0, "no-pager", NULL, "don't page on a terminal", SETS(no_pager), .config = "!pager.*"},
	{'m', "modules", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

/* A copy would pass for a second run that came out exactly as the first. */
static struct sift_error *check_distinct(const string_vec *inputs)
{
	scoped(table) struct table seen = {};
	struct stat status;

	vec_each(input, inputs) {
		if (stat(*input, &status) < 0)
			continue;

		const uint64_t file = hash_mix(status.st_dev, status.st_ino);

		if (table_get(&seen, file) != TABLE_NONE)
			return error_usage("'%s' is on one side twice. Name each recording once",
					   *input);
		table_add(&seen, file, 0);
	}
	return NULL;
}

static const char *time_of_side(const struct settings *settings, size_t index)
{
	if (settings->before_time)
		return index ? settings->after_time : settings->before_time;
	return settings->times.count && *settings->times.items[index] ? settings->times.items[index]
								      : NULL;
}

static struct sift_error *add_side(struct settings *settings, char *const *paths, size_t count)
{
	struct diff_options *diff = &settings->diff;
	const char *time = time_of_side(settings, diff->sides.count);

	vec_push(&diff->sides,
		 (struct side_options){
			 .name = count > 1 ? xformat("%s and %zu more", *paths, count - 1)
					   : xstrdup(*paths),
			 .selection = diff->replay.selection,
			 .is_stretch = settings->before_time || (time && time_is_by_wall(time))});

	struct side_options *side = &vec_last(&diff->sides);

	side->selection.time = time;
	for (size_t i = 0; i < count; i++) {
		if (!equal(paths[i], "-") && access(paths[i], F_OK) < 0)
			return error_advise(error_os(errno, "can't open '%s'", paths[i]),
					    settings->before_time
						    ? "Name the recording, or its folder"
						    : "diff compares two recordings: name them, or "
						      "run 'perfsift record' twice");
		TRY(add_recordings(&side->inputs, paths[i],
				   side->is_stretch ? FOLDER_WHOLE : FOLDER_OF_RUNS));
	}
	vec_each(input, &side->inputs)
		vec_push(&diff->replay.inputs, xstrdup(*input));
	return check_distinct(&side->inputs);
}

static struct sift_error *settle_sides(struct settings *settings)
{
	const string_vec *operands = &settings->operands;
	char *const usual[] = {"perf.data.old", "perf.data"};

	if (settings->open_side) {
		if (!settings->before.count || !settings->after.count || operands->count)
			return error_usage("give both --before and --after, each followed by its "
					   "recordings; or else neither");
		TRY(add_side(settings, settings->before.items, settings->before.count));
		return add_side(settings, settings->after.items, settings->after.count);
	}
	if (settings->before_time) {
		char *const *paths = operands->count ? operands->items : &usual[1];
		const size_t count = operands->count ?: 1;

		TRY(add_side(settings, paths, count));
		return add_side(settings, paths, count);
	}
	if (operands->count < 2)
		TRY(add_side(settings, &usual[0], 1));
	if (!operands->count)
		TRY(add_side(settings, &usual[1], 1));
	vec_each(operand, operands)
		TRY(add_side(settings, operand, 1));
	return NULL;
}

static size_t count_sides(const struct settings *settings)
{
	return settings->before_time ? 2 : MAX(settings->operands.count, 2);
}

static struct sift_error *settle_times(struct settings *settings)
{
	const char *typed = take(settings->diff.replay.selection.time);

	if (!settings->before_time != !settings->after_time || (settings->before_time && typed))
		return error_usage("give both --before-time and --after-time, or else --time");
	return typed ? side_times_split(&settings->times, typed, count_sides(settings)) : NULL;
}

static struct sift_error *check_table(const struct settings *settings)
{
	const unsigned int lasting = ASPECT_BINARY | ASPECT_FUNCTION | ASPECT_LINE | ASPECT_FILE;
	const struct diff_options *diff = &settings->diff;
	unsigned int details = 0, aspects = 0;

	vec_each(key, &diff->keys) {
		if ((*key)->details & (DETAIL_TIME | DETAIL_WAKER) || (*key)->aspects & ~lasting)
			return error_usage("rows by %s don't match from one recording to another. "
					   "Sort by sym or srcline",
					   (*key)->name);
		details |= (*key)->details;
		aspects |= (*key)->aspects;
	}
	if (diff->flamegraph && (details || aspects != (ASPECT_BINARY | ASPECT_FUNCTION)))
		return error_usage("--flamegraph compares functions. Leave out -s");
	if (diff->flamegraph && diff->as_json && equal(diff->flamegraph, "-"))
		return error_usage("--json is printed too, so give --flamegraph a file");
	if (diff->order >= count_sides(settings))
		return error_usage("-o %" PRIu64
				   " names no side. The baseline is 0, and the next 1",
				   diff->order);
	if (diff->separator && (!*diff->separator || *diff->separator == '.'))
		return error_usage("-t needs a separator, other than '.'");
	return NULL;
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.diff = {.replay.max_stack = DEFAULT_MAX_STACK, .order = 1, .fail_above = -1},
		.sort = "dso,sym"};
	struct diff_options *diff = &settings.diff;
	scoped(terminal) struct terminal terminal = {};
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	TRY(sort_keys_parse(&diff->keys, settings.sort));
	TRY(check_table(&settings));
	TRY(wall_settle(&diff->replay, &diff->keys, NULL));
	TRY(settle_times(&settings));
	TRY(settle_sides(&settings));
	TRY(settle_inputs(&diff->replay, true, &workshop));
	TRY(check_export_path("--flamegraph", diff->flamegraph, &diff->replay.inputs));
	progress_line_attach(&progress, &diff->replay, false);
	diff->computation = settings.computation;
	diff->relative = settings.percentage;
	terminal_open(&terminal, settings.colour, !settings.no_pager && !diff->flamegraph);
	return terminal_finish(&terminal, diff_run(diff, &workshop, &terminal.out));
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare recordings, and say which changes are more than noise",
	.operands = "[[BASELINE] FILE...]",
	.description =
		"Compares each FILE (default: perf.data) with BASELINE (default: perf.data.old). A "
		"folder stands for the *.data in it, as runs of one thing. --before-time and "
		"--after-time compare two stretches of one recording or folder. Functions match "
		"across "
		"rebuilds. A row has a * if its time changed by more than noise, and by more than "
		"the "
		"drift of the rest of the program explains.",
	.groups = {{options, 0},
		   {wall_option_table, offsetof(struct settings, diff.replay)},
		   {comparing_option_table, offsetof(struct settings, diff.replay)}},
	.examples = {{"What changed since the last recording?",
		      "perfsift record -- perfsift test -w noploop 0.1 && perfsift diff"},
		     {"Fail if a function got slower by 5% of the total time",
		      "perfsift diff --fail-above 5 perf.data.old perf.data || echo regressed"},
		     {"The second half of a recording against the first",
		      "perfsift diff --before-time 0%-50% --after-time 50%-100%"},
		     {"Where in the stacks did it change?",
		      "perfsift diff --flamegraph changes.html"},
		     {"The changes that are more than noise",
		      "perfsift diff --json | jq '.rows[] | select(.significant)'"}},
	.lacks = {{" -D --dump-raw-trace ", NO_DUMP},
		  {" -F --formula ", "-p shows the periods that each figure comes from"},
		  {" --cycles-hist --stream ", NO_BLOCKS}},
	.run = run,
	.take_operand = add_operand,
};
