#include "record/stat/aggregation.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "record/events/pmu.h"

const struct aggregation_kind aggregation_kinds[AGGREGATIONS] = {
	[AGGREGATE_ALL] = {"", "", 0, 1},
	[AGGREGATE_CPU] = {"cpu", "cpu    ", 6, 0},
	[AGGREGATE_THREAD] = {"thread", "            comm-pid     ", 24, 7},
	[AGGREGATE_CORE] = {"core", "core               cpus ", 18, 6},
	[AGGREGATE_CLUSTER] = {"cluster", "cluster              cpus ", 20, 4},
	[AGGREGATE_CACHE] = {"cache", "cache                  cpus ", 22, 5},
	[AGGREGATE_DIE] = {"die", "die          cpus ", 12, 3},
	[AGGREGATE_SOCKET] = {"socket", "socket cpus ", 6, 2},
	[AGGREGATE_NODE] = {"node", "node   cpus ", 6, 9},
};

/* No recording tells this one. */
static int cluster_of(int cpu)
{
	scoped(memory) char *path =
		xformat("%s/devices/system/cpu/cpu%d/topology/cluster_id", sysfs_root(), cpu);

	return (int)read_setting_number(path, UNKNOWN_PART);
}

char *aggregation_label(const struct counts *counts, const struct counted_spot *spot)
{
	const struct cpu_position at = topology_position(&counts->topology, (uint32_t)spot->cpu);
	const int die = MAX(at.die, 0);
	const struct cpu_cache *cache;
	uint32_t first;

	switch (counts->options->aggregation) {
	case AGGREGATE_CPU:
		return xformat("CPU%d", spot->cpu);
	case AGGREGATE_THREAD:
		return xformat("%s-%d", spot->comm ?: "", spot->tid);
	case AGGREGATE_CORE:
		return xformat("S%d-D%d-C%d", at.socket, die, at.core);
	case AGGREGATE_CLUSTER:
		return xformat("S%d-D%d-CLS%d", at.socket, die, cluster_of(spot->cpu));
	case AGGREGATE_CACHE:
		cache = topology_cache(&counts->topology, (uint32_t)spot->cpu,
				       (uint32_t)counts->options->cache_level, &first);
		return cache ? xformat("S%d-D%d-L%u-ID%u", at.socket, die, cache->level, first)
			     : xformat("S%d-D%d-L?-ID?", at.socket, die);
	case AGGREGATE_DIE:
		return xformat("S%d-D%d", at.socket, die);
	case AGGREGATE_SOCKET:
		return xformat("S%d", at.socket);
	case AGGREGATE_NODE:
		return xformat("N%d", MAX(at.node, 0));
	default:
		return xstrdup("");
	}
}

struct sift_error *aggregation_check(const struct counts *counts)
{
	const enum aggregation aggregation = counts->options->aggregation;
	const struct counted_spot *spot = counts->spots.items;
	uint32_t first;

	if (!spot || aggregation == AGGREGATE_ALL)
		return NULL;
	if (aggregation == AGGREGATE_THREAD)
		return spot->tid < 0 ? error_usage("these counts are of whole CPUs, so there are "
						   "no threads. Count with --per-thread")
				     : NULL;
	if (spot->cpu < 0)
		return error_usage(
			"to show each %s, the counts must be of whole CPUs. That needs -a or -C, "
			"and no -p, -t or -u",
			aggregation == AGGREGATE_CPU ? "CPU" : aggregation_kinds[aggregation].name);
	if (aggregation_has_parts(aggregation) && !counts->topology.cpus.count)
		return error_new("the machine's topology is not known. Use -A");
	if (aggregation == AGGREGATE_CLUSTER && !counts->is_of_this_machine)
		return error_usage(
			"a recording doesn't tell the clusters. Use --per-cache or --per-core");
	if (aggregation == AGGREGATE_CACHE &&
	    !topology_cache(&counts->topology, (uint32_t)spot->cpu,
			    (uint32_t)counts->options->cache_level, &first))
		return error_new("no such cache is known of CPU %d. 'lscpu -C' lists them",
				 spot->cpu);
	return NULL;
}
