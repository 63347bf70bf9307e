/* Remarks to the user, on stderr. They may quote a recording, so they are made harmless first. */
#pragma once

#include "base/macros.h"

/* Writes "perfsift: TEXT\n". */
PRINTF(1, 2) void notice(const char *format, ...);
