/*
 * A wait that is under way when a file or a stretch of a window ends comes in pieces. A filter's
 * `period` means the whole wait, so the inputs are read once beforehand to join the pieces up.
 */
#pragma once

#include "base/vec.h"
#include "format/waits.h"

struct wait_piece {
	uint64_t thread; /* its pid and tid */
	uint64_t start_ns, end_ns, whole_ns;
	uint16_t flags; /* enum wait_flags */
};

typedef VEC(struct wait_piece) wait_pieces;

/* Adds none from a pipe, or from a file that can't be read, of which its reader will tell. */
void wait_pieces_add_file(wait_pieces *pieces, const char *path);
/* After the last file. */
void wait_pieces_join(wait_pieces *pieces);
/* Of a piece, as much of its wait as the inputs hold. Of any other sample, its period. */
uint64_t wait_pieces_whole_ns(const wait_pieces *pieces, const struct sample *sample);
