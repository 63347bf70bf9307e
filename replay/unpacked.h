/*
 * An archive that is being read, as a recording with its saved objects in a temporary folder. The
 * folder is locked while it is in use, so that one that a killed reader left is known as such.
 */
#pragma once

#include "base/error.h"

struct unpacked {
	char *folder, *recording; /* NULL if the input is no archive */
	int lock;
};

MUST_USE struct sift_error *unpacked_open(struct unpacked *unpacked, const char *path);
void unpacked_destroy(struct unpacked *unpacked);
