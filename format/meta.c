#include "format/meta.h"

#include <byteswap.h>

#include "format/limits.h"

struct sift_error *event_set_name(struct event *event, const char *name, size_t room)
{
	char *copy = strndup(name, MIN(room, (size_t)PTRDIFF_MAX));

	if (!copy)
		return error_no_memory();
	free(event->name);
	event->name = copy;
	event->named = true;
	return NULL;
}

static struct sift_error *add_tracepoint(struct meta *meta, struct event *event)
{
	const uint32_t last = table_get(&meta->tracepoints, event->attr.is.config);

	if (!table_try_put(&meta->tracepoints, event->attr.is.config, event->index))
		return error_no_memory();
	event->next_alike = event->index;
	if (last != TABLE_NONE) {
		event->next_alike = meta->events.items[last]->next_alike;
		meta->events.items[last]->next_alike = event->index;
	}
	return NULL;
}

struct sift_error *meta_name_tracepoint(struct meta *meta, uint64_t config, const char *name,
					size_t room)
{
	for (uint32_t index; (index = table_get(&meta->tracepoints, config)) != TABLE_NONE;) {
		struct event *last = meta->events.items[index];
		struct event *first = meta->events.items[last->next_alike];

		if (!first->named)
			return event_set_name(first, name, room);
		last->next_alike = first->next_alike;
		if (first == last)
			table_remove(&meta->tracepoints, config);
	}
	return NULL;
}

struct sift_error *meta_add_event(struct meta *meta, const struct attr *attr, struct event **added)
{
	char name[EVENT_NAME_BYTES];

	if (meta->events.count >= MAX_EVENTS)
		return error_new("the recording has more than %d events, which is the limit",
				 MAX_EVENTS);

	struct event *event = calloc(1, sizeof(*event));

	if (!event || !vec_try_push(&meta->events, event)) {
		free(event);
		return error_no_memory();
	}
	event->attr = *attr;
	event->leader = event->index = (uint32_t)meta->events.count - 1;
	if (!event->index) {
		meta->sample_id_at = sample_id_position(&attr->is);
		meta->trailer_id_at = trailer_id_position(&attr->is);
	}
	*added = event;
	attr_name(&attr->is, name);
	TRY(event_set_name(event, name, sizeof(name)));
	event->named = false;
	return attr->is.type == PERF_TYPE_TRACEPOINT ? add_tracepoint(meta, event) : NULL;
}

struct sift_error *meta_add_id(struct meta *meta, struct event *event, uint64_t id)
{
	if (table_get(&meta->by_id, id) != TABLE_NONE)
		return NULL;
	if (meta->by_id.count >= MAX_IDS)
		return error_new("the recording has more than %d sample ids, which is the limit",
				 MAX_IDS);
	if (!vec_try_push(&event->ids, id) || !table_try_add(&meta->by_id, id, event->index))
		return error_no_memory();
	return NULL;
}

static struct sift_error *copy_event(struct meta *meta, const struct event *from)
{
	struct event *event;

	if (from->index == meta->events.count)
		TRY(meta_add_event(meta, &from->attr, &event));
	event = meta->events.items[from->index];
	TRY(event_set_name(event, from->name, SIZE_MAX));
	event->named = from->named;
	event->leader = from->leader;
	event->group_size = from->group_size;
	free(event->group_name);
	event->group_name = from->group_name ? strdup(from->group_name) : NULL;
	if (from->group_name && !event->group_name)
		return error_no_memory();
	vec_each(id, &from->ids)
		TRY(meta_add_id(meta, event, *id));
	return NULL;
}

struct sift_error *meta_copy(struct meta *copy, const struct meta *meta)
{
	vec_each(event, &meta->events)
		TRY(copy_event(copy, *event));
	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++) {
		const struct bytes *from = &meta->features[feature];

		copy->has_feature[feature] = false;
		if (!meta->has_feature[feature])
			continue;
		bytes_add(meta_set_feature(copy, (enum feature)feature), from->data, from->size);
		TRY(bytes_check(&copy->features[feature]));
	}
	return NULL;
}

void meta_destroy(struct meta *meta)
{
	vec_each(event, &meta->events) {
		free((*event)->name);
		free((*event)->group_name);
		vec_free(&(*event)->ids);
		free(*event);
	}
	vec_free(&meta->events);
	table_destroy(&meta->by_id);
	table_destroy(&meta->tracepoints);
	array_each(feature, meta->features)
		bytes_destroy(feature);
}

struct event *meta_event_of(const struct meta *meta, const struct record_header *header,
			    bool swapped)
{
	if (meta->events.count <= 1)
		return meta->events.count ? meta->events.items[0] : NULL;

	bool is_sample = header->type == RECORD_SAMPLE;
	int position = is_sample ? meta->sample_id_at : meta->trailer_id_at;
	int words = (int)(header->size / sizeof(uint64_t)) - 1;
	int at = is_sample ? position : words - position;

	if (position < 0 || at < 0 || at >= words)
		return meta->events.items[0];

	uint64_t id = ((const unaligned_u64 *)(header + 1))[at];
	struct event *event = meta_event_by_id(meta, swapped ? bswap_64(id) : id);

	/* Records that a recorder made up carry no id, and some pipes list none. */
	if (!event && (!is_sample || !id || !meta->by_id.count))
		return meta->events.items[0];
	return event;
}

struct bytes *meta_set_feature(struct meta *meta, enum feature feature)
{
	meta->has_feature[feature] = true;
	meta->features[feature].size = 0;
	return &meta->features[feature];
}

struct cursor meta_feature(const struct meta *meta, enum feature feature)
{
	const struct bytes *bytes = &meta->features[feature];

	return cursor_over(bytes->data, meta->has_feature[feature] ? bytes->size : 0);
}

const char *meta_string(const struct meta *meta, enum feature feature)
{
	struct cursor cursor = meta_feature(meta, feature);

	return cursor_string(&cursor);
}

struct sample_times meta_sample_times(const struct meta *meta)
{
	struct cursor times = meta_feature(meta, FEATURE_SAMPLE_TIME);
	const uint64_t first = cursor_u64(&times);

	return (struct sample_times){first, cursor_u64(&times)};
}

void meta_set_sample_times(struct meta *meta, uint64_t first, uint64_t last)
{
	struct bytes *times = meta_set_feature(meta, FEATURE_SAMPLE_TIME);

	bytes_u64(times, first);
	bytes_u64(times, last);
}
