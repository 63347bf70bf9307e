#include "base/cleanup.h"
#include "base/text.h"
#include "bpf/log.h"
#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/terminal.h"

const struct command *const commands[] = {
	&record_command, &report_command,  &annotate_command,	  &diff_command,
	&top_command,	 &script_command,  &stat_command,	  &trace_command,
	&probe_command,	 &convert_command, &inject_command,	  &archive_command,
	&list_command,	 &evlist_command,  &buildid_list_command, &doctor_command,
	&test_command,	 &version_command, &help_command,	  NULL,
};

/* perf's commands that we don't have, each with our nearest way. */
static const struct {
	const char *name, *instead;
} only_in_perf[] = {
	{"bench", "'perfsift test -w' has workloads"},
	{"buildid-cache",
	 "record fills a cache by itself, and 'perfsift archive' packs what a recording needs"},
	{"c2c",
	 "'record -d -W' and 'report --mem-mode -s dcacheline,snoop,sym' show contended lines"},
	{"check", "'perfsift version --build-options' tells what it was built with"},
	{"config", "Edit ~/.perfconfig. Each man page lists the keys that count"},
	{"daemon",
	 "'record --keep-last' is a recorder that is always on, and it comes with a systemd unit"},
	{"data", "'script --json' gives JSON, and 'convert' rewrites a recording"},
	{"ftrace", "'record -e kprobe:FUNCTION -g' shows who calls a function of the kernel"},
	{"iostat", "'stat -a' counts uncore events"},
	{"kallsyms", "Look in /proc/kallsyms"},
	{"kmem", "Try 'record -e kmem:kmalloc -g', and 'report -s bytes_alloc,sym'"},
	{"kvm", "perfsift profiles the host, and no guest"},
	{"kwork", "Try record -a -e 'workqueue:*,irq:*', and 'script'"},
	{"lock", "'record --off-cpu' and 'report --wakers' show who waits for which lock"},
	{"mem", "Use 'record -d -W -e mem-loads:P', and 'report --mem-mode'"},
	{"sched", "'record --off-cpu' and 'report --summary --wall' show how long each thread ran "
		  "and waited"},
	{"timechart", "'record --off-cpu' and 'report --wall --flamegraph' give a timeline"},
};

struct sift_error *command_find(const char *name, const struct command **command)
{
	struct suggestion suggestion = {.typed = name};

	for (const struct command *const *known = commands; *known; known++) {
		*command = *known;
		if (equal((*known)->name, name))
			return NULL;
		suggestion_offer(&suggestion, (*known)->name);
	}
	array_each(theirs, only_in_perf)
		if (equal(theirs->name, name))
			return error_usage(
				"'%s' is a command of perf that perfsift doesn't have. %s", name,
				theirs->instead);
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

/* Takes what perf allows before a command, and returns the command's name; or NULL. */
static const char *take_command_name(struct invocation *invocation)
{
	for (invocation->words = invocation->command_line + 1; *invocation->words;) {
		const char *word = *invocation->words++;

		if (equal(word, "--no-pager"))
			setenv("PERF_PAGER", "", 1);
		else if (!equal(word, "-p") && !equal(word, "--paginate"))
			return equal(word, "--version") || equal(word, "-v") ? "version" : word;
	}
	return NULL;
}

static struct sift_error *run(struct invocation *invocation)
{
	const char *name = take_command_name(invocation);
	const bool asks_overview = !name || equal(name, "--help") || equal(name, "-h");
	scoped(terminal) struct terminal terminal = {};

	loader_log_to(getenv("PERFSIFT_DEBUG_BPF") ? print_loader_log : NULL);
	if (!asks_overview) {
		TRY(command_find(name, &invocation->command));
		if (!options_ask_for_help(invocation))
			return invocation->command->run(invocation);
	}
	terminal_open(&terminal, COLOUR_WHEN_NEVER, false);
	if (asks_overview)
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

	config_destroy(&invocation.config);
	if (!error)
		return invocation.exit_status;
	notice("%s", error->message);
	return (int)error->kind;
}
