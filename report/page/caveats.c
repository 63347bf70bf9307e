#include "report/page/caveats.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/views/notes.h"
#include "report/views/summary.h"

static void print_narrowing(struct out *out, const struct replay_options *options)
{
	const struct selection_options *chosen = &options->selection;
	const struct {
		const char *name, *value;
	} flags[] = {{"--time", chosen->time},	     {"--comms", chosen->comms},
		     {"--pid", chosen->pids},	     {"--tid", chosen->tids},
		     {"--cpu", chosen->cpus},	     {"--dsos", chosen->dsos},
		     {"--symbols", chosen->symbols}, {"--filter", options->filter}};

	array_each(flag, flags)
		if (flag->value)
			out_printf(out, strpbrk(flag->value, " <>&|*(") ? "%s%s '%s'" : "%s%s %s",
				   out->size ? " " : "", flag->name, flag->value);
	if (options->max_stack < DEFAULT_MAX_STACK)
		out_printf(out, "%s--max-stack %" PRIu64, out->size ? " " : "", options->max_stack);
	if (options->wall.hides_idle)
		out_printf(out, "%s--hide-idle", out->size ? " " : "");
}

static void add_note(void *context, const char *text)
{
	string_vec *notes = context;

	vec_each(note, notes)
		if (equal(*note, text))
			return;
	vec_push(notes, xstrdup(text));
}

static bool has_recording(const struct caveats *caveats, const struct recording *recording)
{
	vec_each(known, &caveats->recordings)
		if (equal((*known)->name, recording->name))
			return true;
	return false;
}

void caveats_open(struct caveats *caveats, struct recordings recordings,
		  const struct replay_options *options, const struct gaps *gaps)
{
	*caveats = (struct caveats){.remarks = {add_note, &caveats->notes}};
	vec_each(recording, &recordings)
		if (!has_recording(caveats, *recording))
			vec_push(&caveats->recordings, *recording);
	print_narrowing(&caveats->narrowing, options);
	out_text(&caveats->narrowing);
	notes_on_gaps(recordings, gaps, &caveats->remarks);
	notes_on_oddities(recordings, &caveats->remarks);
}

static struct recordings judged(const struct caveats *caveats)
{
	return (struct recordings){caveats->recordings.items, caveats->recordings.count};
}

static void print_verdict(const struct caveats *caveats, struct out *out)
{
	vec_each(warning, &caveats->warnings)
		out_printf(out, "Warning: %s\n", *warning);
	summary_print_verdicts(judged(caveats), "", out);
}

void caveats_print(const struct caveats *caveats, struct out *out)
{
	if (caveats->narrowing.size)
		out_printf(out, "This is a part, made with %s\n", caveats->narrowing.data);
	print_verdict(caveats, out);
	vec_each(note, &caveats->notes)
		out_printf(out, "Note: %s\n", *note);
}

void caveats_print_json(const struct caveats *caveats, struct json *json)
{
	scoped(out) struct out verdict = {};

	print_verdict(caveats, &verdict);
	json_string(json, "narrowing", caveats->narrowing.data);
	json_string(json, "verdict_text", out_text(&verdict));
	summary_print_verdicts_json(judged(caveats), json);
	json_array(json, "notes");
	vec_each(note, &caveats->notes)
		json_string(json, NULL, *note);
	json_end_array(json);
}

void caveats_destroy(struct caveats *caveats)
{
	vec_free(&caveats->recordings);
	out_destroy(&caveats->narrowing);
	strings_destroy(&caveats->warnings);
	strings_destroy(&caveats->notes);
}
