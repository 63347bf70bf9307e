/* The header features that describe this machine. */
#pragma once

#include <time.h>

#include "format/meta.h"

void host_describe(struct meta *meta, char *const *command_line, clockid_t clock);
