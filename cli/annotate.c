#include "cli/commands.h"

static struct sift_error *run(struct invocation *invocation)
{
	(void)invocation;
	return error_new("annotate is not built yet");
}

const struct command annotate_command = {
	.name = "annotate", .summary = "", .description = "", .run = run};
