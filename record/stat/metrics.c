#include "record/stat/metrics.h"

#include <math.h>

#include "record/stat/topdown.h"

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

struct event_kind {
	uint32_t type;
	uint64_t config;
};

static const struct ratio {
	struct event_kind part, whole;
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
static bool is_of_kind(const struct event_spec *spec, struct event_kind kind)
{
	return spec->attr.is.type == kind.type && (uint32_t)spec->attr.is.config == kind.config;
}

bool event_is_clock(const struct event_spec *spec)
{
	return is_of_kind(spec,
			  (struct event_kind){PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}) ||
	       is_of_kind(spec, (struct event_kind){PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK});
}

/*
 * The count of an event of this kind (NULL: a clock) that counts the same modes as the row's. It is
 * 0 if there is no such event, and NaN if none has counted.
 */
static double neighbour(const struct counts *counts, struct row_id id,
			const struct event_kind *kind)
{
	const struct event_spec *own = &counts->events->items[id.event];
	double found = 0;

	for (id.event = 0; id.event < counts->events->count; id.event++) {
		const struct event_spec *other = &counts->events->items[id.event];
		const struct stat_row *row = counts_row(counts, id);
		bool alike =
			own->attr.is.exclude_user == other->attr.is.exclude_user &&
			own->attr.is.exclude_kernel == other->attr.is.exclude_kernel &&
			(!own->has_cpus || !other->has_cpus || event_spec_has_pmu(own, other->pmu));

		if (!(kind ? alike && is_of_kind(other, *kind) : event_is_clock(other)) ||
		    own->only_cgroup != other->only_cgroup || counts->unsupported.items[id.event])
			continue;
		if (row->counted && row->values.value > 0)
			return row->values.value;
		found = NAN;
	}
	return found;
}

struct metric metric_of(const struct counts *counts, struct row_id id)
{
	static const char *const rates[] = {"/sec", "K/sec", "M/sec", "G/sec"};
	const struct event_spec *spec = &counts->events->items[id.event];
	const struct stat_row *row = counts_row(counts, id);
	double value = row->counted ? row->values.value : NAN,
	       clock_ns = neighbour(counts, id, NULL);
	struct metric topdown;
	size_t thousands = 0;

	if (counts->unsupported.items[id.event])
		return (struct metric){};
	if (event_is_clock(spec))
		return (struct metric){"CPUs utilized", value / counts->elapsed_ns.value, 3,
				       .is_rate = true};
	if (topdown_metric(counts, id, &topdown))
		return topdown;
	array_each(ratio, ratios) {
		if (!is_of_kind(spec, ratio->part))
			continue;

		double whole = neighbour(counts, id, &ratio->whole);

		return whole == 0 ? (struct metric){}
				  : (struct metric){ratio->unit,
						    (ratio->is_percent ? 100 : 1) * value / whole,
						    2, ratio->is_percent};
	}
	if (clock_ns == 0)
		return (struct metric){};
	if (is_of_kind(spec, (struct event_kind)HARDWARE(CPU_CYCLES)))
		return (struct metric){"GHz", value / clock_ns, 3};
	for (value *= NS_PER_S / clock_ns; value > 1000 && thousands < ARRAY_SIZE(rates) - 1;
	     thousands++)
		value /= 1000;
	return (struct metric){rates[thousands], value, 3, .is_rate = true};
}
