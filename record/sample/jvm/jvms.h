/*
 * The JVMs among the target, which write a JIT map only when they are asked to. One that we start
 * is told to write it as it ends. Any other may end with no warning, so each is also asked now and
 * then while it is being sampled, on a thread of its own, and once more when the recording ends.
 */
#pragma once

#include "base/error.h"
#include "base/remarks.h"
#include "base/table.h"
#include "base/vec.h"
#include "format/records.h"

struct recorder;

struct jvms {
	bool is_open;
	const struct remarks *remarks;
	VEC(struct jvm *) all; /* that have not been seen to end */
	struct table by_pid;
};

/* Before the command is forked. The rest do nothing without --jvm-map. */
MUST_USE struct sift_error *jvms_open(struct recorder *recorder);
/* Of each record that is no sample. */
void jvms_note(struct recorder *recorder, const struct record_header *header);
/* Of each sample that is kept, if `is_open`. */
void jvms_note_sample(struct recorder *recorder, uint32_t pid);
/* At each tick. Never waits. */
void jvms_tick(struct recorder *recorder);
/*
 * Before a command is stopped, and before a file's objects are saved. Returns with the maps
 * written, unless the recording goes on: then the rings can't wait.
 */
void jvms_fetch(struct recorder *recorder);
/* Remarks on each JVM that gave no map. */
void jvms_destroy(struct jvms *jvms);
