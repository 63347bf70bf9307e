/* The JVMs among the target, which write a JIT map only when they are asked to. */
#pragma once

#include "base/error.h"
#include "format/records.h"

struct recorder;

struct jvms {
	bool is_open;
};

/* Before the command is forked. The rest do nothing without --jvm-map. */
MUST_USE struct sift_error *jvms_open(struct recorder *recorder);
/* Of each record that is no sample. */
void jvms_note(struct recorder *recorder, const struct record_header *header);
/* Of each sample that is kept, if `is_open`. */
void jvms_note_sample(struct recorder *recorder, uint32_t pid);
/* At each tick. Never waits. */
void jvms_tick(struct recorder *recorder);
/* Before a command is stopped, and before a file's objects are saved. Returns with the maps
 * written. */
void jvms_fetch(struct recorder *recorder);
void jvms_destroy(struct jvms *jvms);
