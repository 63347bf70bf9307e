#include "cli/commands.h"

static struct sift_error *run(struct invocation *invocation)
{
	(void)invocation;
	return error_new("diff is not built yet");
}

const struct command diff_command = {.name = "diff", .summary = "", .description = "", .run = run};
