#include "format/order.h"

#include "format/limits.h"

static size_t run_end(const struct queued *items, size_t start, size_t count)
{
	size_t end = MIN(start + 1, count);

	while (end < count && items[end - 1].time <= items[end].time)
		end++;
	return end;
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

/* Stable, so that records of equal time stay in the order of the file. */
static struct sift_error *sort(struct order *order)
{
	size_t count = order->queue.count;

	while (run_end(order->queue.items, 0, count) < count) {
		if (!vec_try_reserve(&order->scratch, count))
			return error_no_memory();
		for (size_t start = 0, end; start < count; start = end) {
			size_t middle = run_end(order->queue.items, start, count);

			end = run_end(order->queue.items, middle, count);
			merge(order->queue.items, start, middle, end, order->scratch.items);
		}

		__typeof__(order->queue) unsorted = order->queue;

		order->queue = order->scratch;
		order->queue.count = count;
		order->scratch = unsorted;
	}
	return NULL;
}

static void drop_delivered(struct order *order)
{
	if (!order->next)
		return;
	order->queue.count -= order->next;
	memmove(order->queue.items, order->queue.items + order->next,
		order->queue.count * sizeof(struct queued));
	order->ready -= order->next;
	order->next = 0;
}

/* With only samples in the queue, it is enough to tell the final ones from the rest. */
static struct sift_error *put_first(struct order *order, uint64_t time)
{
	struct queued *items = order->queue.items;
	size_t later = 0;

	if (!vec_try_reserve(&order->scratch, order->queue.count))
		return error_no_memory();
	order->ready = 0;
	for (size_t i = 0; i < order->queue.count; i++)
		*(items[i].time <= time ? &items[order->ready++] : &order->scratch.items[later++]) =
			items[i];
	if (later)
		memcpy(items + order->ready, order->scratch.items, later * sizeof(*items));
	return NULL;
}

static struct sift_error *release_until(struct order *order, uint64_t time)
{
	drop_delivered(order);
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
	if (!vec_try_push(&order->queue, *record))
		return error_no_memory();
	chunk_hold(record->chunk);
	order->queued_bytes += record->header->size + 2 * sizeof(*record);
	order->latest = MAX(order->latest, record->time);
	order->late_records += record->time < order->delivered;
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
}
