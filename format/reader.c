#include "format/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/body.h"
#include "format/describe.h"
#include "format/limits.h"

/* Each takes memory of its own for what is decompressed ahead. */
#define MAX_LANES_WITH_CREW 64
/* Into the cache. It saves a tenth of an ordered reading, and more when the rounds are large. */
#define FETCH_AHEAD_BYTES (2 * KIB)
#define FETCH_AHEAD_RECORDS 12
#define CACHE_LINE_BYTES 64

static struct sift_error *add_lane(struct reader *reader, struct byte_source *source,
				   uint64_t start, uint64_t end)
{
	struct stream stream = {
		.source = *source,
		.swapped = reader->input.swapped,
		.position = start,
		.end = end,
		.damage = &reader->damage,
		.idle = reader->options.idle,
	};

	if (!vec_try_push(&reader->lanes, (struct lane){.stream = stream}))
		return error_no_memory();
	*source = (struct byte_source){};
	return NULL;
}

static struct sift_error *add_thread_lanes(struct reader *reader, const char *directory)
{
	for (unsigned int i = 0; i < MAX_STREAMS; i++) {
		char path[PATH_MAX];
		struct stat status;

		snprintf(path, sizeof(path), "%s/data.%u", directory, i);

		const int fd = open_regular(path, &status);

		if (fd < 0)
			return errno == ENOENT ? NULL : error_os(errno, "can't open %s", path);

		scoped(source) struct byte_source source = source_of_fd(fd);

		TRY(add_lane(reader, &source, 0, (uint64_t)status.st_size));
	}
	return error_new("it has more than %d data files, which is the limit", MAX_STREAMS);
}

/* `path` is needed only of a directory. */
static struct sift_error *open_file(struct reader *reader, const char *path)
{
	const struct section *data = &reader->header.data;

	TRY(header_read(reader->input.source.fd, reader->input.swapped, &reader->header,
			&reader->meta, &reader->damage));
	if (!data->size)
		damage_note(
			&reader->damage,
			error_damaged("the data size at offset 48 is 0: the recorder was killed, "
				      "or is still running. 'perfsift convert' repairs the file"));
	TRY(add_lane(reader, &reader->input.source, data->offset,
		     data->size ? data->offset + data->size : STREAM_NO_END));
	if (reader->input.is_directory)
		return add_thread_lanes(reader, path);
	if (reader->meta.has_feature[FEATURE_DIR_FORMAT])
		return error_new("it is one file of a recording from 'perf record --threads'. Name "
				 "its directory instead");
	return NULL;
}

static struct sift_error *begin(struct reader *reader, const char *path,
				const struct reader_options *options)
{
	reader->options = *options;
	reader->order.samples_may_mix = options->samples_may_mix;
	if (reader->input.is_pipe_mode)
		TRY(add_lane(reader, &reader->input.source, sizeof(struct pipe_header),
			     STREAM_NO_END));
	else
		TRY(open_file(reader, path));
	reader->lane = reader->lanes.items;
	if (options->crew && crew_size(options->crew) > 1 &&
	    reader->lanes.count <= MAX_LANES_WITH_CREW)
		vec_each(lane, &reader->lanes)
			lane->stream.inflater.crew = options->crew;
	if (reader->lanes.count == 1)
		stream_read_ahead(&reader->lane->stream);
	return ledger_track_events(&reader->ledger, &reader->meta);
}

struct sift_error *reader_open(struct reader *reader, const char *path,
			       const struct reader_options *options)
{
	TRY(input_open(&reader->input, path));
	return begin(reader, path, options);
}

struct sift_error *reader_open_source(struct reader *reader, struct byte_source source,
				      const struct reader_options *options)
{
	TRY(input_open_source(&reader->input, source));
	return begin(reader, NULL, options);
}

/* Reading the lane that is furthest behind keeps the ordering queue nearly sorted. */
static void choose_lane(struct reader *reader)
{
	reader->lane = NULL;
	vec_each(lane, &reader->lanes)
		if (!lane->ended && (!reader->lane || lane->time < reader->lane->time))
			reader->lane = lane;
}

static enum swap swap_of(const struct reader *reader)
{
	return reader->input.swapped ? SWAP_TO_NATIVE : SWAP_NONE;
}

/* Puts a copy of the usual form in the place of a short MMAP2 record. */
static struct sift_error *widen(struct reader *reader, struct record_header **header)
{
	struct window *window = &reader->widened;
	size_t room;

	TRY(window_make_room(window, (*header)->size + SHORT_MMAP2_LACKS_BYTES, &room));

	struct mmap2_record *wide = (struct mmap2_record *)window->end;

	dialect_widen_mmap2(*header, reader->input.swapped, wide);
	window->at = window->end += wide->header.size;
	reader->held = chunk_hold(window->chunk);
	*header = &wide->header;
	return NULL;
}

/* These return why the record makes no sense, or NULL. */

static inline const char *check_sample(struct reader *reader, struct record_header *header)
{
	struct record *record = &reader->record;

	record->event = meta_event_of(&reader->meta, header, reader->input.swapped);
	if (unlikely(!record->event))
		return "it is a sample of no known event";

	const struct perf_event_attr *attr = &record->event->attr.is;

	if (unlikely(reader->input.swapped))
		sample_swap(attr, header, SWAP_TO_NATIVE);

	size_t used = sample_decode(&record->sample, attr, header);

	if (likely(used == header->size))
		return NULL;
	if (!used)
		return "it is too short for its event's sample";
	/* A newer kernel may add fields at the end. But if a record starts there, the size is
	 * wrong. */
	if (header->size % 8 || stream_record_within(&reader->lane->stream, used))
		return "it is too long for its event's sample";
	return NULL;
}

static void decode_other(struct record *record)
{
	const struct record_header *header = record->header;
	bool has_trailer =
		record->event && record_is_from_kernel(header->type) && record_kind(header->type);

	trailer_decode(&record->sample, has_trailer ? &record->event->attr.is : NULL, header);
	/* The two begin alike. */
	if (header->type == RECORD_FILTERED_SAMPLES || header->type == RECORD_LOSS_SPAN) {
		record->sample.time = record_as(filtered, header)->time;
		record->sample.cpu = record_as(filtered, header)->cpu;
	}
	if (header->type == RECORD_MAP_IDENTITY)
		record->sample.time = record_as(map_identity, header)->time;
	if (header->type == RECORD_THREAD_TIMES) {
		record->sample.time = record_as(thread_times, header)->time;
		record->sample.pid = record_as(thread_times, header)->pid;
		record->sample.tid = record_as(thread_times, header)->tid;
	}
}

static const char *check_other(struct reader *reader, struct record_header *header)
{
	struct record *record = &reader->record;

	record->event = record_is_from_kernel(header->type)
				? meta_event_of(&reader->meta, header, reader->input.swapped)
				: NULL;
	if (!body_walk(header, record->event ? &record->event->attr.is : NULL, swap_of(reader)))
		return "it doesn't hold what its type says";
	record->header = body_unwrap(header) ?: header;
	if (record_is_extended(record->header->type)) {
		record->event =
			meta_event_by_id(&reader->meta, record_as(filtered, record->header)->id);
		if (!record->event)
			return "it names no known event";
	}
	decode_other(record);
	return NULL;
}

/* Reading a payload moves the window, so the record's chunk is held. */
static struct sift_error *read_payload(struct reader *reader, uint64_t size, struct bytes *into)
{
	struct stream *stream = &reader->lane->stream;

	reader->held = chunk_hold(stream->current->chunk);
	if (into && size > MAX_FEATURE_BYTES)
		return error_new("the record at offset %" PRIu64 " has more than %zu MiB of data, "
				 "which is the limit",
				 stream->offset, MAX_FEATURE_BYTES / MIB);
	return stream_payload(stream, size, into);
}

static struct sift_error *learn_from(struct reader *reader, const struct record_header *header)
{
	switch (header->type) {
	case RECORD_TRACING_DATA:
		if (dialect_holds_payload(record_as(tracing_data, header)))
			break;
		return read_payload(reader, record_as(tracing_data, header)->payload_size,
				    meta_set_feature(&reader->meta, FEATURE_TRACING_DATA));
	case RECORD_AUXTRACE:
		reader->payload.size = 0;
		reader->aux_bytes += record_as(auxtrace, header)->payload_size;
		return read_payload(reader, record_as(auxtrace, header)->payload_size,
				    reader->options.keep_payloads ? &reader->payload : NULL);
	case RECORD_FILTER_DESC:
		/* Once it has samples, other threads may be reading this. */
		if (!reader->ledger.accounts.items[reader->record.event->index].kept)
			reader->record.event->is_unwound =
				record_as(filter_desc, header)->flags & DESC_UNWOUND;
		break;
	case RECORD_FINISHED_ROUND:
		return reader->lanes.count == 1 ? order_end_round(&reader->order) : NULL;
	default:
		break;
	}
	TRY(damage_note(&reader->damage, dialect_take_record(&reader->dialect, &reader->meta,
							     header, reader->input.swapped)));
	TRY(damage_note(&reader->damage,
			describe_take_record(&reader->meta, header, reader->input.swapped)));
	return ledger_track_events(&reader->ledger, &reader->meta);
}

/* Leaves the next record of the input in reader->record, with no header at the end. */
static inline struct sift_error *read_unordered(struct reader *reader)
{
	struct record *record = &reader->record;

	for (record->header = NULL; reader->lane;) {
		struct stream *stream = &reader->lane->stream;
		struct record_header *header;

		TRY(stream_next(stream, &header));
		record->header = header;
		if (unlikely(!header)) {
			reader->lane->ended = true;
			choose_lane(reader);
			continue;
		}
		if (unlikely(header->type == RECORD_MMAP2) && dialect_is_short_mmap2(header))
			TRY(widen(reader, &header));

		const char *fault = likely(header->type == RECORD_SAMPLE)
					    ? check_sample(reader, header)
					    : check_other(reader, header);

		if (unlikely(fault)) {
			chunk_release(take(reader->held));
			TRY(stream_reject(stream, fault));
			continue;
		}
		record->offset = stream->offset;
		if (likely(header->type == RECORD_SAMPLE)) {
			ledger_add_sample(&reader->ledger, record->event, record->sample.period);
			return NULL;
		}
		if (!record_is_from_kernel(header->type))
			TRY(learn_from(reader, record->header));
		return ledger_add(&reader->ledger, &reader->meta, record->header, record->event,
				  record->sample.time);
	}
	return NULL;
}

static inline void prefetch_lines(const uint8_t *start, size_t count)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(start + i * CACHE_LINE_BYTES);
}

static bool is_timed(uint64_t time)
{
	return time && time != NO_TIME;
}

static struct sift_error *enqueue(struct reader *reader)
{
	const struct record *record = &reader->record;
	struct lane *lane = reader->lane;
	struct queued queued = {record->sample.time, record->offset, record->header, record->event,
				reader_chunk(reader)};
	bool lane_is_ahead = reader->lanes.count > 1 && queued.time > lane->time + NS_PER_MS;

	if (lane_is_ahead) {
		lane->time = queued.time;
		choose_lane(reader);
	}
	return order_push(&reader->order, &queued);
}

/*
 * Does for the plain samples that are at hand what read_unordered() and enqueue() do, at half the
 * cost. It stops at anything else, and before the ordering limit.
 */
static void enqueue_samples(struct reader *reader)
{
	struct stream *stream = &reader->lane->stream;
	const struct record_header *header, *last = NULL;
	struct cursor bytes = stream_at_hand(stream);

	while ((header = whole_sample_at(bytes)) && order_has_room(&reader->order, header)) {
		struct event *event = meta_event_of(&reader->meta, header, false);
		uint64_t time, period;

		/* Only a sample tells where the next is, so a cache miss stalls everything. */
		prefetch_lines(bytes.at + FETCH_AHEAD_BYTES, 4);
		if (unlikely(!event))
			break;
		if (unlikely(reader->skim.attr != &event->attr.is))
			reader->skim = skim_for(&event->attr.is);
		if (!skim_sample(&reader->skim, header, &time, &period) || !is_timed(time))
			break;
		ledger_add_sample(&reader->ledger, event, period);
		order_add(&reader->order, &(struct queued){time, stream_offset_of(stream, bytes.at),
							   header, event, stream->current->chunk});
		bytes.at += header->size;
		last = header;
	}
	if (last)
		stream_skip_to(stream, last);
}

static inline void dequeue(struct reader *reader)
{
	const struct queued *queued = order_pop(&reader->order);
	const struct queued *ahead = order_peek(&reader->order, FETCH_AHEAD_RECORDS);
	struct record *record = &reader->record;

	if (ahead)
		prefetch_lines((const uint8_t *)ahead->header, 2);
	reader->held = queued->chunk;
	record->header = queued->header;
	record->event = queued->event;
	record->offset = queued->offset;
	if (likely(queued->header->type == RECORD_SAMPLE))
		sample_decode(&record->sample, &queued->event->attr.is, queued->header);
	else
		decode_other(record);
}

/* With no record ready in the ordering. One that has no time passes it by. */
__attribute__((noinline)) static struct sift_error *read_until_ready(struct reader *reader)
{
	const struct record *record = &reader->record;

	while (!order_has_ready(&reader->order)) {
		if (reader->lane && reader->lanes.count == 1)
			enqueue_samples(reader);
		TRY(read_unordered(reader));
		if (!record->header && reader->ended)
			return NULL;
		if (!record->header) {
			reader->ended = true;
			TRY(order_release_all(&reader->order));
		} else if (!is_timed(record->sample.time)) {
			return NULL;
		} else {
			TRY(enqueue(reader));
			chunk_release(take(reader->held));
		}
	}
	dequeue(reader);
	return NULL;
}

static inline struct sift_error *read_ordered(struct reader *reader)
{
	if (unlikely(!order_has_ready(&reader->order)))
		return read_until_ready(reader);
	dequeue(reader);
	return NULL;
}

struct sift_error *reader_next(struct reader *reader, const struct record **record)
{
	chunk_release(take(reader->held));
	*record = NULL;
	TRY(reader->options.ordered ? read_ordered(reader) : read_unordered(reader));
	if (likely(reader->record.header))
		*record = &reader->record;
	return NULL;
}

bool reader_is_complete(const struct reader *reader)
{
	return !reader->damage.places && !ledger_is_unfinished(&reader->ledger) &&
	       reader->meta.events.count;
}

struct sift_error *reader_damage(const struct reader *reader)
{
	uint64_t total, offset = reader_progress(reader, &total);

	if (reader->damage.places || reader_is_complete(reader))
		return damage_report(&reader->damage);
	if (!reader->meta.events.count)
		return error_damaged("the recording is cut short at offset %" PRIu64
				     ", before its first event",
				     offset);
	return error_damaged("the recording is cut short at offset %" PRIu64 ", before its closing "
			     "totals: the recorder was killed, couldn't write, or is still running",
			     offset);
}

uint64_t reader_progress(const struct reader *reader, uint64_t *total)
{
	uint64_t done = 0;

	*total = 0;
	vec_each(lane, &reader->lanes) {
		done += lane->stream.position;
		*total += lane->stream.end == STREAM_NO_END ? 0 : lane->stream.end;
	}
	return done;
}

void reader_close(struct reader *reader)
{
	source_destroy(&reader->input.source);
	chunk_release(take(reader->held));
	order_destroy(&reader->order);
	window_destroy(&reader->widened);
	vec_each(lane, &reader->lanes)
		stream_destroy(&lane->stream);
	bytes_destroy(&reader->payload);
}

void reader_destroy(struct reader *reader)
{
	reader_close(reader);
	dialect_destroy(&reader->dialect);
	vec_free(&reader->lanes);
	damage_destroy(&reader->damage);
	ledger_destroy(&reader->ledger);
	meta_destroy(&reader->meta);
}
