#include "filter/findings.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/out.h"

struct finding {
	bool was_tried, has_matched;
	uint32_t distance;
	char *nearest; /* or NULL */
};

static void offer(struct finding *finding, const char *name, uint32_t distance)
{
	if (distance == PATTERN_FAR ||
	    (finding->nearest &&
	     (COMPARE(distance, finding->distance) ?: strcmp(name, finding->nearest)) >= 0))
		return;
	free(finding->nearest);
	finding->nearest = xstrdup(name);
	finding->distance = distance;
}

bool findings_try(struct findings *findings, const struct filter *filter, uint32_t pattern,
		  const struct spellings *name)
{
	const struct pattern *tried = &filter->patterns.items[pattern];
	const bool matches = pattern_matches(tried, name);
	const char *spelt = pattern_spelling(tried, name);

	vec_extend(&findings->by_pattern, pattern + 1);

	struct finding *finding = &findings->by_pattern.items[pattern];

	finding->was_tried = true;
	finding->has_matched |= matches;
	if (!finding->has_matched)
		offer(finding, spelt, pattern_distance(tried, spelt));
	return matches;
}

void findings_try_early(struct findings *findings, const struct filter *filter, const char *comm)
{
	char kept[COMM_MAX_LENGTH + 1] = {};

	memcpy(kept, comm, strnlen(comm, COMM_MAX_LENGTH));
	for (uint32_t i = 0; i < filter->patterns.count; i++)
		if (!filter->patterns.items[i].is_late)
			findings_try(findings, filter, i, &(struct spellings){{kept}});
}

void findings_offer_missing(struct findings *findings, const char *missing)
{
	if (!missing || (findings->missing && strcmp(missing, findings->missing) >= 0))
		return;
	free(findings->missing);
	findings->missing = xstrdup(missing);
}

void findings_add(struct findings *sum, const struct findings *part)
{
	vec_extend(&sum->by_pattern, part->by_pattern.count);
	for (size_t i = 0; i < part->by_pattern.count; i++) {
		const struct finding *added = &part->by_pattern.items[i];
		struct finding *finding = &sum->by_pattern.items[i];

		finding->was_tried |= added->was_tried;
		finding->has_matched |= added->has_matched;
		if (added->nearest)
			offer(finding, added->nearest, added->distance);
	}
	findings_offer_missing(sum, part->missing);
	for (enum doubt doubt = 0; doubt < DOUBTS; doubt++) {
		sum->doubtful[doubt].kept += part->doubtful[doubt].kept;
		sum->doubtful[doubt].dropped += part->doubtful[doubt].dropped;
	}
}

static void tell_unmatched(const struct pattern *pattern, const char *nearest, const char *start,
			   const struct remarks *remarks)
{
	scoped(out) struct out text = {};

	out_printf(&text, "%sin the filter's '%s', '%s' never matched any name", start,
		   pattern->text, pattern->value);
	if (nearest)
		out_printf(&text, ". The nearest is '%s'", nearest);
	if (!pattern->is_glob && strchr(pattern->value, '*') && !strchr(pattern->value, '('))
		out_str(&text, ". For a glob, use ~");
	remark(remarks, "%s", out_text(&text));
}

static void tell_doubt(const struct findings *findings, enum doubt doubt, bool of_kept,
		       const char *start, const struct remarks *remarks)
{
	static const char *const words[DOUBTS] = {
		[DOUBT_UNLISTED] =
			"with JIT code that had no name, and might have matched. Once the "
			"JIT has listed its code, report and script can judge those",
		[DOUBT_NO_FILE] = "with code whose binary is not at hand, and might have matched: ",
		[DOUBT_CUT_STACK] =
			"whose stack stops early, and might have matched further out. "
			"Without the filter, 'perfsift report --summary' says why stacks stop",
		[DOUBT_SKIPPED_CALLER] =
			"whose chain skips the caller of a function without a "
			"frame, and might have matched there. Record with --call-graph full",
		[DOUBT_NO_NAME] = "with code that has no name, and might have matched. Without the "
				  "filter, 'perfsift report --summary' says why names are missing",
	};
	const struct doubtful *doubtful = &findings->doubtful[doubt];
	const uint64_t samples = of_kept ? doubtful->kept : doubtful->dropped;

	if (samples)
		remark(remarks, "%sthe filter %s %" PRIu64 " sample%s %s%s", start,
		       of_kept ? "kept" : "dropped", samples, samples == 1 ? "" : "s", words[doubt],
		       doubt == DOUBT_NO_FILE ? findings->missing : "");
}

void findings_tell(const struct findings *findings, const struct filter *filter,
		   const char *subject, const struct remarks *remarks)
{
	scoped(memory) char *start = subject ? xformat("%s: ", subject) : xstrdup("");

	for (size_t i = 0; i < findings->by_pattern.count; i++) {
		const struct finding *finding = &findings->by_pattern.items[i];

		if (finding->was_tried && !finding->has_matched)
			tell_unmatched(&filter->patterns.items[i], finding->nearest, start,
				       remarks);
	}
	for (enum doubt doubt = 0; doubt < DOUBTS; doubt++) {
		tell_doubt(findings, doubt, false, start, remarks);
		tell_doubt(findings, doubt, true, start, remarks);
	}
}

void findings_destroy(struct findings *findings)
{
	vec_each(finding, &findings->by_pattern)
		free(finding->nearest);
	vec_free(&findings->by_pattern);
	free(findings->missing);
}
