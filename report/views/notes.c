#include "report/views/notes.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/views/threads.h"
#include "symbols/dwarf/split_dwarf.h"

static void note_verdict(const struct recording *recording, const struct remarks *remarks)
{
	scoped(out) struct out text = {};

	verdict_print(&text, &recording->verdict, VERDICT_WARNINGS, "");
	for (const char *line = out_text(&text), *end; (end = strchr(line, '\n')); line = end + 1)
		remark(remarks, "%s: %.*s", recording->name, (int)(end - line), line);
}

void notes_on_recordings(struct recordings recordings, const struct remarks *remarks)
{
	vec_each(recording, &recordings)
		note_verdict(*recording, remarks);
	notes_on_oddities(recordings, remarks);
}

static void note_repeats(struct recordings recordings, const struct remarks *remarks)
{
	uint64_t samples = 0;

	vec_each(recording, &recordings) {
		vec_each(repeats, &(*recording)->repeats)
			samples += repeats->kept;
	}
	if (samples)
		remark(remarks,
		       "the snapshots overlap: %" PRIu64 " samples were passed over, as an earlier "
		       "file of the same recorder holds them too",
		       samples);
}

void notes_on_oddities(struct recordings recordings, const struct remarks *remarks)
{
	note_repeats(recordings, remarks);
	vec_each(each, &recordings) {
		const struct recording *recording = *each;

		notes_on_waits(recording, remarks);
		if (recording->aux_bytes)
			remark(remarks,
			       "%s: %" PRIu64 " bytes of AUX data (a hardware trace) were skipped. "
			       "perf decodes those",
			       recording->name, recording->aux_bytes);
		if (recording->misplaced_records)
			remark(remarks,
			       "%s: %" PRIu64
			       " records were too far out of order to be put in their place",
			       recording->name, recording->misplaced_records);
	}
}

static void note_unnamed(const struct remarks *remarks, uint64_t samples, uint64_t total,
			 const char *where, const char *why)
{
	if (percent_of(samples, total) > NOTEWORTHY_PERCENT)
		remark(remarks, "%s of samples have no name in %s: %s",
		       share_text(share_of(samples, total)).text, where, why);
}

void notes_on_gaps(struct recordings recordings, const struct gaps *gaps,
		   const struct remarks *remarks)
{
	scoped(table) struct table noted = {};

	notes_on_stacks(recordings, &gaps->ends, remarks);
	vec_each(recording, &recordings) {
		vec_each(each, &(*recording)->binaries) {
			const struct binary *binary = *each;

			if (table_get(&noted, binary->index) != TABLE_NONE)
				continue;
			table_add(&noted, binary->index, 0);
			split_dwarf_note(binary, remarks);
			if (binary->index < gaps->unnamed.count)
				note_unnamed(remarks, gaps->unnamed.items[binary->index],
					     gaps->located, binary->is.path->raw,
					     binary_explain(binary));
		}
	}
	note_unnamed(remarks, gaps->unmapped_in_kernel, gaps->located, "the kernel",
		     "the recording has no map of it there. Record as root. Of a module that is "
		     "loaded meanwhile, only perfsift records one");
	note_unnamed(remarks, gaps->unmapped, gaps->located, "any binary",
		     "the recording has no map for their addresses. Check for lost side-band "
		     "records with --summary");
}
