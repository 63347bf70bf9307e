#include "format/order.h"

/* Of the records that are not yet delivered. */
static struct sift_error *find_runs(struct order *order)
{
	const struct queued *items = order->queue.items + order->next;
	const size_t count = order->queue.count - order->next;

	order->run_ends.count = 0;
	for (size_t end = 1; end <= count; end++)
		if (unlikely(end == count || items[end].time < items[end - 1].time) &&
		    !vec_try_push(&order->run_ends, end))
			return error_no_memory();
	return NULL;
}

static void merge(const struct queued *from, size_t start, size_t middle, size_t end,
		  struct queued *to)
{
	size_t left = start, right = middle;

	to += start;
	while (left < middle && right < end)
		*to++ = from[right].time < from[left].time ? from[right++] : from[left++];
	memcpy(to, from + left, (middle - left) * sizeof(*to));
	memcpy(to + (middle - left), from + right, (end - right) * sizeof(*to));
}

/* Halves the number of runs, and leaves out what was delivered. */
static void merge_pairs(struct order *order)
{
	const __typeof__(order->queue) unsorted = order->queue;
	size_t *ends = order->run_ends.items, start = 0, merged = 0;

	for (size_t run = 0; run < order->run_ends.count; run += 2) {
		const size_t end = ends[MIN(run + 1, order->run_ends.count - 1)];

		merge(unsorted.items + order->next, start, ends[run], end, order->scratch.items);
		start = ends[merged++] = end;
	}
	order->run_ends.count = merged;
	order->queue = order->scratch;
	order->queue.count = start;
	order->scratch = unsorted;
	order->next = 0;
}

static void drop_delivered(struct order *order)
{
	if (!order->next)
		return;
	order->queue.count -= order->next;
	memmove(order->queue.items, order->queue.items + order->next,
		order->queue.count * sizeof(struct queued));
	order->next = 0;
}

/* Stable, so that records of equal time stay in the order of the file. */
static struct sift_error *sort(struct order *order)
{
	if (!order->queue.count)
		return NULL;
	TRY(find_runs(order));
	if (order->run_ends.count > 1 &&
	    !vec_try_reserve(&order->scratch, order->queue.count - order->next))
		return error_no_memory();
	while (order->run_ends.count > 1)
		merge_pairs(order);
	drop_delivered(order);
	return NULL;
}

/* With only samples in the queue, it is enough to tell the final ones from the rest. */
static struct sift_error *put_first(struct order *order, uint64_t time)
{
	struct queued *items = order->queue.items;
	size_t ready = 0, later = 0;

	if (!vec_try_reserve(&order->scratch, order->queue.count))
		return error_no_memory();
	for (size_t i = order->next; i < order->queue.count; i++)
		*(items[i].time <= time ? &items[ready++] : &order->scratch.items[later++]) =
			items[i];
	if (later)
		memcpy(items + ready, order->scratch.items, later * sizeof(*items));
	order->next = 0;
	order->ready = ready;
	order->queue.count = ready + later;
	return NULL;
}

static struct sift_error *release_until(struct order *order, uint64_t time)
{
	if (order->samples_may_mix && !order->overflowed && order->latest_other <= order->delivered)
		return put_first(order, time);
	TRY(sort(order));
	order->ready = vec_count_up_to(&order->queue, time, time);
	if (order->ready)
		order->delivered = order->queue.items[order->ready - 1].time;
	return NULL;
}

struct sift_error *order_push(struct order *order, const struct queued *record)
{
	if (!vec_try_reserve(&order->queue, order->queue.count + 1))
		return error_no_memory();
	order_add(order, record);
	if (unlikely(record->header->type != RECORD_SAMPLE &&
		     record->header->type != RECORD_FILTERED_SAMPLES))
		order->latest_other =
			MAX(order->latest_other, MAX(record->time, order->delivered + 1));
	if (likely(order->queued_bytes <= MAX_ORDERING_BYTES))
		return NULL;
	/* Old files have no rounds. The older half is the least likely to be overtaken. */
	order->overflowed = true;
	TRY(release_until(order, 0));
	return release_until(order, order->queue.items[order->queue.count / 2].time);
}

struct sift_error *order_end_round(struct order *order)
{
	uint64_t final = order->round_latest;

	order->round_latest = order->latest;
	return release_until(order, final);
}

struct sift_error *order_release_all(struct order *order)
{
	return release_until(order, UINT64_MAX);
}

void order_destroy(struct order *order)
{
	for (size_t i = order->next; i < order->queue.count; i++)
		chunk_release(order->queue.items[i].chunk);
	vec_free(&order->queue);
	vec_free(&order->scratch);
	vec_free(&order->run_ends);
}
