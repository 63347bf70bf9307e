#include "replay/deferred.h"

#include "base/cleanup.h"

/* The other half comes when the task leaves the kernel. If that record was lost, it never does. */
#define MAX_HELD 4096

static void decode(struct record *record, const struct record_header *header)
{
	record->header = header;
	sample_decode(&record->sample, &record->event->attr.is, header);
}

/* The chain ends with a marker and a cookie, whose place the usual marker and the user half take.
 */
static struct record_header *make_whole(const struct record *held,
					const struct deferred_callchain_record *rest)
{
	const uint8_t *start = (const uint8_t *)held->header;
	const uint32_t kept = held->sample.callchain_count - 2;
	const size_t chain_at = (size_t)((const uint8_t *)held->sample.callchain - start);
	const size_t cookie_at = chain_at + (kept + 1) * sizeof(uint64_t);
	const size_t tail = held->header->size - cookie_at - sizeof(uint64_t);
	const size_t added =
		rest ? (size_t)MIN(rest->count, (UINT16_MAX - cookie_at - tail) / sizeof(uint64_t))
		     : 0;
	const size_t size = cookie_at + added * sizeof(uint64_t) + tail;
	uint8_t *whole = memcpy(xreallocarray(NULL, size, 1), start, cookie_at);
	unaligned_u64 *chain = (unaligned_u64 *)(whole + chain_at);

	((struct record_header *)whole)->size = (uint16_t)size;
	chain[-1] = kept + 1 + added;
	chain[kept] = PERF_CONTEXT_USER;
	for (size_t i = 0; i < added; i++)
		chain[kept + 1 + i] = rest->entries[i];
	memcpy(whole + size - tail, start + held->header->size - tail, tail);
	return (struct record_header *)whole;
}

static void release(struct deferred *deferred, size_t index,
		    const struct deferred_callchain_record *rest)
{
	struct record *held = &deferred->held.items[index];
	scoped(memory) struct record_header *half = (struct record_header *)held->header;

	decode(held, make_whole(held, rest));
	vec_push(&deferred->ready, *held);
	memmove(held, held + 1, (--deferred->held.count - index) * sizeof(*held));
}

void deferred_hold(struct deferred *deferred, const struct record *sample)
{
	vec_push(&deferred->held, *sample);
	decode(&vec_last(&deferred->held), memcpy(xreallocarray(NULL, sample->header->size, 1),
						  sample->header, sample->header->size));
	if (deferred->held.count > MAX_HELD)
		release(deferred, 0, NULL);
}

void deferred_complete(struct deferred *deferred, const struct record *record)
{
	const struct deferred_callchain_record *rest =
		record ? record_as(deferred_callchain, record->header) : NULL;

	for (size_t i = 0; i < deferred->held.count;) {
		const struct sample *sample = &deferred->held.items[i].sample;

		if (!rest || sample->callchain[sample->callchain_count - 1] == rest->cookie)
			release(deferred, i, rest);
		else
			i++;
	}
}

const struct record *deferred_next(struct deferred *deferred)
{
	free(take(deferred->current_header));
	if (deferred->next_ready == deferred->ready.count) {
		deferred->next_ready = deferred->ready.count = 0;
		return NULL;
	}

	deferred->current = deferred->ready.items[deferred->next_ready++];
	deferred->current_header = (struct record_header *)deferred->current.header;
	return &deferred->current;
}

void deferred_destroy(struct deferred *deferred)
{
	deferred_complete(deferred, NULL);
	while (deferred_next(deferred))
		continue;
	vec_free(&deferred->held);
	vec_free(&deferred->ready);
}
