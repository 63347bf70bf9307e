/* --help, the man pages and the words for shell completion, all from the option tables. */
#include <ctype.h>

#include "base/cleanup.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/terminal.h"

#define LINE_COLUMNS 100
#define HELP_COLUMN 32
#define TAGLINE "a Linux profiler that accounts for every sample"
#define EXIT_STATUS                                                                                \
	"0 on success, 1 on failure, 2 for a usage error, and 3 if a recording was cut short or "  \
	"damaged "                                                                                 \
	"and what could be read was printed. record, stat and trace return their command's "       \
	"status."

struct settings {
	bool man, words;
};

#define SETTINGS struct settings

/* The cursor is at `indent` already. */
static void wrap(struct out *out, const char *text, int indent)
{
	for (int column = indent; *text;) {
		int length = (int)strcspn(text, " ");

		if (column > indent && column + length >= LINE_COLUMNS) {
			out_printf(out, "\n%*s", indent, "");
			column = indent;
		}
		out_printf(out, "%s%.*s", column > indent ? " " : "", length, text);
		column += length + (column > indent);
		text += length + (text[length] == ' ');
	}
	out_char(out, '\n');
}

static void spell(struct out *out, const struct option *option)
{
	const char *argument = option->argument ?: "[]";
	int inner = (int)strlen(argument) - 2;

	if (option->letter)
		out_printf(out, "-%c, ", option->letter);
	out_printf(out, "--%s", option->name);
	if (*argument == '{' || (*argument == '[' && inner))
		out_printf(out, "%s%.*s]", *argument == '[' ? "[=" : " [", inner, argument + 1);
	else if (*argument != '[')
		out_printf(out, " %s", argument);
}

void help_print_overview(struct out *out)
{
	out_str(out, "perfsift: " TAGLINE "\n\nusage: perfsift COMMAND [OPTION...]\n\n");
	for (const struct command *const *command = commands; *command; command++)
		out_printf(out, "  %-14s%s\n", (*command)->name, (*command)->summary);
	out_str(out, "\n'perfsift COMMAND --help' has its options and examples.\n");
}

void help_print_command(const struct command *command, struct out *out)
{
	out_printf(out, "usage: perfsift %s [OPTION...] %s\n\n", command->name,
		   command->operands ?: "");
	wrap(out, command->description, 0);
	out_str(out, command->groups->options ? "\n" : "");
	options_each(option, group, command) {
		scoped(out) struct out words = {};

		if (!option->help)
			continue;
		out_str(&words, option->letter ? "  " : "      ");
		spell(&words, option);
		out_padded(out, words.data, words.size, 1 - HELP_COLUMN);
		out_printf(out, "%s%*s", words.size < HELP_COLUMN ? "" : "\n",
			   words.size < HELP_COLUMN ? 1 : HELP_COLUMN, "");
		wrap(out, option->help, HELP_COLUMN);
	}
	out_str(out, "\nExamples:\n");
	for (const struct example *example = command->examples; example->command; example++)
		out_printf(out, "  # %s\n  %s\n", example->purpose, example->command);
}

static void roff(struct out *out, const char *before, const char *text)
{
	out_printf(out, "%s\\&", before);
	for (; *text; text++) {
		if (*text == '-' || *text == '\'' || *text == '\\')
			out_str(out, *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : "\\e");
		else
			out_char(out, *text);
	}
	out_char(out, '\n');
}

static void print_man_overview(struct out *out)
{
	out_str(out, ".TH PERFSIFT 1 \"\" \"perfsift " PERFSIFT_VERSION
		     "\"\n.SH NAME\nperfsift \\- " TAGLINE
		     "\n.SH SYNOPSIS\n.B perfsift\nCOMMAND [OPTION...]\n.SH COMMANDS\n");
	for (const struct command *const *command = commands; *command; command++) {
		out_printf(out, ".TP\n.BR perfsift\\-%s (1)\n", (*command)->name);
		roff(out, "", (*command)->summary);
	}
	roff(out, ".SH EXIT STATUS\n", EXIT_STATUS);
}

static void print_man_config(const struct command *command, struct out *out)
{
	scoped(out) struct out keys = {};

	options_each(option, group, command) {
		scoped(memory) char *key =
			option->config ? option_config_key(option, command) : NULL;

		if (key)
			out_printf(&keys, "%s%s", keys.size ? ", " : "", key);
	}
	if (keys.size)
		roff(out, ".SH KEYS OF ~/.perfconfig\n", out_text(&keys));
}

static void print_man_page(const struct command *command, struct out *out)
{
	out_str(out, ".TH PERFSIFT\\-");
	for (const char *letter = command->name; *letter; letter++)
		out_char(out, (char)toupper(*letter));
	out_printf(out, " 1 \"\" \"perfsift " PERFSIFT_VERSION "\"\n.SH NAME\nperfsift-%s \\- %s\n",
		   command->name, command->summary);
	out_printf(out, ".SH SYNOPSIS\n.B perfsift %s\n", command->name);
	roff(out, "[OPTION...] ", command->operands ?: "");
	roff(out, ".SH DESCRIPTION\n", command->description);
	out_str(out, command->groups->options ? ".SH OPTIONS\n" : "");
	options_each(option, group, command) {
		scoped(out) struct out words = {};

		if (!option->help)
			continue;
		spell(&words, option);
		roff(out, ".TP\n\\fB", out_text(&words));
		roff(out, "\\fR", option->help);
	}
	print_man_config(command, out);
	out_str(out, command->lacks->options ? ".SH OPTIONS THAT ONLY PERF HAS\n" : "");
	for (const struct lack *lack = command->lacks; lack->options; lack++) {
		roff(out, ".TP\n", lack->options + 1);
		roff(out, "", lack->reason);
	}
	out_str(out, ".SH EXAMPLES\n");
	for (const struct example *example = command->examples; example->command; example++) {
		roff(out, ".TP\n", example->purpose);
		roff(out, "", example->command);
	}
	roff(out, ".SH EXIT STATUS\n", EXIT_STATUS);
	out_str(out, ".SH SEE ALSO\n.BR perfsift (1)\n");
}

static void print_words(const struct command *command, struct out *out)
{
	for (const struct command *const *each = commands; !command && *each; each++)
		out_printf(out, "%s\n", (*each)->name);
	if (!command)
		return;
	options_each(option, group, command)
		if (option->help)
			out_printf(out, "--%s\n", option->name);
}

static const struct option options[] = {
	{0, "man", NULL, "print the man page, in roff", SETS(man)},
	{0, "words", NULL, "print the commands, or a command's options, for shell completion",
	 SETS(words)},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(terminal) struct terminal terminal = {};
	const struct command *command = NULL;
	struct settings settings = {};

	TRY(options_parse(invocation, &settings));
	if (*invocation->words)
		TRY(command_find(*invocation->words, &command));
	terminal_open(&terminal, COLOUR_WHEN_NEVER, false);
	if (settings.words)
		print_words(command, &terminal.out);
	else if (command)
		(settings.man ? print_man_page : help_print_command)(command, &terminal.out);
	else
		(settings.man ? print_man_overview : help_print_overview)(&terminal.out);
	return terminal_finish(&terminal, NULL);
}

const struct command help_command = {
	.name = "help",
	.summary = "explain a command",
	.operands = "[COMMAND]",
	.description =
		"Prints a command's options and examples, or without one, the list of commands.",
	.groups = {{options, 0}},
	.examples = {{"The options of record", "perfsift help record"}},
	.run = run,
};
