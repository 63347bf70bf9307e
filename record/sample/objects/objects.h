/*
 * The binaries that the target maps. Their build ids go into the header, and each map that lacks
 * one gets a record of its identity. Those of a process go into the cache once it has a sample,
 * and with --save-objects, all go into a folder beside the recording.
 */
#pragma once

#include "format/meta.h"
#include "record/sample/objects/catalog.h"
#include "record/sample/objects/jit_files.h"
#include "record/sample/record.h"

struct synthesis;

struct objects {
	const struct record_options *options;
	struct catalog catalog;
	struct jit_files jit_files;
	string_vec closed; /* the last few files of --switch-output */
	struct keeper keeper;
	bool made_folder;

	struct table listed;
	struct bytes id_records;

	/* The side band of this round, which is in order only within each ring. */
	struct bytes noted;
	VEC(struct noted_record) order;

	VEC(struct mapper) mappers;
	struct table mappers_by_pid;
	u32_vec exited;
	uint32_t sampled_pid; /* the last in this round */
};

void objects_open(struct objects *objects, const struct record_options *options);
/* Once the first file has its name, and what was there is out of the way. */
void objects_start(struct objects *objects);

void objects_note_id(struct objects *objects, const char *path, const struct build_id *id,
		     enum cpu_mode mode);
/* Of code, before its record is synthesized. The map may gain a build id. */
void objects_add_map(struct objects *objects, const struct synthesis *synthesis,
		     struct code_map *map);
/* Of each of the kernel's records that is no sample. */
void objects_note(struct objects *objects, const struct record_header *header, uint64_t time);
/* Between a round's side band and its samples. */
void objects_settle(struct objects *objects, const struct synthesis *synthesis);
void objects_keep_for(struct objects *objects, uint32_t pid);

static inline void objects_note_sample(struct objects *objects, uint32_t pid)
{
	if (unlikely(pid != objects->sampled_pid))
		objects_keep_for(objects, pid);
}

void objects_describe(const struct objects *objects, struct meta *meta);
/* `recording` is the name that the file has ended up with. It doesn't wait for the copies. */
void objects_end_file(struct objects *objects, const char *recording, bool is_last);
/* Waits for them. */
MUST_USE struct sift_error *objects_finish(struct objects *objects);
void objects_destroy(struct objects *objects);
