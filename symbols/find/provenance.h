/* What a recording knows of a mapped file besides its build id, to tell it from any other. */
#pragma once

#include "format/fingerprint.h"

struct provenance {
	struct fingerprint fingerprint;
	uint64_t elf_offset; /* within the file at its path */
	bool is_sought;	 /* that is only a map's offset in a container: the start is before it */
	bool was_missed; /* by the recorder, which came too late or had no access */

	/* These are as of its first map, and are no part of its identity. */
	uint64_t mapped_at;    /* on the recording's clock */
	uint64_t not_after_ns; /* the same since 1970, at the latest; 0: unknown */
	uint64_t generation;   /* of its inode; 0: unknown */
	bool is_of_32_bits;    /* a vDSO */
	enum saving {
		SAVING_UNKNOWN,
		SAVING_NOT_ASKED,
		SAVING_ASKED, /* with --save-objects */
	} saving;
};

static inline bool provenance_equal(const struct provenance *a, const struct provenance *b)
{
	return fingerprint_equal(&a->fingerprint, &b->fingerprint) &&
	       a->elf_offset == b->elf_offset && a->is_sought == b->is_sought &&
	       a->was_missed == b->was_missed;
}
