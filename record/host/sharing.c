#include "record/host/sharing.h"

#include <sys/sysinfo.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/events/pmu.h"

#define CPUS "%s/devices/system/cpu"
#define UNKNOWN_ID UINT32_MAX
#define CACHE_VERSION 1

struct cpus {
	u32_vec online;
	uint32_t count; /* one more than the highest that is present */
};

/* The machine's CPUs, divided by what they share. */
struct division {
	string_vec lists; /* of each part, as sysfs has it */
	u32_vec ids;	  /* by CPU */
};

static void division_destroy(struct division *division)
{
	strings_destroy(&division->lists);
	vec_free(&division->ids);
}

static char *read_cpu_file(uint32_t cpu, const char *folder, const char *name)
{
	return read_setting(CPUS "/cpu%u/%s/%s", sysfs_root(), cpu, folder, name);
}

static uint32_t read_cpu_number(uint32_t cpu, const char *folder, const char *name,
				uint32_t fallback)
{
	scoped(memory) char *text = read_cpu_file(cpu, folder, name);

	return text ? (uint32_t)strtol(text, NULL, 10) : fallback;
}

static bool read_cpu_list(const char *name, u32_vec *list)
{
	scoped(memory) char *text = read_setting(CPUS "/%s", sysfs_root(), name);

	return text && parse_ranges(text, UINT16_MAX, list);
}

/* Marks the CPUs in a list as seen, and if there are `ids`, gives them this one. */
static void mark(const char *list, const struct cpus *cpus, bool *seen, uint32_t *ids, uint32_t id)
{
	scoped(memory) u32_vec members = {};

	if (!parse_ranges(list, cpus->count - 1, &members))
		return;
	vec_each(member, &members) {
		seen[*member] = true;
		if (ids)
			ids[*member] = id;
	}
}

static void divide(struct division *division, const struct cpus *cpus, const char *list_file,
		   const char *id_file)
{
	scoped(memory) bool *seen = xcalloc(cpus->count, sizeof(*seen));

	while (division->ids.count < cpus->count)
		vec_push(&division->ids, UNKNOWN_ID);
	vec_each(cpu, &cpus->online) {
		if (seen[*cpu])
			continue;

		char *list = read_cpu_file(*cpu, "topology", list_file);

		/* Not every architecture has dies. */
		if (!list && !division->lists.count)
			return;
		if (!list)
			continue;
		vec_push(&division->lists, list);
		mark(list, cpus, seen, division->ids.items,
		     read_cpu_number(*cpu, "topology", id_file, UNKNOWN_ID));
	}
}

static void add_lists(struct bytes *bytes, const struct division *division)
{
	bytes_u32(bytes, (uint32_t)division->lists.count);
	vec_each(list, &division->lists)
		bytes_string(bytes, *list);
}

static void describe_sharing(struct meta *meta, const struct cpus *cpus,
			     const struct division *cores)
{
	scoped(division) struct division sockets = {};
	scoped(division) struct division dies = {};
	struct bytes *bytes = meta_set_feature(meta, FEATURE_CPU_TOPOLOGY);

	divide(&sockets, cpus, "core_siblings_list", "physical_package_id");
	divide(&dies, cpus, "die_cpus_list", "die_id");
	add_lists(bytes, &sockets);
	add_lists(bytes, cores);
	for (uint32_t cpu = 0; cpu < cpus->count; cpu++) {
		bytes_u32(bytes, cores->ids.items[cpu]);
		bytes_u32(bytes, sockets.ids.items[cpu]);
	}
	/* Even if there are none: a reader would take a pipe's padding for the start of them. */
	add_lists(bytes, &dies);
	vec_each(id, &dies.ids)
		bytes_u32(bytes, *id);
}

/* All of a cache's entry but for the CPUs that share it. */
static void add_geometry(struct bytes *bytes, uint32_t cpu, const char *folder)
{
	static const char *const numbers[] = {"level", "coherency_line_size", "number_of_sets",
					      "ways_of_associativity"};
	static const char *const texts[] = {"type", "size"};

	array_each(name, numbers)
		bytes_u32(bytes, read_cpu_number(cpu, folder, *name, 0));
	array_each(name, texts) {
		scoped(memory) char *text = read_cpu_file(cpu, folder, *name);

		bytes_string(bytes, text ?: "");
	}
}

static void add_cache_of_each_core(struct feature_list *caches, uint32_t cpu, const char *folder,
				   const struct division *cores)
{
	scoped(bytes) struct bytes geometry = {};

	add_geometry(&geometry, cpu, folder);
	caches->items.failed |= geometry.failed;
	vec_each(list, &cores->lists) {
		bytes_add(&caches->items, geometry.data, geometry.size);
		bytes_string(&caches->items, *list);
		caches->count++;
	}
}

static void add_distinct_caches(struct feature_list *caches, const struct cpus *cpus,
				const char *folder)
{
	scoped(memory) bool *seen = xcalloc(cpus->count, sizeof(*seen));

	vec_each(cpu, &cpus->online) {
		scoped(memory) char *list =
			seen[*cpu] ? NULL : read_cpu_file(*cpu, folder, "shared_cpu_list");

		if (!list)
			continue;
		mark(list, cpus, seen, NULL, 0);
		add_geometry(&caches->items, *cpu, folder);
		bytes_string(&caches->items, list);
		caches->count++;
	}
}

static void describe_caches(struct meta *meta, const struct cpus *cpus,
			    const struct division *cores, bool is_hybrid)
{
	scoped(feature_list) struct feature_list caches = {};
	uint32_t first = cpus->online.items[0];

	for (unsigned int index = 0;; index++) {
		scoped(memory) char *folder = xformat("cache/index%u", index);
		scoped(memory) char *list = read_cpu_file(first, folder, "shared_cpu_list");
		uint32_t before = caches.count;

		if (list && !is_hybrid && equal(list, cores->lists.items[0]))
			add_cache_of_each_core(&caches, first, folder, cores);
		else if (list || is_hybrid)
			add_distinct_caches(&caches, cpus, folder);
		if (caches.count == before)
			break;
	}
	if (!caches.count)
		return;

	struct bytes *bytes = meta_set_feature(meta, FEATURE_CACHE);

	bytes_u32(bytes, CACHE_VERSION);
	feature_add_list(bytes, &caches);
}

static void cpus_destroy(struct cpus *cpus)
{
	vec_free(&cpus->online);
}

static bool find_cpus(struct cpus *cpus)
{
	scoped(memory) u32_vec present = {};

	if (!read_cpu_list("online", &cpus->online) || !read_cpu_list("present", &present))
		return false;
	vec_each(cpu, &present)
		cpus->count = MAX(cpus->count, *cpu + 1);
	vec_each(cpu, &cpus->online)
		cpus->count = MAX(cpus->count, *cpu + 1);
	return cpus->online.count > 0;
}

void sharing_describe(struct meta *meta, bool is_hybrid)
{
	scoped(cpus) struct cpus cpus = {};
	scoped(division) struct division cores = {};
	struct bytes *counts = meta_set_feature(meta, FEATURE_NRCPUS);
	bool found = find_cpus(&cpus);

	bytes_u32(counts, found ? cpus.count : (uint32_t)get_nprocs_conf());
	bytes_u32(counts, found ? (uint32_t)cpus.online.count : (uint32_t)get_nprocs());
	if (found)
		divide(&cores, &cpus, "thread_siblings_list", "core_id");
	if (!cores.lists.count)
		return;
	describe_sharing(meta, &cpus, &cores);
	describe_caches(meta, &cpus, &cores, is_hybrid);
}
