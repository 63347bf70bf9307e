/*
 * A lens changes what a sample counts as, before it is added to a profile. It may cut its stack,
 * leave it out, weigh it otherwise, or make a sample of each of its branches. And it may tell
 * samples apart by *facets*: what neither task nor place says, such as a tracepoint's field or the
 * cache that a load hit. A facet is text, and all of a sample's are one name, with a line for each.
 *
 * A profile without a lens pays nothing for any of this.
 */
#pragma once

#include <regex.h>

#include "replay/worker.h"

enum lens_mode {
	LENS_SAMPLES,
	LENS_BRANCHES,
	LENS_MEMORY, /* a sample weighs its latency */
};

/* What a facet is taken of. */
struct facet_subject {
	const struct hit *hit;
	const struct branch *branch; /* under LENS_BRANCHES */
	const struct name *parent;   /* the innermost function that fits the lens's; or NULL */
	const struct facet *facet;
};

struct facet {
	/* What it prints may hold any byte. */
	void (*print)(struct out *out, const struct facet_subject *subject);
	char *field, *event; /* of a tracepoint; the second may be NULL */
	bool is_raw;
};

struct lens {
	enum lens_mode mode;
	VEC(struct facet) facets;
	regex_t *parent, *last_callee; /* each may be NULL */
	bool needs_parent;	       /* other samples count only toward the total */
	bool hides_unresolved;
	bool has_socket; /* likewise, those of other sockets */
	uint64_t socket;
};

MUST_USE struct sift_error *lens_compile(regex_t **regex, const char *text, const char *option);
void lens_forget_facets(struct lens *lens);
void lens_destroy(struct lens *lens);

static inline bool lens_is_clear(const struct lens *lens)
{
	return !lens->mode && !lens->facets.count && !lens->parent && !lens->last_callee &&
	       !lens->hides_unresolved && !lens->has_socket;
}

/* One worker's view of one sample. */
struct lens_view {
	const struct lens *lens;
	struct names *names;

	struct frame own;
	VEC(struct frame) frames; /* the innermost first */
	bool truncated, is_chosen;
	uint64_t period;
	const struct name *facets; /* NULL if the lens has none */

	struct table parents, last_callees; /* by a name's id: does it fit? */
	struct out text, cell;
};

/* How many samples a hit counts as. */
uint32_t lens_parts(const struct lens *lens, const struct hit *hit);
/* Fills the view with one of those. False if it is left out altogether. */
MUST_USE bool lens_look(struct lens_view *view, const struct hit *hit, uint32_t part,
			bool with_stack);
void lens_view_destroy(struct lens_view *view);

/* -1 if the recording doesn't tell. */
static inline int32_t hit_socket(const struct hit *hit)
{
	return hit->sample.cpu < hit->recording->sockets.count
		       ? hit->recording->sockets.items[hit->sample.cpu]
		       : -1;
}
