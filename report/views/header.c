#include "report/views/header.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "format/attr_print.h"
#include "report/views/hardware_lines.h"

struct printer {
	const struct meta *meta;
	struct cursor cursor;
	struct out *out;
};

static void print_string(struct printer *printer)
{
	out_safe_str(printer->out, cursor_string(&printer->cursor));
}

static void print_cpu_counts(struct printer *printer)
{
	uint32_t available = cursor_u32(&printer->cursor), online = cursor_u32(&printer->cursor);

	out_printf(printer->out, "%u\n# nrcpus avail : %u", online, available);
}

static void print_memory(struct printer *printer)
{
	out_printf(printer->out, "%" PRIu64 " kB", cursor_u64(&printer->cursor));
}

static void print_command_line(struct printer *printer)
{
	for (uint32_t left = cursor_u32(&printer->cursor); left && !printer->cursor.overrun;
	     left--) {
		print_string(printer);
		out_char(printer->out, ' ');
	}
}

static void print_events(struct printer *printer)
{
	vec_each(event, &printer->meta->events) {
		out_str(printer->out, (*event)->index ? "\n# event : name = " : "");
		out_safe_str(printer->out, (*event)->name);
		out_str(printer->out, ", ");
		vec_each(id, &(*event)->ids)
			out_printf(printer->out, "%s%" PRIu64 "%s",
				   id == (*event)->ids.items ? ", id = { " : ", ", *id,
				   id == &vec_last(&(*event)->ids) ? " }" : "");
		out_str(printer->out, ", ");
		attr_print(&(*event)->attr, (struct attr_style){" = ", printer->meta},
			   printer->out);
	}
}

static void print_pmus(struct printer *printer)
{
	for (uint32_t left = cursor_u32(&printer->cursor); left && !printer->cursor.overrun;
	     left--) {
		uint32_t type = cursor_u32(&printer->cursor);

		print_string(printer);
		out_printf(printer->out, " = %u%s", type, left > 1 ? ", " : "");
	}
}

static void print_groups(struct printer *printer)
{
	struct event *const *events = printer->meta->events.items;
	const char *prefix = "";

	vec_each(leader, &printer->meta->events) {
		if ((*leader)->group_size < 2)
			continue;
		out_str(printer->out, prefix);
		if (*(*leader)->group_name != '{')
			out_safe_str(printer->out, (*leader)->group_name);
		for (uint32_t i = 0; i < (*leader)->group_size; i++) {
			out_char(printer->out, i ? ',' : '{');
			out_safe_str(printer->out, events[(*leader)->index + i]->name);
		}
		out_char(printer->out, '}');
		prefix = "\n# group: ";
	}
}

static void print_sample_times(struct printer *printer)
{
	uint64_t first = cursor_u64(&printer->cursor), last = cursor_u64(&printer->cursor);

	out_printf(printer->out,
		   "%" PRIu64 ".%06" PRIu64 "\n# time of last sample : %" PRIu64 ".%06" PRIu64
		   "\n# sample duration : %10.3f ms",
		   first / NS_PER_S, first % NS_PER_S / NS_PER_US, last / NS_PER_S,
		   last % NS_PER_S / NS_PER_US, (double)(last - first) / NS_PER_MS);
}

static void print_clock_resolution(struct printer *printer)
{
	out_printf(printer->out, "%" PRIu64 " MHz", cursor_u64(&printer->cursor) * 1000);
}

static void print_number(struct printer *printer)
{
	out_u64(printer->out, cursor_u64(&printer->cursor), 0);
}

static void print_compression(struct printer *printer)
{
	cursor_take(&printer->cursor, 2 * sizeof(uint32_t)); /* the version, and the type */

	uint32_t level = cursor_u32(&printer->cursor), ratio = cursor_u32(&printer->cursor);

	out_printf(printer->out, "Zstd, level = %d, ratio = %u", (int32_t)level, ratio);
}

static void print_capabilities(struct printer *printer)
{
	uint32_t left = cursor_u32(&printer->cursor);

	out_str(printer->out, left ? "" : "not available");
	for (; left && !printer->cursor.overrun; left--) {
		print_string(printer);
		out_char(printer->out, '=');
		print_string(printer);
		out_str(printer->out, left > 1 ? ", " : "");
	}
}

static void print_pmus_capabilities(struct printer *printer)
{
	for (uint32_t left = cursor_u32(&printer->cursor); left && !printer->cursor.overrun;
	     left--) {
		scoped(out) struct out list = {};
		struct printer inner = {printer->meta, printer->cursor, &list};

		/* The PMU's name comes after them. */
		print_capabilities(&inner);
		printer->cursor = inner.cursor;
		print_string(printer);
		out_printf(printer->out, " pmu capabilities: %s%s", out_text(&list),
			   left > 1 ? "\n# " : "");
	}
}

static void print_clock(struct printer *printer)
{
	static const char *const names[] = {
		"realtime", "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai"};
	uint32_t clock = (cursor_u32(&printer->cursor), cursor_u32(&printer->cursor));
	uint64_t wall = cursor_u64(&printer->cursor), own = cursor_u64(&printer->cursor);
	const char *name = clock < ARRAY_SIZE(names) && names[clock] ? names[clock] : "unknown";
	time_t seconds = (time_t)(wall / NS_PER_S);
	char date[64] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(date, sizeof(date), "%F %T", &local);
	out_printf(printer->out,
		   "%s (%u)\n# reference time: %s.%06" PRIu64 " = %" PRIu64 ".%06" PRIu64
		   " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)",
		   name, clock, date, wall % NS_PER_S / NS_PER_US, wall / NS_PER_S,
		   wall % NS_PER_S / NS_PER_US, own / NS_PER_S, own % NS_PER_S, name);
}

static void print_hybrid(struct printer *printer)
{
	for (uint32_t left = cursor_u32(&printer->cursor); left && !printer->cursor.overrun;
	     left--) {
		out_str(printer->out, "\n# ");
		print_string(printer);
		out_str(printer->out, " cpu list : ");
		print_string(printer);
	}
}

static const struct {
	const char *label;
	void (*print)(struct printer *printer);
} lines[FEATURE_END] = {
	[FEATURE_HOSTNAME] = {"hostname : ", print_string},
	[FEATURE_OSRELEASE] = {"os release : ", print_string},
	[FEATURE_VERSION] = {"perf version : ", print_string},
	[FEATURE_ARCH] = {"arch : ", print_string},
	[FEATURE_NRCPUS] = {"nrcpus online : ", print_cpu_counts},
	[FEATURE_CPUDESC] = {"cpudesc : ", print_string},
	[FEATURE_CPUID] = {"cpuid : ", print_string},
	[FEATURE_TOTAL_MEM] = {"total memory : ", print_memory},
	[FEATURE_CMDLINE] = {"cmdline : ", print_command_line},
	[FEATURE_EVENT_DESC] = {"event : name = ", print_events},
	[FEATURE_CPU_TOPOLOGY] = {"CPU_TOPOLOGY info available, use -I to display", NULL},
	[FEATURE_NUMA_TOPOLOGY] = {"NUMA_TOPOLOGY info available, use -I to display", NULL},
	[FEATURE_BRANCH_STACK] = {"contains samples with branch stack", NULL},
	[FEATURE_PMU_MAPPINGS] = {"pmu mappings: ", print_pmus},
	[FEATURE_GROUP_DESC] = {"group: ", print_groups},
	[FEATURE_AUXTRACE] = {"contains AUX area data (e.g. instruction trace)", NULL},
	[FEATURE_STAT] = {"contains stat data", NULL},
	[FEATURE_CACHE] = {"CACHE info available, use -I to display", NULL},
	[FEATURE_SAMPLE_TIME] = {"time of first sample : ", print_sample_times},
	[FEATURE_MEM_TOPOLOGY] = {"MEM_TOPOLOGY info available, use -I to display", NULL},
	[FEATURE_CLOCKID] = {"clockid frequency: ", print_clock_resolution},
	[FEATURE_DIR_FORMAT] = {"directory data version : ", print_number},
	[FEATURE_COMPRESSED] = {"compressed : ", print_compression},
	[FEATURE_CPU_PMU_CAPS] = {"cpu pmu capabilities: ", print_capabilities},
	[FEATURE_CLOCK_DATA] = {"clockid: ", print_clock},
	[FEATURE_HYBRID_TOPOLOGY] = {"hybrid cpu system:", print_hybrid},
	[FEATURE_PMU_CAPS] = {"", print_pmus_capabilities},
};

static void print_features(const struct meta *meta, bool in_full, struct out *out)
{
	for (enum feature feature = FEATURE_HOSTNAME; feature < FEATURE_END; feature++) {
		struct printer printer = {meta, meta_feature(meta, feature), out};

		if (!lines[feature].label ||
		    (!meta->has_feature[feature] && feature != FEATURE_EVENT_DESC))
			continue;
		if (in_full && hardware_lines_print(meta, feature, out))
			continue;
		/* perf writes this one even with no PMU in it, and then prints nothing. */
		if (feature == FEATURE_PMU_CAPS && cursor_left(&printer.cursor) <= sizeof(uint64_t))
			continue;
		out_printf(out, "# %s", lines[feature].label);
		if (lines[feature].print)
			lines[feature].print(&printer);
		out_char(out, '\n');
	}
}

void header_print(const struct recording *recording, bool in_full, struct out *out)
{
	const struct section *data = &recording->header->data;
	char date[64] = "\n";

	ctime_r(&recording->modified, date);
	out_printf(
		out,
		"# ========\n# captured on    : %s# header version : 1\n# data offset    : %" PRIu64
		"\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		date, data->offset, data->size, data->offset + data->size);
	if (recording->is_pipe_mode) {
		out_str(out, "# ========\n#\n");
		print_features(recording->meta, in_full, out);
		return;
	}
	print_features(recording->meta, in_full, out);
	out_str(out, "# missing features: ");
	for (unsigned int feature = FEATURE_TRACING_DATA; feature < FEATURE_END; feature++)
		if (!recording->meta->has_feature[feature])
			out_printf(out, "%s ", feature_kind(feature)->name);
	out_str(out, "\n# ========\n#\n");
}
