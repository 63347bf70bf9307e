#include "format/stream.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "format/layout.h"
#include "format/limits.h"
#include "format/unwound.h"

#define HEADER_BYTES sizeof(struct record_header)
/* How many believable records in a row show that we are back in step. */
#define CHAIN_LENGTH 3
#define AUXTRACE_BYTES 48
/* Of compressed records, for a crew to work on. The window is moved each time it falls below. */
#define LOOK_AHEAD_BYTES (CHUNK_BYTES / 2)

static ssize_t read_some(struct stream *stream, uint8_t *into, size_t size)
{
	if (stream->idle.call && !source_wait(&stream->source, excess(stream->next_idle_ns,
								      clock_ns(CLOCK_MONOTONIC)))) {
		stream->idle.call(stream->idle.context);
		stream->next_idle_ns = clock_ns(CLOCK_MONOTONIC) + IDLE_INTERVAL_NS;
	}
	return source_read(&stream->source, into, size, stream->position);
}

/* One read, towards a window of `wanted` bytes. */
static struct sift_error *read_more(struct stream *stream, size_t wanted)
{
	size_t room;

	prefetch_stop(take(stream->prefetch));
	TRY(window_make_room(&stream->plain, wanted, &room));
	room = (size_t)MIN(room, stream->end - stream->position);

	ssize_t got = room ? read_some(stream, stream->plain.end, room) : 0;

	if (got < 0)
		return error_os(errno, "can't read at offset %" PRIu64, stream->position);
	stream->plain.end += got;
	stream->position += (uint64_t)got;
	stream->at_end = !got;
	return NULL;
}

static struct sift_error *fetch(struct stream *stream, size_t wanted)
{
	while (window_size(&stream->plain) < wanted && !stream->at_end) {
		size_t ahead = stream->prefetch ? prefetch_take(stream->prefetch) : 0;

		stream->position += ahead;
		if (!ahead)
			TRY(read_more(stream, wanted));
	}
	return NULL;
}

/* Never waits. An error is left for the read that needs those bytes. */
static void fetch_what_is_there(struct stream *stream, size_t wanted)
{
	while (window_size(&stream->plain) < wanted && !stream->at_end &&
	       source_wait(&stream->source, 0) && succeeded(read_more(stream, wanted)))
		continue;
}

void stream_read_ahead(struct stream *stream)
{
	struct stat status;

	if (stream->source.kind == SOURCE_FILE && fstat(stream->source.fd, &status) == 0)
		stream->prefetch = prefetch_start(&stream->plain, stream->inflater.crew,
						  stream->source.fd, stream->position,
						  MIN(stream->end, (uint64_t)status.st_size));
}

/* Of an error from the inflater. */
static struct sift_error *note_bad_frame(struct stream *stream, struct sift_error *error)
{
	if (!error || error->kind != SIFT_ERROR_DAMAGED)
		return error;

	scoped(error) struct sift_error *reason = error;

	stream->damage->skipped_bytes += stream->inflater.skipped_bytes;
	return damage_note(stream->damage, error_damaged("the compressed record at offset %" PRIu64
							 " is damaged: %s",
							 stream->offset, reason->message));
}

static struct sift_error *inflate(struct stream *stream, size_t wanted)
{
	struct inflater *inflater = &stream->inflater;

	while (window_size(&inflater->window) < wanted && !inflater_is_hungry(inflater)) {
		TRY(note_bad_frame(stream, inflater_read(inflater, wanted)));
		if (inflater->record_bytes > MAX_INFLATED_BYTES)
			return error_new("the compressed record at offset %" PRIu64
					 " holds more than %zu MiB, which is the limit",
					 stream->offset, MAX_INFLATED_BYTES / MIB);
	}
	return NULL;
}

/* Tries to make the window hold `wanted` bytes. */
static inline struct sift_error *fill(struct stream *stream, struct window *window, size_t wanted)
{
	if (likely(window_size(window) >= wanted))
		return NULL;
	return window == &stream->plain ? fetch(stream, wanted) : inflate(stream, wanted);
}

static inline struct record_header header_at(const struct stream *stream, const uint8_t *at)
{
	struct record_header header = *(const struct record_header *)at;

	if (unlikely(stream->swapped))
		swap_record_header(&header);
	return header;
}

static bool is_believable(struct record_header header)
{
	const struct record_kind *kind = record_kind(header.type);

	if (!kind || header.size < kind->min_size)
		return false;
	/* What follows these can't vouch for them, and a false one would swallow the rest. */
	if (record_has_payload(header.type))
		return !header.misc && header.size <= AUXTRACE_BYTES && header.size % 4 == 0;
	if (header.type == RECORD_SAMPLE && unwound_by(&header) != UNWOUND_NOT)
		header.misc &= (uint16_t)~UNWOUND_BITS;
	return !record_is_from_kernel(header.type) ||
	       (header.size % 8 == 0 && (header.misc & 0x0ff8) == 0 &&
		(header.type != RECORD_SAMPLE || header.size > HEADER_BYTES));
}

/* Do believable records follow each other from `at` in the window, or make up all that is left? */
static struct sift_error *starts_chain(struct stream *stream, struct window *window, size_t at,
				       bool *does)
{
	*does = false;
	for (int i = 0; i < CHAIN_LENGTH; i++) {
		TRY(fill(stream, window, at + HEADER_BYTES));
		if (window_size(window) < at + HEADER_BYTES) {
			*does = i > 1 || (i && window_size(window) == at);
			return NULL;
		}

		struct record_header header = header_at(stream, window->at + at);

		if (!is_believable(header))
			return NULL;
		if (record_has_payload(header.type))
			break;
		at += header.size;
	}
	*does = true;
	return NULL;
}

/* A false header can end just where a true record starts. Then true ones lie inside it. */
static struct sift_error *hides_chain(struct stream *stream, struct window *window, size_t *at)
{
	const struct record_header header = header_at(stream, window->at);
	bool found = false;

	for (*at = 1; header.type != RECORD_EVENT_UPDATE && *at < header.size; ++*at) {
		TRY(starts_chain(stream, window, *at, &found));
		if (found)
			return NULL;
	}
	*at = 0;
	return NULL;
}

static uint64_t plain_offset(const struct stream *stream)
{
	return stream->position - window_size(&stream->plain);
}

static bool is_text(uint8_t byte)
{
	return byte >= 0x80 || isprint(byte) || isspace(byte) || byte == '\033';
}

static struct sift_error *resynchronise(struct stream *stream, struct window *window,
					const char *why)
{
	uint64_t offset = window == &stream->plain ? plain_offset(stream) : stream->offset;
	uint64_t skipped = 0;
	bool found = false, all_text = window == &stream->plain && stream->end == STREAM_NO_END;

	while (!found && window_size(window)) {
		all_text &= is_text(*window->at++);
		skipped++;
		TRY(starts_chain(stream, window, 0, &found));
	}
	for (size_t inner = found; inner; skipped += inner) {
		TRY(hides_chain(stream, window, &inner));
		window->at += inner;
	}
	/* `record -o- 2>&1` leaves the recorder's closing lines after the stream. */
	if (all_text && !found && skipped >= HEADER_BYTES) {
		stream->trailing_text_bytes = skipped;
		return NULL;
	}
	stream->damage->skipped_bytes += skipped;
	if (!why && !found) {
		stream->damage->cut_short = true;
		return damage_note(stream->damage,
				   error_damaged("the recording is cut short at offset %" PRIu64
						 ", inside the record at offset %" PRIu64,
						 stream->position, offset));
	}
	return damage_note(stream->damage,
			   error_damaged("the record at offset %" PRIu64
					 " is damaged (%s); %" PRIu64 " bytes were skipped",
					 offset, why ?: "it runs past the end", skipped));
}

struct sift_error *stream_reject(struct stream *stream, const char *why)
{
	stream->current_size = 0;
	return resynchronise(stream, stream->current, why);
}

bool stream_record_within(const struct stream *stream, size_t offset)
{
	return offset + HEADER_BYTES <= stream->current_size &&
	       is_believable(header_at(stream, stream->current->at + offset));
}

/* A type from the future is told from damage by what follows it: a known record, or the end. */
static struct sift_error *leads_somewhere(struct stream *stream, struct window *window, bool *does)
{
	*does = false;
	for (size_t at = 0; at < CHUNK_BYTES / 2;) {
		TRY(fill(stream, window, at + HEADER_BYTES));
		if (window_size(window) < at + HEADER_BYTES) {
			*does = window_size(window) >= at;
			return NULL;
		}

		struct record_header header = header_at(stream, window->at + at);

		*does = is_believable(header);
		if (*does || !header.type || header.type > UINT16_MAX || header.size < HEADER_BYTES)
			return NULL;
		at += header.size;
	}
	*does = true;
	return NULL;
}

/* Sets *size to that of the whole, sensible record at the start of the window, or to 0. */
static struct sift_error *frame(struct stream *stream, struct window *window, uint16_t *size)
{
	for (*size = 0;;) {
		TRY(fill(stream, window, HEADER_BYTES));
		if (window_size(window) < HEADER_BYTES)
			return NULL;

		struct record_header header = header_at(stream, window->at);
		bool sensible = header.size >= HEADER_BYTES;

		TRY(fill(stream, window, header.size));
		if (window_size(window) < header.size)
			return NULL;
		if (unlikely(sensible && !record_kind(header.type)))
			TRY(leads_somewhere(stream, window, &sensible));
		if (likely(sensible)) {
			*(struct record_header *)window->at = header;
			*size = header.size;
			return NULL;
		}
		TRY(resynchronise(stream, window, "its header makes no sense"));
	}
}

/* Of the record last framed. */
static struct sift_error *open_compressed(struct stream *stream)
{
	if (stream->inflater.crew)
		fetch_what_is_there(stream, LOOK_AHEAD_BYTES);

	const struct record_header *header = (const struct record_header *)stream->plain.at;
	const struct cursor data =
		compressed_data(header->type, cursor_over(header + 1, header->size - HEADER_BYTES),
				stream->swapped);
	const struct stretch following = {cursor_over(stream->plain.at + header->size,
						      window_size(&stream->plain) - header->size),
					  stream->offset + header->size, stream->swapped};

	if (data.overrun)
		return stream_reject(stream, "its compressed data doesn't fit in it");
	stream->compressed_records++;
	return note_bad_frame(stream,
			      inflater_feed(&stream->inflater, stream->offset, data, following));
}

/* One flipped bit would pass a compressed record off as another, which is stepped over in silence.
 */
static bool was_compressed(const struct record_header *header)
{
	return count_bits(header->type ^ RECORD_COMPRESSED) == 1 &&
	       header->type != RECORD_COMPRESSED2 &&
	       starts_zstd_frame((const uint8_t *)(header + 1), header->size - HEADER_BYTES);
}

static void consume_current(struct stream *stream)
{
	if (stream->current_size)
		stream->current->at += stream->current_size;
	stream->current_size = 0;
}

static struct sift_error *note_cut(struct stream *stream, const char *what_is_missing)
{
	if (stream->damage->cut_short)
		return NULL;
	stream->damage->cut_short = true;
	return damage_note(stream->damage,
			   error_damaged("the recording is cut short at offset %" PRIu64 ", %s",
					 plain_offset(stream), what_is_missing));
}

static struct sift_error *check_end(struct stream *stream)
{
	if (stream->end != STREAM_NO_END && stream->position < stream->end)
		TRY(note_cut(stream, "before the end that its header gives"));
	if (inflater_holds_back(&stream->inflater))
		TRY(note_cut(stream, "inside a compressed record"));
	stream->inflater.window.at = stream->inflater.window.end;
	return NULL;
}

static struct sift_error *next_slowly(struct stream *stream, struct record_header **record)
{
	for (*record = NULL;; consume_current(stream)) {
		stream->current = &stream->inflater.window;
		TRY(frame(stream, stream->current, &stream->current_size));
		if (stream->current_size)
			break;
		stream->current = &stream->plain;
		TRY(frame(stream, stream->current, &stream->current_size));
		if (!stream->current_size && !window_size(&stream->plain))
			return check_end(stream);
		if (!stream->current_size) {
			TRY(resynchronise(stream, &stream->plain, NULL));
			continue;
		}
		stream->offset = plain_offset(stream);

		struct record_header *header = (struct record_header *)stream->plain.at;

		if (unlikely(was_compressed(header)))
			TRY(damage_note(stream->damage,
					error_damaged("the compressed record at offset %" PRIu64
						      " has a damaged type",
						      stream->offset)));
		else if (!record_is_compressed(header->type))
			break;
		TRY(open_compressed(stream));
	}
	*record = (struct record_header *)stream->current->at;
	return NULL;
}

struct cursor stream_at_hand(const struct stream *stream)
{
	const struct window *window = stream->current;

	if (!stream->current_size || stream->swapped ||
	    (window == &stream->plain && stream->compressed_records))
		return (struct cursor){};
	return (struct cursor){window->at + stream->current_size, window->end};
}

struct sift_error *stream_next(struct stream *stream, struct record_header **record)
{
	/* Nearly always, a whole sample lies next in the same window. */
	*record = (struct record_header *)whole_sample_at(stream_at_hand(stream));
	if (likely(*record)) {
		stream_skip_to(stream, *record);
		return NULL;
	}
	consume_current(stream);
	return next_slowly(stream, record);
}

struct sift_error *stream_payload(struct stream *stream, uint64_t size, struct bytes *into)
{
	struct window *window = stream->current;

	consume_current(stream);
	while (size) {
		TRY(fill(stream, window, 1));

		size_t piece = (size_t)MIN(size, window_size(window));

		if (!piece)
			return note_cut(stream, "inside the data that follows a record");
		if (into)
			bytes_add(into, window->at, piece);
		window->at += piece;
		size -= piece;
	}
	return into ? bytes_check(into) : NULL;
}

void stream_destroy(struct stream *stream)
{
	prefetch_stop(take(stream->prefetch));
	source_destroy(&stream->source);
	window_destroy(&stream->plain);
	inflater_destroy(&stream->inflater);
}
