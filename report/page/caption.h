/* The words around a flame graph, which the page and the SVG share, and text as markup. */
#pragma once

#include "replay/replay.h"

/* Is this the name of an SVG file? */
bool names_svg(const char *path);

/* "perf.data", "a.data, b.data" or "a.data and 11 more". */
void caption_print_inputs(struct out *out, struct recordings recordings);
/* The options that left samples or frames out, as they would be typed; or nothing. */
void caption_print_narrowing(struct out *out, const struct replay_options *options);
/* As lines: those options, and the verdict. */
void caption_print_caveats(struct out *out, struct recordings recordings,
			   const struct replay_options *options);

/* As the text of an element, in HTML or XML. */
void out_markup(struct out *out, const char *text, size_t length);

static inline void out_markup_str(struct out *out, const char *text)
{
	out_markup(out, text, strlen(text));
}
