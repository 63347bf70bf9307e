/*
 * A replay of rounds that lie in memory, for as long as they keep coming. Where a sequencer reads
 * every record, this takes in only the side band and the samples that need names, so the rest cost
 * nothing. As there, what a round holds is put in time order with the round after it.
 */
#pragma once

#include "replay/rewrite/round.h"

struct live_replay;

/* The treatments must outlast it. */
struct live_replay *live_replay_new(const struct treatments *treatments,
				    const struct remarks *remarks);
/* The round must stay until none of its samples is waiting. That is so after the next one. */
void live_replay_add(struct live_replay *replay, struct round *round);
/* Works on all that wait, as if no earlier record could still come. */
void live_replay_flush(struct live_replay *replay);
/* At the end: the notes on the filters. */
void live_replay_tell_findings(struct live_replay *replay);
/* May be NULL. */
void live_replay_free(struct live_replay *replay);
