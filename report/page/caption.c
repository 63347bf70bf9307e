#include "report/page/caption.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/views/summary.h"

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

void caption_print_narrowing(struct out *out, const struct replay_options *options)
{
	const struct selection_options *chosen = &options->selection;
	const struct {
		const char *name, *value;
	} flags[] = {{"--time", chosen->time},	     {"--comms", chosen->comms},
		     {"--pid", chosen->pids},	     {"--tid", chosen->tids},
		     {"--cpu", chosen->cpus},	     {"--dsos", chosen->dsos},
		     {"--symbols", chosen->symbols}, {"--filter", options->filter}};
	const size_t start = out->size;

	array_each(flag, flags)
		if (flag->value)
			out_printf(out, strpbrk(flag->value, " <>&|*(") ? "%s%s '%s'" : "%s%s %s",
				   out->size > start ? " " : "", flag->name, flag->value);
	if (options->max_stack < DEFAULT_MAX_STACK)
		out_printf(out, "%s--max-stack %" PRIu64, out->size > start ? " " : "",
			   options->max_stack);
	if (options->wall.hides_idle)
		out_printf(out, "%s--hide-idle", out->size > start ? " " : "");
}

void caption_print_caveats(struct out *out, struct recordings recordings,
			   const struct replay_options *options)
{
	scoped(out) struct out narrowing = {};

	caption_print_narrowing(&narrowing, options);
	if (narrowing.size)
		out_printf(out, "This is a part, made with %s\n", out_text(&narrowing));
	summary_print_verdicts(recordings, "", out);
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
