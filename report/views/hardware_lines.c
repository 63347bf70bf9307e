#include "report/views/hardware_lines.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "replay/data_source.h"
#include "replay/topology.h"

/* It may quote the recording. */
PRINTF(2, 3) static void print_line(struct out *out, const char *format, ...)
{
	scoped(memory) char *text = xformat_arguments(format);

	out_str(out, "# ");
	out_safe_str(out, text);
	out_char(out, '\n');
}

static void print_cpus(const struct topology *topology, struct out *out)
{
	vec_each(list, &topology->sockets)
		print_line(out, "sibling sockets : %s", *list);
	vec_each(list, &topology->dies)
		print_line(out, "sibling dies    : %s", *list);
	vec_each(list, &topology->cores)
		print_line(out, "sibling threads : %s", *list);
	vec_each(cpu, &topology->cpus) {
		scoped(memory) char *die = xformat(" Die ID %d,", cpu->die);

		print_line(out, "CPU %td: Core ID %d,%s Socket ID %d", cpu - topology->cpus.items,
			   cpu->core, topology->dies.count ? die : "", cpu->socket);
	}
	if (!topology->cpus.count)
		print_line(out, "Core ID and Socket ID information is not available");
}

static void print_nodes(const struct topology *topology, struct out *out)
{
	vec_each(node, &topology->nodes) {
		print_line(out, "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB",
			   node->id, node->total_kib, node->free_kib);
		print_line(out, "node%u cpu list : %s", node->id, node->cpus);
	}
}

static void print_caches(const struct topology *topology, struct out *out)
{
	print_line(out, "CPU cache info:");
	vec_each(cache, &topology->caches)
		print_line(out, " L%u %-15s %8s [%s]", cache->level, cache->type, cache->size,
			   cache->cpus);
}

/* A node has a bit for each block of memory. Returns how many are set. */
static uint64_t list_blocks(const unaligned_u64 *words, uint64_t bits, struct out *list)
{
	uint64_t count = 0, run = 0;

	for (uint64_t bit = 0; bit <= bits; bit++) {
		const bool is_set = bit < bits && words[bit / 64] >> bit % 64 & 1;

		if (is_set && !run)
			out_printf(list, "%s%" PRIu64, list->size ? "," : "", bit);
		if (!is_set && run > 1)
			out_printf(list, "-%" PRIu64, bit - 1);
		run = is_set ? run + 1 : 0;
		count += is_set;
	}
	return count;
}

static void print_blocks(struct cursor cursor, struct out *out)
{
	const uint64_t block_bytes = (cursor_u64(&cursor), cursor_u64(&cursor)),
		       nodes = cursor_u64(&cursor);

	print_line(out, "memory nodes (nr %" PRIu64 ", block size %#" PRIx64 "):", nodes,
		   block_bytes);
	for (uint64_t i = 0; i < nodes; i++) {
		const uint64_t node = cursor_u64(&cursor),
			       bits = (cursor_u64(&cursor), cursor_u64(&cursor));
		const unaligned_u64 *words =
			cursor_array(&cursor, bits / 64 + (bits % 64 != 0), sizeof(*words));
		scoped(out) struct out list = {};
		scoped(out) struct out size = {};

		if (cursor.overrun)
			return;
		page_size_print(&size, list_blocks(words, bits, &list) * block_bytes);
		print_line(out, " %3" PRIu64 " [%s]: %s", node, out_text(&size), out_text(&list));
	}
}

bool hardware_lines_print(const struct meta *meta, enum feature feature, struct out *out)
{
	void (*const print)(const struct topology *topology, struct out *out) =
		feature == FEATURE_CPU_TOPOLOGY	   ? print_cpus
		: feature == FEATURE_NUMA_TOPOLOGY ? print_nodes
		: feature == FEATURE_CACHE	   ? print_caches
						   : NULL;
	scoped(topology) struct topology topology = {};

	if (feature == FEATURE_MEM_TOPOLOGY)
		print_blocks(meta_feature(meta, feature), out);
	if (print) {
		topology_read(&topology, meta);
		print(&topology, out);
	}
	return print || feature == FEATURE_MEM_TOPOLOGY;
}
