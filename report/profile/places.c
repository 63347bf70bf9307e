#include "report/profile/places.h"

#define ABSORBED_TOGETHER 64

static bool same_site(const struct site *a, const struct site *b)
{
	return a->binary == b->binary && a->function == b->function && a->alias_of == b->alias_of &&
	       a->function_start == b->function_start && a->file == b->file && a->line == b->line &&
	       a->is_inlined == b->is_inlined && a->is_kernel == b->is_kernel &&
	       a->code_tag == b->code_tag;
}

static uint64_t place_hash(const struct site *site, uint64_t address)
{
	return hash_mix((uintptr_t)site->binary + (uintptr_t)site->function + (uint32_t)site->line,
			address);
}

static uint64_t rehash(const void *places, uint32_t id)
{
	const struct place *place = &((const struct places *)places)->all.items[id];

	return place_hash(place->site, place->address);
}

/* Most places of a wide profile have no function, and share their binary's site. */
static const struct site *keep_site(struct places *places, const struct site *site)
{
	const struct site **recent =
		&places->recent_sites[!site->function]
				     [place_hash(site, site->is_kernel) % RECENT_SITES];

	if (!*recent || !same_site(*recent, site))
		*recent = memcpy(arena_new(&places->sites, struct site), site, sizeof(*site));
	return *recent;
}

/* TABLE_NONE if it is new. */
static inline uint32_t find(struct places *places, struct place place, uint64_t hash, uint64_t seen)
{
	struct id_walk walk;
	uint32_t id = id_set_first(&places->ids, hash, &walk);

	while (id != TABLE_NONE && (places->all.items[id].address != place.address ||
				    !same_site(places->all.items[id].site, place.site)))
		id = id_set_next(&places->ids, &walk);
	/* Only another input, or another worker's places, can go back in time. */
	if (id != TABLE_NONE && unlikely(seen < places->last_seen) && !place.site->function &&
	    seen < places->first_seen.items[id]) {
		places->first_seen.items[id] = seen;
		places->all.items[id].ip = place.ip;
	}
	return id;
}

static uint32_t add(struct places *places, struct place place, uint64_t hash, uint64_t seen)
{
	const uint32_t id = id_set_add(&places->ids, hash, rehash, places);

	vec_push(&places->all, place);
	vec_push(&places->first_seen, seen);
	places->last_seen = MAX(places->last_seen, seen);
	return id;
}

uint32_t places_label(struct places *places, const struct binary *binary, const struct name *label)
{
	const struct site site = {binary, label};
	const uint64_t hash = place_hash(&site, 0);
	const uint32_t id = find(places, (struct place){&site}, hash, 0);

	return id != TABLE_NONE ? id
				: add(places, (struct place){keep_site(places, &site)}, hash, 0);
}

static const struct place *guess(const struct places *places, uint64_t hash)
{
	return &places->all.items[id_set_guess(&places->ids, hash)];
}

uint32_t places_defer(struct places *places, const struct hit *hit, const struct frame *frame,
		      uint64_t tag, bool is_instruction)
{
	const uint32_t id = PENDING_PLACE | (uint32_t)places->pending.count;

	vec_reserve(&places->pending, places->pending.count + 1);

	struct pending_frame *pending = &places->pending.items[places->pending.count++];
	struct location *location = &pending->location;

	pending->frame = *frame;
	pending->context = hit->context;
	pending->tag = tag;
	pending->is_instruction = is_instruction;
	pending->seen = hit->number;
	context_map(&hit->context, frame->mode, frame->ip, frame->is_return, location);
	/* A JIT may have other code there by the next sample. */
	if (!location->binary || location->binary != hit->context.scene->jit)
		*places_slot(places, tag, frame->ip) = (struct known_frame){tag, frame->ip, id};
	return id;
}

static uint64_t address_of(const struct profile_plan *plan, const struct pending_frame *pending)
{
	const struct site *site = &pending->site;
	const struct location *location = &pending->location;

	if (site->function) {
		bool lacks_line = plan->grain == GRAIN_LINE && !site->file;

		return pending->is_instruction || (lacks_line && plan->nameless == NAMELESS_APART)
			       ? location->address
			       : site->function_start;
	}
	if (plan->nameless == NAMELESS_APART)
		return site->binary ? location->offset : pending->frame.ip;
	return plan->nameless == NAMELESS_IN_CODE && site->binary &&
			       site->binary->is.kind != BINARY_DATA
		       ? location->offset
		       : 0;
}

static void describe(const struct profile_plan *plan, struct pending_frame *pending)
{
	struct location *location = &pending->location;

	context_name(&pending->context, location);

	const struct name *symbol = location->function;

	frame_refine(&pending->frame, location);

	const bool wants_line =
		pending->is_instruction && plan->instructions == INSTRUCTIONS_ON_LINES;
	const struct source_line line =
		plan->grain == GRAIN_FUNCTION && !wants_line
			? (struct source_line){}
			: frame_line(&pending->frame, &pending->context, location);

	pending->is_instruction &= !wants_line || line.file;
	pending->site = (struct site){
		.binary = location->binary,
		.function = location->function,
		.alias_of = plan->finds_aliases && location->is_inlined &&
					    pending->frame.level->is_outermost
				    ? symbol
				    : NULL,
		.function_start =
			location->function && (!plan->merges_namesakes || pending->is_instruction)
				? location->address - location->function_offset
				: 0,
		.file = line.file,
		.line = line.number,
		.is_kernel = location->is_kernel,
		.is_inlined = location->is_inlined,
		.code_tag = pending->is_instruction ? context_code_tag(&pending->context, location)
						    : 0};
	pending->address = address_of(plan, pending);
	pending->hash = place_hash(&pending->site, pending->address);
}

static void intern(struct places *places, struct pending_frame *pending)
{
	struct place place = {&pending->site, pending->address, pending->frame.ip};

	pending->place = find(places, place, pending->hash, pending->seen);
	if (pending->place == TABLE_NONE) {
		place.site = keep_site(places, place.site);
		pending->place = add(places, place, pending->hash, pending->seen);
	}
	if (!pending->location.is_fleeting)
		*places_slot(places, pending->tag, place.ip) =
			(struct known_frame){pending->tag, place.ip, pending->place};
}

void places_settle(struct places *places, u32_vec *ids)
{
	if (!places->pending.count)
		return;
	vec_each(pending, &places->pending)
		if (pending->location.binary)
			binary_expect(pending->location.binary, pending->location.offset);
	vec_each(pending, &places->pending) {
		describe(places->plan, pending);
		id_set_prefetch(&places->ids, pending->hash);
	}
	if (places->all.count) {
		vec_each(pending, &places->pending)
			__builtin_prefetch(guess(places, pending->hash));
		vec_each(pending, &places->pending)
			__builtin_prefetch(guess(places, pending->hash)->site);
	}
	vec_each(pending, &places->pending)
		intern(places, pending);

	const struct pending_frame *settled = places->pending.items;

	for (uint32_t *id = ids->items, *end = id + ids->count; id < end; id++) {
		/* Without a branch, as about half are pending. */
		const uint32_t mask = (uint32_t) - (*id >> 31);

		*id = (settled[*id & mask & ~PENDING_PLACE].place & mask) | (*id & ~mask);
	}
	places->pending.count = 0;
}

static void forget(struct places *places)
{
	vec_free(&places->all);
	vec_free(&places->first_seen);
	vec_free(&places->pending);
	id_set_destroy(&places->ids);
}

void places_absorb(struct places *places, struct places *other, uint32_t *ids)
{
	id_set_destroy(&other->ids);
	for (uint32_t first = 0; first < other->all.count; first += ABSORBED_TOGETHER) {
		const uint32_t count = (uint32_t)MIN(ABSORBED_TOGETHER, other->all.count - first);
		uint64_t hashes[ABSORBED_TOGETHER];

		for (uint32_t i = 0; i < count; i++) {
			hashes[i] = rehash(other, first + i);
			id_set_prefetch(&places->ids, hashes[i]);
		}
		for (uint32_t i = 0; places->all.count && i < count; i++)
			__builtin_prefetch(guess(places, hashes[i]));
		for (uint32_t i = 0; i < count; i++) {
			const struct place place = other->all.items[first + i];
			const uint64_t seen = other->first_seen.items[first + i];
			const uint32_t id = find(places, place, hashes[i], seen);

			ids[first + i] =
				id == TABLE_NONE ? add(places, place, hashes[i], seen) : id;
		}
	}
	forget(other);
}

void places_destroy(struct places *places)
{
	forget(places);
	arena_destroy(&places->sites);
}
