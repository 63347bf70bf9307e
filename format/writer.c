#include "format/writer.h"

#include <byteswap.h>
#include <errno.h>

#include "base/cleanup.h"
#include "format/body.h"
#include "format/describe.h"
#include "format/limits.h"

#define SALVAGED_BATCH_BYTES (16 * KIB)
/* Of the records in a zstd frame. The least fit in one compressed record even if they are random.
 */
#define LEAST_FRAME_BYTES (60 * KIB)
#define MOST_FRAME_BYTES (256 * KIB)
#define PIECE_BYTES (MAX_RECORD_BYTES - 2 * sizeof(struct record_header))
/* perf inflates each compressed record into a buffer of the size that the header names. */
#define COMPRESSION_BUFFER_BYTES (2 * MOST_FRAME_BYTES + 4 * KIB)
#define COMPRESSION_ZSTD 1
#define IDS_PER_ATTR_RECORD ((MAX_RECORD_BYTES - ATTR_KEPT_BYTES - 16) / sizeof(uint64_t))

static struct sift_error *written(int errnum)
{
	return errnum ? error_os(errnum, "can't write the recording") : NULL;
}

/* Turns what was staged since `start` into the byte order of the output. */
static void order_bytes(struct writer *writer, size_t start, const char *layout)
{
	struct bytes *staged = &writer->staged;

	if (writer->options.swapped && !staged->failed && staged->size > start)
		layout_walk(layout, staged->data + start, staged->size - start, SWAP_TO_FOREIGN);
}

static void stage_words(struct writer *writer, const void *words, size_t size)
{
	size_t start = writer->staged.size;

	bytes_add(&writer->staged, words, size);
	order_bytes(writer, start, "*8");
}

static void swap_records(const struct meta *meta, uint8_t *at, const uint8_t *end)
{
	while (at < end) {
		struct record_header *header = (struct record_header *)at;
		const struct event *event = record_is_from_kernel(header->type)
						    ? meta_event_of(meta, header, false)
						    : NULL;

		at += header->size;
		if (body_walk(header, event ? &event->attr.is : NULL, SWAP_TO_FOREIGN))
			swap_record_header(header);
	}
}

static void order_records(struct writer *writer, struct bytes *bytes, size_t start)
{
	if (writer->options.swapped && !bytes->failed && bytes->size > start)
		swap_records(writer->meta, bytes->data + start, bytes->data + bytes->size);
}

static bool writes_feature(const struct writer *writer, unsigned int feature)
{
	const struct feature_kind *kind = feature_kind(feature);

	return writer->meta->has_feature[feature] &&
	       (!writer->options.swapped || (kind && kind->layout));
}

static void stage_feature(struct writer *writer, unsigned int feature)
{
	const struct bytes *bytes = &writer->meta->features[feature];
	size_t start = writer->staged.size;

	writer->staged.failed |= bytes->failed;
	bytes_add(&writer->staged, bytes->data, bytes->size);
	if (writer->options.swapped)
		order_bytes(writer, start, feature_kind(feature)->layout);
}

static struct sift_error *choose_attr_size(const struct writer *writer, uint32_t *size)
{
	uint32_t needed = ATTR_MIN_BYTES;

	vec_each(event, &writer->meta->events)
		needed = MAX(needed, attr_smallest_size(&(*event)->attr));
	*size = writer->options.attr_size ?: needed;
	if (*size < needed)
		return error_new("the events use fields that need an attribute of %u bytes, not %u",
				 needed, *size);
	return NULL;
}

static void describe_compression(struct writer *writer)
{
	struct bytes *bytes = meta_set_feature(writer->meta, FEATURE_COMPRESSED);
	uint64_t ratio = writer->written_bytes ? writer->plain_bytes / writer->written_bytes : 0;

	writer->meta->has_feature[FEATURE_COMPRESSED] = writer->options.zstd_level != 0;
	bytes_u32(bytes, 0);
	bytes_u32(bytes, COMPRESSION_ZSTD);
	bytes_u32(bytes, (uint32_t)writer->options.zstd_level);
	bytes_u32(bytes, (uint32_t)ratio);
	bytes_u32(bytes, COMPRESSION_BUFFER_BYTES);
}

/* Pipe mode */

static struct sift_error *stage_attr_record(struct writer *writer, const struct event *event,
					    uint32_t attr_size)
{
	struct record_header header = {.type = RECORD_ATTR};
	size_t start = bytes_begin_record(&writer->staged, &header, sizeof(header));

	if (event->ids.count > IDS_PER_ATTR_RECORD)
		return error_new("a pipe can describe %zu counters of an event, and '%s' has %zu. "
				 "Write to a file",
				 IDS_PER_ATTR_RECORD, event->name, event->ids.count);
	describe_add_attr(&writer->staged, event, attr_size);
	bytes_add(&writer->staged, event->ids.items, event->ids.count * sizeof(uint64_t));
	bytes_end_record(&writer->staged, start);
	order_records(writer, &writer->staged, start);
	return NULL;
}

static void stage_feature_record(struct writer *writer, unsigned int feature)
{
	struct feature_record record = {{.type = RECORD_FEATURE}, feature};
	size_t start = bytes_begin_record(&writer->staged, &record.header, sizeof(record));

	if (feature != FEATURE_END)
		stage_feature(writer, feature);
	bytes_end_record(&writer->staged, start);
	order_records(writer, &writer->staged, start);
}

static void stage_tracing_data(struct writer *writer)
{
	const struct bytes *data = &writer->meta->features[FEATURE_TRACING_DATA];
	struct tracing_data_record record = {{.type = RECORD_TRACING_DATA},
					     (uint32_t)align_up(data->size, 8)};
	size_t start = bytes_begin_record(&writer->staged, &record.header, sizeof(record));

	bytes_end_record(&writer->staged, start);
	order_records(writer, &writer->staged, start);
	bytes_add(&writer->staged, data->data, data->size);
	bytes_pad(&writer->staged, start);
}

static void stage_build_id_records(struct writer *writer)
{
	const struct bytes *ids = &writer->meta->features[FEATURE_BUILD_ID];

	records_each(header, ids->data, ids->size) {
		size_t start = bytes_begin_record(&writer->staged, header, header->size);

		/* In a file's feature, perf leaves the type 0. */
		if (!writer->staged.failed)
			((struct record_header *)(writer->staged.data + start))->type =
				RECORD_BUILD_ID;
		bytes_end_record(&writer->staged, start);
		order_records(writer, &writer->staged, start);
	}
}

/*
 * Older perfs ended the topology before each CPU's ids, or before the dies. In a pipe, perf would
 * take a record's padding for the start of those and give up, so they are added as unknown.
 */
static void complete_topology(struct meta *meta)
{
	struct bytes *bytes = &meta->features[FEATURE_CPU_TOPOLOGY];
	struct cursor counts = meta_feature(meta, FEATURE_NRCPUS);
	struct cursor topology = meta_feature(meta, FEATURE_CPU_TOPOLOGY);
	const size_t cpus = cursor_u32(&counts), ids_bytes = 2 * cpus * sizeof(uint32_t);

	for (int lists = 0; lists < 2; lists++)
		for (uint32_t left = cursor_u32(&topology); left && !topology.overrun; left--)
			cursor_string(&topology);

	const size_t rest = cursor_left(&topology);

	if (topology.overrun || bytes->size % 8 == 0 || ids_bytes > MAX_RECORD_BYTES ||
	    (rest && rest != ids_bytes))
		return;
	for (size_t i = 0; !rest && i < 2 * cpus; i++)
		bytes_u32(bytes, UINT32_MAX);
	bytes_u32(bytes, 0);
	for (size_t i = 0; i < cpus; i++)
		bytes_u32(bytes, UINT32_MAX);
}

static struct sift_error *stage_pipe_header(struct writer *writer, uint32_t attr_size)
{
	const struct pipe_header header = {FILE_MAGIC, sizeof(header)};

	stage_words(writer, &header, sizeof(header));
	vec_each(event, &writer->meta->events)
		TRY(stage_attr_record(writer, *event, attr_size));
	complete_topology(writer->meta);
	for (unsigned int feature = FEATURE_HOSTNAME; feature < FEATURE_END; feature++)
		if (writes_feature(writer, feature) &&
		    writer->meta->features[feature].size <= MAX_RECORD_BYTES - 32)
			stage_feature_record(writer, feature);
	stage_feature_record(writer, FEATURE_END);
	if (writes_feature(writer, FEATURE_TRACING_DATA))
		stage_tracing_data(writer);
	stage_build_id_records(writer);
	return NULL;
}

/* File mode. `base` is the offset in the file at which the staged bytes will lie. */

static void stage_events(struct writer *writer, uint64_t base, uint32_t attr_size)
{
	struct section ids = {base + writer->staged.size, 0};

	vec_each(event, &writer->meta->events)
		stage_words(writer, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));
	writer->events_written = writer->meta->events.count;
	writer->header.attr_entry_size = attr_size + sizeof(ids);
	writer->header.attrs =
		(struct section){base + writer->staged.size,
				 writer->events_written * writer->header.attr_entry_size};
	vec_each(event, &writer->meta->events) {
		size_t start = writer->staged.size;

		describe_add_attr(&writer->staged, *event, attr_size);
		order_bytes(writer, start, "a");
		ids = (struct section){ids.offset + ids.size,
				       (*event)->ids.count * sizeof(uint64_t)};
		stage_words(writer, &ids, sizeof(ids));
	}
}

static void stage_features(struct writer *writer, uint64_t base)
{
	memset(writer->header.features, 0, sizeof(writer->header.features));
	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!writes_feature(writer, feature))
			continue;
		writer->header.features[feature / 64] |= BIT(feature % 64);
		writer->sections[feature] = (struct section){base + writer->staged.size,
							     writer->meta->features[feature].size};
		stage_feature(writer, feature);
		bytes_pad(&writer->staged, 0);
	}
}

static size_t stage_index(struct writer *writer)
{
	size_t start = writer->staged.size;

	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++)
		if (writer->header.features[feature / 64] & BIT(feature % 64))
			stage_words(writer, &writer->sections[feature], sizeof(struct section));
	return writer->staged.size - start;
}

static struct sift_error *write_header(struct writer *writer, struct file_header header)
{
	if (writer->options.swapped)
		layout_walk("*8", (uint8_t *)&header, sizeof(header), SWAP_TO_FOREIGN);
	return written(sink_write_at(&writer->sink, (const uint8_t *)&header, sizeof(header), 0));
}

static uint64_t data_end(const struct writer *writer)
{
	return writer->header.data.offset + writer->header.data.size;
}

/*
 * Puts `records`, the staged bytes and a new index where the old index is. All that lies past the
 * old index goes first, so that a full disk strikes while the file is still as it was.
 */
static struct sift_error *append_to_file(struct writer *writer, const uint8_t *records, size_t size)
{
	struct file_header featureless = writer->header;
	uint64_t end = data_end(writer), added = size + writer->staged.size;
	size_t index_size = stage_index(writer);
	size_t head = MIN(size, index_size), staged_head = index_size - head;
	const struct bytes *staged = &writer->staged;

	TRY(bytes_check(staged));
	TRY(written(sink_write_at(&writer->sink, records + head, size - head, end + head)));
	TRY(written(sink_write_at(&writer->sink, staged->data + staged_head,
				  staged->size - staged_head, end + size + staged_head)));
	memset(featureless.features, 0, sizeof(featureless.features));
	TRY(write_header(writer, featureless));
	TRY(written(sink_write_at(&writer->sink, records, head, end)));
	TRY(written(sink_write_at(&writer->sink, staged->data, staged_head, end + size)));
	writer->header.data.size += added;
	return write_header(writer, writer->header);
}

/* Writes `records`, and then what is staged. */
static struct sift_error *emit(struct writer *writer, const uint8_t *records, size_t size)
{
	struct sift_error *error = bytes_check(&writer->staged);
	const size_t added_bytes = size + writer->staged.size;

	if (!error && writer->options.pipe_mode)
		error = written(sink_write(&writer->sink, records, size)
					?: sink_write(&writer->sink, writer->staged.data,
						      writer->staged.size));
	else if (!error)
		error = append_to_file(writer, records, size);
	writer->written_bytes += error ? 0 : added_bytes;
	writer->staged.size = 0;
	return error;
}

static struct sift_error *emit_staged(struct writer *writer)
{
	return emit(writer, (const uint8_t *)"", 0);
}

static struct sift_error *begin_file(struct writer *writer, uint32_t attr_size)
{
	writer->header = (struct file_header){.magic = FILE_MAGIC, .size = sizeof(writer->header)};
	bytes_zeros(&writer->staged, sizeof(writer->header));
	stage_events(writer, 0, attr_size);
	stage_features(writer, 0);
	writer->written_bytes = writer->header.data.offset = writer->staged.size;
	TRY(bytes_check(&writer->staged));
	TRY(written(sink_write_at(&writer->sink, writer->staged.data, writer->staged.size, 0)));
	writer->staged.size = 0;
	return NULL;
}

struct sift_error *writer_open_sink(struct writer *writer, struct byte_sink sink, struct meta *meta,
				    const struct writer_options *options)
{
	uint32_t attr_size;

	*writer = (struct writer){.options = *options, .sink = sink, .meta = meta};
	if (options->zstd_level) {
		writer->zstd = ZSTD_createCCtx();
		if (!writer->zstd)
			return error_no_memory();
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, options->zstd_level);
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
		writer->frame_bytes = MOST_FRAME_BYTES;
	}
	TRY(choose_attr_size(writer, &attr_size));
	describe_events(meta, attr_size);
	describe_compression(writer);
	TRY(options->pipe_mode ? stage_pipe_header(writer, attr_size)
			       : begin_file(writer, attr_size));

	/* The names are also among the records, where they outlast a cut. */
	size_t start = writer->staged.size;

	vec_each(event, &meta->events)
		if ((*event)->ids.count)
			describe_add_name_record(&writer->staged, *event);
	order_records(writer, &writer->staged, start);
	return emit_staged(writer);
}

/* Compresses into a record, which is staged only if *packed_bytes is at most PIECE_BYTES. */
static struct sift_error *stage_piece(struct writer *writer, const uint8_t *plain, size_t size,
				      ZSTD_EndDirective ending, size_t *packed_bytes)
{
	const size_t room = ZSTD_compressBound(size);
	struct record_header *header =
		(struct record_header *)bytes_reserve(&writer->staged, sizeof(*header) + room);

	*packed_bytes = room;
	if (!header)
		return error_no_memory();

	ZSTD_outBuffer out = {header + 1, room, 0};
	size_t left =
		ZSTD_compressStream2(writer->zstd, &out, &(ZSTD_inBuffer){plain, size, 0}, ending);

	if (left)
		return error_new("can't compress: %s", ZSTD_getErrorName(left));
	*packed_bytes = out.pos;
	if (out.pos > PIECE_BYTES)
		return NULL;
	*header =
		(struct record_header){RECORD_COMPRESSED, 0, (uint16_t)(sizeof(*header) + out.pos)};
	writer->staged.size += header->size;
	if (writer->options.swapped)
		swap_record_header(header);
	return NULL;
}

/* perf fails on a compressed record that gives it nothing, so each half ends a zstd block. */
static struct sift_error *stage_in_halves(struct writer *writer, const uint8_t *record, size_t size)
{
	size_t half = size / 2, packed_bytes;

	ZSTD_CCtx_setPledgedSrcSize(writer->zstd, size);
	TRY(stage_piece(writer, record, half, ZSTD_e_flush, &packed_bytes));
	return stage_piece(writer, record + half, size - half, ZSTD_e_end, &packed_bytes);
}

/* The size of the kernel's records at the start, up to `most_bytes`, but of one at least. */
static size_t run_size(const uint8_t *records, size_t size, size_t most_bytes)
{
	size_t run = 0;

	records_each(header, records, size) {
		if (!record_is_from_kernel(header->type) ||
		    (run && run + header->size > most_bytes))
			break;
		run += header->size;
	}
	return run;
}

/*
 * A frame has whole records and a checksum, so that damage is seen and costs only that frame. It
 * is made again from fewer records if it doesn't fit in one compressed record. Only the kernel's
 * records are compressed: perf looks for its own outside.
 */
static struct sift_error *stage_frames(struct writer *writer, const uint8_t *native,
				       const uint8_t *output, size_t size)
{
	for (size_t at = 0; at < size;) {
		const struct record_header *first = (const struct record_header *)(native + at);
		size_t run = run_size(native + at, size - at, writer->frame_bytes), packed_bytes;

		if (!run) {
			bytes_add(&writer->staged, output + at, first->size);
			at += first->size;
			continue;
		}
		TRY(stage_piece(writer, output + at, run, ZSTD_e_end, &packed_bytes));
		if (run >= LEAST_FRAME_BYTES / 2) {
			uint64_t likely_bytes =
				(uint64_t)run * (PIECE_BYTES * 7 / 8) / packed_bytes;

			writer->frame_bytes =
				MIN(MAX(likely_bytes, LEAST_FRAME_BYTES), MOST_FRAME_BYTES);
		}
		if (packed_bytes > PIECE_BYTES && run > first->size)
			continue;
		if (packed_bytes > PIECE_BYTES)
			TRY(stage_in_halves(writer, output + at, run));
		at += run;
	}
	return NULL;
}

static struct sift_error *write_batch(struct writer *writer, const uint8_t *records, size_t size)
{
	const uint8_t *output = records;

	if (!size)
		return NULL;
	writer->plain_bytes += size;
	if (writer->options.swapped) {
		writer->foreign.size = 0;
		bytes_add(&writer->foreign, records, size);
		TRY(bytes_check(&writer->foreign));
		order_records(writer, &writer->foreign, 0);
		output = writer->foreign.data;
	}
	if (!writer->zstd)
		return emit(writer, output, size);
	TRY(stage_frames(writer, records, output, size));
	return emit_staged(writer);
}

/* A write that fails leaves the file as it was, so the start of the batch may still fit. */
static size_t write_what_fits(struct writer *writer, const uint8_t *records, size_t size)
{
	size_t start = 0, end = 0;

	records_each(header, records, size) {
		end += header->size;
		if (end - start < SALVAGED_BATCH_BYTES)
			continue;
		if (!succeeded(write_batch(writer, records + start, end - start)))
			break;
		start = end;
	}
	return start;
}

struct sift_error *writer_write(struct writer *writer, const uint8_t *records, size_t size)
{
	struct sift_error *error = write_batch(writer, records, size);

	writer->taken_bytes = error ? 0 : size;
	if (error && error->errnum && !writer->options.pipe_mode)
		writer->taken_bytes = write_what_fits(writer, records, size);
	return error;
}

struct sift_error *writer_write_with_payload(struct writer *writer,
					     const struct record_header *header,
					     const struct bytes *payload)
{
	bytes_add(&writer->staged, header, header->size);
	order_records(writer, &writer->staged, 0);
	bytes_add(&writer->staged, payload->data, payload->size);
	return emit_staged(writer);
}

struct sift_error *writer_finish(struct writer *writer)
{
	const struct file_header before = writer->header;
	struct file_header featureless = before;
	uint64_t base = data_end(writer);
	uint32_t attr_size;

	if (writer->options.pipe_mode)
		return NULL;
	TRY(choose_attr_size(writer, &attr_size));
	describe_events(writer->meta, attr_size);
	describe_compression(writer);
	/* The final sections follow the index, which is where perf's own files have them. */
	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++)
		base += writes_feature(writer, feature) ? sizeof(struct section) : 0;
	if (writer->events_written != writer->meta->events.count)
		stage_events(writer, base, attr_size);
	stage_features(writer, base);
	TRY(bytes_check(&writer->staged));
	TRY(written(sink_write_at(&writer->sink, writer->staged.data, writer->staged.size, base)));
	writer->written_bytes = base + writer->staged.size;
	writer->staged.size = 0;
	stage_index(writer);
	TRY(bytes_check(&writer->staged));
	memset(featureless.features, 0, sizeof(featureless.features));
	TRY(write_header(writer, featureless));
	TRY(written(sink_write_at(&writer->sink, writer->staged.data, writer->staged.size,
				  data_end(writer))));
	return write_header(writer, writer->header);
}

void writer_destroy(struct writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	bytes_destroy(&writer->staged);
	bytes_destroy(&writer->foreign);
	*writer = (struct writer){};
}
