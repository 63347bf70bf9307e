#include "format/inflater.h"

#include <byteswap.h>

#include "format/layout.h"
#include "format/limits.h"

struct cursor compressed_data(uint32_t type, struct cursor body, bool swapped)
{
	if (type != RECORD_COMPRESSED2)
		return body;

	const uint64_t stated = cursor_u64(&body), size = swapped ? bswap_64(stated) : stated;
	const uint8_t *data = cursor_take(&body, size);

	return body.overrun ? body : cursor_over(data, (size_t)size);
}

/* Sets *taken to false if it must be offered again later. */
static struct sift_error *foresee(struct inflater *inflater, uint64_t offset, struct cursor data,
				  bool *taken)
{
	*taken = inflater->relay || frames_foresee(inflater->frames, offset, data);
	return inflater->relay ? relay_foresee(inflater->relay, data) : NULL;
}

/*
 * The stream searches anew after a record that makes no sense, and may then not come to those that
 * seemed to follow it. A frame can be dropped again, but what a relay was given can't, so a relay
 * passes only what is never rejected.
 */
static bool can_pass(const struct inflater *inflater, uint32_t type)
{
	return inflater->relay ? type == RECORD_FINISHED_ROUND : !record_has_payload(type);
}

static struct sift_error *look_ahead(struct inflater *inflater, struct stretch following)
{
	struct cursor *bytes = &following.bytes;

	cursor_take(bytes, inflater->foreseen_until - following.offset);
	for (const struct record_header *next; (next = cursor_take(bytes, sizeof(*next)));) {
		struct record_header header = *next;

		if (following.swapped)
			swap_record_header(&header);

		const size_t body_size = excess(header.size, sizeof(header));
		const uint8_t *body =
			header.size < sizeof(header) ? NULL : cursor_take(bytes, body_size);
		bool goes_on = body && !record_is_compressed(header.type) &&
			       can_pass(inflater, header.type);

		if (body && record_is_compressed(header.type)) {
			const struct cursor data = compressed_data(
				header.type, cursor_over(body, body_size), following.swapped);

			if (!data.overrun)
				TRY(foresee(inflater, inflater->foreseen_until, data, &goes_on));
		}
		if (!goes_on)
			break;
		inflater->foreseen_until += header.size;
	}
	return NULL;
}

/* The first record tells whose recording it is. */
static struct sift_error *choose_method(struct inflater *inflater, struct cursor data)
{
	if (starts_checked_frame(data.at, cursor_left(&data)))
		inflater->frames = frames_new(inflater->crew, &inflater->window);
	else
		inflater->relay = relay_new(inflater->crew, &inflater->decompressor);
	return inflater->frames || inflater->relay ? NULL : error_no_memory();
}

static struct sift_error *work_ahead(struct inflater *inflater, uint64_t offset, struct cursor data,
				     struct stretch following)
{
	bool taken;

	if (!inflater->frames && !inflater->relay)
		TRY(choose_method(inflater, data));
	if (inflater->frames)
		frames_skip_to(inflater->frames, offset);
	if (inflater->foreseen_until <= offset)
		TRY(foresee(inflater, offset, data, &taken));
	inflater->foreseen_until = MAX(inflater->foreseen_until, following.offset);
	return look_ahead(inflater, following);
}

static bool takes_frame(struct inflater *inflater, uint64_t offset, struct cursor data)
{
	return inflater->frames && !window_size(&inflater->window) &&
	       decompressor_is_between_frames(&inflater->decompressor) &&
	       frames_take(inflater->frames, offset, data);
}

struct sift_error *inflater_feed(struct inflater *inflater, uint64_t offset, struct cursor data,
				 struct stretch following)
{
	struct sift_error *fault = NULL;

	inflater->record_bytes = 0;
	if (inflater->crew)
		TRY(work_ahead(inflater, offset, data, following));
	if (inflater->relay) {
		relay_feed(inflater->relay);
	} else if (takes_frame(inflater, offset, data)) {
		inflater->decompressor.has_checksums = true;
	} else {
		fault = decompressor_feed(&inflater->decompressor, data.at, cursor_left(&data));
		inflater->skipped_bytes = inflater->decompressor.skipped_bytes;
	}
	return fault;
}

static struct sift_error *read_into(struct inflater *inflater, ZSTD_outBuffer *out)
{
	if (inflater->relay)
		return relay_read(inflater->relay, out, &inflater->skipped_bytes);

	struct sift_error *fault = decompressor_read(&inflater->decompressor, out);

	inflater->skipped_bytes = inflater->decompressor.skipped_bytes;
	return fault;
}

struct sift_error *inflater_read(struct inflater *inflater, size_t wanted)
{
	ZSTD_outBuffer out = {};

	TRY(window_make_room(&inflater->window, wanted, &out.size));
	out.dst = inflater->window.end;
	/* The limit is passed at the same byte, however the pieces fall. */
	out.size = MIN(out.size, excess(MAX_INFLATED_BYTES, inflater->record_bytes) ?: 1);
	TRY(read_into(inflater, &out));
	inflater->window.end += out.pos;
	inflater->record_bytes += out.pos;
	return NULL;
}

bool inflater_is_hungry(const struct inflater *inflater)
{
	return inflater->relay ? relay_is_hungry(inflater->relay)
			       : decompressor_is_hungry(&inflater->decompressor);
}

bool inflater_holds_back(const struct inflater *inflater)
{
	return window_size(&inflater->window) || decompressor_holds_back(&inflater->decompressor);
}

void inflater_destroy(struct inflater *inflater)
{
	frames_free(inflater->frames);
	relay_free(inflater->relay);
	window_destroy(&inflater->window);
	decompressor_destroy(&inflater->decompressor);
	*inflater = (struct inflater){};
}
