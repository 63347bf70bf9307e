/*
 * From addresses to names. A resolver belongs to one thread, and is only a cache in front of the
 * binaries that all threads share. A location is a plain value: naming an address takes a few loads
 * from the binary's index, which is less than a table of all the addresses seen would take.
 */
#pragma once

#include "replay/scene.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/match.h"
#include "symbols/unwind/unwind.h"

struct location {
	const struct binary *binary; /* NULL: nothing is mapped there */
	const struct name *function; /* NULL: unknown */
	uint64_t offset;	     /* in the binary */
	uint64_t address;	     /* as its symbols and debug info have it */
	uint32_t function_offset;
	bool is_kernel, is_inlined;
	bool is_return;	  /* its function and line are those of the byte before */
	bool is_fleeting; /* a JIT's, so the address may mean another in the next sample */
};

/* What DWARF says of one address, as far as it has been asked. */
struct dwarf_facts {
	const struct binary *binary;
	uint64_t address;
	const struct unwind_rule *rule;
	const struct inlines *inlines;
	struct source_line line;
	bool has_rule, has_inlines, has_line;
};

struct resolved {
	uint64_t version, ip; /* the version is that of the maps, or 0 */
	struct location location;
	struct dwarf_facts *facts; /* NULL until they are wanted */
};

#define RESOLVED_BITS 12
#define RECENT_MAP_BITS 8
/* Addresses that differ only in these bits share a recent map. */
#define REGION_BITS 22

struct resolver {
	struct resolved *cache;
	/* Gaps too, as a chain that runs into garbage asks for little else. */
	struct recent_map {
		uint64_t version;
		struct map map;
		bool is_mapped;
	} recent[BIT(RECENT_MAP_BITS)];
	struct table facts_by_hash;
	VEC(struct dwarf_facts *) facts;
	struct arena arena;
};

/* What the addresses of one sample are resolved in. */
struct context {
	struct resolver *resolver;
	const struct scene *scene;
	uint64_t time;	      /* on the clock of jitdump files, or UINT64_MAX */
	uint64_t received_ns; /* see struct code_point */
};

void resolver_open(struct resolver *resolver);
void resolver_destroy(struct resolver *resolver);

/* Tells apart all that an address can mean, but for fleeting code. Never 0. */
static inline uint64_t context_version(const struct context *context, enum cpu_mode mode,
				       bool is_return)
{
	const uint64_t version = mode == MODE_USER     ? context->scene->user.version
				 : mode == MODE_KERNEL ? context->scene->kernel.version
						       : UINT64_MAX;

	return version << 1 | is_return;
}

static inline size_t cache_index(uint64_t version, uint64_t ip, unsigned int bits)
{
	return (ip + version * 4099) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* For a caller with a cache of its own, in two steps. The first sets the binary and the offset. */
void context_map(const struct context *context, enum cpu_mode mode, uint64_t ip, bool is_return,
		 struct location *location);
void context_name(const struct context *context, struct location *location);

/* Of a location that has been named. See struct symbol_match. */
uint16_t context_code_tag(const struct context *context, const struct location *location);

/* Lasts until the next call. */
static inline struct resolved *context_resolve(const struct context *context, enum cpu_mode mode,
					       uint64_t ip, bool is_return)
{
	uint64_t version = context_version(context, mode, is_return);
	struct resolved *known = &context->resolver->cache[cache_index(version, ip, RESOLVED_BITS)];

	if (likely(known->version == version && known->ip == ip))
		return known;
	context_map(context, mode, ip, is_return, &known->location);
	context_name(context, &known->location);
	known->ip = ip;
	known->facts = NULL;
	known->version = known->location.is_fleeting ? 0 : version;
	return known;
}

static inline struct location context_locate(const struct context *context, enum cpu_mode mode,
					     uint64_t ip)
{
	return context_resolve(context, mode, ip, false)->location;
}

/* Of an address in user space, without naming it. NULL where there is no code. */
const struct binary *context_code_at(const struct context *context, uint64_t ip);
/* For an address that comes with no mode. */
struct location context_locate_anywhere(const struct context *context, uint64_t address);

/* Of a location that has a binary. */
struct dwarf_facts *resolver_facts(struct resolver *resolver, const struct location *location);
struct source_line resolver_line(struct resolver *resolver, const struct location *location);
