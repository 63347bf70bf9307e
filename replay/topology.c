#include "replay/topology.h"

#include "base/text.h"

static void read_lists(struct cursor *cursor, cpu_lists *lists)
{
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overrun; left--)
		vec_push(lists, cursor_string(cursor));
}

/* The feature has grown twice: by the ids, and by the dies. */
static void read_sharing(struct topology *topology, const struct meta *meta)
{
	struct cursor counts = meta_feature(meta, FEATURE_NRCPUS);
	struct cursor cursor = meta_feature(meta, FEATURE_CPU_TOPOLOGY);
	const size_t count = cursor_u32(&counts);

	read_lists(&cursor, &topology->sockets);
	read_lists(&cursor, &topology->cores);
	if (cursor_left(&cursor) / (2 * sizeof(uint32_t)) < count)
		return;
	while (topology->cpus.count < count) {
		const int32_t core = (int32_t)cursor_u32(&cursor);

		vec_push(&topology->cpus, (struct cpu_position){(int32_t)cursor_u32(&cursor),
								UNKNOWN_PART, core, UNKNOWN_PART});
	}
	read_lists(&cursor, &topology->dies);
	vec_each(cpu, &topology->cpus)
		if (topology->dies.count)
			cpu->die = (int32_t)cursor_u32(&cursor);
}

static void read_nodes(struct topology *topology, struct cursor cursor)
{
	for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--) {
		struct memory_node node = {cursor_u32(&cursor)};

		node.total_kib = cursor_u64(&cursor);
		node.free_kib = cursor_u64(&cursor);
		node.cpus = cursor_string(&cursor);
		vec_push(&topology->nodes, node);
	}
}

static void read_caches(struct topology *topology, struct cursor cursor)
{
	cursor_u32(&cursor); /* the version */
	for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--) {
		struct cpu_cache cache = {cursor_u32(&cursor)};

		cursor_take(&cursor, 3 * sizeof(uint32_t)); /* its lines, sets and ways */
		cache.type = cursor_string(&cursor);
		cache.size = cursor_string(&cursor);
		cache.cpus = cursor_string(&cursor);
		vec_push(&topology->caches, cache);
	}
}

void topology_read(struct topology *topology, const struct meta *meta)
{
	read_sharing(topology, meta);
	read_nodes(topology, meta_feature(meta, FEATURE_NUMA_TOPOLOGY));
	read_caches(topology, meta_feature(meta, FEATURE_CACHE));
}

/* `list` is such as "0-3,8". */
static bool lists_cpu(const char *list, uint32_t cpu)
{
	for (uint64_t first, last; scan_u64(&list, &first); list += *list == ',') {
		last = first;
		if (*list == '-' && (list++, !scan_u64(&list, &last)))
			return false;
		if (cpu >= first && cpu <= last)
			return true;
	}
	return false;
}

struct cpu_position topology_position(const struct topology *topology, uint32_t cpu)
{
	struct cpu_position position = {UNKNOWN_PART, UNKNOWN_PART, UNKNOWN_PART, UNKNOWN_PART};

	if (cpu < topology->cpus.count)
		position = topology->cpus.items[cpu];
	vec_each(node, &topology->nodes)
		if (lists_cpu(node->cpus, cpu))
			position.node = (int32_t)node->id;
	return position;
}

const struct cpu_cache *topology_cache(const struct topology *topology, uint32_t cpu,
				       uint32_t level, uint32_t *first)
{
	const struct cpu_cache *found = NULL;

	vec_each(cache, &topology->caches)
		if ((level ? cache->level == level : !found || cache->level > found->level) &&
		    lists_cpu(cache->cpus, cpu))
			found = cache;
	*first = found ? (uint32_t)strtoul(found->cpus, NULL, 10) : 0;
	return found;
}

void topology_destroy(struct topology *topology)
{
	vec_free(&topology->cpus);
	vec_free(&topology->sockets);
	vec_free(&topology->dies);
	vec_free(&topology->cores);
	vec_free(&topology->nodes);
	vec_free(&topology->caches);
}
