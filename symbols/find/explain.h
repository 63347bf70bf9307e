/* Why a file's samples have no names, and a fix that works in that very case. */
#pragma once

#include "symbols/binary.h"

/* What the search for a file came across at its path. */
struct sightings {
	bool saw_unreadable, saw_other, saw_no_elf, saw_unproven;
};

/* The texts last as long as the binary. */
const char *explain_absent_file(const struct binary *binary, const struct sightings *findings);
const char *explain_absent_vdso(const struct binary *binary);
