#include "record/stat/metrics.h"

#define HARDWARE(name)                                                                             \
	{                                                                                          \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name                                           \
	}
#define READS(cache, result)                                                                       \
	{                                                                                          \
		PERF_TYPE_HW_CACHE,                                                                \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16    \
	}
#define MISS_RATE(cache, name)                                                                     \
	{                                                                                          \
		READS(cache, MISS), READS(cache, ACCESS), "of all " name " accesses", true         \
	}

struct kind {
	uint32_t type;
	uint64_t config;
};

static const struct ratio {
	struct kind part, whole;
	const char *unit;
	bool is_percent;
} ratios[] = {
	{HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle", false},
	{HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches", true},
	{HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs", true},
	{HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle", true},
	{HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle", true},
	MISS_RATE(L1D, "L1-dcache"),
	MISS_RATE(L1I, "L1-icache"),
	MISS_RATE(LL, "LL-cache"),
	MISS_RATE(DTLB, "dTLB cache"),
	MISS_RATE(ITLB, "iTLB cache"),
};

/* On a hybrid machine, the upper half of the config names the PMU. */
static bool is_of_kind(const struct event_spec *spec, struct kind kind)
{
	return spec->attr.is.type == kind.type && (uint32_t)spec->attr.is.config == kind.config;
}

bool event_is_clock(const struct event_spec *spec)
{
	return is_of_kind(spec, (struct kind){PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}) ||
	       is_of_kind(spec, (struct kind){PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK});
}

/* The count of an event of this kind (NULL: a clock) that counts the same modes as the place's. */
static double neighbour(const struct counts *counts, struct place place, const struct kind *kind)
{
	const struct event_spec *own = &counts->events->items[place.event];

	for (place.event = 0; place.event < counts->events->count; place.event++) {
		const struct event_spec *other = &counts->events->items[place.event];
		bool alike =
			own->attr.is.exclude_user == other->attr.is.exclude_user &&
			own->attr.is.exclude_kernel == other->attr.is.exclude_kernel &&
			(!own->has_cpus || !other->has_cpus || event_spec_has_pmu(own, other->pmu));

		if ((kind ? alike && is_of_kind(other, *kind) : event_is_clock(other)) &&
		    own->only_cgroup == other->only_cgroup && counts_row(counts, place)->counted)
			return counts_row(counts, place)->values.value;
	}
	return 0;
}

struct metric metric_of(const struct counts *counts, struct place place)
{
	static const char *const rates[] = {"/sec", "K/sec", "M/sec", "G/sec"};
	const struct event_spec *spec = &counts->events->items[place.event];
	double value = counts_row(counts, place)->values.value,
	       clock_ns = neighbour(counts, place, NULL);
	size_t thousands = 0;

	if (!counts_row(counts, place)->counted)
		return (struct metric){};
	if (event_is_clock(spec))
		return (struct metric){"CPUs utilized", value / counts->elapsed_ns.value, 3};
	array_each(ratio, ratios) {
		if (!is_of_kind(spec, ratio->part))
			continue;

		double whole = neighbour(counts, place, &ratio->whole);

		return whole > 0 ? (struct metric){ratio->unit,
						   (ratio->is_percent ? 100 : 1) * value / whole, 2,
						   ratio->is_percent}
				 : (struct metric){};
	}
	if (clock_ns <= 0)
		return (struct metric){};
	if (is_of_kind(spec, (struct kind)HARDWARE(CPU_CYCLES)))
		return (struct metric){"GHz", value / clock_ns, 3};
	for (value *= NS_PER_S / clock_ns; value > 1000 && thousands < ARRAY_SIZE(rates) - 1;
	     thousands++)
		value /= 1000;
	return (struct metric){rates[thousands], value, 3};
}
