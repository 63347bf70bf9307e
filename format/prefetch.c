#include "format/prefetch.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/thread.h"

#define MIN_FILE_BYTES (8 * MIB)
#define SLOTS 8
/* A chunk starts with room for the part of a record that ended the one before. */
#define HEADROOM_BYTES (64 * KIB)
#define PIECE_BYTES (CHUNK_BYTES - HEADROOM_BYTES)

/* Piece N of the file goes into chunks[N % SLOTS]. Only the reader's thread allocates and releases.
 */
struct prefetch {
	struct window *window;
	int fd;
	uint64_t start, pieces;
	struct chunk *chunks[SLOTS];
	uint64_t taken, read;
	bool stopped;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

static void *read_pieces(void *argument)
{
	struct prefetch *prefetch = argument;

	pthread_mutex_lock(&prefetch->lock);
	while (!prefetch->stopped) {
		uint64_t piece = prefetch->read;

		if (piece - prefetch->taken == SLOTS) {
			pthread_cond_wait(&prefetch->changed, &prefetch->lock);
			continue;
		}
		pthread_mutex_unlock(&prefetch->lock);

		bool whole = piece < prefetch->pieces &&
			     pread_all(prefetch->fd,
				       prefetch->chunks[piece % SLOTS]->data + HEADROOM_BYTES,
				       PIECE_BYTES, prefetch->start + piece * PIECE_BYTES);

		pthread_mutex_lock(&prefetch->lock);
		prefetch->read += whole;
		prefetch->stopped |= !whole;
		pthread_cond_signal(&prefetch->changed);
	}
	pthread_mutex_unlock(&prefetch->lock);
	return NULL;
}

static void prefetch_free(struct prefetch *prefetch)
{
	for (size_t i = 0; i < SLOTS; i++)
		chunk_release(prefetch->chunks[i]);
	free(prefetch);
}

struct prefetch *prefetch_start(struct window *window, int fd, uint64_t position, uint64_t end)
{
	if (end < position + MIN_FILE_BYTES)
		return NULL;

	struct prefetch *prefetch = malloc(sizeof(*prefetch));
	bool ready = true;

	if (!prefetch)
		return NULL;
	*prefetch = (struct prefetch){window,
				      fd,
				      position,
				      (end - position) / PIECE_BYTES,
				      .lock = PTHREAD_MUTEX_INITIALIZER,
				      .changed = PTHREAD_COND_INITIALIZER};
	for (size_t i = 0; i < SLOTS; i++)
		ready &= (prefetch->chunks[i] = window_new_chunk(window)) != NULL;
	if (ready && thread_start_beside(&prefetch->thread, read_pieces, prefetch))
		return prefetch;
	prefetch_free(prefetch);
	return NULL;
}

/* Puts `fresh` in the place of the next piece, and returns that; or NULL at the end. */
static struct chunk *exchange(struct prefetch *prefetch, struct chunk *fresh)
{
	struct chunk *full = NULL;

	pthread_mutex_lock(&prefetch->lock);
	while (prefetch->read == prefetch->taken && !prefetch->stopped)
		pthread_cond_wait(&prefetch->changed, &prefetch->lock);
	if (prefetch->read > prefetch->taken) {
		full = prefetch->chunks[prefetch->taken % SLOTS];
		prefetch->chunks[prefetch->taken++ % SLOTS] = fresh;
	}
	/* Waking a thread is dear, so it is left until there is a good deal to do. */
	if (prefetch->read - prefetch->taken <= SLOTS / 2)
		pthread_cond_signal(&prefetch->changed);
	pthread_mutex_unlock(&prefetch->lock);
	return full;
}

size_t prefetch_take(struct prefetch *prefetch)
{
	struct window *window = prefetch->window;
	size_t held = window_size(window);
	struct chunk *fresh = held <= HEADROOM_BYTES ? window_new_chunk(window) : NULL;
	struct chunk *full = fresh ? exchange(prefetch, fresh) : NULL;

	if (!full) {
		chunk_release(fresh);
		return 0;
	}
	window_move(window, full, HEADROOM_BYTES - held);
	window->end += PIECE_BYTES;
	return PIECE_BYTES;
}

void prefetch_stop(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	pthread_mutex_lock(&prefetch->lock);
	prefetch->stopped = true;
	pthread_cond_signal(&prefetch->changed);
	pthread_mutex_unlock(&prefetch->lock);
	pthread_join(prefetch->thread, NULL);
	prefetch_free(prefetch);
}
