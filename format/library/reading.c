#include "format/library/perfsift.h"

#include <stdlib.h>

#include "base/version.h"
#include "format/library/sized.h"
#include "format/reader.h"

struct sift_record {
	const struct record *inner;
	u64_vec callchain; /* an aligned copy */
};

struct sift_reader {
	struct reader inner;
	struct sift_record record;
};

const char *sift_version(void)
{
	return PERFSIFT_VERSION;
}

enum sift_status sift_error_status(const struct sift_error *error)
{
	return (enum sift_status)error->kind;
}

const char *sift_error_message(const struct sift_error *error)
{
	return error->message;
}

struct sift_error *sift_reader_open(const char *path, const struct sift_reader_options *options,
				    struct sift_reader **reader)
{
	struct sift_reader_options chosen = {};

	*reader = NULL;
	if (options)
		TRY(SIZED_TAKE(chosen, options));

	struct sift_reader *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory();

	struct sift_error *error = reader_open(
		&opened->inner, path, &(struct reader_options){.ordered = chosen.in_time_order});

	if (error)
		sift_reader_close(opened);
	else
		*reader = opened;
	return error;
}

struct sift_error *sift_reader_next(struct sift_reader *reader, const struct sift_record **record)
{
	struct sift_record *next = &reader->record;

	*record = NULL;
	TRY(reader_next(&reader->inner, &next->inner));
	if (!next->inner)
		return reader_damage(&reader->inner);

	const struct sample *sample = &next->inner->sample;

	next->callchain.count = 0;
	if (next->inner->header->type == RECORD_SAMPLE && sample->callchain_count) {
		if (!vec_try_reserve(&next->callchain, sample->callchain_count))
			return error_no_memory();
		next->callchain.count = sample->callchain_count;
		memcpy(next->callchain.items, sample->callchain,
		       sample->callchain_count * sizeof(uint64_t));
	}
	*record = next;
	return NULL;
}

static bool has_event(const struct reader *reader, uint32_t index)
{
	return index < reader->meta.events.count && index < reader->ledger.accounts.count;
}

bool sift_reader_event(const struct sift_reader *reader, uint32_t index, struct sift_event *event)
{
	if (!has_event(&reader->inner, index))
		return false;

	const struct event *inner = reader->inner.meta.events.items[index];
	struct sift_event answer = {
		.name = inner->name,
		.filter = reader->inner.ledger.accounts.items[index].filter,
		.config = inner->attr.is.config,
		.type = inner->attr.is.type,
		.has_callchains = (inner->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN) != 0,
	};

	SIZED_GIVE(event, answer);
	return true;
}

bool sift_reader_ledger(const struct sift_reader *reader, uint32_t index,
			struct sift_ledger *ledger)
{
	if (!has_event(&reader->inner, index))
		return false;

	struct balance balance =
		ledger_balance(&reader->inner.ledger, reader->inner.meta.events.items[index]);
	struct sift_ledger answer = {
		.kept = balance.kept,
		.filtered = balance.has_filtered ? balance.filtered : SIFT_UNKNOWN,
		.lost = balance.has_lost ? balance.lost : SIFT_UNKNOWN,
		.throttles = balance.throttles,
		.count = balance.has_count ? balance.count : SIFT_UNKNOWN,
		.expired = balance.expired,
	};

	SIZED_GIVE(ledger, answer);
	return true;
}

uint64_t sift_reader_lost_unattributed(const struct sift_reader *reader)
{
	uint64_t side_band;

	return ledger_unattributed(&reader->inner.ledger, &reader->inner.meta, &side_band);
}

void sift_reader_close(struct sift_reader *reader)
{
	if (!reader)
		return;
	reader_destroy(&reader->inner);
	vec_free(&reader->record.callchain);
	free(reader);
}

uint32_t sift_record_type(const struct sift_record *record)
{
	return record->inner->header->type;
}

const uint8_t *sift_record_bytes(const struct sift_record *record, size_t *size_bytes)
{
	*size_bytes = record->inner->header->size;
	return (const uint8_t *)record->inner->header;
}

uint32_t sift_record_event(const struct sift_record *record)
{
	return record->inner->event ? record->inner->event->index : SIFT_NONE;
}

bool sift_record_sample(const struct sift_record *record, struct sift_sample *sample)
{
	if (sift_record_type(record) != RECORD_SAMPLE)
		return false;

	const struct sample *inner = &record->inner->sample;
	struct sift_sample answer = {
		.time_ns = inner->time,
		.ip = inner->ip,
		.addr = inner->addr,
		.period = inner->period,
		.pid = inner->pid,
		.tid = inner->tid,
		.cpu = inner->cpu,
		.in_kernel = record_mode(record->inner->header) == MODE_KERNEL,
		.callchain = record->callchain.items,
		.callchain_count = record->callchain.count,
	};

	SIZED_GIVE(sample, answer);
	return true;
}

bool sift_record_filtered(const struct sift_record *record, struct sift_drops *drops)
{
	if (sift_record_type(record) != RECORD_FILTERED_SAMPLES)
		return false;

	const struct filtered_record *inner = record_as(filtered, record->inner->header);
	struct sift_drops answer = {.time_ns = inner->time,
				    .count = inner->count,
				    .period = inner->period,
				    .cpu = inner->cpu,
				    .clause = inner->clause};

	SIZED_GIVE(drops, answer);
	return true;
}
