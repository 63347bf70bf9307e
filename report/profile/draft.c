/* From hits to buckets: the part of a report that is done for every sample. */
#include "report/profile/spans.h"

#include "replay/wall_clock.h"

static bool is_task(const struct draft_task *known, const struct task *task, uint32_t recording)
{
	return same_task(&known->is, task) && known->recording == recording;
}

static uint32_t find_task(struct draft *draft, const struct task *task, uint32_t recording)
{
	const uint64_t hash = task_hash(task) + recording;
	struct table_walk walk;

	for (uint32_t id = table_first(&draft->task_ids, hash, &walk); id != TABLE_NONE;
	     id = table_next(&draft->task_ids, &walk))
		if (is_task(&draft->tasks.items[id], task, recording))
			return id;
	table_add(&draft->task_ids, hash, (uint32_t)draft->tasks.count);
	vec_push(&draft->tasks, (struct draft_task){*task, recording});
	return (uint32_t)draft->tasks.count - 1;
}

static inline uint64_t time_in_plan(const struct profile_plan *plan, const struct hit *hit,
				    uint64_t time)
{
	return plan->is_on_timeline ? anchor_to_wall(&hit->recording->placement, time) : time;
}

static inline bool has_slice(const struct profile_plan *plan, uint64_t time)
{
	return plan->details & DETAIL_TIME &&
	       time < (plan->is_on_timeline ? PERF_SUMS_TIME : NO_TIME);
}

static inline uint64_t slice_of(const struct draft *draft, const struct hit *hit, uint64_t time)
{
	const struct profile_plan *plan = draft->places.plan;

	return has_slice(plan, time)
		       ? time_in_plan(plan, hit, time) / draft->quantum_ns * draft->quantum_ns
		       : 0;
}

/* Before the slices of a stretch that ends at `end` are asked for. */
static inline void fit_quantum(struct draft *draft, const struct hit *hit, uint64_t end,
			       uint64_t length_ns)
{
	const struct profile_plan *plan = draft->places.plan;

	if (!plan->enough_slices || !end || !has_slice(plan, end))
		return;
	time_range_widen(&draft->met,
			 (struct time_range){time_in_plan(plan, hit, excess(end, length_ns)),
					     time_in_plan(plan, hit, end)});
	while ((draft->met.last - draft->met.first) / plan->enough_slices / 2 >= draft->quantum_ns)
		draft->quantum_ns *= 2;
}

/* The samples that were not chosen count only toward the totals of their event and time. */
static inline struct task task_of(const struct draft *draft, const struct hit *hit)
{
	const struct profile_plan *plan = draft->places.plan;
	const struct sample *sample = &hit->sample;
	const unsigned int details = hit->is_chosen_task ? plan->details : 0;

	return (struct task){
		.comm = details & DETAIL_COMM ? hit->context.scene->comm : NULL,
		.cgroup = details & DETAIL_CGROUP ? hit->context.scene->cgroup : NULL,
		.time = slice_of(draft, hit, sample->time),
		.pid = details & DETAIL_PID ? sample->pid : 0,
		.tid = details & DETAIL_TID ? sample->tid : 0,
		.cpu = details & DETAIL_CPU ? sample->cpu : 0,
		.event = hit->event->index,
	};
}

static inline uint32_t count_task(struct draft *draft, const struct hit *hit,
				  const struct task *task, struct tally tally)
{
	if (unlikely(!draft->tasks.count || !is_task(&draft->tasks.items[draft->recent_task], task,
						     hit->recording->index)))
		draft->recent_task = find_task(draft, task, hit->recording->index);
	tally_add(&draft->tasks.items[draft->recent_task].is.total, tally);
	draft->tasks.items[draft->recent_task].is.last_seen = hit->number;
	return draft->recent_task;
}

static uint64_t bucket_hash(const struct bucket *bucket)
{
	return hash_mix((uint64_t)bucket->stack.run << 32 | bucket->own,
			(uint64_t)bucket->stack.depth << 32 | bucket->task);
}

static uint64_t rehash_bucket(const void *draft, uint32_t id)
{
	return bucket_hash(&((const struct draft *)draft)->sheet.buckets.items[id]);
}

/* A task is of one recording, whose samples a worker gets in order, so the first seen stays so. */
static inline void add_to_bucket(struct draft *draft, const struct bucket *sample, uint64_t hash)
{
	struct id_walk walk;

	for (uint32_t id = id_set_first(&draft->bucket_ids, hash, &walk); id != TABLE_NONE;
	     id = id_set_next(&draft->bucket_ids, &walk)) {
		struct bucket *known = &draft->sheet.buckets.items[id];

		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each id has its bucket */
		if (known->own == sample->own && known->task == sample->task &&
		    known->stack.run == sample->stack.run &&
		    known->stack.depth == sample->stack.depth &&
		    known->truncated == sample->truncated) {
			tally_add(&known->tally, sample->tally);
			return;
		}
	}
	id_set_add(&draft->bucket_ids, hash, rehash_bucket, draft);
	vec_push(&draft->sheet.buckets, *sample);
}

static void intern_stacks(struct draft *draft)
{
	struct stack_search searches[GROUP_SAMPLES];
	const uint32_t *frames = draft->frames.items;
	size_t count = 0;

	for (struct grouped *each = draft->group; each < draft->group + draft->grouped; each++) {
		each->bucket.own = *frames++;
		if (each->depth > 1 || (each->depth && *frames != each->bucket.own))
			searches[count++] =
				(struct stack_search){frames, each->depth, &each->bucket.stack};
		frames += each->depth;
	}
	stacks_intern(&draft->sheet.stacks, searches, count);
}

static void add_parts(struct draft *draft)
{
	vec_each(part, &draft->parts) {
		struct bucket bucket = draft->group[part->grouped].bucket;

		bucket.task = part->task;
		bucket.tally = part->tally;
		add_to_bucket(draft, &bucket, bucket_hash(&bucket));
	}
	draft->parts.count = 0;
}

static void add_whole(struct draft *draft)
{
	const struct bucket *buckets = draft->sheet.buckets.items;
	const uint32_t count = draft->grouped;
	uint64_t hashes[GROUP_SAMPLES];

	for (uint32_t i = 0; i < count; i++) {
		hashes[i] = bucket_hash(&draft->group[i].bucket);
		id_set_prefetch(&draft->bucket_ids, hashes[i]);
	}
	for (uint32_t i = 0; buckets && i < count; i++) {
		const struct bucket *guess = &buckets[id_set_guess(&draft->bucket_ids, hashes[i])];

		__builtin_prefetch(guess);
		__builtin_prefetch(&guess->stack.depth);
	}
	for (uint32_t i = 0; i < count; i++)
		add_to_bucket(draft, &draft->group[i].bucket, hashes[i]);
}

static void add_group(struct draft *draft)
{
	places_settle(&draft->places, &draft->frames);
	intern_stacks(draft);
	if (draft->parts.count)
		add_parts(draft);
	else
		add_whole(draft);
	draft->grouped = 0;
	draft->frames.count = 0;
}

static inline void add_frames(struct draft *draft, const struct hit *hit,
			      const struct frame *frames, size_t count, bool is_own)
{
	vec_reserve(&draft->frames, draft->frames.count + count);

	uint32_t *ids = draft->frames.items + draft->frames.count;

	for (size_t i = 0; i < count; i++)
		ids[i] = places_ask(&draft->places, hit, &frames[i], is_own);
	draft->frames.count += count;
}

static inline struct span_frames add_sampled_frames(struct draft *draft, const struct hit *hit)
{
	const struct frame own = hit_frame(hit);
	const struct stack *stack =
		draft->places.plan->details & DETAIL_STACKS &&
				hit->event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN
			? hit_stack(hit)
			: NULL;

	add_frames(draft, hit, &own, 1, true);
	if (stack)
		add_frames(draft, hit, stack->frames.items, stack->frames.count, false);
	return (struct span_frames){.depth = stack ? (uint32_t)stack->frames.count : 0,
				    .truncated = stack && stack->truncated};
}

static inline void add_hit(struct draft *draft, const struct hit *hit)
{
	fit_quantum(draft, hit, hit->sample.time, 0);

	const struct task task = task_of(draft, hit);
	const struct tally tally = {1, hit->period};
	const uint32_t id = count_task(draft, hit, &task, tally);

	if (unlikely(!hit->is_chosen_task))
		return;

	const struct span_frames frames = add_sampled_frames(draft, hit);

	draft->group[draft->grouped++] =
		(struct grouped){{tally, hit->number, frames.truncated, id}, frames.depth};
}

static inline void make_room_in_group(struct draft *draft)
{
	if (draft->grouped == GROUP_SAMPLES || draft->places.pending.count >= GROUP_SAMPLES)
		add_group(draft);
}

static __attribute__((noinline)) void add_through_lens(struct draft *draft, const struct hit *hit)
{
	const struct profile_plan *plan = draft->places.plan;
	struct lens_view *view = &draft->view;

	view->lens = plan->lens;
	view->names = draft->names;
	for (uint32_t part = 0; part < lens_parts(plan->lens, hit); part++) {
		struct task task = task_of(draft, hit);

		make_room_in_group(draft);
		if (!lens_look(view, hit, part, plan->details & DETAIL_STACKS))
			continue;
		task.facets = view->facets;

		const struct tally tally = {1, view->period};
		const uint32_t id = count_task(draft, hit, &task, tally);

		if (!view->is_chosen)
			continue;
		add_frames(draft, hit, &view->own, 1, true);
		add_frames(draft, hit, view->frames.items, view->frames.count, false);
		draft->group[draft->grouped++] = (struct grouped){
			{tally, hit->number, view->truncated, id}, (uint32_t)view->frames.count};
	}
}

/* A wait that reaches over several slices of time has a bucket in each, and is a sample in the
 * last. */
static void add_span(struct draft *draft, const struct batch *batch, const struct hit *hit,
		     const struct span *span)
{
	const struct profile_plan *plan = draft->places.plan;
	const bool is_sliced = span->is_spread && plan->details & DETAIL_TIME;
	const struct span_frames frames = span->state == STATE_RUNNING && hit->sample.ip
						  ? add_sampled_frames(draft, hit)
						  : span_add_frames(draft, batch, hit, span);
	struct task task = task_of(draft, hit);
	struct tally left = {1, hit->period};
	uint64_t end = span->end_time;

	fit_quantum(draft, hit, end, is_sliced ? hit->period : 0);
	task.state = frames.state;
	task.waker = frames.waker;
	task.tid = hit->recording->wall.options.hides_idle ? hit->sample.tid : task.tid;
	if (hit->is_chosen_task)
		draft->group[draft->grouped++] = (struct grouped){
			{.first_seen = hit->number, frames.truncated}, frames.depth};
	else
		draft->frames.count -= frames.depth + 1;
	do {
		struct tally part = left;

		task.time = slice_of(draft, hit, end - is_sliced);
		if (is_sliced)
			part.period = MIN(left.period, time_in_plan(plan, hit, end) - task.time);

		const uint32_t id = count_task(draft, hit, &task, part);

		if (hit->is_chosen_task)
			vec_push(&draft->parts, (struct bucket_part){draft->grouped - 1, id, part});
		left = (struct tally){0, left.period - part.period};
		end -= part.period;
	} while (left.period && end);
}

void profile_add(struct profile *profile, struct worker *worker, const struct batch *batch)
{
	struct draft *draft = profile->drafts[worker->index] ?: xnew(struct draft);
	struct hit hit = {};

	profile->drafts[worker->index] = draft;
	draft->places.plan = &profile->plan;
	draft->names = profile->names;
	draft->quantum_ns = draft->quantum_ns ?: profile->plan.time_quantum_ns;
	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);
		if (unlikely(batch->spans.count))
			add_span(draft, batch, &hit,
				 &batch->spans.items[batch->samples.items[i].place]);
		else if (unlikely(profile->plan.lens))
			add_through_lens(draft, &hit);
		else
			add_hit(draft, &hit);
		make_room_in_group(draft);
	}
	add_group(draft);
}

void profile_work(void *profile, struct worker *worker, const struct batch *batch)
{
	profile_add(profile, worker, batch);
}

struct draft *draft_copy(const struct draft *draft)
{
	struct draft *copy = xnew(struct draft);

	vec_append(&copy->sheet.buckets, &draft->sheet.buckets);
	vec_append(&copy->sheet.stacks.runs, &draft->sheet.stacks.runs);
	vec_append(&copy->sheet.stacks.places, &draft->sheet.stacks.places);
	vec_append(&copy->tasks, &draft->tasks);
	vec_append(&copy->places.all, &draft->places.all);
	vec_append(&copy->places.first_seen, &draft->places.first_seen);
	copy->places.last_seen = draft->places.last_seen;
	copy->places.ids = id_set_copy(&draft->places.ids);
	return copy;
}

void draft_close(struct draft *draft)
{
	id_set_destroy(&draft->bucket_ids);
	id_set_destroy(&draft->sheet.stacks.forks);
	table_destroy(&draft->task_ids);
	table_destroy(&draft->signs);
	lens_view_destroy(&draft->view);
	vec_free(&draft->frames);
	vec_free(&draft->parts);
}

void draft_free(struct draft *draft)
{
	if (!draft)
		return;
	draft_close(draft);
	vec_free(&draft->sheet.buckets);
	stacks_destroy(&draft->sheet.stacks);
	places_destroy(&draft->places);
	vec_free(&draft->tasks);
	free(draft);
}
