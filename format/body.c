#include "format/body.h"

#define MMAP2_WITH_BUILD_ID "44888___44"

struct record_header *body_unwrap(struct record_header *header)
{
	struct event_update_record *update = (struct event_update_record *)header;

	if (header->type != RECORD_EVENT_UPDATE || update->subtype > UINT32_MAX ||
	    !record_is_extended((uint32_t)update->subtype))
		return NULL;
	return (struct record_header *)update->data;
}

static bool walk_wrapped(struct record_header *outer, enum swap swap)
{
	struct record_header *inner = body_unwrap(outer);
	size_t room = outer->size - sizeof(struct event_update_record);

	if (!inner)
		return true;
	if (room < sizeof(*inner))
		return false;
	if (swap == SWAP_TO_NATIVE)
		swap_record_header(inner);
	if (inner->type != record_as(event_update, outer)->subtype || inner->size > room ||
	    !body_walk(inner, NULL, swap))
		return false;
	if (swap == SWAP_TO_FOREIGN)
		swap_record_header(inner);
	return true;
}

bool body_walk(struct record_header *header, const struct perf_event_attr *attr, enum swap swap)
{
	const struct record_kind *kind = record_kind(header->type);

	if (!kind)
		return true;
	if (header->type == RECORD_SAMPLE)
		return attr && (!swap || sample_swap(attr, header, swap));

	size_t trailer = record_is_from_kernel(header->type) ? trailer_size(attr) : 0;
	bool has_build_id = header->type == RECORD_MMAP2 && header->misc & MISC_MMAP_BUILD_ID;

	if (header->size < kind->min_size + trailer)
		return false;
	/* What a record wraps can only be found while the record is in native order. */
	if (swap == SWAP_TO_FOREIGN && !walk_wrapped(header, swap))
		return false;
	if (layout_walk(has_build_id ? MMAP2_WITH_BUILD_ID : kind->layout, (uint8_t *)(header + 1),
			header->size - sizeof(*header) - trailer, swap) < 0)
		return false;
	if (swap != SWAP_TO_FOREIGN && !walk_wrapped(header, swap))
		return false;
	if (swap && trailer)
		trailer_swap(attr, header);

	size_t text_at = kind->min_size - 1U;

	return !kind->ends_in_text ||
	       memchr((const char *)header + text_at, '\0', header->size - text_at);
}
