/*
 * A function's stem: its name without what a compiler adds when it clones or splits it, and without
 * the hashes that change from one build to the next. So it is the same in two builds of one source.
 */
#pragma once

#include "base/out.h"

/* "parse.isra.0.cold" is "parse". Not for Go or a JIT, where "main.cold" is a name of its own. */
void stem_print(struct out *out, const char *name);

/*
 * Of a name of V8's, such as "JS:*parse /a.js:5:13", prints all but the mark of the tier. Returns
 * how much of that is the function's name and file, without the position: all, if it is anonymous.
 * Of any other name it prints nothing, and returns 0.
 */
size_t stem_print_v8(struct out *out, const char *name);
