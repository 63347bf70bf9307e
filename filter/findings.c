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

static void tell_doubt(uint64_t samples, const char *fate, enum doubt doubt, const char *start,
		       const struct remarks *remarks)
{
	static const struct {
		const char *lack, *advice;
	} words[DOUBTS] = {
		[DOUBT_CUT_STACK] = {"whose stack stops early, and might have matched further out",
				     "says why stacks stop"},
		[DOUBT_NO_NAME] = {"with code that has no name, and might have matched",
				   "says why names are missing"},
	};

	if (samples)
		remark(remarks,
		       "%sthe filter %s %" PRIu64 " sample%s %s. Without the filter, 'perfsift "
		       "report --summary' %s",
		       start, fate, samples, samples == 1 ? "" : "s", words[doubt].lack,
		       words[doubt].advice);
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
		tell_doubt(findings->doubtful[doubt].dropped, "dropped", doubt, start, remarks);
		tell_doubt(findings->doubtful[doubt].kept, "kept", doubt, start, remarks);
	}
}

void findings_destroy(struct findings *findings)
{
	vec_each(finding, &findings->by_pattern)
		free(finding->nearest);
	vec_free(&findings->by_pattern);
}
