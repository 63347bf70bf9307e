/* Whether a file is the one that was recorded: by its build id, its fingerprint, or its age. */
#pragma once

#include "symbols/binary.h"

/* What speaks for a candidate besides its contents. */
enum standing {
	STANDING_FOUND,	  /* nothing: it is merely where the file was */
	STANDING_VOUCHED, /* the user does, with --symfs */
	STANDING_COPY,	  /* it is a copy of the ELF file that goes by the binary's own name */
};

/*
 * Opens `path` as the image's file. False with errno: ENOEXEC if it is not ELF, ESTALE if it is
 * another file, EPERM if there is no telling.
 */
MUST_USE bool proof_open(const struct binary *binary, const char *path, enum standing standing);
