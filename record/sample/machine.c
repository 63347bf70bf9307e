#include "record/sample/machine.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/version.h"
#include "record/events/pmu.h"

static void set_string(struct meta *meta, enum feature feature, const char *text)
{
	bytes_string(meta_set_feature(meta, feature), text);
}

static void describe_cpu(struct meta *meta)
{
	scoped(fd) int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	char start[1024] = "";
	char *line = read(fd, start, sizeof(start) - 1) > 0 ? strstr(start, "model name") : NULL;
	char *model = line ? strstr(line, ": ") : NULL;
	struct bytes *counts = meta_set_feature(meta, FEATURE_NRCPUS);

	bytes_u32(counts, (uint32_t)get_nprocs_conf());
	bytes_u32(counts, (uint32_t)get_nprocs());
	if (model) {
		*strchrnul(model, '\n') = '\0';
		set_string(meta, FEATURE_CPUDESC, model + 2);
	}
}

static void describe_pmus(struct meta *meta)
{
	scoped(strings) string_vec pmus = {};

	pmu_list(&pmus);
	if (!pmus.count)
		return;

	struct bytes *bytes = meta_set_feature(meta, FEATURE_PMU_MAPPINGS);

	bytes_u32(bytes, (uint32_t)pmus.count);
	vec_each(pmu, &pmus) {
		struct event_spec unused = {};
		uint32_t type = UINT32_MAX;

		succeeded(pmu_adopt(*pmu, &unused, &type));
		vec_free(&unused.cpus);
		bytes_u32(bytes, type);
		bytes_string(bytes, *pmu);
	}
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

void machine_describe(struct meta *meta, char *const *command_line, clockid_t clock)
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
	describe_cpu(meta);
	describe_pmus(meta);
	describe_clock(meta, clock);
}
