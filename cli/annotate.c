#include "report/annotate/annotate.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/browse.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/terminal.h"

struct settings {
	struct annotate_options annotate;
	enum colour_when colour;
	enum interface interface;
	bool shows_samples, shows_period, no_pager;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	strings_destroy(&settings->annotate.replay.inputs);
}

OPTION_HANDLER(set_symbol)
{
	if (settings->annotate.symbol && !equal(settings->annotate.symbol, value))
		return error_usage("annotate takes one function. For several, give -S and a list");
	settings->annotate.symbol = value;
	return NULL;
}

const char *const syntax_names[] = {[SYNTAX_ATT] = "att", [SYNTAX_INTEL] = "intel", NULL};
const char *const percent_type_names[] = {[PERCENT_LOCAL_PERIOD] = "local-period",
					  [PERCENT_LOCAL_HITS] = "local-hits",
					  [PERCENT_GLOBAL_PERIOD] = "global-period",
					  [PERCENT_GLOBAL_HITS] = "global-hits",
					  NULL};

static const struct option options[] = {
	{'s', "symbol", "SYMBOL",
	 "the function (default: all that have samples, the hottest first)", CALLS(set_symbol)},
	{0, "percent-limit", "PERCENT", "leave out the functions below this",
	 PERCENT(annotate.percent_limit)},
	{0, "skip-missing", NULL, "leave out the functions whose code can't be read",
	 SETS(annotate.skips_missing)},
	{0, "json", NULL, "print JSON", SETS(annotate.json)},
	{'n', "show-nr-samples", NULL, "show samples in the place of percentages",
	 SETS(shows_samples), .config = "annotate.show_nr_samples"},
	{0, "show-total-period", NULL, "show periods in the place of percentages",
	 SETS(shows_period), .config = "annotate.show_total_period"},
	{0, "percent-type", "TYPE", "local-period, local-hits, global-period or global-hits",
	 CHOICE(annotate.style.percent_type, percent_type_names)},
	{'l', "print-line", NULL, "end each sampled instruction with its source line",
	 SETS(annotate.style.shows_lines)},
	{'P', "full-paths", NULL, "the same as --full-source-path",
	 SETS(annotate.replay.symbols.style.has_full_paths)},
	{0, "no-source", NULL, "show only the instructions", SETS(annotate.listing.no_source),
	 .config = "annotate.hide_src_code"},
	{0, "source", NULL, NULL, CLEARS(annotate.listing.no_source)},
	{0, "prefix", "DIR", "look for source files under this folder",
	 TEXT(annotate.listing.prefix.folder)},
	{0, "prefix-strip", "N", "with --prefix, drop this many folders from their paths first",
	 NUMBER(annotate.listing.prefix.strip, UINT16_MAX)},
	{0, "asm-raw", NULL, "show the bytes of each instruction",
	 SETS(annotate.style.shows_bytes)},
	{'M', "disassembler-style", "att|intel", "the syntax of x86 (default: att)",
	 CHOICE(annotate.listing.syntax, syntax_names), .config = "annotate.disassembler_style"},
	{0, "objdump", "PATH", "accepted, as no objdump is run", IGNORED},
	{0, "addr2line", "PATH", NULL, IGNORED},
	{0, "group", NULL, "accepted, as events are always side by side", IGNORED},
	{0, "skip-empty", NULL, NULL, IGNORED},
	{'m', "modules", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "stdio", NULL, "print text, as into a pipe", BECOMES(interface, INTERFACE_TEXT),
	 .config = "!tui.*"},
	{0, "stdio2", NULL, NULL, BECOMES(interface, INTERFACE_TEXT)},
	{0, "tui", NULL, "browse, as is the default on a terminal",
	 BECOMES(interface, INTERFACE_BROWSER)},
	{0, "stdio-color", "auto|always|never", "when to use colour; NO_COLOR is honoured",
	 CHOICE(colour, colour_when_names)},
	{0, "no-pager", NULL, "don't page on a terminal", SETS(no_pager), .config = "!pager.*"},
	{},
};

/* As in perf, options may follow the symbol. */
static struct sift_error *parse(struct invocation *invocation, struct settings *settings)
{
	struct annotate_options *annotate = &settings->annotate;

	TRY(options_parse(invocation, settings));

	const char *operand = *invocation->words;

	if (operand) {
		invocation->words++;
		TRY(options_parse(invocation, settings));
	}
	if (operand)
		TRY(set_symbol(settings, operand));
	if (*invocation->words)
		return error_usage("annotate takes one function. For several, give -S and a list");
	if (annotate->listing.prefix.strip && !annotate->listing.prefix.folder)
		return error_usage("--prefix-strip needs --prefix");
	return NULL;
}

/* The first of these that is set is the locale of characters. */
static bool speaks_utf8(void)
{
	static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

	array_each(variable, variables) {
		const char *locale = getenv(*variable);

		if (locale && *locale)
			return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
	}
	return false;
}

/* Below the listing is the table of functions, to choose the next from. */
static struct sift_error *browse(struct annotate_options *annotate, bool *missed)
{
	struct browser_options browsing = {.listing = annotate->listing,
					   .style = annotate->style,
					   .annotated = annotate->symbol ?: "",
					   .missed_annotated = missed};
	scoped(memory) sort_key_vec keys = {};

	TRY(sort_keys_parse(&keys, "dso,sym"));
	TRY(query_from_table(&browsing.query,
			     &(struct table_options){keys, .graph.threshold_percent = 0.5,
						     .group = true,
						     .percent_limit = annotate->percent_limit}));
	if (!annotate->symbol)
		shorten_names_by_default(&annotate->replay);
	return browse_recordings(&browsing, &annotate->replay, (struct profile_plan){});
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {.annotate.replay.max_stack =
							     DEFAULT_MAX_STACK};
	struct annotate_options *annotate = &settings.annotate;
	scoped(terminal) struct terminal terminal = {};
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(parse(invocation, &settings));
	TRY(settle_inputs(&annotate->replay, true, NULL));
	annotate->listing.no_inlines = annotate->replay.no_inlines;
	annotate->style.figure = settings.shows_period	  ? FIGURE_PERIOD
				 : settings.shows_samples ? FIGURE_SAMPLES
							  : FIGURE_PERCENT;
	annotate->style.has_full_paths = annotate->replay.symbols.style.has_full_paths;
	annotate->listing.has_full_paths = annotate->style.has_full_paths;
	annotate->style.is_unicode = isatty(STDOUT_FILENO) && speaks_utf8();
	if (annotate->json)
		settings.interface = INTERFACE_TEXT;
	TRY(interface_settle(&settings.interface,
			     settings.no_pager || settings.colour ||
				     inputs_have_pipe(&annotate->replay.inputs)));
	if (settings.interface == INTERFACE_BROWSER) {
		bool missed = false;

		TRY(browse(annotate, &missed));
		if (!missed)
			return NULL;
		/* The text knows more ways to name a function, and can say what is amiss. */
		if (inputs_have_pipe(&annotate->replay.inputs))
			return error_new("no sample is in a function called '%s'",
					 annotate->symbol);
	}
	workshop_open(&workshop, &annotate->replay);
	progress_line_attach(&progress, &annotate->replay, false);
	terminal_open(&terminal, settings.colour, !settings.no_pager);
	return terminal_finish(&terminal, annotate_run(annotate, &workshop, &terminal.out));
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show the samples of a function by instruction and source line",
	.operands = "[SYMBOL]",
	.description =
		"Disassembles the functions that have samples, with their source lines, inlined "
		"functions, the targets of calls and arrows for jumps. Each starts with its "
		"hottest lines. Several events are side by side.",
	.groups = {{options, 0},
		   {input_option_table, offsetof(struct settings, annotate.replay)},
		   {selection_option_table, offsetof(struct settings, annotate.replay)}},
	.examples = {{"The functions that have 5% of the samples or more",
		      "perfsift annotate --stdio --skip-missing --percent-limit 5"},
		     {"Samples by instruction, for a program to read",
		      "perfsift annotate --json --skip-missing"}},
	.lacks = {{" -D --dump-raw-trace ", NO_DUMP},
		  {" --itrace ", NO_HARDWARE_TRACES},
		  {" --data-type --insn-stat --type-stat ",
		   "types are not looked up. 'report --mem-mode' shows the addresses and the "
		   "variables"}},
	.run = run,
};
