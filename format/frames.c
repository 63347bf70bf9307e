#include "format/frames.h"

#include "base/cleanup.h"
#include "format/decompressor.h"

#define MAX_AHEAD 16
#define AHEAD_PER_WORKER 4
/* A smaller frame takes less time than waking a worker does. */
#define WORTH_A_JOB_BYTES (16 * KIB)

struct frame_job {
	struct job job;
	uint64_t offset;
	struct bytes input;
	ZSTD_DCtx *zstd;
	struct chunk *chunk;
	size_t start, size; /* of its place in the chunk */
	bool is_submitted, is_sound;
};

/* Only the reader's thread holds and releases chunks. */
struct frames {
	struct crew *crew;
	struct window *window;
	struct chunk *chunk; /* in which places are being given out */
	size_t given_bytes;
	size_t first, count, capacity; /* of the ring */
	struct frame_job ring[MAX_AHEAD];
};

struct frames *frames_new(struct crew *crew, struct window *window)
{
	struct frames *frames = calloc(1, sizeof(*frames));

	if (!frames)
		return NULL;
	frames->crew = crew;
	frames->window = window;
	frames->capacity = MIN(MAX_AHEAD, AHEAD_PER_WORKER * (size_t)crew_size(crew));
	return frames;
}

static void decompress(struct frame_job *frame)
{
	frame->zstd = frame->zstd ?: ZSTD_createDCtx();
	frame->is_sound =
		frame->zstd &&
		ZSTD_decompressDCtx(frame->zstd, frame->chunk->data + frame->start, frame->size,
				    frame->input.data, frame->input.size) == frame->size;
}

static void run(struct job *job, uint32_t worker)
{
	(void)worker;
	decompress((struct frame_job *)job);
}

/* Of what the data holds, if it is one whole frame with a checksum that fits in a chunk; or 0. */
static size_t usual_size(struct cursor data)
{
	const size_t packed_size = cursor_left(&data);

	if (!starts_checked_frame(data.at, packed_size) ||
	    ZSTD_findFrameCompressedSize(data.at, packed_size) != packed_size)
		return 0;

	const uint64_t size = ZSTD_getFrameContentSize(data.at, packed_size);

	return size <= CHUNK_BYTES ? (size_t)size : 0;
}

static bool give_place(struct frames *frames, struct frame_job *frame, size_t size)
{
	if (!frames->chunk || frames->given_bytes + size > CHUNK_BYTES) {
		chunk_release(frames->chunk);
		frames->chunk = window_new_chunk(frames->window);
		frames->given_bytes = 0;
	}
	if (!frames->chunk)
		return false;
	frame->chunk = chunk_hold(frames->chunk);
	frame->start = frames->given_bytes;
	frame->size = size;
	frames->given_bytes += size;
	return true;
}

bool frames_foresee(struct frames *frames, uint64_t offset, struct cursor data)
{
	if (frames->count == frames->capacity)
		return false;

	struct frame_job *frame = &frames->ring[(frames->first + frames->count) % frames->capacity];
	const size_t size = usual_size(data);

	if (!size)
		return true;
	frame->input.size = 0;
	bytes_add(&frame->input, data.at, cursor_left(&data));
	if (frame->input.failed || !give_place(frames, frame, size))
		return true;
	frames->count++;
	frame->job = (struct job){.run = run};
	frame->offset = offset;
	frame->is_submitted = size >= WORTH_A_JOB_BYTES;
	if (frame->is_submitted)
		crew_submit(frames->crew, &frame->job);
	return true;
}

static void finish(struct frames *frames, struct frame_job *frame)
{
	if (frame->is_submitted)
		crew_wait(frames->crew, &frame->job);
	frame->is_submitted = false;
}

static void drop_first(struct frames *frames)
{
	struct frame_job *frame = &frames->ring[frames->first];

	finish(frames, frame);
	chunk_release(take(frame->chunk));
	frames->first = (frames->first + 1) % frames->capacity;
	frames->count--;
}

void frames_skip_to(struct frames *frames, uint64_t offset)
{
	while (frames->count && frames->ring[frames->first].offset < offset)
		drop_first(frames);
}

bool frames_take(struct frames *frames, uint64_t offset, struct cursor data)
{
	struct frame_job *frame = &frames->ring[frames->first];

	/* A damaged record that was swapped in place may have changed the data since. */
	if (!frames->count || frame->offset != offset || frame->input.size != cursor_left(&data) ||
	    memcmp(frame->input.data, data.at, frame->input.size) != 0)
		return false;
	if (frame->is_submitted)
		finish(frames, frame);
	else
		decompress(frame);

	const bool is_sound = frame->is_sound;

	if (is_sound)
		window_show(frames->window, take(frame->chunk), frame->start, frame->size);
	drop_first(frames);
	return is_sound;
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	frames_skip_to(frames, UINT64_MAX);
	chunk_release(frames->chunk);
	array_each(frame, frames->ring) {
		bytes_destroy(&frame->input);
		ZSTD_freeDCtx(frame->zstd);
	}
	free(frames);
}
