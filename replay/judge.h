/*
 * A judge runs the late clauses of one filter, which ask about names, on one thread. It finds names
 * and stacks for itself, so no option of a view can sway it: it spells from the linker's names,
 * sees inlined calls in any kind of stack, and has no limit of frames. A pattern is tried once on a
 * name.
 *
 * At the end, add up the judge_findings() of all the threads, and give them to findings_tell().
 */
#pragma once

#include "filter/findings.h"
#include "replay/worker.h"

struct judge;

/* The filter must outlast it. All its hits must be named by the same `struct binaries`. */
struct judge *judge_new(const struct filter *filter);
/*
 * The late clause that drops it, or FILTER_KEPT. A live JIT may list its code long after that has
 * run, so there a verdict that hangs on such a name is FILTER_UNDECIDED. The hit's worker and
 * resolver are not used.
 */
uint32_t judge_hit(struct judge *judge, const struct hit *hit, bool is_live);
/* For a sample that is judged, and so counted in the findings, by another call too. */
uint32_t judge_hit_again(struct judge *judge, const struct hit *hit);
const struct findings *judge_findings(const struct judge *judge);
/* May be NULL. */
void judge_free(struct judge *judge);
