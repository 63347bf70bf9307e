/*
 * A filter: its text, its clauses, and its decision table.
 *
 *     filter     = either {"," either}
 *     either     = both {"||" both}
 *     both       = unary {"&&" unary}
 *     unary      = "!" unary | "(" filter ")" | term operator value
 *
 * A clause is a conjunct at the top level, whether "," or "&&" joins it to the others.
 */
#pragma once

#include "base/vec.h"
#include "filter/table.h"
#include "format/sample.h"

#define FILTER_MAX_DEPTH 64
#define FILTER_MAX_TEXT_BYTES 30000

struct filter {
	char *text;
	string_vec clauses;
	VEC(struct filter_step) steps;
	string_vec cgroups;   /* the paths that it names, if it was given no resolver */
	uint32_t fields;      /* FIELD_BIT of each that it reads */
	uint64_t sample_type; /* what an event must sample for it */
};

/* Gives the number that FIELD_CGROUP has for samples in the cgroup with this path. */
typedef struct sift_error *cgroup_resolver(const char *path, uint64_t *id);

/* With no resolver, the filter numbers the cgroups itself: see filter_cgroup(). */
MUST_USE struct sift_error *filter_parse(struct filter *filter, const char *text,
					 cgroup_resolver *resolve);
/* The number of the cgroup with this path, which is 0 for all that the filter doesn't name. */
uint64_t filter_cgroup(const struct filter *filter, const char *path);
void filter_destroy(struct filter *filter);

/* The name of a term that reads one of these fields, or needs one of these sample types. */
const char *filter_term_name(uint32_t fields, uint64_t sample_type);

/* What a filter may ask about a sample's task. */
struct filter_task {
	const char *comm;
	uint64_t uid, gid, cgroup;
	uint32_t unknown; /* FIELD_BIT of each of those that could be anything */
};

#define FILTER_KEPT UINT32_MAX
/* It hangs on what is unknown of the task. */
#define FILTER_UNDECIDED (UINT32_MAX - 1)

/* The first clause that is known to fail, or FILTER_KEPT, or FILTER_UNDECIDED. */
uint32_t filter_judge(const struct filter *filter, const struct sample *sample,
		      const struct filter_task *task);

/* A task's name as the two words that the table compares. */
void filter_comm_words(const char *comm, __u64 words[2]);
