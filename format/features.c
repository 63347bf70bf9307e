#include "format/features.h"

#include <stdio.h>
#include <string.h>

#define KIND(name, layout) [FEATURE_##name] = {#name, layout}

static const struct feature_kind kinds[] = {
	KIND(TRACING_DATA, ""), /* states its own byte order */
	KIND(BUILD_ID, "B"),
	KIND(HOSTNAME, "s"),
	KIND(OSRELEASE, "s"),
	KIND(VERSION, "s"),
	KIND(ARCH, "s"),
	KIND(NRCPUS, "44"),
	KIND(CPUDESC, "s"),
	KIND(CPUID, "s"),
	KIND(TOTAL_MEM, "8"),
	KIND(CMDLINE, "n[s]"),
	KIND(EVENT_DESC, "nA[ans[8]]"),
	KIND(CPU_TOPOLOGY, NULL), /* its lengths are in NRCPUS */
	KIND(NUMA_TOPOLOGY, "n[488s]"),
	KIND(BRANCH_STACK, ""),
	KIND(PMU_MAPPINGS, "n[4s]"),
	KIND(GROUP_DESC, "n[s44]"),
	KIND(AUXTRACE, "*8"),
	KIND(STAT, ""),
	KIND(CACHE, "4n[4444sss]"),
	KIND(SAMPLE_TIME, "88"),
	KIND(MEM_TOPOLOGY, "*8"),
	KIND(CLOCKID, "8"),
	KIND(DIR_FORMAT, "8"),
	KIND(BPF_PROG_INFO, NULL),
	KIND(BPF_BTF, NULL),
	KIND(COMPRESSED, "44444"),
	KIND(CPU_PMU_CAPS, "n[ss]"),
	KIND(CLOCK_DATA, "4488"),
	KIND(HYBRID_TOPOLOGY, "n[ss]"),
	KIND(PMU_CAPS, "n[n[ss]s]"),
	KIND(SIMPLEPERF_FILE, NULL),
	KIND(SIMPLEPERF_META, ""),
	KIND(SIMPLEPERF_FILE2, NULL),
};

const struct feature_kind *feature_kind(unsigned int feature)
{
	return feature < ARRAY_SIZE(kinds) && kinds[feature].name ? &kinds[feature] : NULL;
}

void feature_add_list(struct bytes *feature, const struct feature_list *list)
{
	bytes_u32(feature, list->count);
	bytes_add(feature, list->items.data, list->items.size);
	feature->failed |= list->items.failed;
}

void feature_list_destroy(struct feature_list *list)
{
	bytes_destroy(&list->items);
}

struct build_id build_id_from(const uint8_t *bytes, size_t size)
{
	struct build_id id = {.size = (uint8_t)MIN(size, BUILD_ID_BYTES)};

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_of_record(const struct build_id_record *record)
{
	return build_id_from(record->bytes, record->header.misc & MISC_BUILD_ID_SIZE
						    ? record->size
						    : BUILD_ID_BYTES);
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_BYTES])
{
	*text = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

void build_id_add_record(struct bytes *bytes, const char *path, const struct build_id *id,
			 enum cpu_mode mode)
{
	struct build_id_record record = {
		.header = {RECORD_BUILD_ID, (uint16_t)(mode | MISC_BUILD_ID_SIZE), 0},
		.pid = NO_PID,
		.size = id->size,
	};

	memcpy(record.bytes, id->bytes, sizeof(record.bytes));

	size_t start = bytes_begin_record(bytes, &record.header, sizeof(record));

	bytes_text(bytes, path);
	bytes_end_record(bytes, start);
}
