#include "replay/resolver.h"

#define USUAL_ADDRESS_BITS 48

void resolver_open(struct resolver *resolver)
{
	*resolver =
		(struct resolver){.cache = xcalloc(BIT(RESOLVED_BITS), sizeof(struct resolved))};
}

static inline const struct map *map_at(const struct context *context, bool is_kernel, uint64_t ip)
{
	const struct maps *maps = is_kernel ? &context->scene->kernel : &context->scene->user;
	/* Garbage is mostly far above all maps, and so in one gap. */
	const uint64_t region = (is_kernel ? ip : MIN(ip, BIT(USUAL_ADDRESS_BITS))) >> REGION_BITS;
	struct recent_map *recent =
		&context->resolver->recent[cache_index(maps->version, region, RECENT_MAP_BITS)];

	if (unlikely(recent->version != maps->version ||
		     ip - recent->map.start >= recent->map.end - recent->map.start)) {
		recent->version = maps->version;
		recent->is_mapped = maps_find_around(maps, ip, &recent->map);
	}
	return recent->is_mapped ? &recent->map : NULL;
}

void context_map(const struct context *context, enum cpu_mode mode, uint64_t ip, bool is_return,
		 struct location *location)
{
	const bool is_kernel = mode == MODE_KERNEL;
	const struct map *map =
		is_kernel || mode == MODE_USER ? map_at(context, is_kernel, ip - is_return) : NULL;

	*location = (struct location){.binary = map ? map->binary ?: context->scene->jit : NULL,
				      .offset = map ? ip - map->base : 0,
				      .is_kernel = is_kernel,
				      .is_return = is_return};
}

const struct binary *context_code_at(const struct context *context, uint64_t ip)
{
	const struct map *map = map_at(context, false, ip);

	if (!map || (map->binary && map->binary->is.kind == BINARY_DATA))
		return NULL;
	return map->binary ?: context->scene->jit;
}

static inline struct symbol_match match_location(const struct context *context,
						 const struct location *location)
{
	return binary_match(location->binary,
			    &(struct code_point){location->offset, context->time,
						 context->received_ns, context->scene->pid,
						 location->is_return});
}

uint16_t context_code_tag(const struct context *context, const struct location *location)
{
	return location->function && location->binary->is.kind == BINARY_JIT
		       ? match_location(context, location).code_tag
		       : 0;
}

void context_name(const struct context *context, struct location *location)
{
	if (!location->binary)
		return;

	const struct symbol_match match = match_location(context, location);

	location->function = match.function;
	location->address = match.address;
	location->function_offset = (uint32_t)(match.address - match.function_start);
	location->is_return = match.is_return;
	location->is_fleeting = match.is_fleeting;
}

struct location context_locate_anywhere(const struct context *context, uint64_t address)
{
	struct location location = context_locate(context, MODE_USER, address);

	return location.binary ? location : context_locate(context, MODE_KERNEL, address);
}

struct dwarf_facts *resolver_facts(struct resolver *resolver, const struct location *location)
{
	const uint64_t address = location->address - location->is_return;
	const uint64_t hash = hash_mix(location->binary->index, address);
	struct table_walk walk;

	for (uint32_t i = table_first(&resolver->facts_by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&resolver->facts_by_hash, &walk)) {
		struct dwarf_facts *known = resolver->facts.items[i];

		if (known->binary == location->binary && known->address == address)
			return known;
	}

	struct dwarf_facts *facts = arena_new(&resolver->arena, struct dwarf_facts);

	*facts = (struct dwarf_facts){location->binary, address};
	table_add(&resolver->facts_by_hash, hash, (uint32_t)resolver->facts.count);
	vec_push(&resolver->facts, facts);
	return facts;
}

struct source_line resolver_line(struct resolver *resolver, const struct location *location)
{
	if (!location->binary || !debug_info_may_exist(location->binary))
		return (struct source_line){};

	struct dwarf_facts *facts = resolver_facts(resolver, location);

	if (!facts->has_line)
		facts->line = debug_info_line(facts->binary, facts->address);
	facts->has_line = true;
	return facts->line;
}

void resolver_destroy(struct resolver *resolver)
{
	free(resolver->cache);
	table_destroy(&resolver->facts_by_hash);
	vec_free(&resolver->facts);
	arena_destroy(&resolver->arena);
}
