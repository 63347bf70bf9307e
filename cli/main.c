#include "base/cleanup.h"
#include "base/text.h"
#include "base/version.h"
#include "bpf/log.h"
#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/terminal.h"

const struct command *const commands[] = {
	&record_command,  &report_command,  &annotate_command, &diff_command,
	&top_command,	  &script_command,  &stat_command,     &trace_command,
	&convert_command, &archive_command, &list_command,     &buildid_list_command,
	&doctor_command,  &test_command,    &help_command,     NULL,
};

struct sift_error *command_find(const char *name, const struct command **command)
{
	static const char *const only_in_perf =
		" bench buildid-cache c2c config daemon data evlist ftrace inject iostat kallsyms "
		"kmem kvm kwork lock mem probe sched timechart ";
	scoped(memory) char *padded = xformat(" %s ", name);
	struct suggestion suggestion = {.typed = name};

	for (const struct command *const *known = commands; *known; known++) {
		*command = *known;
		if (equal((*known)->name, name))
			return NULL;
		suggestion_offer(&suggestion, (*known)->name);
	}
	if (strstr(only_in_perf, padded))
		return error_usage(
			"'%s' is a command of perf that perfsift doesn't have. perf reads our "
			"recordings, so use it for this",
			name);
	if (suggestion.best)
		return error_usage("there is no command '%s'. Did you mean '%s'?", name,
				   suggestion.best);
	return error_usage("there is no command '%s'. See 'perfsift --help'", name);
}

/* Set PERFSIFT_DEBUG_BPF=1 to see libbpf's own messages. */
PRINTF(2, 0) static int print_loader_log(unsigned int level, const char *format, va_list arguments)
{
	return level <= LOG_LEVEL_INFO ? vfprintf(stderr, format, arguments) : 0;
}

static struct sift_error *run(struct invocation *invocation)
{
	const char *name = invocation->command_line[1];
	bool asks_version =
		name && (equal(name, "--version") || equal(name, "version") || equal(name, "-v"));
	bool asks_overview = !name || equal(name, "--help") || equal(name, "-h");
	scoped(terminal) struct terminal terminal = {};

	loader_log_to(getenv("PERFSIFT_DEBUG_BPF") ? print_loader_log : NULL);
	if (!asks_version && !asks_overview) {
		invocation->words = invocation->command_line + 2;
		TRY(command_find(name, &invocation->command));
		if (!options_ask_for_help(invocation))
			return invocation->command->run(invocation);
	}
	terminal_open(&terminal, COLOUR_WHEN_NEVER, false);
	if (asks_version)
		out_str(&terminal.out, "perfsift " PERFSIFT_VERSION "\n");
	else if (asks_overview)
		help_print_overview(&terminal.out);
	else
		help_print_command(invocation->command, &terminal.out);
	invocation->exit_status = name ? 0 : SIFT_ERROR_USAGE;
	return terminal_finish(&terminal, NULL);
}

int main(int argc, char **argv)
{
	struct invocation invocation = {.command_line = argv};
	scoped(error) struct sift_error *error = argc ? run(&invocation) : NULL;

	if (!error)
		return invocation.exit_status;
	notice("%s", error->message);
	return (int)error->kind;
}
