/*
 * The binaries that the target maps: their build ids go into the header, and with --save-objects
 * the files themselves go into a folder beside the recording.
 */
#pragma once

#include "format/meta.h"

struct objects {
	bool save;
	struct table seen, ids_by_inode;
	VEC(struct build_id) ids;
	struct bytes id_records;
	VEC(struct kept_file) kept;
};

/* Of the file that a process has mapped at `start`; cached by the record's device and inode. */
struct build_id objects_build_id(struct objects *objects, const struct mmap2_record *map,
				 const char *path);
void objects_note_id(struct objects *objects, const char *path, const struct build_id *id,
		     enum cpu_mode mode);
void objects_note_map(struct objects *objects, const struct mmap2_record *map);
void objects_describe(const struct objects *objects, struct meta *meta);
/* Into `recording`.objects. */
MUST_USE struct sift_error *objects_save(const struct objects *objects, const char *recording);
void objects_destroy(struct objects *objects);
