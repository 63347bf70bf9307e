#include "format/decompressor.h"

#include <string.h>

#include "base/macros.h"

#define WINDOW_LOG 27
/* We write frames of under 1 MiB. */
#define MAX_HELD_BYTES (64 * MIB)
/* With room for the whole frame, zstd decodes it in one pass. */
#define HELD_STEP_BYTES (384 * KIB)

/* RFC 8878: the magic number, and then the frame header's descriptor. */
#define MAGIC "\x28\xb5\x2f\xfd"
#define MAGIC_BYTES (sizeof(MAGIC) - 1)
#define DESCRIPTOR_HAS_CHECKSUM 0x04

bool starts_zstd_frame(const uint8_t *data, size_t size)
{
	return size > MAGIC_BYTES && !memcmp(data, MAGIC, MAGIC_BYTES);
}

bool starts_checked_frame(const uint8_t *data, size_t size)
{
	return starts_zstd_frame(data, size) && data[MAGIC_BYTES] & DESCRIPTOR_HAS_CHECKSUM;
}

static size_t input_left(const struct decompressor *decompressor)
{
	return decompressor->input.size - decompressor->input_used;
}

static struct sift_error *drop_frame(struct decompressor *decompressor, const char *why)
{
	decompressor->skipped_bytes = decompressor->frame_input_bytes + input_left(decompressor);
	decompressor->input_used = decompressor->input.size;
	decompressor->frame_input_bytes = 0;
	decompressor->state = FRAME_NONE;
	ZSTD_DCtx_reset(decompressor->zstd, ZSTD_reset_session_only);
	return error_damaged("%s", why);
}

struct sift_error *decompressor_feed(struct decompressor *decompressor, const uint8_t *data,
				     size_t size)
{
	struct bytes *input = &decompressor->input;
	struct sift_error *fault = NULL;

	if (!decompressor->zstd) {
		decompressor->zstd = ZSTD_createDCtx();
		if (!decompressor->zstd)
			return error_no_memory();
		ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, WINDOW_LOG);
	}
	/* A damaged length must not swallow the next frame too. */
	if (decompressor_holds_back(decompressor) && starts_zstd_frame(data, size))
		fault = drop_frame(decompressor, "the frame before it doesn't end");
	input->size = input_left(decompressor);
	if (input->size)
		memmove(input->data, input->data + decompressor->input_used, input->size);
	decompressor->input_used = 0;
	bytes_add(input, data, size);
	return fault ?: bytes_check(input);
}

static struct sift_error *begin_frame(struct decompressor *decompressor)
{
	const uint8_t *frame = decompressor->input.data + decompressor->input_used;
	bool has_checksum = starts_checked_frame(frame, input_left(decompressor));

	if (decompressor->has_checksums && !has_checksum)
		return drop_frame(decompressor, "it doesn't start like the frames before it");
	decompressor->state = has_checksum ? FRAME_HELD : FRAME_UNCHECKED;
	decompressor->held.size = decompressor->held_used = 0;
	decompressor->may_have_output = false;
	return NULL;
}

static struct sift_error *decode(struct decompressor *decompressor, size_t input_size,
				 ZSTD_outBuffer *out, bool *frame_ended)
{
	ZSTD_inBuffer in = {decompressor->input.data, decompressor->input_used + input_size,
			    decompressor->input_used};
	size_t status = ZSTD_decompressStream(decompressor->zstd, out, &in);

	*frame_ended = !status;
	if (ZSTD_isError(status))
		return drop_frame(decompressor, ZSTD_getErrorName(status));
	if (decompressor->state == FRAME_HELD)
		decompressor->frame_input_bytes += in.pos - decompressor->input_used;
	decompressor->input_used = in.pos;
	decompressor->may_have_output = !*frame_ended && out->pos == out->size;
	return NULL;
}

/*
 * When zstd fails, it doesn't tell what it wrote in that call. So a call gets either input, of
 * which it decodes one block, or room for that block, but never both.
 */
static struct sift_error *pass_on(struct decompressor *decompressor, ZSTD_outBuffer *out)
{
	bool ended;

	if (decompressor->may_have_output)
		TRY(decode(decompressor, 0, out, &ended));
	else
		TRY(decode(decompressor, input_left(decompressor),
			   &(ZSTD_outBuffer){out->dst, 0, 0}, &ended));
	if (ended)
		decompressor->state = FRAME_NONE;
	return NULL;
}

/* zstd ends a frame only if its checksum matches. */
static struct sift_error *hold(struct decompressor *decompressor)
{
	ZSTD_outBuffer out = {bytes_reserve(&decompressor->held, HELD_STEP_BYTES), HELD_STEP_BYTES};
	bool ended;

	if (!out.dst)
		return error_no_memory();
	TRY(decode(decompressor, input_left(decompressor), &out, &ended));
	decompressor->held.size += out.pos;
	if (decompressor->held.size > MAX_HELD_BYTES)
		return drop_frame(decompressor,
				  "its frame holds more than 64 MiB, which is the limit");
	if (ended) {
		decompressor->state = FRAME_VERIFIED;
		decompressor->has_checksums = true;
		decompressor->frame_input_bytes = 0;
	}
	return NULL;
}

static void release(struct decompressor *decompressor, ZSTD_outBuffer *out)
{
	out->pos = MIN(out->size, decompressor->held.size - decompressor->held_used);
	memcpy(out->dst, decompressor->held.data + decompressor->held_used, out->pos);
	decompressor->held_used += out->pos;
	if (decompressor->held_used == decompressor->held.size)
		decompressor->state = FRAME_NONE;
}

struct sift_error *decompressor_read(struct decompressor *decompressor, ZSTD_outBuffer *out)
{
	while (!out->pos && !decompressor_is_hungry(decompressor)) {
		if (decompressor->state == FRAME_NONE)
			TRY(begin_frame(decompressor));
		else if (decompressor->state == FRAME_UNCHECKED)
			TRY(pass_on(decompressor, out));
		else if (decompressor->state == FRAME_HELD)
			TRY(hold(decompressor));
		else
			release(decompressor, out);
	}
	return NULL;
}

bool decompressor_is_hungry(const struct decompressor *decompressor)
{
	if (decompressor->state == FRAME_NONE)
		return input_left(decompressor) <= MAGIC_BYTES;
	return decompressor->state != FRAME_VERIFIED && !input_left(decompressor) &&
	       !decompressor->may_have_output;
}

bool decompressor_is_between_frames(const struct decompressor *decompressor)
{
	return decompressor->state == FRAME_NONE && !input_left(decompressor);
}

bool decompressor_holds_back(const struct decompressor *decompressor)
{
	return decompressor->state == FRAME_HELD || input_left(decompressor);
}

void decompressor_destroy(struct decompressor *decompressor)
{
	ZSTD_freeDCtx(decompressor->zstd);
	bytes_destroy(&decompressor->input);
	bytes_destroy(&decompressor->held);
}
