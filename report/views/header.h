/* `--header`: what a recording says about itself, in perf's layout. */
#pragma once

#include "replay/recording.h"

void header_print(const struct recording *recording, struct out *out);
