/* `--header`: what a recording says about itself, in perf's layout. */
#pragma once

#include "report/session.h"

void header_print(const struct session *session, struct out *out);
