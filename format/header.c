#include "format/header.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/describe.h"
#include "format/limits.h"

#define EVENT_TYPE_NAME_BYTES 64

struct header_file {
	int fd;
	bool swapped;
	uint64_t size;
};

static bool holds(const struct header_file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

static bool read_words(const struct header_file *file, void *words, size_t size, uint64_t offset)
{
	if (!pread_all(file->fd, words, size, offset))
		return false;
	if (file->swapped)
		layout_walk("*8", words, size, SWAP_TO_NATIVE);
	return true;
}

static struct sift_error *cut_in_header(const struct header_file *file, const char *part)
{
	return error_damaged("the recording is cut short or damaged: it ends at offset %" PRIu64
			     ", before its %s, so no record can be read",
			     file->size, part);
}

static struct sift_error *read_ids(const struct header_file *file, struct section ids,
				   struct meta *meta, struct event *event, uint64_t *budget)
{
	uint64_t batch[512];

	if (!holds(file, ids))
		return cut_in_header(file, "sample ids");
	if (ids.size / sizeof(*batch) > *budget)
		return error_new("the recording has more than %d sample ids, which is the limit",
				 MAX_IDS);
	*budget -= ids.size / sizeof(*batch);
	for (uint64_t at = 0; at < ids.size; at += sizeof(batch)) {
		size_t size = (size_t)MIN(sizeof(batch), ids.size - at);

		if (!read_words(file, batch, size, ids.offset + at))
			return cut_in_header(file, "sample ids");
		for (size_t i = 0; i < size / sizeof(*batch); i++)
			TRY(meta_add_id(meta, event, batch[i]));
	}
	return NULL;
}

static struct sift_error *read_events(const struct header_file *file,
				      const struct file_header *header, struct meta *meta)
{
	uint64_t entry_size = header->attr_entry_size, id_budget = MAX_IDS;
	uint64_t attr_size = entry_size - sizeof(struct section);

	if (attr_size < ATTR_MIN_BYTES || attr_size > MAX_ATTR_BYTES ||
	    header->attrs.size < entry_size)
		return error_damaged("the header is damaged at offset 16: it gives %" PRIu64
				     " bytes of events, of %" PRIu64 " bytes each",
				     header->attrs.size, entry_size);
	if (!holds(file, header->attrs))
		return cut_in_header(file, "list of events");
	for (uint64_t i = 0; i < header->attrs.size / entry_size; i++) {
		uint64_t offset = header->attrs.offset + i * entry_size;
		uint8_t bytes[MAX_ATTR_BYTES];
		struct section ids;
		struct event *event;
		struct attr attr;

		if (!pread_all(file->fd, bytes, attr_size, offset) ||
		    !read_words(file, &ids, sizeof(ids), offset + attr_size))
			return cut_in_header(file, "list of events");
		if (file->swapped)
			attr_swap(bytes, attr_size, SWAP_TO_NATIVE);
		attr_load(&attr, bytes, attr_size);
		TRY(meta_add_event(meta, &attr, &event));
		TRY(read_ids(file, ids, meta, event, &id_budget));
	}
	return NULL;
}

/* Before EVENT_DESC, the names of tracepoints were kept in a section of their own. */
static struct sift_error *read_event_types(const struct header_file *file, struct section section,
					   struct meta *meta)
{
	uint8_t bytes[sizeof(struct event_type_record) + EVENT_TYPE_NAME_BYTES];
	struct event_type_record *record = (struct event_type_record *)bytes;
	const size_t entry_size = sizeof(bytes) - sizeof(record->header);

	record->header = (struct record_header){RECORD_EVENT_TYPE, 0, sizeof(bytes)};
	for (uint64_t i = 0; i < MIN(section.size / entry_size, meta->events.count); i++) {
		if (!pread_all(file->fd, &record->header + 1, entry_size,
			       section.offset + i * entry_size))
			break;
		record->config = file->swapped ? bswap_64(record->config) : record->config;
		TRY(describe_take_record(meta, &record->header, file->swapped));
	}
	return NULL;
}

static struct sift_error *read_feature(const struct header_file *file, unsigned int feature,
				       uint64_t entry_offset, struct meta *meta, uint64_t *budget)
{
	const struct feature_kind *kind = feature_kind(feature);
	struct section section;

	if (!read_words(file, &section, sizeof(section), entry_offset) || !holds(file, section))
		return error_damaged(
			"the header feature %s (%u) is missing: the file ends at offset "
			"%" PRIu64,
			kind ? kind->name : "of a newer perf", feature, file->size);
	if (section.size > *budget)
		return error_damaged(
			"the header feature %u takes the header past %zu MiB, which is "
			"the limit, and was left out",
			feature, MAX_FEATURE_BYTES / MIB);
	*budget -= section.size;

	struct bytes *bytes = meta_set_feature(meta, (enum feature)feature);
	uint8_t *room = bytes_reserve(bytes, section.size);

	if (room && pread_all(file->fd, room, section.size, section.offset))
		bytes->size = section.size;
	return describe_take_feature(meta, feature, file->swapped);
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

static struct sift_error *read_features(const struct header_file *file, struct file_header *header,
					struct meta *meta, struct damage *damage)
{
	uint64_t entry_offset = header->data.offset + header->data.size;
	uint64_t budget = MAX_FEATURE_BYTES;

	fix_feature_halves(header);
	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!announces(header, feature))
			continue;
		TRY(damage_note(damage, read_feature(file, feature, entry_offset, meta, &budget)));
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

	struct header_file file = {fd, swapped, (uint64_t)status.st_size};

	if (!read_words(&file, header, sizeof(*header), 0))
		return cut_in_header(&file, "header's end");
	if (header->size < offsetof(struct file_header, features) ||
	    header->data.offset > INT64_MAX || header->data.size > INT64_MAX - header->data.offset)
		return error_damaged("the header is damaged at offset 8: its sizes make no sense");
	if (header->size < sizeof(*header))
		memset(header->features, 0, sizeof(header->features));
	TRY(read_events(&file, header, meta));
	TRY(read_event_types(&file, header->event_types, meta));
	/* The features follow the data, so without its end there are none. */
	if (!header->data.size || !holds(&file, header->data))
		return NULL;
	return read_features(&file, header, meta, damage);
}
