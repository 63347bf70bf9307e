#include "report/page/caption.h"

#include "base/cleanup.h"
#include "base/text.h"

#define MOST_NAMED_INPUTS 4

bool names_svg(const char *path)
{
	return strcasecmp(strrchr(path, '.') ?: "", ".svg") == 0;
}

void caption_print_inputs(struct out *out, struct recordings recordings)
{
	const size_t named = recordings.count > MOST_NAMED_INPUTS ? 1 : recordings.count;

	for (size_t i = 0; i < named; i++) {
		out_str(out, i ? ", " : "");
		out_str(out, recordings.items[i]->name);
	}
	if (named < recordings.count)
		out_printf(out, " and %zu more", recordings.count - named);
}

void out_markup(struct out *out, const char *text, size_t length)
{
	scoped(out) struct out safe = {};

	out_safe(&safe, text, length);
	for (const char *at = out_text(&safe); *at; at++) {
		/* U+FFFE and U+FFFF are valid UTF-8, and no XML. */
		if (starts_with(at, "\xef\xbf\xbe") || starts_with(at, "\xef\xbf\xbf")) {
			out_str(out, "&#xfffd;");
			at += 2;
		} else if (strchr("<>&\"", *at)) {
			out_printf(out, "&#%d;", *at);
		} else {
			out_char(out, *at);
		}
	}
}
