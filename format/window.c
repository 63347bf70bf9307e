#include "format/window.h"

#include <string.h>

#define WORTHWHILE_READ_BYTES (32 * KIB)

struct sift_error *window_make_room(struct window *window, size_t wanted, size_t *room)
{
	struct chunk *old = window->chunk, *chunk = old;
	size_t held = window_size(window);

	*room = old ? (size_t)(old->data + CHUNK_BYTES - window->end) : 0;
	if (*room >= WORTHWHILE_READ_BYTES && held + *room >= wanted)
		return NULL;
	if (!old || old->references > 1) {
		chunk = window->spare ?: calloc(1, sizeof(*chunk));
		if (!chunk)
			return error_no_memory();
		window->spare = chunk->next_spare;
		chunk->references = 1;
		chunk->owner = window;
	}
	if (held)
		memmove(chunk->data, window->at, held);
	if (chunk != old)
		chunk_release(old);
	*window = (struct window){chunk, chunk->data, chunk->data + held, window->spare};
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
