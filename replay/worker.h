/* What one thread of the crew needs to turn a batch's samples into hits, with names and stacks. */
#pragma once

#include "replay/batch.h"
#include "replay/stack/stack.h"
#include "replay/tracepoints.h"

/* How many samples could not be named or unwound, and where. */
struct gaps {
	uint64_t located, unmapped, unmapped_in_kernel;
	u64_vec unnamed; /* by binary */
	struct stack_ends ends;
};

struct worker {
	uint32_t index; /* in the crew */
	struct resolver resolver;
	struct stack stack;
	struct gaps gaps;
	struct judge *judge; /* or NULL */

	pthread_mutex_t *parser_lock;
	struct tracepoints *tracepoints;
	uint32_t tracepoints_recording, tracepoints_edition;
};

/* A sample that passed the filter, the time range and the CPU list. */
struct hit {
	struct worker *worker;
	const struct recording *recording;
	const struct record_header *header;
	struct sample sample;
	/* Of an event, a worker may read only the attribute and the index. */
	const struct event *event;
	uint64_t period;
	uint64_t number; /* rises with the order of the inputs, and of the samples in each */
	bool is_chosen_task;
	bool is_unwound; /* see format/unwound.h */
	struct context context;
};

/* `hit` is zeroed before a batch's first. */
static inline void worker_open_batched(struct worker *worker, const struct batch *batch,
				       const struct batched *batched, struct hit *hit)
{
	sample_decode(&hit->sample, &batched->sampled->attr.is, batched->header);
	hit->worker = worker;
	hit->recording = batch->recording;
	hit->header = batched->header;
	hit->event = batched->event;
	hit->period = batched->period;
	hit->number = batch->first_number + batched->place;
	hit->is_chosen_task = batched->is_chosen_task;
	hit->is_unwound =
		batched->sampled->is_unwound && unwound_by(batched->header) != UNWOUND_NOT;
	hit->context = (struct context){&worker->resolver, &batch->scenes.items[batched->scene],
					batch->shares_jit_clock ? hit->sample.time : UINT64_MAX,
					batch->closed_ns};
}

/* The same, of the batch's sample with this index. */
static inline void worker_open_hit(struct worker *worker, const struct batch *batch, size_t index,
				   struct hit *hit)
{
	const size_t ahead = 8;
	const struct batched *batched = &batch->samples.items[index];

	/* The records were last touched by another CPU. */
	if (index + ahead < batch->samples.count) {
		__builtin_prefetch(batched[ahead].header);
		__builtin_prefetch((const uint8_t *)batched[ahead].header + 64);
	}
	worker_open_batched(worker, batch, batched, hit);
}

/* Where the sample itself was taken. */
static inline struct frame hit_frame(const struct hit *hit)
{
	return (struct frame){hit->sample.ip, NULL, record_mode(hit->header)};
}

/* Lasts until the worker's next. */
static inline const struct stack *hit_stack(const struct hit *hit)
{
	stack_walk(&hit->worker->stack, &hit->context, &hit->sample,
		   hit->is_unwound ? hit->header : NULL, hit->recording, hit->number,
		   &hit->worker->gaps.ends);
	return &hit->worker->stack;
}

/* The formats of the hit's recording. */
struct tracepoints *hit_tracepoints(const struct hit *hit);
/* A tracepoint's fields as the kernel would print them. Lasts until the worker's next. */
const char *hit_trace_text(const struct hit *hit);

/* Counts samples by where they themselves were taken. */
void gaps_count(struct gaps *gaps, const struct binary *binary, bool is_named, bool is_kernel,
		uint64_t samples);
void gaps_add(struct gaps *sum, const struct gaps *part);
void gaps_destroy(struct gaps *gaps);
void worker_destroy(struct worker *worker);
