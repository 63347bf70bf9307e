/*
 * From addresses to names. Each distinct place in a binary is resolved once, into a location that
 * is kept. A small cache of regions turns a process's address into a key for that place, and one
 * table turns the key into the location.
 */
#pragma once

#include "report/machine.h"
#include "report/symbols/unwind.h"

/* Ordered so that what every sample needs is in the first cache line. */
struct location {
	/* What views keep here, so as not to work it out again. */
	union {
		const char *text;
		struct bucket *bucket;
	};
	union {
		uint32_t text_length;
		uint32_t place;
	};
	bool is_kernel : 1, is_inlined : 1, has_line : 1, has_inlines : 1, has_rule : 1;
	uint16_t inline_count; /* see resolver_inlines() */

	struct binary *binary;	     /* NULL: nothing is mapped there */
	const struct name *function; /* NULL: unknown */
	struct location *inlines;
	const struct unwind_rule *rule;
	uint32_t function_offset;
	int source_line;
	const struct name *source_file; /* see resolver_line() */
	uint64_t offset;		/* in the binary */
	uint64_t address;		/* as its symbols and debug info have it */
};

#define RESOLVER_REGIONS 2048

/* Addresses of one map, whose keys are those addresses plus `to_key`. */
struct region {
	uint64_t version, start, size, to_key;
};

struct keyed_location {
	uint64_t key;
	struct location *location; /* NULL: the slot is empty */
};

struct resolver {
	/* Call chains stray into heaps and stacks, whose addresses are new in each process. A view
	 * that doesn't tell those apart gets one location for each, so that memory stays flat. */
	bool merges_data;
	struct binaries binaries;
	struct arena arena;
	struct table
		segments; /* a binary and the upper half of an offset -> the upper half of a key */
	struct keyed_location *slots;
	size_t slot_count, location_count;
	unsigned int slot_shift;
	struct location unmapped[2]; /* in user space, and in the kernel */
	uint64_t versions;
	bool inlines_need_lines;
	struct region regions[RESOLVER_REGIONS];
};

struct resolver *resolver_new(void);
struct location *resolver_miss(struct resolver *resolver, struct machine *machine,
			       struct space *space, uint64_t address, uint64_t time);

static inline struct region *resolver_region(struct resolver *resolver, const struct space *space,
					     uint64_t address)
{
	return &resolver->regions[((address >> 16) + space->version * 499) % RESOLVER_REGIONS];
}

/* The slot where the search for a key starts. */
static inline struct keyed_location *resolver_home(const struct resolver *resolver, uint64_t key)
{
	return &resolver->slots[key * UINT64_C(0x9e3779b97f4a7c15) >> resolver->slot_shift];
}

/* The key's slot, or the empty one that it would take. */
static inline struct keyed_location *resolver_slot(const struct resolver *resolver, uint64_t key)
{
	struct keyed_location *slot = resolver_home(resolver, key);

	while (slot->location && slot->key != key)
		slot = ++slot == resolver->slots + resolver->slot_count ? resolver->slots : slot;
	return slot;
}

/* 0 if the cache doesn't know. */
static inline uint64_t resolver_key(struct resolver *resolver, const struct space *space,
				    uint64_t address)
{
	const struct region *region = resolver_region(resolver, space, address);

	return likely(region->version == space->version && address - region->start < region->size)
		       ? address + region->to_key
		       : 0;
}

/* `time` matters only for code that a JIT has replaced. */
static inline struct location *resolver_locate(struct resolver *resolver, struct machine *machine,
					       struct space *space, uint64_t address, uint64_t time)
{
	struct location *known =
		resolver_slot(resolver, resolver_key(resolver, space, address))->location;

	return likely(known) ? known : resolver_miss(resolver, machine, space, address, time);
}

/* Fills in source_file and source_line. False if they are unknown. */
bool resolver_line(struct resolver *resolver, struct location *location);
/* Fills in `inlines`: a location for each function that is active there, the innermost first. */
void resolver_inlines(struct resolver *resolver, struct location *location);
/* "file.c:12", or what perf prints in its place. */
void resolver_print_line(struct resolver *resolver, struct location *location, struct out *out);
void resolver_free(struct resolver *resolver);
