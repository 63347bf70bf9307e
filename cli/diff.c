#include "report/diff/diff.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/terminal.h"

struct settings {
	struct diff_options diff;
	string_vec operands, before, after;
	string_vec *open_side; /* which further operands join; or NULL */
	char *times;	       /* a copy of --time, cut into that of each side */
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
	free(settings->times);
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
	{0, "fail-above", "PERCENT",
	 "fail if a row grew by more than noise, and by more than this much of the baseline's "
	 "total",
	 PERCENT(diff.fail_above)},
	{0, "json", NULL, "print the table as JSON", SETS(diff.as_json)},
	{'c', "compute", "delta-abs|delta|ratio",
	 "the change of share, ranked by its size or with its sign; or the ratio of periods",
	 CHOICE(computation, computations)},
	{'s', "sort", "KEYS",
	 "rows by comm, pid, tid, tgid, dso, sym, cpu, cgroup, srcline, srcfile (default: dso,sym)",
	 TEXT(sort)},
	{'o', "order", "N", "rank the rows by this side's column; 0 is the baseline (default: 1)",
	 NUMBER(diff.order, UINT32_MAX)},
	{'b', "baseline-only", NULL, "leave out the rows that the baseline lacks",
	 SETS(diff.baseline_only)},
	{'p', "period", NULL, "add columns of periods", SETS(diff.show_period)},
	{0, "percentage", "absolute|relative", "of all samples, or of the chosen ones",
	 CHOICE(percentage, percentage_names)},
	{'t', "field-separator", "TEXT", "put this between the columns", TEXT(diff.separator)},
	{0, "stdio", NULL, "accepted, as the output is always text", IGNORED},
	{0, "stdio-color", "auto|always|never", "when to use colour; NO_COLOR is honoured",
	 CHOICE(colour, colour_when_names)},
	{0, "no-pager", NULL, "don't page on a terminal", SETS(no_pager)},
	{},
};

/* A folder stands for its *.data, unless it is itself a recording, from `perf record --threads`. */
static struct sift_error *add_recordings(string_vec *inputs, const char *path)
{
	scoped(memory) char *threads_header = xformat("%s/data", path);
	scoped(strings) string_vec names = {};
	const size_t known = inputs->count;
	struct stat status = {};

	if (!equal(path, "-") && stat(path, &status) < 0)
		return error_advise(error_os(errno, "can't open '%s'", path),
				    "diff compares two recordings: name them, or run 'perfsift "
				    "record' twice");
	if (!S_ISDIR(status.st_mode) || access(threads_header, F_OK) == 0) {
		vec_push(inputs, xstrdup(path));
		return NULL;
	}
	list_folder(AT_FDCWD, path, &names);
	vec_each(name, &names)
		if (ends_with(*name, ".data"))
			vec_push(inputs,
				 xformat("%s%s%s", path, ends_with(path, "/") ? "" : "/", *name));
	return inputs->count > known
		       ? NULL
		       : error_new(
				 "the folder '%s' has no *.data. Name its recordings with --before "
				 "or --after",
				 path);
}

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

static struct sift_error *add_side(struct diff_options *diff, char *const *paths, size_t count)
{
	vec_push(&diff->sides, (struct side_options){.selection = diff->replay.selection});

	string_vec *inputs = &vec_last(&diff->sides).inputs;

	vec_last(&diff->sides).name =
		count > 1 ? xformat("%s and %zu more", *paths, count - 1) : xstrdup(*paths);
	for (size_t i = 0; i < count; i++)
		TRY(add_recordings(inputs, paths[i]));
	vec_each(input, inputs)
		vec_push(&diff->replay.inputs, xstrdup(*input));
	return check_distinct(inputs);
}

static struct sift_error *settle_sides(struct settings *settings)
{
	const string_vec *operands = &settings->operands;
	struct diff_options *diff = &settings->diff;

	if (settings->open_side) {
		if (!settings->before.count || !settings->after.count || operands->count)
			return error_usage("give both --before and --after, each followed by its "
					   "recordings; or else neither");
		TRY(add_side(diff, settings->before.items, settings->before.count));
		return add_side(diff, settings->after.items, settings->after.count);
	}
	if (operands->count < 2)
		TRY(add_side(diff, (char *[]){"perf.data.old"}, 1));
	if (!operands->count)
		TRY(add_side(diff, (char *[]){"perf.data"}, 1));
	vec_each(operand, operands)
		TRY(add_side(diff, operand, 1));
	return NULL;
}

/* As in perf, colons part the --time of one side from that of the next. */
static struct sift_error *share_out_times(struct settings *settings)
{
	struct diff_options *diff = &settings->diff;
	const char *typed = diff->replay.selection.time;

	if (!typed || !strchr(typed, ':'))
		return NULL;

	char *rest = settings->times = xstrdup(typed);

	vec_each(side, &diff->sides) {
		const char *own = strsep(&rest, ":");

		side->selection.time = own && *own ? own : NULL;
	}
	if (rest)
		return error_usage("--time '%s' has more parts than there are sides. Give one for "
				   "each, with ':' between them",
				   typed);
	diff->replay.selection.time = NULL;
	return NULL;
}

static struct sift_error *check_table(const struct settings *settings)
{
	const unsigned int lasting = ASPECT_BINARY | ASPECT_FUNCTION | ASPECT_LINE | ASPECT_FILE;
	const struct diff_options *diff = &settings->diff;

	vec_each(key, &diff->keys)
		if ((*key)->details & DETAIL_TIME || (*key)->aspects & ~lasting)
			return error_usage("rows by %s don't match from one recording to another. "
					   "Sort by sym or srcline",
					   (*key)->name);
	if (diff->order >= MAX(settings->operands.count, 2))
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
	TRY(settle_sides(&settings));
	TRY(share_out_times(&settings));
	TRY(settle_inputs(&diff->replay, true, &workshop));
	progress_line_attach(&progress, &diff->replay, false);
	diff->computation = settings.computation;
	diff->relative = settings.percentage;
	terminal_open(&terminal, settings.colour, !settings.no_pager);
	return terminal_finish(&terminal, diff_run(diff, &workshop, &terminal.out));
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare recordings, and say which changes are more than noise",
	.operands = "[[BASELINE] FILE...]",
	.description =
		"Compares each FILE (default: perf.data) with BASELINE (default: perf.data.old). A "
		"folder stands for the *.data in it, as runs of one thing. Functions match across "
		"rebuilds. A row has a * if its time changed by more than noise, and by more than "
		"the "
		"drift of the rest of the program explains.",
	.groups = {{options, 0}, {comparing_option_table, offsetof(struct settings, diff.replay)}},
	.examples = {{"What changed since the last recording?",
		      "perfsift record -- perfsift test -w noploop 0.1 && perfsift diff"},
		     {"Fail if a function got slower by 5% of the total time",
		      "perfsift diff --fail-above 5 perf.data.old perf.data || echo regressed"},
		     {"The changes that are more than noise",
		      "perfsift diff --json | jq '.rows[] | select(.significant)'"}},
	.lacking = " -D --dump-raw-trace -F --formula -m --modules -v --verbose --cycles-hist "
		   "--stream ",
	.run = run,
	.take_operand = add_operand,
};
