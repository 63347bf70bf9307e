#include "format/window.h"

#include <string.h>

#define WORTHWHILE_READ_BYTES (32 * KIB)

struct chunk *window_new_chunk(struct window *window)
{
	struct chunk *chunk = window->spare ?: calloc(1, sizeof(*chunk));

	if (!chunk)
		return NULL;
	window->spare = chunk->next_spare;
	chunk->references = 1;
	chunk->owner = window;
	return chunk;
}

void window_move(struct window *window, struct chunk *chunk, size_t offset)
{
	size_t held = window_size(window);

	if (held)
		memmove(chunk->data + offset, window->at, held);
	if (chunk != window->chunk)
		chunk_release(window->chunk);
	window->chunk = chunk;
	window->at = chunk->data + offset;
	window->end = window->at + held;
	window->is_shared = false;
}

void window_show(struct window *window, struct chunk *chunk, size_t offset, size_t size)
{
	chunk_release(window->chunk);
	window->chunk = chunk;
	window->at = chunk->data + offset;
	window->end = window->at + size;
	window->is_shared = true;
}

struct sift_error *window_make_room(struct window *window, size_t wanted, size_t *room)
{
	struct chunk *chunk = window->chunk;
	size_t held = window_size(window);

	*room = chunk && !window->is_shared ? (size_t)(chunk->data + CHUNK_BYTES - window->end) : 0;
	if (*room >= WORTHWHILE_READ_BYTES && held + *room >= wanted)
		return NULL;
	if ((!chunk || chunk->references > 1) && !(chunk = window_new_chunk(window)))
		return error_no_memory();
	window_move(window, chunk, 0);
	*room = CHUNK_BYTES - held;
	return NULL;
}

void window_destroy(struct window *window)
{
	chunk_release(window->chunk);
	for (struct chunk *chunk; (chunk = window->spare); free(chunk))
		window->spare = chunk->next_spare;
	*window = (struct window){};
}
