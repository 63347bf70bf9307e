#include "record/host/host.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "record/events/pmu.h"
#include "record/host/numa.h"
#include "record/host/sharing.h"

static void set_string(struct meta *meta, enum feature feature, const char *text)
{
	bytes_string(meta_set_feature(meta, feature), text);
}

/* The value in the line of /proc/cpuinfo that starts with "label\t". To be freed; NULL if none. */
static char *cpuinfo_value(const char *cpuinfo, const char *label)
{
	scoped(memory) char *start = xformat("\n%s\t", label);
	const char *line = strstr(cpuinfo, start), *value = line ? strstr(line, ": ") : NULL;

	return value ? xstrndup(value + 2, strcspn(value + 2, "\n")) : NULL;
}

/* What perf looks up a CPU's events by: "GenuineIntel,6,85,4" on x86, and the MIDR on Arm. */
static char *identify_cpu(const char *cpuinfo)
{
	scoped(memory) char *vendor = cpuinfo_value(cpuinfo, "vendor_id");
	scoped(memory) char *family = cpuinfo_value(cpuinfo, "cpu family");
	scoped(memory) char *model = cpuinfo_value(cpuinfo, "model");
	scoped(memory) char *stepping = cpuinfo_value(cpuinfo, "stepping");

	if (vendor && family && model && stepping)
		return xformat("%s,%s,%s,%s", vendor, family, model, stepping);
	return read_setting("%s/devices/system/cpu/cpu0/regs/identification/midr_el1",
			    sysfs_root());
}

static void describe_cpu(struct meta *meta)
{
	scoped(fd) int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	/* The kernel makes only as much of it as is read. */
	char start[1024] = "";
	const char *cpuinfo = read(fd, start, sizeof(start) - 1) > 0 ? start : "";
	scoped(memory) char *name = cpuinfo_value(cpuinfo, "model name");
	scoped(memory) char *id = identify_cpu(cpuinfo);

	if (name)
		set_string(meta, FEATURE_CPUDESC, name);
	if (id)
		set_string(meta, FEATURE_CPUID, id);
}

static void describe_pmu_types(struct meta *meta, const string_vec *pmus)
{
	struct bytes *bytes = meta_set_feature(meta, FEATURE_PMU_MAPPINGS);

	bytes_u32(bytes, (uint32_t)pmus->count);
	vec_each(pmu, pmus) {
		uint32_t type;

		bytes_u32(bytes, pmu_type(*pmu, &type) ? type : UINT32_MAX);
		bytes_string(bytes, *pmu);
	}
}

static void add_capabilities(struct bytes *bytes, const char *pmu, const string_vec *names)
{
	bytes_u32(bytes, (uint32_t)names->count);
	vec_each(name, names) {
		scoped(memory) char *value = pmu_capability(pmu, *name);

		bytes_string(bytes, *name);
		bytes_string(bytes, value ?: "");
	}
}

/* The PMU that is called "cpu" has a feature of its own. */
static void describe_capabilities(struct meta *meta, const string_vec *pmus)
{
	scoped(feature_list) struct feature_list others = {};

	vec_each(pmu, pmus) {
		scoped(strings) string_vec names = {};

		pmu_list_capabilities(*pmu, &names);
		if (names.count && equal(*pmu, "cpu")) {
			add_capabilities(meta_set_feature(meta, FEATURE_CPU_PMU_CAPS), *pmu,
					 &names);
		} else if (names.count) {
			add_capabilities(&others.items, *pmu, &names);
			bytes_string(&others.items, *pmu);
			others.count++;
		}
	}
	if (others.count)
		feature_add_list(meta_set_feature(meta, FEATURE_PMU_CAPS), &others);
}

static void describe_kinds_of_core(struct meta *meta, const string_vec *cores)
{
	struct bytes *bytes = meta_set_feature(meta, FEATURE_HYBRID_TOPOLOGY);

	bytes_u32(bytes, (uint32_t)cores->count);
	vec_each(pmu, cores) {
		scoped(memory) char *cpus = pmu_core_cpus(*pmu);

		bytes_string(bytes, *pmu);
		bytes_string(bytes, cpus ?: "");
	}
}

static void describe_hardware(struct meta *meta)
{
	scoped(strings) string_vec pmus = {};
	scoped(strings) string_vec cores = {};

	pmu_list(&pmus);
	pmu_list_hybrid(&cores);
	describe_cpu(meta);
	if (pmus.count)
		describe_pmu_types(meta, &pmus);
	describe_capabilities(meta, &pmus);
	if (cores.count)
		describe_kinds_of_core(meta, &cores);
	sharing_describe(meta, cores.count > 0);
	numa_describe(meta);
}

static void describe_clock(struct meta *meta, clockid_t clock)
{
	struct bytes *data = meta_set_feature(meta, FEATURE_CLOCK_DATA);
	struct timespec resolution = {};

	clock_getres(clock, &resolution);
	bytes_u64(meta_set_feature(meta, FEATURE_CLOCKID), (uint64_t)resolution.tv_nsec);
	bytes_u32(data, 1); /* the version */
	bytes_u32(data, (uint32_t)clock);
	bytes_u64(data, clock_ns(CLOCK_REALTIME));
	bytes_u64(data, clock_ns(clock));
}

void host_describe(struct meta *meta, char *const *command_line, clockid_t clock)
{
	struct bytes *words = meta_set_feature(meta, FEATURE_CMDLINE);
	struct sysinfo memory = {};
	struct utsname system = {};
	uint32_t count = 0;

	uname(&system);
	sysinfo(&memory);
	set_string(meta, FEATURE_HOSTNAME, system.nodename);
	set_string(meta, FEATURE_OSRELEASE, system.release);
	set_string(meta, FEATURE_ARCH, system.machine);
	set_string(meta, FEATURE_VERSION, "perfsift " PERFSIFT_VERSION);
	bytes_u64(meta_set_feature(meta, FEATURE_TOTAL_MEM),
		  (uint64_t)memory.totalram * memory.mem_unit / KIB);
	while (command_line[count])
		count++;
	bytes_u32(words, count);
	for (uint32_t i = 0; i < count; i++)
		bytes_string(words, command_line[i]);
	describe_hardware(meta);
	describe_clock(meta, clock);
}
