#include "format/ledger.h"

#include "format/body.h"
#include "format/limits.h"

#define LONGEST_TICK_NS (10 * NS_PER_MS)

struct sift_error *ledger_track_events(struct ledger *ledger, const struct meta *meta)
{
	while (ledger->accounts.count < meta->events.count) {
		ledger->listed_events +=
			!event_is_dummy(meta->events.items[ledger->accounts.count]);
		if (!vec_try_push(&ledger->accounts, (struct account){}))
			return error_no_memory();
	}
	return NULL;
}

static struct sift_error *add_description(struct account *account,
					  const struct filter_desc_record *record)
{
	struct cursor text = cursor_over(record->text, record->header.size - sizeof(*record));
	const char *filter = cursor_text(&text);

	account->described = true;
	account->desc_flags = record->flags;
	free(account->filter);
	account->filter = *filter ? strdup(filter) : NULL;
	if (*filter && !account->filter)
		return error_no_memory();
	/* A later description only adds clauses, so the numbers of the earlier ones stay. */
	for (uint32_t i = 0; i < MIN(record->clause_count, MAX_CLAUSES); i++) {
		const char *clause = cursor_text(&text);

		if (i < account->clauses.count || text.overrun)
			continue;
		if (!vec_try_push(&account->clauses, (struct clause){}))
			return error_no_memory();
		vec_last(&account->clauses).text = strdup(clause);
		if (!vec_last(&account->clauses).text)
			return error_no_memory();
	}
	return NULL;
}

void account_add_filtered(struct account *account, const struct filtered_record *record)
{
	account->filtered.count += record->count;
	account->filtered.period += record->period;
	if (record->clause < account->clauses.count) {
		account->clauses.items[record->clause].drops.count += record->count;
		account->clauses.items[record->clause].drops.period += record->period;
	}
}

static void add_totals(struct account *account, const struct totals_record *record)
{
	account->closed = true;
	account->totals_flags = record->flags;
	account->total_count = record->count;
	account->total_lost = record->lost;
	account->total_filtered = record->filtered;
	for (size_t i = 0; i < MIN(record->clause_count, account->clauses.count); i++)
		account->clauses.items[i].drops = record->clauses[i];
}

/* Is this LOST_SAMPLES record the closing repeat of what the rings lost? */
static bool ledger_repeats_ring_loss(const struct event *event, const struct record_header *header,
				     uint64_t time)
{
	return !(header->misc & MISC_LOST_IS_FILTERED) &&
	       event->attr.is.read_format & FORMAT_LOST && (!time || time == NO_TIME);
}

static void add_lost_samples(struct ledger *ledger, const struct event *event,
			     const struct lost_samples_record *record, uint64_t time)
{
	struct account *account = &ledger->accounts.items[event->index];

	if (record->header.misc & MISC_LOST_IS_FILTERED) {
		account->flagged += record->count;
	} else if (ledger_repeats_ring_loss(event, &record->header, time)) {
		account->closing_lost += record->count;
		ledger->closing_lost += record->count;
	} else {
		account->hardware_lost += record->count;
	}
}

static void add_ring_loss(struct ledger *ledger, const struct meta *meta,
			  const struct lost_record *record)
{
	const struct event *owner = meta_event_by_id(meta, record->id);

	ledger->ring_lost += record->count;
	if (owner)
		ledger->accounts.items[owner->index].ring_lost += record->count;
}

uint64_t account_tick_ns(const struct account *account)
{
	return account->measured.tick_ns ?: LONGEST_TICK_NS;
}

static struct sift_error *add_throttle(struct ledger *ledger, struct account *account,
				       const struct throttle_record *record)
{
	const uint32_t now_us = (record->time / NS_PER_US) & INT32_MAX;
	const uint32_t since_us = table_get(&ledger->throttled_since, record->stream_id);

	if (record->header.type == RECORD_THROTTLE) {
		account->throttles++;
		return table_try_put(&ledger->throttled_since, record->stream_id, now_us)
			       ? NULL
			       : error_no_memory();
	}
	if (since_us == TABLE_NONE)
		return NULL;
	table_remove(&ledger->throttled_since, record->stream_id);
	account->unthrottles++;
	/* A throttle that outlasts a tick has spent the rest waiting for its task to run again. */
	account->throttled_ns +=
		MIN(((now_us - since_us) & INT32_MAX) * NS_PER_US, account_tick_ns(account));
	return NULL;
}

static void add_loss_span(struct account *account, const struct loss_span_record *record)
{
	/* A cause from a later release is at least not one that a larger buffer mends. */
	account->lost_by_cause[MIN(record->cause, LOSS_KERNEL)] += record->count;
}

struct sift_error *ledger_add(struct ledger *ledger, const struct meta *meta,
			      const struct record_header *header, const struct event *event,
			      uint64_t time)
{
	if (!event)
		return NULL;

	struct account *account = &ledger->accounts.items[event->index];

	switch (header->type) {
	case RECORD_LOST:
		add_ring_loss(ledger, meta, record_as(lost, header));
		break;
	case RECORD_LOST_SAMPLES:
		add_lost_samples(ledger, event, record_as(lost_samples, header), time);
		break;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		event = meta_event_by_id(meta, record_as(throttle, header)->id) ?: event;
		return add_throttle(ledger, &ledger->accounts.items[event->index],
				    record_as(throttle, header));
	case RECORD_LOSS_SPAN:
		add_loss_span(account, record_as(loss_span, header));
		break;
	case RECORD_EVENT_COVERAGE:
		account->measured = (struct coverage_record){};
		memcpy(&account->measured, header, MIN(header->size, sizeof(account->measured)));
		break;
	case RECORD_FILTERED_SAMPLES:
		account_add_filtered(account, record_as(filtered, header));
		break;
	case RECORD_FILTER_DESC:
		return add_description(account, record_as(filter_desc, header));
	case RECORD_EVENT_TOTALS:
		add_totals(account, record_as(totals, header));
		break;
	default:
		break;
	}
	return NULL;
}

struct sift_error *ledger_add_records(struct ledger *ledger, const struct meta *meta,
				      const uint8_t *records, size_t size)
{
	struct sample sample = {}, trailer;

	records_each(outer, records, size) {
		const struct record_header *header = outer;
		const struct event *event = NULL;

		if (likely(header->type == RECORD_SAMPLE)) {
			event = meta_event_of(meta, header, false);
			if (event && sample_decode(&sample, &event->attr.is, header))
				ledger_add_sample(ledger, event, sample.period);
			unwound_tally_add(&ledger->unwound, header);
			continue;
		}
		header = body_unwrap((struct record_header *)outer) ?: outer;
		if (record_is_from_kernel(header->type))
			event = meta_event_of(meta, header, false);
		trailer_decode(&trailer, event ? &event->attr.is : NULL, header);
		if (record_is_extended(header->type))
			event = meta_event_by_id(meta, record_as(filtered, header)->id);
		TRY(ledger_add(ledger, meta, header, event, trailer.time));
	}
	return NULL;
}

static uint64_t explained_loss(const struct account *account)
{
	uint64_t sum = 0;

	array_each(lost, account->lost_by_cause)
		sum += *lost;
	return sum;
}

/* What the rings lost of one event. False if that can't be told from what they lost of others. */
static bool ring_loss_of(const struct ledger *ledger, const struct account *account, uint64_t *lost)
{
	if (account->totals_flags & TOTALS_HAS_LOST)
		*lost = account->total_lost;
	else if (account->desc_flags & DESC_OWN_RING || explained_loss(account))
		*lost = MAX(account->ring_lost, account->closing_lost);
	else if (ledger->closing_lost)
		*lost = account->closing_lost;
	else if (ledger->listed_events <= 1 || !ledger->ring_lost)
		*lost = account->ring_lost;
	else
		return false;
	return true;
}

struct balance ledger_balance(const struct ledger *ledger, const struct event *event)
{
	const struct account *account = &ledger->accounts.items[event->index];
	const struct perf_event_attr *attr = &event->attr.is;
	struct drops filtered = account->closed ? account->total_filtered : account->filtered;
	struct balance balance = {
		.kept = account->kept,
		.period = account->period,
		.throttles = account->throttles,
		.expired = account->measured.expired.count,
		.expired_period = account->measured.expired.period,
		.rolled_off = account->measured.rolled_off,
		.rolled_off_count = account->measured.rolled_off_count,
		.filtered = account->closed ? filtered.count : filtered.count + account->flagged,
		.filtered_period = filtered.period,
		.count = account->total_count,
		.has_filtered = !(account->desc_flags & DESC_FILTERED_UNKNOWN),
		.has_count = account->totals_flags & TOTALS_HAS_COUNT,
	};

	balance.has_filtered_period =
		balance.has_filtered &&
		(filtered.period || (!balance.filtered && account->described));
	balance.has_lost = ring_loss_of(ledger, account, &balance.lost);
	balance.lost_to_kernel =
		MIN(account->lost_by_cause[LOSS_KERNEL], balance.lost) + account->hardware_lost;
	balance.lost += account->hardware_lost;
	balance.has_unaccounted = balance.has_count && balance.has_lost && balance.has_filtered &&
				  attr_samples_every_hit(attr);
	if (balance.has_unaccounted)
		balance.unaccounted = (int64_t)(balance.count - balance_taken(&balance));
	return balance;
}

uint64_t ledger_unattributed(const struct ledger *ledger, const struct meta *meta,
			     uint64_t *side_band)
{
	uint64_t attributed = 0, unlisted = 0;

	*side_band = 0;
	vec_each(event, &meta->events) {
		const struct account *account = &ledger->accounts.items[(*event)->index];
		uint64_t lost;

		if (!ring_loss_of(ledger, account, &lost))
			continue;
		attributed += lost;
		if (!event_is_dummy(*event))
			continue;
		unlisted += lost;
		if (ledger->closing_lost || account->desc_flags & DESC_OWN_RING)
			*side_band += lost;
	}
	return unlisted + (ledger->ring_lost > attributed ? ledger->ring_lost - attributed : 0);
}

bool ledger_is_unfinished(const struct ledger *ledger)
{
	vec_each(account, &ledger->accounts)
		if ((account->described && !account->closed) ||
		    account->totals_flags & TOTALS_CUT_SHORT)
			return true;
	return false;
}

void account_destroy(struct account *account)
{
	vec_each(clause, &account->clauses)
		free(clause->text);
	vec_free(&account->clauses);
	free(account->filter);
	*account = (struct account){};
}

void ledger_destroy(struct ledger *ledger)
{
	vec_each(account, &ledger->accounts)
		account_destroy(account);
	vec_free(&ledger->accounts);
	table_destroy(&ledger->throttled_since);
}
