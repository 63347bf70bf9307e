#include "report/views/profile.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/views/cores.h"

static bool same_place(const struct place *a, const struct place *b)
{
	return a->binary == b->binary && a->function == b->function && a->address == b->address &&
	       a->line == b->line && a->file == b->file && a->is_inlined == b->is_inlined &&
	       a->is_kernel == b->is_kernel;
}

static uint32_t intern_place(struct profile *profile, const struct place *place)
{
	uint64_t hash = hash_mix(
		hash_mix((uintptr_t)place->binary ^ (uintptr_t)place->line, place->address),
		(uintptr_t)place->function);
	struct table_walk walk;

	/* A bare address in a binary has one location, which asks only once. */
	if (place->function || !place->binary) {
		for (uint32_t i = table_first(&profile->places_by_hash, hash, &walk);
		     i != TABLE_NONE; i = table_next(&profile->places_by_hash, &walk))
			if (same_place(&profile->places.items[i], place))
				return i;
		table_add(&profile->places_by_hash, hash, (uint32_t)profile->places.count);
	}
	vec_push(&profile->places, *place);
	return (uint32_t)profile->places.count - 1;
}

static void add_line(struct profile *profile, struct resolver *resolver, struct frame frame,
		     struct place *place)
{
	struct location *location = frame.location;
	scoped(out) struct out text = {};

	if (!resolver_line(resolver, location) && location->function) {
		out_printf(&text, "%s+%llu", location->function->raw,
			   (unsigned long long)location->function_offset);
	} else {
		resolver_print_line(resolver, location, &text);
	}
	place->line = names_intern(profile->names, out_text(&text));
	place->file = names_intern(
		profile->names, location->source_file ? base_name(location->source_file->raw) : "");
}

static __attribute__((noinline)) uint32_t new_place(struct profile *profile,
						    struct resolver *resolver, struct frame frame)
{
	struct location *location = frame.location;
	struct place place = {
		.binary = location->binary,
		.function = location->function,
		.address = location->function ? location->address - location->function_offset
			   : location->binary ? location->offset
					      : frame.ip,
		.ip = frame.ip,
		.is_kernel = location->is_kernel,
		.is_inlined = location->is_inlined,
	};

	if (profile->details & DETAIL_LINES)
		add_line(profile, resolver, frame, &place);

	uint32_t index = intern_place(profile, &place);

	/* All unmapped addresses share one location. */
	if (location->binary)
		location->place = index + 1;
	return index;
}

static inline uint32_t place_of(struct profile *profile, struct resolver *resolver,
				struct frame frame)
{
	return likely(frame.location->place) ? frame.location->place - 1
					     : new_place(profile, resolver, frame);
}

static uint32_t find_event(struct profile *profile, const struct session *session,
			   const struct event *event, const char *text)
{
	const struct name *name = names_intern(profile->names, text);
	uint32_t index = 0;

	/* One recording may have an event twice, under two filters, and those stay apart. */
	for (; index < profile->events.count; index++) {
		struct profile_event *known = &profile->events.items[index];

		if (known->name == name && known->last_seen_in != session)
			break;
	}
	if (index == profile->events.count)
		vec_push(&profile->events,
			 (struct profile_event){
				 .name = name,
				 .group_name = event->group_name ? names_intern(profile->names,
										event->group_name)
								 : NULL,
				 .leader = event->leader < event->index
						   ? profile->event_indexes.items[event->leader]
						   : index,
				 .is_clock = attr_is_clock(&event->attr.is),
				 .is_dummy = event_is_dummy(event),
				 .balance = {.has_filtered = true, .has_lost = true}});
	profile->events.items[index].last_seen_in = session;
	profile->events.items[index].has_stacks |=
		(event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
	return index;
}

static bool merges_cores(const struct profile *profile, const struct meta *meta)
{
	vec_each(event, &meta->events)
		if (profile->asked_event && equal((*event)->name, profile->asked_event))
			return false;
	return profile->merges_cores;
}

static uint32_t learn_event(struct profile *profile, const struct session *session,
			    const struct event *event)
{
	const struct meta *meta = &session->reader.meta;
	const struct event *twin = cores_find_twin(meta, event);

	if (!twin || !merges_cores(profile, meta))
		return find_event(profile, session, event, event->name);

	scoped(memory) char *name = cores_common_name(event);

	return twin->index < event->index ? profile->event_indexes.items[twin->index]
					  : find_event(profile, session, event, name);
}

static void learn_events(struct profile *profile, struct session *session)
{
	const struct meta *meta = &session->reader.meta;

	profile->names = &session->resolver->binaries.names;
	if (profile->session != session)
		profile->event_indexes.count = 0;
	profile->session = session;
	session_name_tracepoints(session);
	while (profile->event_indexes.count < meta->events.count) {
		uint32_t index = learn_event(profile, session,
					     meta->events.items[profile->event_indexes.count]);

		vec_push(&profile->event_indexes, index);
	}
}

static uint32_t task_of(struct profile *profile, struct session *session, const struct hit *hit,
			uint32_t event)
{
	const struct sample *sample = &hit->record->sample;
	unsigned int details = profile->details;
	struct task task = {
		.comm = details & DETAIL_COMM ? hit->comm : NULL,
		.cgroup = details & DETAIL_CGROUP
				  ? machine_cgroup(&session->machine, sample->cgroup)
				  : NULL,
		.time = details & DETAIL_TIME && sample->time != NO_TIME
				? sample->time - sample->time % profile->time_quantum_ns
				: 0,
		.pid = details & DETAIL_PID ? sample->pid : 0,
		.tid = details & DETAIL_TID ? sample->tid : 0,
		.cpu = details & DETAIL_CPU ? sample->cpu : 0,
		.event = event,
	};
	struct table_walk walk;

	if (likely(profile->tasks.count &&
		   same_task(&profile->tasks.items[profile->recent_task], &task)))
		return profile->recent_task;

	uint64_t hash = hash_bytes(&task, sizeof(task));

	for (uint32_t i = table_first(&profile->tasks_by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&profile->tasks_by_hash, &walk))
		if (same_task(&profile->tasks.items[i], &task))
			return profile->recent_task = i;
	profile->recent_task = (uint32_t)profile->tasks.count;
	table_add(&profile->tasks_by_hash, hash, profile->recent_task);
	vec_push(&profile->tasks, task);
	return profile->recent_task;
}

static struct bucket *new_bucket(struct profile *profile, const struct bucket *key,
				 const uint32_t *places)
{
	struct bucket *bucket =
		arena_alloc(&profile->arena, sizeof(*bucket) + key->depth * sizeof(*places));

	*bucket = *key;
	bucket->tally = (struct tally){};
	memcpy(bucket->places, places, key->depth * sizeof(*places));
	vec_push(&profile->buckets, bucket);
	return bucket;
}

static uint64_t bucket_hash(const struct bucket *key, const uint32_t *places)
{
	uint64_t hash = (uint64_t)key->task << 32 | (uint64_t)key->own << 1 | key->truncated;

	for (uint32_t i = 0; i < key->depth; i++)
		hash = hash_mix(hash, places[i]);
	return hash;
}

static struct bucket *bucket_of(struct profile *profile, const struct bucket *key,
				const uint32_t *places, uint64_t hash)
{
	struct table_walk walk;

	for (uint32_t i = table_first(&profile->buckets_by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&profile->buckets_by_hash, &walk)) {
		struct bucket *known = profile->buckets.items[i];

		if (known->task == key->task && known->depth == key->depth &&
		    known->truncated == key->truncated && known->own == key->own &&
		    memcmp(known->places, places, key->depth * sizeof(*places)) == 0)
			return known;
	}
	table_add(&profile->buckets_by_hash, hash, (uint32_t)profile->buckets.count);
	return new_bucket(profile, key, places);
}

static void add_to(struct bucket *bucket, uint64_t period)
{
	bucket->tally.samples++;
	bucket->tally.period += period;
}

static void settle(struct profile *profile, struct pending_stack *pending)
{
	struct bucket key = {.task = pending->task,
			     .own = pending->own,
			     .depth = (uint32_t)pending->places.count,
			     .truncated = pending->truncated};

	if (key.depth)
		add_to(bucket_of(profile, &key, pending->places.items, pending->hash),
		       pending->period);
	pending->places.count = 0;
}

/* Asks for the next link from a waiting stack's slot to its bucket. */
static void fetch_buckets_ahead(const struct profile *profile)
{
	const struct table *table = &profile->buckets_by_hash;
	uint32_t newer =
		table_get(table, profile->pending[(profile->turn - 1) % PENDING_STACKS].hash);
	uint32_t older =
		table_get(table, profile->pending[(profile->turn - 2) % PENDING_STACKS].hash);

	if (newer != TABLE_NONE)
		__builtin_prefetch(&profile->buckets.items[newer]);
	if (older != TABLE_NONE)
		__builtin_prefetch(profile->buckets.items[older]);
}

static void add_stack(struct profile *profile, struct session *session, const struct hit *hit,
		      uint32_t own, uint32_t task)
{
	struct pending_stack *pending = &profile->pending[++profile->turn % PENDING_STACKS];
	struct stack *stack = &session->stack;

	stack_resolve(stack, &hit->context, &hit->record->sample);
	settle(profile, pending);
	vec_reserve(&pending->places, stack->frames.count + 1);

	struct bucket key = {.task = task,
			     .own = own,
			     .depth = (uint32_t)MAX(stack->frames.count, 1),
			     .truncated = stack->truncated};
	uint32_t *places = pending->places.items;

	places[0] = own;
	for (size_t i = 0; i < stack->frames.count; i++)
		places[i] = place_of(profile, session->resolver, stack->frames.items[i]);
	pending->places.count = key.depth;
	*pending = (struct pending_stack){
		pending->places, bucket_hash(&key, places), hit->period, task, own, key.truncated};
	fetch_buckets_ahead(profile);
	table_prefetch(&profile->buckets_by_hash, pending->hash);
}

/* A place's first bucket is kept with the place, and only its further ones in the table. */
static struct bucket *flat_bucket(struct profile *profile, struct resolver *resolver,
				  struct frame leaf, uint32_t task)
{
	uint32_t own = place_of(profile, resolver, leaf);
	struct bucket key = {.task = task, .own = own, .depth = 1},
		      **first = &profile->places.items[own].bucket;

	*first = *first ?: new_bucket(profile, &key, &own);

	struct bucket *bucket = (*first)->task == task
					? *first
					: bucket_of(profile, &key, &own, bucket_hash(&key, &own));

	if (leaf.location->binary)
		leaf.location->bucket = bucket;
	return bucket;
}

void profile_add(struct profile *profile, struct session *session, const struct hit *hit)
{
	if (unlikely(profile->session != session ||
		     hit->event->index >= profile->event_indexes.count))
		learn_events(profile, session);

	uint32_t event = profile->event_indexes.items[hit->event->index];

	profile->events.items[event].total.samples++;
	profile->events.items[event].total.period += hit->period;
	if (!hit->is_chosen_task)
		return;

	struct frame leaf = {hit->record->sample.ip, session_locate(session, hit)};
	uint32_t task = task_of(profile, session, hit, event);
	struct bucket *bucket = leaf.location->bucket;

	if (profile->details & DETAIL_STACKS &&
	    hit->event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN)
		add_stack(profile, session, hit, place_of(profile, session->resolver, leaf), task);
	else
		add_to(bucket && bucket->task == task
			       ? bucket
			       : flat_bucket(profile, session->resolver, leaf, task),
		       hit->period);
}

void profile_finish(struct profile *profile, const struct sessions *sessions)
{
	for (size_t i = 1; i <= PENDING_STACKS; i++)
		settle(profile, &profile->pending[(profile->turn + i) % PENDING_STACKS]);
	table_destroy(&profile->buckets_by_hash);
	table_destroy(&profile->places_by_hash);
	vec_each(event, &profile->events)
		event->last_seen_in = NULL;
	profile->session = NULL;
	vec_each(session, &sessions->all) {
		const struct reader *reader = &(*session)->reader;
		uint64_t side_band;

		learn_events(profile, *session);
		profile->lost_unattributed +=
			ledger_unattributed(&reader->ledger, &reader->meta, &side_band);
		vec_each(event, &reader->meta.events) {
			struct balance *sum =
				&profile->events
					 .items[profile->event_indexes.items[(*event)->index]]
					 .balance;
			struct balance part = ledger_balance(&reader->ledger, *event);

			sum->kept += part.kept;
			sum->filtered += part.filtered;
			sum->lost += part.lost;
			sum->throttles += part.throttles;
			sum->has_filtered &= part.has_filtered;
			sum->has_lost &= part.has_lost;
		}
	}
}

const struct name *profile_label(struct profile *profile, const struct place *place)
{
	const struct name *binary = place->binary ? place->binary->short_name : NULL;

	if (place->function || (binary && *binary->raw == '['))
		return place->function ?: binary;
	return names_format(profile->names, "[%s]", binary ? binary->raw : "unknown");
}

struct sift_error *profile_choose_event(const struct profile *profile, const char *name,
					uint32_t *index)
{
	for (*index = 0; *index < profile->events.count; ++*index) {
		const struct profile_event *event = &profile->events.items[*index];

		if (name ? equal(event->name->raw, name) : event->total.samples != 0)
			return NULL;
	}
	*index = 0;
	return name ? error_new("the recording has no event '%s'. --summary lists them", name)
		    : NULL;
}

void profile_destroy(struct profile *profile)
{
	vec_free(&profile->events);
	vec_free(&profile->places);
	vec_free(&profile->tasks);
	vec_free(&profile->buckets);
	vec_free(&profile->event_indexes);
	array_each(pending, profile->pending)
		vec_free(&pending->places);
	arena_destroy(&profile->arena);
	table_destroy(&profile->places_by_hash);
	table_destroy(&profile->tasks_by_hash);
	table_destroy(&profile->buckets_by_hash);
}
