/*
 * A JIT's file grows without end, and a rolling recording looks at it again and again. So only what
 * is new is read, a piece at a time, and code that has been replaced is forgotten.
 */
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/jit/jit.h"

#define PIECE_BYTES (256 * KIB)
/* Of what has been read, so much is looked at again, to tell a file that was written anew. */
#define SEAM_BYTES 256
/* Without times, so many names of one address are enough to tell that a fork's is in doubt. */
#define NAMES_KEPT 3

static uint64_t seam_of(int fd, uint64_t end)
{
	uint8_t bytes[SEAM_BYTES];
	const size_t size = (size_t)MIN(end, sizeof(bytes));

	return pread_all(fd, bytes, size, end - size) ? hash_bytes(bytes, size) : 0;
}

/* `later` are those at its address that are kept, the latest first. */
static bool is_replaced(const struct jit *jit, const struct jit_code *code,
			const struct jit_code *next, size_t later, uint64_t oldest_time)
{
	if (!later)
		return false;
	if (jit->is_timed)
		return next->since <= oldest_time;
	return later >= NAMES_KEPT || equal(next->symbol.mangled, code->symbol.mangled);
}

static const uint8_t *copy_of(struct arena *arena, const void *data, size_t size)
{
	return data && size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

/* What is kept moves to a new arena, so that nothing points into the piece or the old one. */
static void compact(struct jit *jit, uint64_t oldest_time)
{
	struct jit_code *kept = jit->code.items + jit->code.count;
	struct arena arena = {};
	size_t later = 0;

	for (size_t i = jit->code.count; i--;) {
		struct jit_code code = jit->code.items[i];
		const size_t line_bytes = cursor_left(&code.lines);

		later = later && kept->symbol.start == code.symbol.start ? later : 0;
		if (is_replaced(jit, &code, kept, later, oldest_time))
			continue;
		later++;
		code.symbol.mangled =
			arena_strndup(&arena, code.symbol.mangled, strlen(code.symbol.mangled));
		code.bytes = copy_of(&arena, code.bytes, code.symbol.size);
		code.lines = cursor_over(copy_of(&arena, code.lines.at, line_bytes), line_bytes);
		if (code.frames)
			code.frames = (const struct jit_frames *)copy_of(
				&arena, code.frames, sizeof(*code.frames) + code.frames->size);
		*--kept = code;
	}
	jit->code.count -= (size_t)(kept - jit->code.items);
	memmove(jit->code.items, kept, jit->code.count * sizeof(*kept));
	arena_destroy(&jit->arena);
	jit->arena = arena;
}

/* Returns how much of it was whole. */
static size_t add_piece(struct jit *jit, char *piece, size_t size, bool is_dump)
{
	if (is_dump)
		return jit_add_dump(jit, (const uint8_t *)piece, size, !jit->followed.bytes);

	char *last = memrchr(piece, '\n', size);

	if (!last)
		return 0;
	*last = '\0';
	jit_add_map(jit, piece);
	return (size_t)(last - piece) + 1;
}

void jit_follow(struct jit *jit, int fd, const struct stat *status, bool is_dump,
		uint64_t oldest_time)
{
	struct jit_followed *followed = &jit->followed;
	const uint64_t end = (uint64_t)status->st_size;

	if (followed->inode != status->st_ino || followed->bytes > end ||
	    followed->seam != seam_of(fd, followed->bytes)) {
		jit_forget(jit);
		*followed = (struct jit_followed){.inode = status->st_ino};
	}
	/* As large as what is kept, so that compacting costs no more than reading. */
	for (size_t wanted = PIECE_BYTES; followed->bytes < end;) {
		const size_t size =
			(size_t)MIN(MAX(wanted, jit->code.count * sizeof(struct jit_code)),
				    end - followed->bytes);
		scoped(memory) char *piece = xreallocarray(NULL, size, 1);

		if (!pread_all(fd, piece, size, followed->bytes))
			break;

		const size_t used = add_piece(jit, piece, size, is_dump);

		if (!used && followed->bytes + size == end)
			break;
		wanted *= used ? 1 : 2;
		followed->bytes += used;
		if (jit->code.count)
			compact(jit, oldest_time);
	}
	followed->seam = seam_of(fd, followed->bytes);
}
