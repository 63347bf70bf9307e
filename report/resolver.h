/*
 * From addresses to names. Each distinct place in a binary is resolved once, into a location that
 * is kept, and a small cache in front of that maps a process's address straight to its location.
 */
#pragma once

#include "report/machine.h"
#include "report/symbols/unwind.h"

struct location {
	struct binary *binary;	     /* NULL: nothing is mapped there */
	const struct name *function; /* NULL: unknown */
	uint64_t function_offset;
	/* What views keep here, so as not to work it out again. */
	const char *text;
	uint32_t text_length, place;

	uint64_t offset;		/* in the binary */
	uint64_t address;		/* as its symbols and debug info have it */
	const struct name *source_file; /* see resolver_line() */
	int source_line;
	bool is_kernel, is_inlined, has_line, has_inlines, has_rule;
	/* See resolver_inlines(). */
	uint32_t inline_count;
	struct location *inlines;
	const struct unwind_rule *rule;
};

#define RESOLVER_CACHE_SIZE (1 << 16)

struct cached_location {
	uint64_t address;
	uint64_t version;
	struct location *location;
};

struct resolver {
	struct binaries binaries;
	struct arena arena;
	struct table by_place;
	VEC(struct location *) locations;
	struct location unmapped[2]; /* in user space, and in the kernel */
	uint64_t versions;
	bool inlines_need_lines;
	struct cached_location cache[RESOLVER_CACHE_SIZE];
};

struct location *resolver_miss(struct resolver *resolver, struct machine *machine,
			       struct space *space, uint64_t address, uint64_t time);

static inline struct cached_location *resolver_slot(struct resolver *resolver, uint64_t address)
{
	return &resolver->cache[(address ^ address >> 16) % RESOLVER_CACHE_SIZE];
}

/* `time` matters only for code that a JIT has replaced. */
static inline struct location *resolver_locate(struct resolver *resolver, struct machine *machine,
					       struct space *space, uint64_t address, uint64_t time)
{
	const struct cached_location *slot = resolver_slot(resolver, address);

	if (likely(slot->address == address && slot->version == space->version))
		return slot->location;
	return resolver_miss(resolver, machine, space, address, time);
}

/* Fills in source_file and source_line. False if they are unknown. */
bool resolver_line(struct resolver *resolver, struct location *location);
/* Fills in `inlines`: a location for each function that is active there, the innermost first. */
void resolver_inlines(struct resolver *resolver, struct location *location);
/* "file.c:12", or what perf prints in its place. */
void resolver_print_line(struct resolver *resolver, struct location *location, struct out *out);
void resolver_destroy(struct resolver *resolver);
