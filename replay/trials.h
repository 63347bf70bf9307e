/*
 * How a replay runs late clauses. The sequencer puts each sample on trial, and adds its hits to the
 * batch as if it were kept. A worker judges them, and takes out the hits of those that it drops
 * before the consumer sees any. The verdicts go back to the sequencer with the batch.
 */
#pragma once

#include "filter/filter.h"
#include "replay/replay.h"

/* On a worker. */
void trials_judge(struct batch *batch, struct worker *worker, const struct filter *filter);
/* At the end of a replay: the notes on its filter, from all its sequencers and workers. */
void trials_tell_findings(struct replay *replay);
/* For who writes what was kept: fails if a sample was dropped for want of a binary, unless forced.
 */
MUST_USE struct sift_error *trials_check_binaries(const struct replay *replay);
