#include "report/deferred.h"

#include "base/cleanup.h"

/* The other half comes when the task leaves the kernel. If that record was lost, it never does. */
#define MAX_HELD 4096

struct held_sample {
	struct record record;
	u64_vec user_chain;
};

static void release(struct deferred *deferred, size_t index,
		    const struct deferred_callchain_record *rest)
{
	struct held_sample *held = &deferred->held.items[index];

	for (uint64_t i = 0; rest && i < rest->count; i++)
		vec_push(&held->user_chain, rest->entries[i]);
	vec_push(&deferred->ready, *held);
	memmove(held, held + 1, (--deferred->held.count - index) * sizeof(*held));
}

void deferred_hold(struct deferred *deferred, const struct record *sample)
{
	struct held_sample held = {.record = *sample};

	held.record.header = memcpy(xreallocarray(NULL, sample->header->size, 1), sample->header,
				    sample->header->size);
	sample_decode(&held.record.sample, &sample->event->attr.is, held.record.header);
	vec_push(&deferred->held, held);
	if (deferred->held.count > MAX_HELD)
		release(deferred, 0, NULL);
}

void deferred_complete(struct deferred *deferred, const struct record *record)
{
	const struct deferred_callchain_record *rest =
		record ? record_as(deferred_callchain, record->header) : NULL;

	for (size_t i = 0; i < deferred->held.count;) {
		const struct sample *sample = &deferred->held.items[i].record.sample;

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

	struct held_sample *held = &deferred->ready.items[deferred->next_ready++];
	struct sample *sample = &deferred->current.sample;

	deferred->current = held->record;
	deferred->current_header = (struct record_header *)held->record.header;
	deferred->chain.count = 0;
	for (uint32_t i = 0; i + 2 < sample->callchain_count; i++)
		vec_push(&deferred->chain, sample->callchain[i]);
	vec_push(&deferred->chain, PERF_CONTEXT_USER);
	vec_each(ip, &held->user_chain)
		vec_push(&deferred->chain, *ip);
	vec_free(&held->user_chain);
	sample->callchain = deferred->chain.items;
	sample->callchain_count = (uint32_t)deferred->chain.count;
	return &deferred->current;
}

void deferred_destroy(struct deferred *deferred)
{
	deferred_complete(deferred, NULL);
	while (deferred_next(deferred))
		continue;
	vec_free(&deferred->held);
	vec_free(&deferred->ready);
	vec_free(&deferred->chain);
}
