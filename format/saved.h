/*
 * Folders of copies: the saved objects beside a recording, and the cache. A copy appears whole or
 * not at all and is never written again, so copies may be hard links to each other. An original
 * may be rewritten in place, so it is never linked to. Those that return int give 0 or an errno.
 */
#pragma once

#include "format/fingerprint.h"

/* An open file, as it was when it proved to be the right one. */
struct original {
	int fd;
	struct extent extent;
	struct timespec modified;
	bool may_grow; /* as a JIT's files do */
};

/* RECORDING.objects, which is made if `make`; or -1 with errno. */
int saved_open(const char *recording, bool make);
/* The copy keeps the time of change. ESTALE if the original has changed. */
MUST_USE int saved_put(int folder, const char *name, const struct original *original);
/* Gives the recording `to` what `from` has, too. */
MUST_USE int saved_share(const char *from, const char *to);
/* For a recording that has been renamed: its objects take the place of those of `to`. */
void saved_move(const char *from, const char *to);
void saved_remove(const char *recording);
/* With all that is in it. Links are not followed. */
void remove_folder(int parent, const char *path);
