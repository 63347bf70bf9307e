/* From hits to buckets: the part of a report that is done for every sample. */
#include "report/profile/draft.h"

static bool same_site(const struct site *a, const struct site *b)
{
	return a->binary == b->binary && a->function == b->function &&
	       a->function_start == b->function_start && a->file == b->file && a->line == b->line &&
	       a->is_inlined == b->is_inlined && a->is_kernel == b->is_kernel;
}

static uint64_t place_hash(const struct site *site, uint64_t address)
{
	return hash_mix((uintptr_t)site->binary + (uintptr_t)site->function + (uint32_t)site->line,
			address);
}

static uint64_t rehash_place(const void *draft, uint32_t id)
{
	const struct place *place = &((const struct draft *)draft)->places.items[id];

	return place_hash(place->site, place->address);
}

/* Most places of a wide profile have no function, and share their binary's site. */
static const struct site *keep_site(struct draft *draft, const struct site *site)
{
	const struct site **recent =
		&draft->recent_sites[place_hash(site, site->is_kernel) % RECENT_SITES];

	if (!*recent || !same_site(*recent, site))
		*recent = memcpy(arena_new(&draft->sheet.sites, struct site), site, sizeof(*site));
	return *recent;
}

static inline uint32_t intern_place(struct draft *draft, struct place place, uint64_t seen)
{
	const uint64_t hash = place_hash(place.site, place.address);
	struct id_walk walk;

	for (uint32_t id = id_set_first(&draft->place_ids, hash, &walk); id != TABLE_NONE;
	     id = id_set_next(&draft->place_ids, &walk)) {
		struct place *known = &draft->places.items[id];

		if (known->address != place.address || !same_site(known->site, place.site))
			continue;
		if (!place.site->function && seen < draft->places_first_seen.items[id]) {
			draft->places_first_seen.items[id] = seen;
			known->ip = place.ip;
		}
		return id;
	}

	uint32_t id = id_set_add(&draft->place_ids, hash, rehash_place, draft);

	place.site = keep_site(draft, place.site);
	vec_push(&draft->places, place);
	vec_push(&draft->places_first_seen, seen);
	return id;
}

void draft_absorb(struct draft *draft, struct draft *other, uint32_t *ids)
{
	const size_t ahead = 8;

	for (size_t i = 0; i < other->places.count; i++) {
		if (i + ahead < other->places.count)
			id_set_prefetch(&draft->place_ids,
					rehash_place(other, (uint32_t)(i + ahead)));
		ids[i] = intern_place(draft, other->places.items[i],
				      other->places_first_seen.items[i]);
	}
	vec_free(&other->places);
	vec_free(&other->places_first_seen);
	id_set_destroy(&other->place_ids);
}

static uint64_t address_of(const struct profile_plan *plan, const struct site *site,
			   const struct location *location, uint64_t ip)
{
	if (site->function) {
		bool lacks_line = plan->grain == GRAIN_LINE && !site->file;

		return plan->grain == GRAIN_INSTRUCTION ||
				       (lacks_line && plan->nameless == NAMELESS_APART)
			       ? location->address
			       : site->function_start;
	}
	if (plan->nameless == NAMELESS_APART)
		return site->binary ? location->offset : ip;
	return plan->nameless == NAMELESS_IN_CODE && site->binary &&
			       site->binary->is.kind != BINARY_DATA
		       ? location->offset
		       : 0;
}

static __attribute__((noinline)) uint32_t learn_frame(struct draft *draft, const struct hit *hit,
						      const struct frame *frame,
						      struct known_frame *known, uint64_t tag)
{
	const struct location location =
		frame_refine(frame, context_find(&hit->context, frame->mode, frame->ip));
	const struct source_line line = draft->plan->grain == GRAIN_FUNCTION
						? (struct source_line){}
						: frame_line(frame, &hit->context, &location);
	const struct site site = {
		.binary = location.binary,
		.function = location.function,
		.function_start =
			location.function ? location.address - location.function_offset : 0,
		.file = line.file,
		.line = line.number,
		.is_kernel = location.is_kernel,
		.is_inlined = location.is_inlined};
	const struct place place = {&site, address_of(draft->plan, &site, &location, frame->ip),
				    frame->ip};

	*known = (struct known_frame){location.is_fleeting ? 0 : tag, frame->ip,
				      intern_place(draft, place, hit->number)};
	return known->place;
}

/* A level's address tells it from all others, and from all versions, which are made odd. */
static inline uint32_t place_of(struct draft *draft, const struct hit *hit,
				const struct frame *frame)
{
	const uint64_t tag =
		(uintptr_t)frame->level ?: context_version(&hit->context, frame->mode) << 1 | 1;
	struct known_frame *known =
		&draft->known_frames[cache_index(tag, frame->ip, KNOWN_FRAME_BITS)];

	return likely(known->tag == tag && known->ip == frame->ip)
		       ? known->place
		       : learn_frame(draft, hit, frame, known, tag);
}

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

/* The samples that were not chosen count only toward their event's total. */
static inline uint32_t task_of(struct draft *draft, const struct hit *hit)
{
	const struct sample *sample = &hit->sample;
	const unsigned int details = hit->is_chosen_task ? draft->plan->details : 0;
	const struct task task = {
		.comm = details & DETAIL_COMM ? hit->context.scene->comm : NULL,
		.cgroup = details & DETAIL_CGROUP ? hit->context.scene->cgroup : NULL,
		.time = details & DETAIL_TIME && sample->time != NO_TIME
				? sample->time - sample->time % draft->plan->time_quantum_ns
				: 0,
		.pid = details & DETAIL_PID ? sample->pid : 0,
		.tid = details & DETAIL_TID ? sample->tid : 0,
		.cpu = details & DETAIL_CPU ? sample->cpu : 0,
		.event = hit->event->index,
	};

	if (unlikely(!draft->tasks.count || !is_task(&draft->tasks.items[draft->recent_task], &task,
						     hit->recording->index)))
		draft->recent_task = find_task(draft, &task, hit->recording->index);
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
static inline void add_to_bucket(struct draft *draft, const struct bucket *sample)
{
	const uint64_t hash = bucket_hash(sample);
	struct id_walk walk;

	for (uint32_t id = id_set_first(&draft->bucket_ids, hash, &walk); id != TABLE_NONE;
	     id = id_set_next(&draft->bucket_ids, &walk)) {
		struct bucket *known = &draft->sheet.buckets.items[id];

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

static void add_stack(struct draft *draft, const struct hit *hit, struct bucket *bucket)
{
	const struct stack *stack = hit_stack(hit);
	const struct frame *frames = stack->frames.items;
	const uint32_t count = (uint32_t)stack->frames.count;

	vec_reserve(&draft->frames, count);

	uint32_t *places = draft->frames.items;

	for (uint32_t i = 0; i < count; i++)
		places[i] = place_of(draft, hit, &frames[i]);
	bucket->truncated = stack->truncated;
	if (count > 1 || (count && places[0] != bucket->own))
		bucket->stack = stacks_intern(&draft->sheet.stacks, places, count);
}

void profile_add(struct profile *profile, struct worker *worker, const struct batch *batch)
{
	struct draft *draft = profile->drafts[worker->index] ?: xnew(struct draft);
	const bool wants_stacks = profile->plan.details & DETAIL_STACKS;
	struct hit hit = {};

	profile->drafts[worker->index] = draft;
	draft->plan = &profile->plan;
	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);

		const struct frame own = hit_frame(&hit);
		struct bucket sample = {{1, hit.period}, hit.number, .task = task_of(draft, &hit)};

		tally_add(&draft->tasks.items[sample.task].total, sample.tally);
		draft->tasks.items[sample.task].is.last_seen = hit.number;
		if (unlikely(!hit.is_chosen_task))
			continue;
		sample.own = place_of(draft, &hit, &own);
		if (wants_stacks && hit.event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN)
			add_stack(draft, &hit, &sample);
		add_to_bucket(draft, &sample);
	}
}

void draft_close(struct draft *draft)
{
	id_set_destroy(&draft->bucket_ids);
	id_set_destroy(&draft->sheet.stacks.forks);
	table_destroy(&draft->task_ids);
	vec_free(&draft->frames);
}

void draft_free(struct draft *draft)
{
	if (!draft)
		return;
	draft_close(draft);
	vec_free(&draft->sheet.buckets);
	stacks_destroy(&draft->sheet.stacks);
	arena_destroy(&draft->sheet.sites);
	vec_free(&draft->places);
	vec_free(&draft->places_first_seen);
	vec_free(&draft->tasks);
	id_set_destroy(&draft->place_ids);
	free(draft);
}
