/*
 * A filter: its text, its clauses, and its decision table.
 *
 *     filter     = either {"," either}
 *     either     = both {"||" both}
 *     both       = unary {"&&" unary}
 *     unary      = "!" unary | "(" filter ")" | term operator value
 *
 * A clause is a conjunct at the top level, whether "," or "&&" joins it to the others.
 *
 * A clause is late if it needs the name of some code, or a glob that is more than a prefix: the
 * kernel can't judge it. The others are early. Each kind has a table of its own, and every command
 * runs the early one first, so a sample is blamed on the same clause whenever it is filtered.
 */
#pragma once

#include "base/vec.h"
#include "filter/pattern.h"
#include "format/sample.h"

#define FILTER_MAX_DEPTH 64
#define FILTER_MAX_TEXT_BYTES 30000
#define COMM_MAX_LENGTH 15

typedef VEC(struct filter_step) filter_steps;

struct filter {
	char *text;
	string_vec clauses;
	VEC(bool) is_late; /* by clause */
	filter_steps steps;
	filter_steps late_steps; /* a field from FIELD_COUNT on is 1 if that pattern has matched */
	VEC(struct pattern) patterns;
	VEC(const struct term *) terms; /* each once, as they were written */
	string_vec cgroups;		/* the paths that it names, if it was given no resolver */
	uint32_t fields, late_fields;	/* FIELD_BIT of each that the steps read */
	uint32_t late_kinds;		/* KIND_BIT of each term that a late pattern has */
	uint64_t sample_type;		/* what an event must sample for it, but for a stack */
};

static inline bool filter_has_late_clauses(const struct filter *filter)
{
	return filter->late_steps.count;
}

/* Gives the number that FIELD_CGROUP has for samples in the cgroup with this path. */
typedef struct sift_error *cgroup_resolver(const char *path, uint64_t *id);

/* With no resolver, the filter numbers the cgroups itself: see filter_cgroup(). */
MUST_USE struct sift_error *filter_parse(struct filter *filter, const char *text,
					 cgroup_resolver *resolve);
/*
 * For a tracepoint, whose filter is in the kernel's syntax. What commas set apart and is about sym,
 * dso or stack becomes late clauses. The rest is the first clause, if there is any, and has no
 * steps. `format` is the tracepoint's, whose own fields may have those names too.
 */
MUST_USE struct sift_error *filter_parse_for_tracepoint(struct filter *filter, const char *text,
							const char *format);
/* Does it seem to have one of the terms sym, dso and stack? It may be in either syntax. */
bool filter_text_names_code(const char *text);
/* Why the kernel refused a tracepoint's filter. `format` is the tracepoint's file of that name. */
MUST_USE struct sift_error *filter_explain_refusal(const char *text, const char *format);
/* The number of the cgroup with this path, which is 0 for all that the filter doesn't name. */
uint64_t filter_cgroup(const struct filter *filter, const char *path);
void filter_destroy(struct filter *filter);

/* The name of a term that reads one of these fields, or needs one of these sample types. */
const char *filter_term_name(uint32_t fields, uint64_t sample_type);

/* Does it ask about stacks, which the samples of this event don't have? */
bool filter_misses_stacks(const struct filter *filter, const struct perf_event_attr *attr);

/* What a filter may ask about a sample's task. */
struct filter_task {
	const char *comm;
	uint64_t uid, gid, cgroup;
	uint32_t unknown; /* FIELD_BIT of each of those that could be anything */
};

#define FILTER_KEPT UINT32_MAX
/* It hangs on what is unknown. */
#define FILTER_UNDECIDED (UINT32_MAX - 1)

static inline bool filter_drops(uint32_t verdict)
{
	return verdict != FILTER_KEPT && verdict != FILTER_UNDECIDED;
}

/* The first early clause that is known to fail, or FILTER_KEPT, or FILTER_UNDECIDED. */
uint32_t filter_judge(const struct filter *filter, const struct sample *sample,
		      const struct filter_task *task);

/*
 * The same for the late ones. `matched` is by pattern. `open_kinds` has the KIND_BIT of each term
 * of which a name may be missing, so that a pattern might have matched.
 */
uint32_t filter_judge_late(const struct filter *filter, const struct sample *sample,
			   const struct filter_task *task, const bool *matched,
			   uint32_t open_kinds);
