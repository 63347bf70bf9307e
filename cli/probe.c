#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "record/events/probes/lasting.h"

struct settings {
	struct lasting_options probe;
	string_vec additions, deletions;
	struct out operands;			 /* all of them are one definition */
	const char *events, *functions, *filter; /* globs, of what is to be listed */
	bool quiet, is_verbose;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	strings_destroy(&settings->additions);
	strings_destroy(&settings->deletions);
	out_destroy(&settings->operands);
}

OPTION_HANDLER(add_addition)
{
	vec_push(&settings->additions, xstrdup(value));
	return NULL;
}

OPTION_HANDLER(add_definition)
{
	settings->probe.only_prints = true;
	return add_addition(settings, value);
}

OPTION_HANDLER(add_deletion)
{
	split(value, "|", &settings->deletions);
	return NULL;
}

OPTION_HANDLER(add_operand)
{
	out_printf(&settings->operands, " %s", value);
	return NULL;
}

OPTION_HANDLER(choose_events)
{
	settings->events = value ?: "*";
	return NULL;
}

OPTION_HANDLER(choose_functions)
{
	settings->functions = value ?: "";
	return NULL;
}

static const struct option options[] = {
	{'x', "exec", "BINARY",
	 "probe this program or library, by its path or its name (default: the kernel)",
	 TEXT(probe.binary)},
	{'a', "add", "PROBE",
	 "add [EVENT=]FUNCTION[+OFFSET|%return] [NAME=%REGISTER|$retval...], or the marker "
	 "%PROVIDER:NAME",
	 CALLS(add_addition)},
	{'d', "del", "GLOB", "remove the probes that fit this glob", CALLS(add_deletion)},
	{'l', "list", "{GLOB}", "list the probes", CALLS(choose_events)},
	{'F', "funcs", "{GLOB}",
	 "list the functions that can be probed; with '%*', the markers (default: '!_*')",
	 CALLS(choose_functions)},
	{0, "filter", "GLOB", "the same as a glob after -F", TEXT(filter)},
	{'D', "definition", "PROBE", "only print the lines that would define it",
	 CALLS(add_definition)},
	{'n', "dry-run", NULL, "change nothing", SETS(probe.is_dry_run)},
	{'f', "force", NULL, "add it under another name if its own is taken",
	 SETS(probe.is_forced)},
	{'q', "quiet", NULL, "don't tell what was added or removed", SETS(quiet)},
	{'v', "verbose", NULL, "the same as -D, and then add it", SETS(is_verbose)},
	/* We read only symbols, take both spellings of a name, and follow no inlined call. */
	{'k', "vmlinux", "FILE", NULL, IGNORED},
	{0, "demangle", NULL, NULL, IGNORED},
	{0, "demangle-kernel", NULL, NULL, IGNORED},
	{0, "no-inlines", NULL, NULL, IGNORED},
	{0, "max-probes", "N", NULL, IGNORED},
	{},
};

static struct sift_error *change(struct settings *settings, struct out *out)
{
	struct lasting_options showing = settings->probe;

	showing.only_prints = true;
	/* So that a mistake in one leaves nothing half done. */
	vec_each(text, &settings->additions) {
		scoped(out) struct out unseen = {};

		TRY(lasting_add(&showing, *text, &unseen));
	}
	vec_each(glob, &settings->deletions)
		TRY(lasting_delete(&settings->probe, *glob, out));
	vec_each(text, &settings->additions) {
		if (settings->is_verbose && !settings->probe.only_prints)
			TRY(lasting_add(&showing, *text, out));
		TRY(lasting_add(&settings->probe, *text, out));
	}
	return NULL;
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {};
	scoped(terminal) struct terminal terminal = {};
	scoped(out) struct out unseen = {};

	TRY(options_parse(invocation, &settings));
	if (settings.operands.size)
		vec_push(&settings.additions, xstrdup(out_text(&settings.operands)));

	const bool changes = settings.additions.count || settings.deletions.count;

	if (changes + !!settings.events + !!settings.functions != 1)
		return error_usage("give probes to add or delete, or else one of --list and "
				   "--funcs. See 'perfsift probe --help'");
	terminal_open(&terminal, COLOUR_WHEN_NEVER, !changes);
	if (settings.events)
		return terminal_finish(&terminal, lasting_list(settings.events, &terminal.out));
	if (settings.functions)
		return terminal_finish(&terminal, lasting_list_functions(&settings.probe, *settings.functions ? settings.functions : settings.filter ?: "!_*", &terminal.out));
	return terminal_finish(&terminal,
			       change(&settings, settings.quiet && !settings.probe.only_prints
							 ? &unseen
							 : &terminal.out));
}

const struct command probe_command = {
	.name = "probe",
	.summary = "make a tracepoint of a function, until it is deleted",
	.operands = "[PROBE]",
	.description = "Defines tracepoints on the entry or the return of functions, which any "
		       "program can then use. They stay until they are deleted. For one run, none "
		       "of this is needed: -e takes uprobe:BINARY:FUNCTION, uretprobe:, usdt:, "
		       "kprobe: and kretprobe:, and leaves nothing behind.",
	.groups = {{options, 0}},
	.examples = {{"What could be probed?", "perfsift probe -x libc -F '*alloc'"},
		     {"Count the calls of malloc, and clean up",
		      "perfsift probe -x libc malloc && perfsift stat -e probe_libc:malloc ls; "
		      "perfsift probe -d probe_libc:malloc"}},
	.lacks = {{" -L --line -V --vars -s --source --externs --range ",
		   "source lines and variables are not looked up. Probe a function, with registers "
		   "as its arguments"},
		  {" -m --module ", "write MODULE:FUNCTION"},
		  {" --symfs --target-ns ", "name the file by its path outside the container"},
		  {" --cache --bootconfig ", "-D prints a definition, to be kept where you like"}},
	.run = run,
	.take_operand = add_operand,
};
