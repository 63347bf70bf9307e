/* What a recording says of its files, outside the records of their maps. */
#pragma once

#include "format/meta.h"
#include "symbols/binary.h"

struct identities {
	struct table build_ids; /* path -> offset in the feature */
	size_t build_ids_indexed;

	VEC(struct map_identity_record) told; /* with no repeats */
	struct table by_content;
	struct table awaited;  /* pid and start -> what the next map there is */
	struct table by_inode; /* -> what its latest map of code was */

	uint64_t ended_ns; /* when the recording had ended for sure; 0: unknown */
	bool has_asked_file;
	enum saving saving;
};

/* From a MAP_IDENTITY or RECORDING_DATE record. */
void identities_learn(struct identities *identities, const struct record_header *header);
/* What was told of this map, which then lasts until the next record; or NULL. */
const struct map_identity_record *identities_claim(struct identities *identities,
						   const struct mmap_record *map, uint64_t inode,
						   bool is_code);
/* The id that the header has for a path. */
struct build_id identities_listed(struct identities *identities, const struct meta *meta,
				  struct names *names, const struct name *path);
/* The latest that a map can have been made, since 1970; 0: unknown. `time` may be 0 or NO_TIME. */
uint64_t identities_date(struct identities *identities, const struct meta *meta,
			 const struct origin *origin, uint64_t time);
enum saving identities_saving(struct identities *identities, const struct meta *meta);
void identities_destroy(struct identities *identities);
