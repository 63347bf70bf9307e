#include "report/export/unwind_stage.h"

#include <inttypes.h>

#define SHORTFALLS_SHOWN 5

void unwind_stage_open(struct unwind_stage *stage, const struct replay *replay)
{
	*stage = (struct unwind_stage){replay->options, replay->recordings.items[0]};
	vec_extend(&stage->slots, replay_slots(replay));
}

struct sift_error *unwind_stage_update_meta(struct unwind_stage *stage)
{
	TRY(meta_copy(&stage->meta, stage->recording->meta));
	vec_each(event, &stage->meta.events)
		(*event)->attr.is =
			attr_without_dumps(&(*event)->attr.is, stage->recording->unwinder);
	return NULL;
}

void unwind_stage_leave_gap(struct unwind_stage *stage, const struct bytes *records)
{
	vec_push(&stage->gaps, records->size);
}

static void add_shortfall(shortfall_vec *shortfalls, struct shortfall more)
{
	vec_each(known, shortfalls)
		if (known->binary == more.binary) {
			known->stacks += more.stacks;
			return;
		}
	vec_push(shortfalls, more);
}

static void unwind(struct stage_slot *slot, const struct hit *hit, const struct perf_event_attr *to)
{
	const struct stack *stack = &hit->worker->stack;

	rewrite_unwinding(&slot->rewriter, hit,
			  &(struct rewriting){to, MAX_STACK_FRAMES, UNWOUND_AFTERWARDS},
			  &slot->rewritten);
	if (stack->missing || stack->end == STACK_UNLISTED || stack->end == STACK_ARCHITECTURE)
		add_shortfall(&slot->shortfalls,
			      (struct shortfall){stack->missing ?: stack->ends_in, 1});
}

void unwind_stage_work(struct unwind_stage *stage, struct worker *worker, const struct batch *batch)
{
	struct stage_slot *slot = &stage->slots.items[batch->slot];
	const struct event *last = NULL;
	struct perf_event_attr to;
	struct hit hit = {};

	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);
		if (!last || hit.event != last)
			to = attr_without_dumps(&hit.event->attr.is, hit.recording->unwinder);
		last = hit.event;
		if (sample_has_dump(&hit.sample))
			unwind(slot, &hit, &to);
		else
			rewrite_plainly(hit.header, &hit.sample, &to, &slot->rewritten);
	}
}

void unwind_stage_join(struct unwind_stage *stage, const struct batch *batch)
{
	struct stage_slot *slot = &stage->slots.items[batch->slot];

	stage->rewritten.failed |= slot->rewritten.failed;
	bytes_add(&stage->rewritten, slot->rewritten.data, slot->rewritten.size);
	vec_each(shortfall, &slot->shortfalls)
		add_shortfall(&stage->shortfalls, *shortfall);
	slot->rewritten.size = slot->shortfalls.count = 0;
}

static void drop_start(struct bytes *bytes, size_t size)
{
	bytes->size -= size;
	if (size)
		memmove(bytes->data, bytes->data + size, bytes->size);
}

/* Returns `to`. */
static size_t pass_on(struct bytes *out, const struct bytes *bytes, size_t from, size_t to)
{
	if (to > from)
		bytes_add(out, bytes->data + from, to - from);
	return to;
}

struct bytes *unwind_stage_take_ready(struct unwind_stage *stage, struct bytes *records)
{
	struct bytes *ready = &stage->ready, *samples = &stage->rewritten;
	size_t *const gaps = stage->gaps.items;
	size_t filled = 0, in_records = 0, in_samples = 0;

	ready->failed |= samples->failed;
	for (; filled < stage->gaps.count && in_samples < samples->size; filled++) {
		const struct record_header *sample =
			(const struct record_header *)(samples->data + in_samples);

		in_records = pass_on(ready, records, in_records, gaps[filled]);
		in_samples = pass_on(ready, samples, in_samples, in_samples + sample->size);
	}
	in_records = pass_on(ready, records, in_records,
			     filled < stage->gaps.count ? gaps[filled] : records->size);
	stage->gaps.count -= filled;
	for (size_t i = 0; i < stage->gaps.count; i++)
		gaps[i] = gaps[filled + i] - in_records;
	drop_start(records, in_records);
	drop_start(samples, in_samples);
	return ready;
}

bool unwind_stage_refuses(const struct unwind_stage *stage)
{
	return stage->shortfalls.count && !stage->options->symbols.force;
}

COMPARISON(by_stacks, struct shortfall)
{
	return COMPARE(b->stacks, a->stacks)
		       ?: COMPARE(a->binary ? a->binary->index + 1 : 0,
				  b->binary ? b->binary->index + 1 : 0);
}

static void tell_shortfall(const struct unwind_stage *stage, const struct shortfall *shortfall)
{
	const struct remarks *remarks = &stage->options->remarks;
	const struct binary *binary = shortfall->binary;
	const char *plural = shortfall->stacks == 1 ? "" : "s";

	if (binary)
		remark(remarks, "%" PRIu64 " stack%s can't be unwound through %s: %s",
		       shortfall->stacks, plural, binary->is.path->raw, binary_explain(binary));
	else
		remark(remarks, "%" PRIu64 " stack%s can't be unwound: there is no unwinder for %s",
		       shortfall->stacks, plural, stage->recording->architecture);
}

struct sift_error *unwind_stage_tell_losses(struct unwind_stage *stage)
{
	const size_t count = stage->shortfalls.count;

	if (!count || (stage->options->quiet && !unwind_stage_refuses(stage)))
		return NULL;
	vec_sort(&stage->shortfalls, by_stacks);
	for (size_t i = 0; i < MIN(count, SHORTFALLS_SHOWN); i++)
		tell_shortfall(stage, &stage->shortfalls.items[i]);
	if (count > SHORTFALLS_SHOWN)
		remark(&stage->options->remarks, "other stacks lack %zu more of the binaries",
		       count - SHORTFALLS_SHOWN);
	if (!unwind_stage_refuses(stage))
		return NULL;
	return error_new("frames would be lost for good, so the recording was not converted. Run "
			 "this where the binaries are, or give --symfs; or -f to do without them");
}

void unwind_stage_destroy(struct unwind_stage *stage)
{
	vec_each(slot, &stage->slots) {
		rewriter_destroy(&slot->rewriter);
		bytes_destroy(&slot->rewritten);
		vec_free(&slot->shortfalls);
	}
	vec_free(&stage->slots);
	meta_destroy(&stage->meta);
	vec_free(&stage->gaps);
	bytes_destroy(&stage->rewritten);
	bytes_destroy(&stage->ready);
	vec_free(&stage->shortfalls);
}
