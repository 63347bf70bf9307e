#include "format/describe.h"

#include "base/text.h"

static struct sift_error *take_event_desc(struct meta *meta)
{
	struct cursor cursor = meta_feature(meta, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&cursor), attr_size = cursor_u32(&cursor);

	for (uint32_t i = 0; i < count && !cursor.overrun; i++) {
		cursor_take(&cursor, attr_size);

		uint32_t id_count = cursor_u32(&cursor);
		const char *name = cursor_string(&cursor);
		const unaligned_u64 *ids = cursor_array(&cursor, id_count, sizeof(*ids));
		struct event *event = ids && id_count ? meta_event_by_id(meta, ids[0]) : NULL;

		if (!event && count == meta->events.count)
			event = meta->events.items[i];
		if (event && *name)
			TRY(event_set_name(event, name, SIZE_MAX));
	}
	return NULL;
}

static struct sift_error *take_group_desc(struct meta *meta)
{
	struct cursor cursor = meta_feature(meta, FEATURE_GROUP_DESC);
	uint64_t next_free = 0;

	for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
		const char *name = cursor_string(&cursor);
		uint32_t first = cursor_u32(&cursor), size = cursor_u32(&cursor);

		if (!size || first < next_free || (uint64_t)first + size > meta->events.count)
			continue;
		next_free = first + size;

		struct event *leader = meta->events.items[first];

		free(leader->group_name);
		leader->group_name = strdup(name);
		if (!leader->group_name)
			return error_no_memory();
		leader->group_size = size;
		for (uint32_t i = first; i < first + size; i++)
			meta->events.items[i]->leader = first;
	}
	return NULL;
}

/* simpleperf lists its events as lines of "name,type,config". */
static struct sift_error *take_simpleperf_names(struct meta *meta, const char *lines)
{
	size_t index = 0;

	for (const char *line = lines; *line && index < meta->events.count; index++) {
		const char *end = strchrnul(line, '\n');
		const char *comma = memchr(line, ',', (size_t)(end - line));

		if (comma && !meta->events.items[index]->named)
			TRY(event_set_name(meta->events.items[index], line,
					   (size_t)(comma - line)));
		line = end + (*end == '\n');
	}
	return NULL;
}

static struct sift_error *take_simpleperf_meta(struct meta *meta)
{
	struct cursor cursor = meta_feature(meta, FEATURE_SIMPLEPERF_META);

	while (cursor_left(&cursor)) {
		const char *key = cursor_text(&cursor), *value = cursor_text(&cursor);

		if (equal(key, "event_type_info"))
			TRY(take_simpleperf_names(meta, value));
	}
	return NULL;
}

static bool paths_are_terminated(const struct bytes *build_ids)
{
	records_each(header, build_ids->data, build_ids->size)
		if (!memchr(record_as(build_id, header)->path, '\0',
			    header->size - sizeof(struct build_id_record)))
			return false;
	return true;
}

struct sift_error *describe_take_feature(struct meta *meta, unsigned int feature, bool swapped)
{
	const struct feature_kind *kind = feature_kind(feature);
	struct bytes *bytes = &meta->features[feature];

	TRY(bytes_check(bytes));
	if (!kind || !kind->layout) {
		meta->has_feature[feature] = !swapped;
		return NULL;
	}
	/* perf leaves a section empty when it had nothing to say. */
	if (!bytes->size)
		return NULL;
	if (layout_walk(kind->layout, bytes->data, bytes->size,
			swapped ? SWAP_TO_NATIVE : SWAP_NONE) < 0 ||
	    (feature == FEATURE_BUILD_ID && !paths_are_terminated(bytes))) {
		meta->has_feature[feature] = false;
		bytes->size = 0;
		return error_damaged("the header feature %s is broken, and was left out",
				     kind->name);
	}
	switch (feature) {
	case FEATURE_EVENT_DESC:
		return take_event_desc(meta);
	case FEATURE_GROUP_DESC:
		return take_group_desc(meta);
	case FEATURE_SIMPLEPERF_META:
		return take_simpleperf_meta(meta);
	default:
		return NULL;
	}
}

static struct sift_error *take_attr_record(struct meta *meta, struct cursor *body)
{
	struct event *event;
	struct attr attr;

	attr_load(&attr, body->at, ATTR_MIN_BYTES);

	uint32_t size = ((const unaligned_u32 *)body->at)[1] ?: ATTR_MIN_BYTES;
	const void *bytes = cursor_take(body, size);

	if (bytes)
		attr_load(&attr, bytes, size);
	TRY(meta_add_event(meta, &attr, &event));
	while (cursor_left(body) >= sizeof(uint64_t))
		TRY(meta_add_id(meta, event, cursor_u64(body)));
	return NULL;
}

static struct sift_error *take_event_type(struct meta *meta, const struct event_type_record *record)
{
	return meta_name_tracepoint(meta, record->config, record->name,
				    record->header.size - sizeof(*record));
}

static struct sift_error *take_update(struct meta *meta, const struct event_update_record *record)
{
	struct event *event = meta_event_by_id(meta, record->id);

	if (!event || record->subtype != UPDATE_NAME)
		return NULL;
	return event_set_name(event, record->data, record->header.size - sizeof(*record));
}

static struct sift_error *take_feature_record(struct meta *meta,
					      const struct feature_record *record, bool swapped)
{
	size_t size = record->header.size - sizeof(*record);

	if (record->feature >= FEATURE_COUNT || (record->feature >= FEATURE_END && !size))
		return NULL;
	bytes_add(meta_set_feature(meta, (enum feature)record->feature), record->data, size);
	return describe_take_feature(meta, (unsigned int)record->feature, swapped);
}

static struct sift_error *take_simpleperf_ids(struct meta *meta, struct cursor *body)
{
	for (uint64_t count = cursor_u64(body); count && !body->overrun; count--) {
		uint64_t index = cursor_u64(body), id = cursor_u64(body);

		if (index < meta->events.count)
			TRY(meta_add_id(meta, meta->events.items[index], id));
	}
	return NULL;
}

struct sift_error *describe_take_record(struct meta *meta, const struct record_header *header,
					bool swapped)
{
	struct cursor body = cursor_over(header + 1, header->size - sizeof(*header));

	switch (header->type) {
	case RECORD_ATTR:
		return take_attr_record(meta, &body);
	case RECORD_EVENT_TYPE:
		return take_event_type(meta, record_as(event_type, header));
	case RECORD_EVENT_UPDATE:
		return take_update(meta, record_as(event_update, header));
	case RECORD_FEATURE:
		return take_feature_record(meta, record_as(feature, header), swapped);
	case RECORD_BUILD_ID:
		meta->has_feature[FEATURE_BUILD_ID] = true;
		bytes_add(&meta->features[FEATURE_BUILD_ID], header, header->size);
		return bytes_check(&meta->features[FEATURE_BUILD_ID]);
	case RECORD_SIMPLEPERF_EVENT_ID:
		return take_simpleperf_ids(meta, &body);
	default:
		return NULL;
	}
}

void describe_add_attr(struct bytes *bytes, const struct event *event, uint32_t attr_size)
{
	struct attr attr = event->attr;

	attr.is.size = attr_size;
	bytes_add(bytes, &attr, attr_size);
}

static void describe_groups(struct meta *meta)
{
	uint32_t count = 0;

	vec_each(event, &meta->events)
		count += (*event)->group_size > 1;
	if (!count)
		return;

	struct bytes *bytes = meta_set_feature(meta, FEATURE_GROUP_DESC);

	bytes_u32(bytes, count);
	vec_each(event, &meta->events) {
		if ((*event)->group_size <= 1)
			continue;
		bytes_string(bytes, (*event)->group_name ?: "{anon_group}");
		bytes_u32(bytes, (*event)->index);
		bytes_u32(bytes, (*event)->group_size);
	}
}

void describe_events(struct meta *meta, uint32_t attr_size)
{
	struct bytes *bytes = meta_set_feature(meta, FEATURE_EVENT_DESC);

	bytes_u32(bytes, (uint32_t)meta->events.count);
	bytes_u32(bytes, attr_size);
	vec_each(event, &meta->events) {
		describe_add_attr(bytes, *event, attr_size);
		bytes_u32(bytes, (uint32_t)(*event)->ids.count);
		bytes_string(bytes, (*event)->name);
		bytes_add(bytes, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));
	}
	describe_groups(meta);
}

void describe_add_name_record(struct bytes *bytes, const struct event *event)
{
	struct event_update_record record = {
		{.type = RECORD_EVENT_UPDATE}, UPDATE_NAME, event_first_id(event)};
	size_t start = bytes_begin_record(bytes, &record.header, sizeof(record));

	bytes_text(bytes, event->name);
	bytes_end_record(bytes, start);
}
