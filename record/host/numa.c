#include "record/host/numa.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/events/pmu.h"

#define SYSTEM "%s/devices/system"
#define MEMORY_VERSION 1
#define MAX_BLOCKS BIT(26)

static uint64_t kib_after(const char *meminfo, const char *label)
{
	const char *at = meminfo ? strstr(meminfo, label) : NULL;

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static void describe_nodes(struct meta *meta, const u32_vec *nodes)
{
	struct bytes *bytes = meta_set_feature(meta, FEATURE_NUMA_TOPOLOGY);

	bytes_u32(bytes, (uint32_t)nodes->count);
	vec_each(node, nodes) {
		scoped(memory) char *meminfo =
			read_setting(SYSTEM "/node/node%u/meminfo", sysfs_root(), *node);
		scoped(memory) char *cpus =
			read_setting(SYSTEM "/node/node%u/cpulist", sysfs_root(), *node);

		bytes_u32(bytes, *node);
		bytes_u64(bytes, kib_after(meminfo, "MemTotal:"));
		bytes_u64(bytes, kib_after(meminfo, "MemFree:"));
		bytes_string(bytes, cpus ?: "");
	}
}

/* A node's folder has a link "memoryN" for each of its blocks. The file has a bit for each. */
static void add_blocks(struct bytes *bytes, uint32_t node)
{
	scoped(memory) char *path = xformat(SYSTEM "/node/node%u", sysfs_root(), node);
	scoped(dir) DIR *folder = opendir(path);
	scoped(memory) u64_vec words = {};
	uint64_t bits = 0, block;

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (!starts_with(entry->d_name, "memory") ||
		    !parse_u64(entry->d_name + strlen("memory"), &block) || block >= MAX_BLOCKS)
			continue;
		while (words.count <= block / 64)
			vec_push(&words, 0);
		words.items[block / 64] |= BIT(block % 64);
		bits = MAX(bits, block + 1);
	}
	bytes_u64(bytes, node);
	bytes_u64(bytes, bits); /* the node's size, and then the bitmap's */
	bytes_u64(bytes, bits);
	vec_each(word, &words)
		bytes_u64(bytes, *word);
}

static void describe_blocks(struct meta *meta, const u32_vec *nodes)
{
	scoped(memory) char *text = read_setting(SYSTEM "/memory/block_size_bytes", sysfs_root());
	const char *digits = text;
	uint64_t block_bytes;

	if (!text || !scan_hex(&digits, &block_bytes))
		return;

	struct bytes *bytes = meta_set_feature(meta, FEATURE_MEM_TOPOLOGY);

	bytes_u64(bytes, MEMORY_VERSION);
	bytes_u64(bytes, block_bytes);
	bytes_u64(bytes, nodes->count);
	vec_each(node, nodes)
		add_blocks(bytes, *node);
}

void numa_describe(struct meta *meta)
{
	scoped(memory) char *online = read_setting(SYSTEM "/node/online", sysfs_root());
	scoped(memory) u32_vec nodes = {};

	if (!online || !parse_ranges(online, UINT16_MAX, &nodes))
		return;
	describe_nodes(meta, &nodes);
	describe_blocks(meta, &nodes);
}
