/*
 * A large profile's time goes on cache misses: a record, its slot, its location, and what the view
 * keeps there. The ordering queue shows which samples come next, so each of those is asked for a
 * few samples before it is needed. Nothing here changes a result.
 */
#pragma once

#include "report/resolver.h"

/* Samples between one stage and the next. */
#define LOOKAHEAD_GAP 4

struct lookahead {
	uint64_t keys[LOOKAHEAD_GAP];
	const struct location *locations[LOOKAHEAD_GAP];
	size_t turn;
};

static inline uint64_t lookahead_key(const struct queued *queued, struct resolver *resolver,
				     const struct machine *machine)
{
	const uint64_t needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID;

	if (!queued || queued->header->type != RECORD_SAMPLE ||
	    (queued->event->attr.is.sample_type & needed) != needed)
		return 0;

	const unaligned_u64 *ip = (const unaligned_u64 *)(queued->header + 1) +
				  !!(queued->event->attr.is.sample_type & PERF_SAMPLE_IDENTIFIER);

	if (record_mode(queued->header) == MODE_KERNEL)
		return resolver_key(resolver, &machine->kernel, *ip);

	uint32_t space = table_get(&machine->spaces_by_pid, *(const unaligned_u32 *)(ip + 1));

	return space == TABLE_NONE ? 0 : resolver_key(resolver, machine->spaces.items[space], *ip);
}

static inline void lookahead_step(struct lookahead *ahead, const struct order *order,
				  struct resolver *resolver, const struct machine *machine)
{
	const struct queued *furthest = order_peek(order, (size_t)4 * LOOKAHEAD_GAP);
	size_t turn = ahead->turn++ % LOOKAHEAD_GAP;

	if (ahead->locations[turn])
		__builtin_prefetch(ahead->locations[turn]->text);
	ahead->locations[turn] = resolver_slot(resolver, ahead->keys[turn])->location;
	__builtin_prefetch(ahead->locations[turn]);
	ahead->keys[turn] =
		lookahead_key(order_peek(order, (size_t)3 * LOOKAHEAD_GAP), resolver, machine);
	__builtin_prefetch(resolver_home(resolver, ahead->keys[turn]));
	if (furthest) {
		__builtin_prefetch(furthest->header);
		__builtin_prefetch((const uint8_t *)furthest->header + 64);
	}
}
