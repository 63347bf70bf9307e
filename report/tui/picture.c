#include "report/tui/picture.h"

#include "base/cleanup.h"
#include "format/verdict_print.h"
#include "report/views/header.h"
#include "report/views/notes.h"
#include "report/views/summary.h"

struct profile_plan picture_plan(struct profile_plan least, const struct replay_options *options)
{
	least.instructions = MAX(least.instructions, INSTRUCTIONS_SAMPLED);
	least.nameless = NAMELESS_APART;
	least.details = DETAIL_COMM | DETAIL_PID | DETAIL_TID | DETAIL_CPU | DETAIL_CGROUP |
			DETAIL_TIME | DETAIL_STACKS | DETAIL_STATE | DETAIL_WAKER;
	least.merges_namesakes = options->symbols.style.is_short && least.grain == GRAIN_FUNCTION;
	return least;
}

static void add_note(void *context, const char *text)
{
	struct out *notes = context;

	out_safe_str(notes, text);
	out_char(notes, '\n');
}

/* The recordings with a warning come first. */
static void describe_verdicts(struct picture *picture)
{
	vec_each(recording, &picture->recordings)
		picture->warns |= (*recording)->verdict.warns;
	vec_each(each, &picture->recordings) {
		scoped(out) struct out name = {};

		if (picture->recordings.count > 1) {
			out_safe_str(&name, (*each)->name);
			out_str(&name, ": ");
		}
		verdict_print(&picture->verdict, &(*each)->verdict,
			      picture->warns ? VERDICT_WARNINGS : VERDICT_BRIEF, out_text(&name));
	}
}

void picture_finish(struct picture *picture, const struct replay *replay)
{
	const struct remarks notes = {add_note, &picture->notes};
	scoped(gaps) struct gaps gaps = replay_gaps(replay);

	picture->binaries = replay->workshop.binaries;
	picture->recordings = replay_recordings(replay);
	profile_finish(&picture->profile, picture->recordings, &gaps);
	describe_verdicts(picture);
	vec_each(recording, &picture->recordings) {
		if (picture->recordings.count > 1) {
			out_safe_str(&picture->details, (*recording)->name);
			out_str(&picture->details, ":\n");
		}
		summary_print(*recording, NULL, NULL, &picture->details);
		out_char(&picture->details, '\n');
		header_print(*recording, false, &picture->header);
	}
	notes_on_oddities(picture->recordings, &notes);
	notes_on_gaps(picture->recordings, &gaps, &notes);
}

void picture_remark(const struct picture *picture, const struct remarks *remarks)
{
	const struct out *texts[] = {picture->warns ? &picture->verdict : NULL, &picture->notes};

	array_each(text, texts)
		if (*text && (*text)->size)
			remark(remarks, "%.*s", (int)(*text)->size - 1, (*text)->data);
}

void picture_destroy(struct picture *picture)
{
	profile_destroy(&picture->profile);
	free(picture->stand_ins);
	out_destroy(&picture->verdict);
	out_destroy(&picture->details);
	out_destroy(&picture->notes);
	out_destroy(&picture->header);
}
