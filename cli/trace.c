#include "cli/commands.h"
const struct command trace_command = {.name="trace",.summary="",.description=""};
