/* Which CPUs of a recorded machine share a core, a die, a socket, a cache or a memory node. */
#pragma once

#include "format/meta.h"

#define UNKNOWN_PART (-1)

struct cpu_position {
	int32_t socket, die, core, node;
};

struct memory_node {
	uint32_t id;
	uint64_t total_kib, free_kib;
	const char *cpus;
};

struct cpu_cache {
	uint32_t level;
	const char *type, *size, *cpus;
};

typedef VEC(const char *) cpu_lists;

/* Its texts point into the features. What those don't tell is empty, or UNKNOWN_PART. */
struct topology {
	VEC(struct cpu_position) cpus;
	cpu_lists sockets, dies, cores;
	VEC(struct memory_node) nodes;
	VEC(struct cpu_cache) caches;
};

void topology_read(struct topology *topology, const struct meta *meta);
struct cpu_position topology_position(const struct topology *topology, uint32_t cpu);
/* The CPU's cache of this level, or with 0 its last; or NULL. `first` is the lowest that shares it.
 */
const struct cpu_cache *topology_cache(const struct topology *topology, uint32_t cpu,
				       uint32_t level, uint32_t *first);
void topology_destroy(struct topology *topology);
