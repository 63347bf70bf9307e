#include "format/records.h"

#define BARE(name, layout)                                                                         \
	{                                                                                          \
		name, layout, sizeof(struct record_header), false                                  \
	}
#define FIXED(name, kind, layout)                                                                  \
	{                                                                                          \
		name, layout, sizeof(struct kind##_record), false                                  \
	}
#define NAMED(name, kind, layout)                                                                  \
	{                                                                                          \
		name, layout, sizeof(struct kind##_record) + 1, true                               \
	}

static const struct record_kind standard[] = {
	[RECORD_MMAP] = NAMED("MMAP", mmap, "44888"),
	[RECORD_LOST] = FIXED("LOST", lost, "88"),
	[RECORD_COMM] = NAMED("COMM", comm, "44"),
	[RECORD_EXIT] = FIXED("EXIT", task, "44448"),
	[RECORD_THROTTLE] = FIXED("THROTTLE", throttle, "888"),
	[RECORD_UNTHROTTLE] = FIXED("UNTHROTTLE", throttle, "888"),
	[RECORD_FORK] = FIXED("FORK", task, "44448"),
	[RECORD_READ] = FIXED("READ", thread, "44*8"),
	[RECORD_SAMPLE] = BARE("SAMPLE", ""),
	[RECORD_MMAP2] = NAMED("MMAP2", mmap2, "44888448844"),
	[RECORD_AUX] = FIXED("AUX", aux, "888"),
	[RECORD_ITRACE_START] = FIXED("ITRACE_START", thread, "44"),
	[RECORD_LOST_SAMPLES] = FIXED("LOST_SAMPLES", lost_samples, "8"),
	[RECORD_SWITCH] = BARE("SWITCH", ""),
	[RECORD_SWITCH_CPU_WIDE] = FIXED("SWITCH_CPU_WIDE", thread, "44"),
	[RECORD_NAMESPACES] = FIXED("NAMESPACES", namespaces, "44N[88]"),
	[RECORD_KSYMBOL] = NAMED("KSYMBOL", ksymbol, "8422"),
	[RECORD_BPF_EVENT] = FIXED("BPF_EVENT", bpf_event, "224"),
	[RECORD_CGROUP] = NAMED("CGROUP", cgroup, "8"),
	[RECORD_TEXT_POKE] = FIXED("TEXT_POKE", text_poke, "822"),
	[RECORD_AUX_OUTPUT_HW_ID] = BARE("AUX_OUTPUT_HW_ID", "8"),
	[RECORD_CALLCHAIN_DEFERRED] = FIXED("CALLCHAIN_DEFERRED", deferred_callchain, "8N[8]"),
	[RECORD_ATTR] = BARE("HEADER_ATTR", "a*8"),
	[RECORD_EVENT_TYPE] = FIXED("HEADER_EVENT_TYPE", event_type, "8"),
	[RECORD_TRACING_DATA] = FIXED("HEADER_TRACING_DATA", tracing_data, "4"),
	[RECORD_BUILD_ID] = NAMED("HEADER_BUILD_ID", build_id, "4"),
	[RECORD_FINISHED_ROUND] = BARE("FINISHED_ROUND", ""),
	[RECORD_ID_INDEX] = FIXED("ID_INDEX", id_index, "N[8888]*8"),
	[RECORD_AUXTRACE_INFO] = BARE("AUXTRACE_INFO", "44*8"),
	[RECORD_AUXTRACE] = FIXED("AUXTRACE", auxtrace, "888*4"),
	[RECORD_AUXTRACE_ERROR] = BARE("AUXTRACE_ERROR", "4444448"),
	[RECORD_THREAD_MAP] = BARE("THREAD_MAP", "N[8__]"),
	[RECORD_CPU_MAP] = BARE("CPU_MAP", "*2"),
	[RECORD_STAT_CONFIG] = BARE("STAT_CONFIG", "*8"),
	[RECORD_STAT] = BARE("STAT", "844*8"),
	[RECORD_STAT_ROUND] = BARE("STAT_ROUND", "88"),
	[RECORD_EVENT_UPDATE] = FIXED("EVENT_UPDATE", event_update, "88"),
	[RECORD_TIME_CONV] = BARE("TIME_CONV", "*8"),
	[RECORD_FEATURE] = FIXED("HEADER_FEATURE", feature, "8"),
	[RECORD_COMPRESSED] = BARE("COMPRESSED", ""),
	[RECORD_FINISHED_INIT] = BARE("FINISHED_INIT", ""),
	[RECORD_COMPRESSED2] = FIXED("COMPRESSED2", compressed2, "8"),
	[RECORD_BPF_METADATA] = BARE("BPF_METADATA", ""),
};

/* In the order of their numbers. */
static const struct record_kind extended[] = {
	FIXED("FILTERED_SAMPLES", filtered, "884488"),
	NAMED("FILTER_DESC", filter_desc, "844"),
	FIXED("EVENT_TOTALS", totals, "84n88888[88]"),
	FIXED("LOSS_SPAN", loss_span, "884488"),
	{"EVENT_COVERAGE", "844*8", offsetof(struct coverage_record, expired), false},
	FIXED("MAP_IDENTITY", map_identity, "884488888___"),
	FIXED("RECORDING_DATE", recording_date, "88"),
	FIXED("THREAD_TIMES", thread_times, "884488888"),
};

static const struct record_kind simpleperf[] = {
	BARE("SIMPLEPERF_KALLSYMS", "4"),     BARE("SIMPLEPERF_DSO", ""),
	BARE("SIMPLEPERF_SYMBOL", ""),	      BARE("SIMPLEPERF_SPLIT", ""),
	BARE("SIMPLEPERF_SPLIT_END", ""),     BARE("SIMPLEPERF_EVENT_ID", "N[88]"),
	BARE("SIMPLEPERF_CALLCHAIN", ""),     BARE("SIMPLEPERF_UNWINDING", ""),
	BARE("SIMPLEPERF_TRACING_DATA", "4"),
};

const struct record_kind *record_kind(uint32_t type)
{
	if (type < ARRAY_SIZE(standard))
		return standard[type].name ? &standard[type] : NULL;
	if (record_is_extended(type))
		return &extended[type - RECORD_FILTERED_SAMPLES];
	if (type - RECORD_SIMPLEPERF_KALLSYMS < ARRAY_SIZE(simpleperf))
		return &simpleperf[type - RECORD_SIMPLEPERF_KALLSYMS];
	return NULL;
}
