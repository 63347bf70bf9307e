#include "record/doctor.h"

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/terminal.h"

static struct sift_error *run(struct invocation *invocation)
{
	scoped(terminal) struct terminal terminal = {};
	char nothing;

	TRY(options_parse(invocation, &nothing));
	terminal_open(&terminal, COLOUR_WHEN_AUTO, false);
	doctor_print(&terminal.out);
	return terminal_finish(&terminal, NULL);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "show what this kernel and user can do, and how to lift each obstacle",
	.description = "Tries each thing that perfsift needs, rather than going by versions. It "
		       "changes nothing.",
	.examples = {{"Check this machine", "perfsift doctor"}},
	.run = run,
};
