/* Compression of what is exported, for speed before size. */
#pragma once

#include "base/out.h"

/* Appends all of `plain`, as one gzip member. */
void out_gzip(struct out *out, const struct out *plain);
