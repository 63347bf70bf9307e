/* The one thread that reads a recording. A consumer's hooks on that thread may call these. */
#pragma once

#include "replay/refilter.h"
#include "replay/replay.h"

const struct recording *sequencer_recording(const struct sequencer *sequencer);
/* For who rewrites a recording, rather than views it. */
struct reader *sequencer_reader(struct sequencer *sequencer);
const struct refilter *sequencer_refilter(const struct sequencer *sequencer);

/* The name that a thread has now. */
const struct name *sequencer_comm(struct sequencer *sequencer, uint32_t pid, uint32_t tid);
/* Whose code a thread has at an address of user space now; or NULL. */
const struct binary *sequencer_binary_at(struct sequencer *sequencer, uint32_t pid, uint32_t tid,
					 uint64_t address);
/* The batch that the next sample goes into, of which the consumer has made `bytes` more. */
const struct batch *sequencer_batch(struct sequencer *sequencer, size_t bytes);
/* Returns when all batches so far have been joined, so that no worker is at this recording. */
void sequencer_drain(struct sequencer *sequencer);

/* For the replay. */
struct sequencer *sequencer_new(struct replay *replay, uint32_t index);
MUST_USE struct sift_error *sequencer_open(struct sequencer *sequencer, const char *path);
MUST_USE struct sift_error *sequencer_run(struct sequencer *sequencer, bool shows_progress);
void sequencer_free(struct sequencer *sequencer);

/* For the conveyor: each trial of a batch that has come back, in order. */
void sequencer_take_verdict(struct sequencer *sequencer, const struct trial *trial);
