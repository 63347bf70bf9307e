#include "format/prefetch.h"

#include <stdlib.h>

#include "base/cpus.h"
#include "base/file.h"

#define MIN_FILE_BYTES (8 * MIB)
#define SLOTS 6
/* A chunk starts with room for the part of a record that ended the one before. */
#define HEADROOM_BYTES (64 * KIB)
#define PIECE_BYTES (CHUNK_BYTES - HEADROOM_BYTES)

struct piece {
	struct job job;
	struct chunk *chunk;
	uint64_t position;
	int fd;
	bool is_whole;
};

/* Piece N of the file is in slots[N % SLOTS]. Only the reader's thread allocates and releases. */
struct prefetch {
	struct window *window;
	struct crew *crew, *own_crew;
	int fd;
	uint64_t start, pieces;
	uint64_t asked, taken;
	struct piece slots[SLOTS];
};

static void read_piece(struct job *job, uint32_t worker)
{
	struct piece *piece = (struct piece *)job;

	(void)worker;
	piece->is_whole = pread_all(piece->fd, piece->chunk->data + HEADROOM_BYTES, PIECE_BYTES,
				    piece->position);
}

static bool has_second_cpu(void)
{
	const struct affinity affinity = affinity_get();

	return affinity_count(&affinity) > 1;
}

struct prefetch *prefetch_start(struct window *window, struct crew *crew, int fd, uint64_t position,
				uint64_t end)
{
	if (end < position + MIN_FILE_BYTES || (!crew && !has_second_cpu()))
		return NULL;

	struct prefetch *prefetch = malloc(sizeof(*prefetch));
	struct crew *own = crew || !prefetch ? NULL : crew_new(2);

	if (!prefetch || (!crew && !own)) {
		free(prefetch);
		return NULL;
	}
	*prefetch = (struct prefetch){window, crew ?: own, own,
				      fd,     position,	   (end - position) / PIECE_BYTES};
	return prefetch;
}

static void ask(struct prefetch *prefetch)
{
	for (; prefetch->asked < MIN(prefetch->pieces, prefetch->taken + SLOTS);
	     prefetch->asked++) {
		struct piece *piece = &prefetch->slots[prefetch->asked % SLOTS];

		*piece = (struct piece){{read_piece},
					window_new_chunk(prefetch->window),
					prefetch->start + prefetch->asked * PIECE_BYTES,
					prefetch->fd};
		if (!piece->chunk)
			return;
		crew_submit(prefetch->crew, &piece->job);
	}
}

size_t prefetch_take(struct prefetch *prefetch)
{
	struct window *window = prefetch->window;
	struct piece *piece = &prefetch->slots[prefetch->taken % SLOTS];
	const size_t held = window_size(window);

	ask(prefetch);
	if (prefetch->taken == prefetch->asked || held > HEADROOM_BYTES)
		return 0;
	crew_wait(prefetch->crew, &piece->job);
	if (!piece->is_whole)
		return 0;
	prefetch->taken++;
	window_move(window, piece->chunk, HEADROOM_BYTES - held);
	window->end += PIECE_BYTES;
	return PIECE_BYTES;
}

void prefetch_stop(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	for (; prefetch->taken < prefetch->asked; prefetch->taken++) {
		const struct piece *piece = &prefetch->slots[prefetch->taken % SLOTS];

		crew_wait(prefetch->crew, &piece->job);
		chunk_release(piece->chunk);
	}
	crew_free(prefetch->own_crew);
	free(prefetch);
}
