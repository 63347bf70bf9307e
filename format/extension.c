#include "format/extension.h"

const char *const encoding_names[] = {"wrapped", "bare", "misc-flag", NULL};

struct pending {
	size_t outer, inner;
};

static struct pending begin(struct bytes *bytes, enum encoding encoding, uint64_t id,
			    const struct record_header *fixed, size_t size)
{
	struct event_update_record wrapper = {{.type = RECORD_EVENT_UPDATE}, fixed->type, id};
	struct pending pending = {.outer = bytes->size};

	if (encoding != ENCODING_BARE)
		bytes_add(bytes, &wrapper, sizeof(wrapper));
	pending.inner = bytes_begin_record(bytes, fixed, size);
	return pending;
}

static void end(struct bytes *bytes, struct pending pending)
{
	bytes_end_record(bytes, pending.inner);
	bytes_end_record(bytes, pending.outer);
}

void extension_add(struct bytes *bytes, enum encoding encoding, const struct record_header *header,
		   size_t size)
{
	end(bytes, begin(bytes, encoding, record_as(filtered, header)->id, header, size));
}

void extension_add_filtered(struct bytes *bytes, enum encoding encoding,
			    const struct filtered_record *fields)
{
	struct filtered_record record = *fields;

	record.header = (struct record_header){.type = RECORD_FILTERED_SAMPLES};
	if (encoding != ENCODING_MISC_FLAG)
		extension_add(bytes, encoding, &record.header, sizeof(record));
}

void extension_add_description(struct bytes *bytes, enum encoding encoding,
			       const struct event *event, const struct account *account)
{
	struct filter_desc_record record = {
		.header.type = RECORD_FILTER_DESC,
		.id = event_first_id(event),
		.flags = account->desc_flags,
		.clause_count = (uint32_t)account->clauses.count,
	};
	struct pending pending = begin(bytes, encoding, record.id, &record.header, sizeof(record));

	bytes_text(bytes, account->filter ?: "");
	vec_each(clause, &account->clauses)
		bytes_text(bytes, clause->text);
	end(bytes, pending);
}

static void add_lost_samples(struct bytes *bytes, const struct event *event, uint64_t count,
			     uint16_t misc)
{
	struct lost_samples_record record = {{RECORD_LOST_SAMPLES, misc, 0}, count};

	if (count)
		trailer_end_record(bytes, bytes_begin_record(bytes, &record.header, sizeof(record)),
				   &event->attr.is, &(struct sample){.id = event_first_id(event)});
}

void extension_add_closing_loss(struct bytes *bytes, const struct event *event, uint64_t count)
{
	add_lost_samples(bytes, event, count, 0);
}

void extension_add_totals(struct bytes *bytes, enum encoding encoding, const struct event *event,
			  const struct account *account)
{
	struct totals_record record = {
		.header.type = RECORD_EVENT_TOTALS,
		.id = event_first_id(event),
		.flags = account->totals_flags,
		.clause_count = (uint32_t)account->clauses.count,
		.count = account->total_count,
		.kept = account->kept,
		.lost = account->total_lost,
		.filtered = account->total_filtered,
	};

	if (encoding == ENCODING_MISC_FLAG)
		add_lost_samples(bytes, event, record.filtered.count, MISC_LOST_IS_FILTERED);

	struct pending pending = begin(bytes, encoding, record.id, &record.header, sizeof(record));

	vec_each(clause, &account->clauses)
		bytes_add(bytes, &clause->drops, sizeof(clause->drops));
	end(bytes, pending);
}

void extension_add_closing(struct bytes *bytes, enum encoding encoding, const struct event *event,
			   const struct account *account)
{
	if (account->totals_flags & TOTALS_HAS_LOST)
		extension_add_closing_loss(bytes, event, account->total_lost);
	extension_add(bytes, encoding, &account->measured.header, sizeof(account->measured));
	extension_add_totals(bytes, encoding, event, account);
}
