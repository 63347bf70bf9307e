#include "format/dialect.h"

#include <byteswap.h>
#include <sys/mman.h>

#include "format/limits.h"

#define SHORT_MMAP2_BYTES offsetof(struct mmap2_record, protection)

/* A protection is a small number, so in either byte order it can't be taken for a path. */
bool dialect_is_short_mmap2(const struct record_header *header)
{
	if (header->type != RECORD_MMAP2 || header->misc & MISC_MMAP_BUILD_ID ||
	    header->size < sizeof(struct mmap2_record) ||
	    header->size > MAX_RECORD_BYTES - SHORT_MMAP2_LACKS_BYTES)
		return false;

	const uint8_t *path = (const uint8_t *)header + SHORT_MMAP2_BYTES;

	return path[0] >= ' ' && path[1] >= ' ';
}

void dialect_widen_mmap2(const struct record_header *header, bool swapped,
			 struct mmap2_record *wide)
{
	/* As of an MMAP record, all that is known is whether the map holds code. */
	const uint32_t protection = header->misc & MISC_MMAP_DATA ? 0 : PROT_EXEC;

	memcpy(wide, header, SHORT_MMAP2_BYTES);
	wide->header.size += SHORT_MMAP2_LACKS_BYTES;
	wide->protection = swapped ? bswap_32(protection) : protection;
	wide->flags = 0;
	memcpy(wide->path, (const uint8_t *)header + SHORT_MMAP2_BYTES,
	       header->size - SHORT_MMAP2_BYTES);
}

bool dialect_holds_payload(const struct tracing_data_record *record)
{
	return record->header.size > align_up(sizeof(*record), 8) &&
	       record->header.size - sizeof(*record) >= record->payload_size;
}

static uint32_t next_u32(struct cursor *cursor, bool swapped)
{
	const uint32_t value = cursor_u32(cursor);

	return swapped ? bswap_32(value) : value;
}

/* A u32 size, and the data. */
static struct sift_error *take_tracing_data(struct meta *meta, struct cursor body, bool swapped)
{
	const uint32_t size = next_u32(&body, swapped);
	const uint8_t *data = cursor_take(&body, size);

	if (body.overrun)
		return error_damaged("simpleperf's tracing data is cut short, and was left out");

	struct bytes *feature = meta_set_feature(meta, FEATURE_TRACING_DATA);

	bytes_add(feature, data, size);
	return bytes_check(feature);
}

/* The first piece starts with the header of the whole. */
static struct sift_error *add_piece(struct dialect *dialect, struct cursor piece, bool swapped)
{
	if (!dialect->is_split) {
		dialect->is_split = true;
		dialect->splits_tracing_data =
			next_u32(&piece, swapped) == RECORD_SIMPLEPERF_TRACING_DATA;
		cursor_u32(&piece); /* its size */
	}
	if (!dialect->splits_tracing_data)
		return NULL;
	if (dialect->joined.size + cursor_left(&piece) > MAX_FEATURE_BYTES)
		return error_new("its tracing data takes more than %zu MiB, which is the limit",
				 MAX_FEATURE_BYTES / MIB);
	bytes_add(&dialect->joined, piece.at, cursor_left(&piece));
	return bytes_check(&dialect->joined);
}

static struct sift_error *end_pieces(struct dialect *dialect, struct meta *meta, bool swapped)
{
	const struct cursor body = cursor_over(dialect->joined.data, dialect->joined.size);
	struct sift_error *error =
		dialect->splits_tracing_data ? take_tracing_data(meta, body, swapped) : NULL;

	dialect_destroy(dialect);
	return error;
}

struct sift_error *dialect_take_record(struct dialect *dialect, struct meta *meta,
				       const struct record_header *header, bool swapped)
{
	const struct cursor body = cursor_over(header + 1, header->size - sizeof(*header));

	switch (header->type) {
	case RECORD_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		return take_tracing_data(meta, body, false);
	case RECORD_SIMPLEPERF_SPLIT:
		return add_piece(dialect, body, swapped);
	case RECORD_SIMPLEPERF_SPLIT_END:
		return end_pieces(dialect, meta, swapped);
	default:
		return NULL;
	}
}

void dialect_destroy(struct dialect *dialect)
{
	bytes_destroy(&dialect->joined);
	*dialect = (struct dialect){};
}
