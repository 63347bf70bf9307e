#include "format/attr.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FLAGS_OFFSET 40
#define PRECISE_IP_BIT 15

void attr_load(struct attr *attr, const void *data, size_t size)
{
	*attr = (struct attr){};
	size = MIN(size, sizeof(*attr));
	memcpy(attr, data, size);
	attr->is.size = (uint32_t)size;
}

uint32_t attr_smallest_size(const struct attr *attr)
{
	static const uint32_t sizes[] = {64, 72, 80, 96, 104, 112, 120, 128};
	uint32_t used = sizeof(*attr);

	while (used && !attr->bytes[used - 1])
		used--;
	/* CLOCK_REALTIME is 0, but its field is in use. */
	if (attr->is.use_clockid)
		used = MAX(used, PERF_ATTR_SIZE_VER3);
	array_each(size, sizes)
		if (used <= *size)
			return *size;
	return (uint32_t)align_up(used, 8);
}

void attr_swap(uint8_t *data, size_t size, enum swap swap)
{
	static const uint8_t precise_ip[] = {PRECISE_IP_BIT, 2, 0};

	/* An older attribute ends early, which is no fault here. */
	layout_walk("448888_44888844842244*8", data, size, swap);
	if (size >= FLAGS_OFFSET + sizeof(uint64_t))
		swap_bit_fields(data + FLAGS_OFFSET, precise_ip, swap);
}

#define HARDWARE(constant, name, alias)                                                            \
	{                                                                                          \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##constant, name, alias, "HW_" #constant         \
	}
#define SOFTWARE(constant, name, alias)                                                            \
	{                                                                                          \
		PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##constant, name, alias, "SW_" #constant         \
	}

const struct generic_event generic_events[] = {
	HARDWARE(CPU_CYCLES, "cycles", "cpu-cycles"),
	HARDWARE(INSTRUCTIONS, "instructions", NULL),
	HARDWARE(CACHE_REFERENCES, "cache-references", NULL),
	HARDWARE(CACHE_MISSES, "cache-misses", NULL),
	HARDWARE(BRANCH_INSTRUCTIONS, "branches", "branch-instructions"),
	HARDWARE(BRANCH_MISSES, "branch-misses", NULL),
	HARDWARE(BUS_CYCLES, "bus-cycles", NULL),
	HARDWARE(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend"),
	HARDWARE(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend"),
	HARDWARE(REF_CPU_CYCLES, "ref-cycles", NULL),
	SOFTWARE(CPU_CLOCK, "cpu-clock", NULL),
	SOFTWARE(TASK_CLOCK, "task-clock", NULL),
	SOFTWARE(PAGE_FAULTS, "page-faults", "faults"),
	SOFTWARE(CONTEXT_SWITCHES, "context-switches", "cs"),
	SOFTWARE(CPU_MIGRATIONS, "cpu-migrations", "migrations"),
	SOFTWARE(PAGE_FAULTS_MIN, "minor-faults", NULL),
	SOFTWARE(PAGE_FAULTS_MAJ, "major-faults", NULL),
	SOFTWARE(ALIGNMENT_FAULTS, "alignment-faults", NULL),
	SOFTWARE(EMULATION_FAULTS, "emulation-faults", NULL),
	SOFTWARE(DUMMY, "dummy", NULL),
	SOFTWARE(BPF_OUTPUT, "bpf-output", NULL),
	{PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES, "cgroup-switches", NULL,
	 "SW_CGROUP_SWITCHES"},
	{},
};

const struct generic_event *generic_event_find(uint32_t type, uint64_t config)
{
	/* On a hybrid machine the upper half of a hardware event's config names its PMU. */
	if (type == PERF_TYPE_HARDWARE)
		config &= UINT32_MAX;
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type && event->config == config)
			return event;
	return NULL;
}

const struct cache_kind cache_kinds[CACHE_KINDS] = {
	{"L1-dcache", 7}, {"L1-icache", 5}, {"LLC", 7},	 {"dTLB", 7},
	{"iTLB", 1},	  {"branch", 1},    {"node", 7},
};

static int cache_name(uint64_t config, char name[EVENT_NAME_BYTES])
{
	static const char *const suffixes[CACHE_OPERATIONS][2] = {
		{"loads", "load-misses"},
		{"stores", "store-misses"},
		{"prefetches", "prefetch-misses"},
	};
	uint8_t kind = (uint8_t)config, operation = (uint8_t)(config >> 8);
	uint8_t result = (uint8_t)(config >> 16);

	if (kind >= CACHE_KINDS || operation >= CACHE_OPERATIONS || result > 1)
		return snprintf(name, EVENT_NAME_BYTES, "invalid-cache");
	return snprintf(name, EVENT_NAME_BYTES, "%s-%s", cache_kinds[kind].name,
			suffixes[operation][result]);
}

static int plain_name(const struct perf_event_attr *attr, char name[EVENT_NAME_BYTES])
{
	const struct generic_event *generic = generic_event_find(attr->type, attr->config);
	uint64_t config = attr->config;

	if (generic)
		return snprintf(name, EVENT_NAME_BYTES, "%s", generic->name);
	switch (attr->type) {
	case PERF_TYPE_HW_CACHE:
		return cache_name(config, name);
	case PERF_TYPE_RAW:
		return snprintf(name, EVENT_NAME_BYTES, "raw 0x%" PRIx64, config);
	case PERF_TYPE_TRACEPOINT:
		return snprintf(name, EVENT_NAME_BYTES, "tracepoint %" PRIu64, config);
	case PERF_TYPE_BREAKPOINT:
		return snprintf(name, EVENT_NAME_BYTES, "mem:0x%" PRIx64 ":%s%s%s",
				(uint64_t)attr->bp_addr, attr->bp_type & 1 ? "r" : "",
				attr->bp_type & 2 ? "w" : "", attr->bp_type & 4 ? "x" : "");
	default:
		return snprintf(name, EVENT_NAME_BYTES, "type %" PRIu32 " config 0x%" PRIx64,
				attr->type, config);
	}
}

void attr_name(const struct perf_event_attr *attr, char name[EVENT_NAME_BYTES])
{
	int length = plain_name(attr, name);
	bool some_modes = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool guest_is_off_by_default = some_modes || attr->precise_ip;
	bool some_hosts = attr->exclude_host || attr->exclude_guest == guest_is_off_by_default;
	char modifiers[16];

	snprintf(modifiers, sizeof(modifiers), "%s%s%s%.*s%s%s",
		 some_modes && !attr->exclude_kernel ? "k" : "",
		 some_modes && !attr->exclude_user ? "u" : "",
		 some_modes && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp",
		 some_hosts && !attr->exclude_host ? "H" : "",
		 some_hosts && !attr->exclude_guest ? "G" : "");
	if (*modifiers && attr->type != PERF_TYPE_TRACEPOINT)
		snprintf(name + length, EVENT_NAME_BYTES - (size_t)length, ":%s", modifiers);
}
