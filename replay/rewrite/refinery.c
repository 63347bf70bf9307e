/* The refinery's thread, and the way of the rounds to it and back. */
#include "replay/rewrite/refinery.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"
#include "replay/rewrite/live_replay.h"

/* Reusing buffers saves a page fault for every page that passes through. */
#define MAX_SPARE_BUFFERS 4
/* For the round after one. A recorder that waits for the backlog to shrink sends none. */
#define PATIENCE_NS (200 * NS_PER_MS)

typedef VEC(struct round *) round_vec;

struct refinery {
	struct refinery_options options;
	pthread_t thread;
	bool is_running, has_failed;

	/* The thread's. */
	struct treatments treatments;
	struct live_replay *replay;
	round_vec in_hand;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t work_to_do, round_done;
	round_vec arrived, ready;
	size_t unready, backlog_bytes;
	VEC(struct bytes) spare;
	bool is_awaited, is_closing;
};

static void rounds_destroy(round_vec *rounds)
{
	vec_each(round, rounds)
		round_free(*round);
	vec_free(rounds);
}

static struct round *take_first(round_vec *rounds)
{
	struct round *round = *rounds->items;

	memmove(rounds->items, rounds->items + 1, --rounds->count * sizeof(*rounds->items));
	return round;
}

static void deliver(struct refinery *refinery, struct round *round)
{
	scoped(bytes) struct bytes in = round->in;

	round->in = (struct bytes){};
	hold(&refinery->lock);
	refinery->backlog_bytes += round->out.size - in.size;
	refinery->unready--;
	vec_push(&refinery->ready, round);
	if (refinery->spare.count < MAX_SPARE_BUFFERS && !in.failed)
		vec_push(&refinery->spare, (struct bytes){take(in.data), 0, in.capacity});
	pthread_cond_signal(&refinery->round_done);
}

/* True, with no round, when those in hand have waited long enough. False at the end. */
static bool await_work(struct refinery *refinery, struct round **round)
{
	const uint64_t until_ns = clock_ns(CLOCK_REALTIME) + PATIENCE_NS;
	const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};

	hold(&refinery->lock);
	while (!refinery->is_closing && !refinery->arrived.count) {
		if (!refinery->in_hand.count)
			pthread_cond_wait(&refinery->work_to_do, &refinery->lock);
		else if (refinery->is_awaited ||
			 pthread_cond_timedwait(&refinery->work_to_do, &refinery->lock, &until))
			break;
	}
	*round = refinery->arrived.count && !refinery->is_closing ? take_first(&refinery->arrived)
								  : NULL;
	return !refinery->is_closing;
}

static void *refine_rounds(void *argument)
{
	struct refinery *refinery = argument;

	for (struct round *round; await_work(refinery, &round);) {
		if (round) {
			vec_push(&refinery->in_hand, round);
			live_replay_add(refinery->replay, round);
		} else {
			live_replay_flush(refinery->replay);
		}
		while (refinery->in_hand.count && !(*refinery->in_hand.items)->waiting) {
			round = take_first(&refinery->in_hand);
			round_assemble(round, &refinery->treatments);
			deliver(refinery, round);
		}
	}
	return NULL;
}

static struct sift_error *start(struct refinery *refinery)
{
	TRY(treatments_open(&refinery->treatments, &refinery->options));
	refinery->replay = live_replay_new(&refinery->treatments, &refinery->options.remarks);

	const int errnum = thread_start_helper(&refinery->thread, refine_rounds, refinery);

	refinery->is_running = !errnum;
	return errnum ? error_os(errnum, "can't start the unwinding thread") : NULL;
}

struct sift_error *refinery_open(struct refinery **result, const struct refinery_options *options)
{
	struct refinery *refinery = xnew(struct refinery);

	*refinery = (struct refinery){.options = *options,
				      .lock = PTHREAD_MUTEX_INITIALIZER,
				      .work_to_do = PTHREAD_COND_INITIALIZER,
				      .round_done = PTHREAD_COND_INITIALIZER};

	struct sift_error *error = start(refinery);

	if (error)
		refinery_close(take(refinery));
	*result = refinery;
	return error;
}

void refinery_submit(struct refinery *refinery, struct bytes *round)
{
	struct round *taken = xnew(struct round);

	taken->in = *round;
	pthread_mutex_lock(&refinery->lock);
	*round = refinery->spare.count ? refinery->spare.items[--refinery->spare.count]
				       : (struct bytes){};
	refinery->backlog_bytes += taken->in.size;
	refinery->unready++;
	vec_push(&refinery->arrived, taken);
	pthread_mutex_unlock(&refinery->lock);
	pthread_cond_signal(&refinery->work_to_do);
}

size_t refinery_backlog_bytes(struct refinery *refinery)
{
	hold(&refinery->lock);
	return refinery->backlog_bytes;
}

static round_vec take_ready(struct refinery *refinery, bool waits_for_all)
{
	hold(&refinery->lock);
	if (waits_for_all && refinery->unready) {
		refinery->is_awaited = true;
		pthread_cond_signal(&refinery->work_to_do);
		while (refinery->unready)
			pthread_cond_wait(&refinery->round_done, &refinery->lock);
		refinery->is_awaited = false;
	}

	const round_vec ready = refinery->ready;

	refinery->ready = (round_vec){};
	vec_each(round, &ready)
		refinery->backlog_bytes -= (*round)->out.size;
	return ready;
}

/* Its drops go before the record that ends it. */
static void append(const struct refinery *refinery, const struct round *round, struct bytes *out)
{
	const struct refinery_options *options = &refinery->options;
	const size_t body = (size_t)excess(round->out.size, sizeof(struct record_header));

	if (!round->drops.count) {
		bytes_add(out, round->out.data, round->out.size);
		return;
	}
	bytes_add(out, round->out.data, body);
	vec_each(drops, &round->drops)
		options->dropped(options->context, drops->event, &drops->record, out);
	bytes_add(out, round->out.data + body, round->out.size - body);
}

struct sift_error *refinery_collect(struct refinery *refinery, struct bytes *out,
				    bool waits_for_all)
{
	scoped(rounds) round_vec ready = take_ready(refinery, waits_for_all);

	vec_each(round, &ready) {
		if (refinery->has_failed)
			break;
		refinery->has_failed = (*round)->out.failed;
		TRY(bytes_check(&(*round)->out));
		append(refinery, *round, out);
	}
	return NULL;
}

void refinery_close(struct refinery *refinery)
{
	if (!refinery)
		return;
	pthread_mutex_lock(&refinery->lock);
	refinery->is_closing = true;
	pthread_mutex_unlock(&refinery->lock);
	pthread_cond_signal(&refinery->work_to_do);
	if (refinery->is_running) {
		pthread_join(refinery->thread, NULL);
		live_replay_tell_findings(refinery->replay);
	}
	live_replay_free(refinery->replay);
	treatments_destroy(&refinery->treatments);
	rounds_destroy(&refinery->arrived);
	rounds_destroy(&refinery->in_hand);
	rounds_destroy(&refinery->ready);
	vec_each(buffer, &refinery->spare)
		bytes_destroy(buffer);
	vec_free(&refinery->spare);
	free(refinery);
}
