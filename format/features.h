/* Header features: the optional sections that describe the machine and the recording. */
#pragma once

#include "format/bytes.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	/* In a pipe, an empty feature of this number or above ends the features. */
	FEATURE_END,

	FEATURE_SIMPLEPERF_FILE = 128,
	FEATURE_SIMPLEPERF_META,
	FEATURE_SIMPLEPERF_FILE2 = 132,
	FEATURE_COUNT = 256,
};

struct feature_kind {
	const char *name;
	const char *layout; /* see layout.h; NULL if it can't be swapped */
};

/* NULL for a feature we don't know. */
const struct feature_kind *feature_kind(unsigned int feature);

/* Many features hold a count and then as many items. This gathers those whose count isn't known. */
struct feature_list {
	struct bytes items;
	uint32_t count;
};

void feature_add_list(struct bytes *feature, const struct feature_list *list);
void feature_list_destroy(struct feature_list *list);

struct build_id {
	uint8_t size; /* 0: none */
	uint8_t bytes[BUILD_ID_BYTES];
};

#define BUILD_ID_TEXT_BYTES (2 * BUILD_ID_BYTES + 1)

struct build_id build_id_from(const uint8_t *bytes, size_t size);
struct build_id build_id_of_record(const struct build_id_record *record);
/* Old files pad every id with zeros to 20 bytes, so the padding doesn't count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_BYTES]);
void build_id_add_record(struct bytes *bytes, const char *path, const struct build_id *id,
			 enum cpu_mode mode);
