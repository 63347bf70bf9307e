#include "format/header.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/describe.h"
#include "format/limits.h"

#define EVENT_TYPE_NAME_BYTES 64

struct source {
	int fd;
	bool swapped;
	uint64_t size;
};

static bool holds(const struct source *source, struct section section)
{
	return section.offset <= source->size && section.size <= source->size - section.offset;
}

static bool read_words(const struct source *source, void *words, size_t size, uint64_t offset)
{
	if (!pread_all(source->fd, words, size, offset))
		return false;
	if (source->swapped)
		layout_walk("*8", words, size, SWAP_TO_NATIVE);
	return true;
}

static struct sift_error *cut_in_header(const struct source *source, const char *part)
{
	return error_damaged("the recording is cut short or damaged: it ends at offset %" PRIu64
			     ", before its %s, so no record can be read",
			     source->size, part);
}

static struct sift_error *read_ids(const struct source *source, struct section ids,
				   struct meta *meta, struct event *event, uint64_t *budget)
{
	uint64_t batch[512];

	if (!holds(source, ids))
		return cut_in_header(source, "sample ids");
	if (ids.size / sizeof(*batch) > *budget)
		return error_new("the recording has more than %d sample ids, which is the limit",
				 MAX_IDS);
	*budget -= ids.size / sizeof(*batch);
	for (uint64_t at = 0; at < ids.size; at += sizeof(batch)) {
		size_t size = (size_t)MIN(sizeof(batch), ids.size - at);

		if (!read_words(source, batch, size, ids.offset + at))
			return cut_in_header(source, "sample ids");
		for (size_t i = 0; i < size / sizeof(*batch); i++)
			TRY(meta_add_id(meta, event, batch[i]));
	}
	return NULL;
}

static struct sift_error *read_events(const struct source *source, const struct file_header *header,
				      struct meta *meta)
{
	uint64_t entry_size = header->attr_entry_size, id_budget = MAX_IDS;
	uint64_t attr_size = entry_size - sizeof(struct section);

	if (attr_size < ATTR_MIN_BYTES || attr_size > MAX_ATTR_BYTES ||
	    header->attrs.size < entry_size)
		return error_damaged("the header is damaged at offset 16: it gives %" PRIu64
				     " bytes of events, of %" PRIu64 " bytes each",
				     header->attrs.size, entry_size);
	if (!holds(source, header->attrs))
		return cut_in_header(source, "list of events");
	for (uint64_t i = 0; i < header->attrs.size / entry_size; i++) {
		uint64_t offset = header->attrs.offset + i * entry_size;
		uint8_t bytes[MAX_ATTR_BYTES];
		struct section ids;
		struct event *event;
		struct attr attr;

		if (!pread_all(source->fd, bytes, attr_size, offset) ||
		    !read_words(source, &ids, sizeof(ids), offset + attr_size))
			return cut_in_header(source, "list of events");
		if (source->swapped)
			attr_swap(bytes, attr_size, SWAP_TO_NATIVE);
		attr_load(&attr, bytes, attr_size);
		TRY(meta_add_event(meta, &attr, &event));
		TRY(read_ids(source, ids, meta, event, &id_budget));
	}
	return NULL;
}

/* Before EVENT_DESC, the names of tracepoints were kept in a section of their own. */
static struct sift_error *read_event_types(const struct source *source, struct section section,
					   struct meta *meta)
{
	uint8_t bytes[sizeof(struct event_type_record) + EVENT_TYPE_NAME_BYTES];
	struct event_type_record *record = (struct event_type_record *)bytes;
	const size_t entry_size = sizeof(bytes) - sizeof(record->header);

	record->header = (struct record_header){RECORD_EVENT_TYPE, 0, sizeof(bytes)};
	for (uint64_t i = 0; i < MIN(section.size / entry_size, meta->events.count); i++) {
		if (!pread_all(source->fd, &record->header + 1, entry_size,
			       section.offset + i * entry_size))
			break;
		record->config = source->swapped ? bswap_64(record->config) : record->config;
		TRY(describe_take_record(meta, &record->header, source->swapped));
	}
	return NULL;
}

static struct sift_error *read_feature(const struct source *source, unsigned int feature,
				       uint64_t entry_offset, struct meta *meta, uint64_t *budget)
{
	const struct feature_kind *kind = feature_kind(feature);
	struct section section;

	if (!read_words(source, &section, sizeof(section), entry_offset) || !holds(source, section))
		return error_damaged(
			"the header feature %s (%u) is missing: the file ends at offset "
			"%" PRIu64,
			kind ? kind->name : "of a newer perf", feature, source->size);
	if (section.size > *budget)
		return error_damaged(
			"the header feature %u takes the header past %zu MiB, which is "
			"the limit, and was left out",
			feature, MAX_FEATURE_BYTES / MIB);
	*budget -= section.size;

	struct bytes *bytes = meta_set_feature(meta, (enum feature)feature);
	uint8_t *room = bytes_reserve(bytes, section.size);

	if (room && pread_all(source->fd, room, section.size, section.offset))
		bytes->size = section.size;
	return describe_take_feature(meta, feature, source->swapped);
}

static bool announces(const struct file_header *header, unsigned int feature)
{
	return header->features[feature / 64] & BIT(feature % 64);
}

/*
 * The feature bitmap is made of the producer's `long`s. If a 32-bit big-endian one wrote it, the
 * halves of each word are the wrong way round, which shows as features that don't exist yet.
 */
static void fix_feature_halves(struct file_header *header)
{
	if ((uint32_t)header->features[0] || !announces(header, 32 + FEATURE_HOSTNAME))
		return;
	array_each(word, header->features)
		*word = *word << 32 | *word >> 32;
}

static struct sift_error *read_features(const struct source *source, struct file_header *header,
					struct meta *meta, struct damage *damage)
{
	uint64_t entry_offset = header->data.offset + header->data.size;
	uint64_t budget = MAX_FEATURE_BYTES;

	fix_feature_halves(header);
	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!announces(header, feature))
			continue;
		TRY(damage_note(damage,
				read_feature(source, feature, entry_offset, meta, &budget)));
		entry_offset += sizeof(struct section);
	}
	return NULL;
}

struct sift_error *header_read(int fd, bool swapped, struct file_header *header, struct meta *meta,
			       struct damage *damage)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_os(errno, "can't read the header");

	struct source source = {fd, swapped, (uint64_t)status.st_size};

	if (!read_words(&source, header, sizeof(*header), 0))
		return cut_in_header(&source, "header's end");
	if (header->size < offsetof(struct file_header, features) ||
	    header->data.offset > INT64_MAX || header->data.size > INT64_MAX - header->data.offset)
		return error_damaged("the header is damaged at offset 8: its sizes make no sense");
	if (header->size < sizeof(*header))
		memset(header->features, 0, sizeof(header->features));
	TRY(read_events(&source, header, meta));
	TRY(read_event_types(&source, header->event_types, meta));
	/* The features follow the data, so without its end there are none. */
	if (!header->data.size || !holds(&source, header->data))
		return NULL;
	return read_features(&source, header, meta, damage);
}
