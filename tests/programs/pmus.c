/*
 * A stand-in for the PMUs that the test machine lacks, to be preloaded. It puts each hardware event
 * to the rules of Linux's drivers that $PMU_RULES names, adds what it accepts to the file `opened`,
 * and opens page-faults in its place, whose counts a test can know.
 *
 *     before-6.0   no PERF_FORMAT_LOST, for any event
 *     ibs          AMD: precision up to 2, and then no exclude_* bit
 *     hybrid       CPU 0 is a big core and CPU 1 a little one, each with a PMU of its own
 *     old-arm      a generic event's config can't name its PMU
 *     offline      the little cores are offline
 *     multiplexed  each counter runs half of the time that it could
 *     lagging      the times that stat reads stand still while the value grows
 *
 * It also adds a tracepoint's id to the file `registered` whenever its first event is opened.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The types in the sysfs that tests/record/pmus.sh makes up. */
enum {
	BIG = PERF_TYPE_RAW,
	LITTLE = 110,
	FIRST_UNCORE = 120,
	TRACER = 130,
};

enum {
	SLOTS = 0x0400,
	MEM_LOADS = 0x01cd,
	MEM_LOADS_AUX = 0x8203,
};

#define FORMAT_LOST (1 << 4)
#define COUNTERS 4
#define MAX_FDS 4096

struct call {
	struct perf_event_attr attr;
	int pid, cpu, group_fd;
	uint32_t pmu;
};

static struct event {
	uint64_t id, leader_id, code;
	uint32_t pmu;
} events[MAX_FDS];

/* The commands that are measured run as they are. */
static __attribute__((constructor)) void stay_here(void)
{
	unsetenv("LD_PRELOAD");
}

static bool has_rule(const char *rule)
{
	return strstr(getenv("PMU_RULES") ?: "", rule) != NULL;
}

static uint64_t id_of(int fd)
{
	uint64_t id = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static bool is_ours(int fd)
{
	return fd >= 0 && fd < MAX_FDS && events[fd].id && events[fd].id == id_of(fd);
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static bool excludes(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_host || attr->exclude_guest;
}

static uint64_t code_of(const struct call *call)
{
	return call->attr.type == BIG ? call->attr.config & 0xffff : 0;
}

static uint32_t choose_pmu(const struct call *call)
{
	if (!is_generic(&call->attr))
		return call->attr.type;
	if (call->attr.config >> 32)
		return (uint32_t)(call->attr.config >> 32);
	return has_rule("old-arm") && call->cpu == 1 ? LITTLE : BIG;
}

static int judge_group(const struct call *call)
{
	uint64_t code = code_of(call), leader_id = id_of(call->group_fd);
	bool has_aux = false;
	int size = 1;

	for (int fd = 0; leader_id && fd < MAX_FDS; fd++) {
		if (events[fd].leader_id != leader_id || !is_ours(fd))
			continue;
		/* The slots and their shares have a register of their own. */
		size += events[fd].code != SLOTS && (events[fd].code & 0xf0ff) != 0x8000;
		if (events[fd].pmu != call->pmu || size > COUNTERS)
			return EINVAL;
		has_aux |= events[fd].code == MEM_LOADS_AUX;
	}
	if ((code & 0xf0ff) == 0x8000 && (call->attr.sample_period || !is_ours(call->group_fd) ||
					  events[call->group_fd].code != SLOTS))
		return EINVAL;
	if (code == MEM_LOADS && call->attr.sample_type & PERF_SAMPLE_DATA_SRC && !has_aux)
		return ENODATA;
	return 0;
}

static int judge_core(const struct call *call)
{
	const struct perf_event_attr *attr = &call->attr;

	if (has_rule("old-arm") && is_generic(attr) && attr->config >> 32)
		return ENOENT;
	if (has_rule("hybrid") && call->cpu >= 0 && call->cpu != (call->pmu == LITTLE))
		return ENOENT;
	if (has_rule("offline") && call->pmu == LITTLE)
		return ENOENT;
	if (has_rule("ibs") && attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (attr->precise_ip && (!attr->sample_period || (has_rule("ibs") && excludes(attr))))
		return EINVAL;
	if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	    attr->clockid != CLOCK_MONOTONIC_RAW)
		return EINVAL;
	return judge_group(call);
}

static int judge(const struct call *call)
{
	if (call->pmu == TRACER)
		return 0;
	if (call->pmu < FIRST_UNCORE)
		return judge_core(call);
	if (call->pid >= 0 || call->attr.sample_period || excludes(&call->attr))
		return EINVAL;
	return judge_group(call);
}

static void note(const struct call *call, int fd)
{
	const struct perf_event_attr *attr = &call->attr;
	FILE *log = fopen("opened", "ae");

	if (fd < MAX_FDS) {
		events[fd].id = id_of(fd);
		events[fd].leader_id = id_of(call->group_fd < 0 ? fd : call->group_fd);
		events[fd].code = code_of(call);
		events[fd].pmu = call->pmu;
	}
	if (!log)
		return;
	fprintf(log, "pmu=%u config=%#llx precise=%d lost=%d no_guest=%d no_kernel=%d\n", call->pmu,
		(unsigned long long)attr->config, (int)attr->precise_ip,
		(attr->read_format & FORMAT_LOST) != 0, (int)attr->exclude_guest,
		(int)attr->exclude_kernel);
	fclose(log);
}

/* By id, as a descriptor may have been duplicated. */
static bool is_open(uint64_t id)
{
	for (int fd = 0; fd < MAX_FDS; fd++)
		if (id_of(fd) == id)
			return true;
	return false;
}

static int note_tracepoint(const struct call *call, int fd)
{
	static struct event opened[MAX_FDS];
	static size_t count;
	bool is_first = true;

	if (fd < 0 || count == MAX_FDS)
		return fd;
	for (size_t i = 0; is_first && i < count; i++)
		is_first = opened[i].code != call->attr.config || !is_open(opened[i].id);
	opened[count++] = (struct event){.id = id_of(fd), .code = call->attr.config};

	FILE *log = is_first ? fopen("registered", "ae") : NULL;

	if (log) {
		fprintf(log, "%llu\n", (unsigned long long)call->attr.config);
		fclose(log);
	}
	return fd;
}

static long open_event(long (*next)(long, ...), struct call call, long flags)
{
	struct perf_event_attr backing = call.attr;
	bool is_hardware = is_generic(&backing) || backing.type == BIG || backing.type >= LITTLE;

	call.pmu = choose_pmu(&call);
	errno = has_rule("before-6.0") && backing.read_format & FORMAT_LOST ? EINVAL
		: is_hardware						    ? judge(&call)
									    : 0;
	if (errno)
		return -1;
	if (backing.type == PERF_TYPE_TRACEPOINT)
		return note_tracepoint(&call, (int)next(SYS_perf_event_open, &backing, call.pid,
							call.cpu, call.group_fd, flags));
	if (!is_hardware)
		return next(SYS_perf_event_open, &backing, call.pid, call.cpu, call.group_fd,
			    flags);
	backing.type = PERF_TYPE_SOFTWARE;
	backing.config = call.pmu == TRACER ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
	backing.precise_ip = 0;
	/* As on the real thing, a task's counter is enabled on the other kind of core, but idle. */
	if (has_rule("hybrid") && call.cpu < 0)
		call.cpu = call.pmu == LITTLE;

	long fd = next(SYS_perf_event_open, &backing, call.pid, call.cpu, call.group_fd, flags);

	if (fd >= 0)
		note(&call, (int)fd);
	return fd;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
long syscall(long number, ...)
{
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number != SYS_perf_event_open)
		return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);

	const struct perf_event_attr *attr = (const struct perf_event_attr *)words[0];
	struct call call = {.pid = (int)words[1], .cpu = (int)words[2], .group_fd = (int)words[3]};

	memcpy(&call.attr, attr, attr->size < sizeof(*attr) ? attr->size : sizeof(*attr));
	return open_event(next, call, words[4]);
}

/* stat reads a value, the time enabled and the time running. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t (*next)(int, void *, size_t) =
		(ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read");
	ssize_t got = next(fd, buffer, size);
	uint64_t *words = buffer;

	if (got == 3 * sizeof(*words) && is_ours(fd) && has_rule("multiplexed")) {
		words[0] /= 2;
		words[2] /= 2;
	}
	if (got == 3 * sizeof(*words) && is_ours(fd) && has_rule("lagging"))
		words[1] = words[2] = 0;
	/* The recorder also reads the id and the loss, and its samples are all there. */
	if (got == 5 * sizeof(*words) && is_ours(fd) && has_rule("multiplexed"))
		words[2] /= 2;
	return got;
}
