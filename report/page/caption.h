/* Which kind of file a flame graph is, its title, and text as markup. */
#pragma once

#include "replay/recording.h"

/* Is this the name of an SVG file? */
bool names_svg(const char *path);

/* "perf.data", "a.data, b.data" or "a.data and 11 more". */
void caption_print_inputs(struct out *out, struct recordings recordings);

/* As the text of an element, in HTML or XML. */
void out_markup(struct out *out, const char *text, size_t length);

static inline void out_markup_str(struct out *out, const char *text)
{
	out_markup(out, text, strlen(text));
}
