#include "cli/commands.h"

static struct sift_error *run(struct invocation *invocation)
{
	(void)invocation;
	return error_new("top is not built yet");
}

const struct command top_command = {.name = "top", .summary = "", .description = "", .run = run};
