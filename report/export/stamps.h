/*
 * `inject`'s build ids, for a recording that was made without them. A file's id is taken only if
 * it proves to be the file that was recorded, or if the user vouches for it.
 */
#pragma once

#include "replay/sequencer.h"

enum stamping {
	STAMP_NOTHING,
	STAMP_HIT,  /* the binaries that samples or their chains are in are listed */
	STAMP_ALL,  /* all that have code mapped */
	STAMP_MAPS, /* those, and the records of their maps get the id */
};

struct known_id {
	char *path;
	struct build_id id;
};

typedef VEC(struct known_id) known_id_vec;

/* "ID PATH,ID PATH..." */
MUST_USE struct sift_error *known_ids_parse(known_id_vec *known, const char *text);
void known_ids_destroy(known_id_vec *known);

struct stamper {
	const known_id_vec *known;
	struct bytes *list; /* where the BUILD_ID records go */
	struct table seen;  /* by binary: its index in `ids` */
	VEC(struct build_id) ids;
	VEC(const struct binary *) unproven;
};

void stamper_take_sample(struct stamper *stamper, struct sequencer *sequencer,
			 const struct record *record);
/* Once the machine has learnt of the map. Returns its id, which may be empty. */
struct build_id stamper_take_map(struct stamper *stamper, struct sequencer *sequencer,
				 const struct mmap_record *map);
void stamper_tell_unproven(const struct stamper *stamper, const struct remarks *remarks);
void stamper_destroy(struct stamper *stamper);
