#include "record/doctor.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "bpf/filesystem.h"
#include "bpf/filter.h"
#include "bpf/program_counter.h"
#include "bpf/unwinder.h"
#include "record/advice.h"
#include "record/events/open.h"
#include "record/events/tracefs.h"
#include "record/target/cgroup.h"

static void say(struct out *out, const char *topic, bool fine, const char *text)
{
	out_printf(out, "%-22s", topic);
	out_colour(out, fine ? COLOUR_GREEN : COLOUR_YELLOW);
	out_str(out, fine ? "yes  " : "no   ");
	out_colour(out, COLOUR_NONE);
	out_safe_str(out, text);
	out_char(out, '\n');
}

/* Takes `error`. */
static void judge(struct out *out, const char *topic, struct sift_error *error, const char *if_fine)
{
	say(out, topic, !error, error ? error->message : if_fine);
	sift_error_free(error);
}

static struct sift_error *try_event(const char *name, struct perf_event_attr attr, pid_t tid)
{
	struct event_spec spec = {.attr.is = attr, .name = (char *)name, .leader = NO_LEADER};
	struct counter_site site = {tid, tid < 0 ? 0 : -1, -1};
	scoped(fd) int fd = event_open(&spec.attr, site, -1);

	spec.pmu_kind = attr.type == PERF_TYPE_HARDWARE ? PMU_CORE : PMU_OTHER;
	return fd < 0 ? event_open_error(&spec, site, errno) : NULL;
}

static void check_events(struct out *out)
{
	const struct perf_event_attr anywhere = {.type = PERF_TYPE_SOFTWARE, .disabled = 1};
	const struct perf_event_attr cycles = {
		.type = PERF_TYPE_HARDWARE, .disabled = 1, .exclude_kernel = 1};
	struct perf_event_attr own = anywhere;

	own.exclude_kernel = 1;
	judge(out, "perf events", try_event("cpu-clock:u", own, 0), "on your own tasks");
	judge(out, "kernel samples", try_event("cpu-clock", anywhere, 0), "");
	judge(out, "whole CPUs", try_event("cpu-clock:u", own, -1), "-a, -C and -G");
	judge(out, "hardware PMU", try_event("cycles:u", cycles, 0), "");
	own.read_format = FORMAT_LOST;
	say(out, "exact loss", succeeded(try_event("cpu-clock:u", own, 0)),
	    "counted by the kernel for each event (Linux 6.0)");
}

static void check_kernel_symbols(struct out *out)
{
	scoped(file) FILE *kallsyms = fopen("/proc/kallsyms", "re");
	bool visible = false;
	char line[512];

	for (int i = 0; kallsyms && !visible && i < 2000 && fgets(line, sizeof(line), kallsyms);
	     i++)
		visible = strtoull(line, NULL, 16) != 0;
	say(out, "kernel symbols", visible,
	    visible ? ""
		    : "their addresses are hidden. Run as root, or: " ADVICE_KPTR
		      "; " ADVICE_PARANOID(1));
}

static void check_pins(struct out *out, bool needed)
{
	scoped(memory) pool_status_vec pools = {};
	sift_error_free(filter_pool_status(&pools));

	vec_each(pool, &pools) {
		scoped(memory) char *text = xformat("%u slots, %u in use", pool->slots, pool->busy);

		if (pool->user != geteuid())
			continue;
		say(out, "pinned filter slots", !pool->other_version,
		    pool->other_version ? "they are another version's. Run: sudo perfsift record "
					  "--setup-filter unpin; " ADVICE_PIN
					: text);
		return;
	}
	say(out, "pinned filter slots", false,
	    needed ? "so filters run in user space. To have some: " ADVICE_PIN
		   : "you need none. For another user: " ADVICE_PIN);
}

static struct sift_error *try_unwinder(void)
{
	struct kernel_unwinder *unwinder = NULL;
	int program_fd;
	struct sift_error *error = kernel_unwinder_load(&unwinder, 1, &program_fd);

	kernel_unwinder_close(unwinder);
	return error ? error_context(error, "--call-graph full unwinds in the recorder") : NULL;
}

static void check_bpf(struct out *out)
{
	bool has_btf = access("/sys/kernel/btf/vmlinux", R_OK) == 0, sees_every_field = false;
	struct sift_error *error =
		advice_on_bpf(kernel_filter_probe(&sees_every_field), "an in-kernel filter");
	bool has_bpf = !error;

	say(out, "BTF", has_btf,
	    has_btf ? ""
		    : "all BPF features need a kernel that is built with CONFIG_DEBUG_INFO_BTF");
	judge(out, "BPF filters", error,
	      sees_every_field ? "on every term"
			       : "on ip, addr, period, time, cpu, pid, tid, uid, gid, comm and "
				 "cgroup; the others run in user space");
	check_pins(out, !has_bpf);
	judge(out, "BPF unwinding", advice_on_bpf(try_unwinder(), "unwinding in the kernel"),
	      "--call-graph full");
	judge(out, "BPF filesystem", require_bpffs(BPFFS_PATH), BPFFS_PATH);
	if (has_bpf)
		judge(out, "fentry and fexit", program_counter_probe(), "stat -b");
}

static void check_limits(struct out *out)
{
	struct rlimit files = {}, locked = {};

	getrlimit(RLIMIT_NOFILE, &files);
	getrlimit(RLIMIT_MEMLOCK, &locked);
	out_printf(
		out,
		"%-22s%lld a second. To raise it: sudo sysctl "
		"kernel.perf_event_max_sample_rate=N\n",
		"sample rate limit",
		(long long)read_setting_number("/proc/sys/kernel/perf_event_max_sample_rate", 0));
	if (geteuid())
		out_printf(
			out,
			"%-22s%lld KiB for each CPU, and %llu KiB more. To raise it: " ADVICE_MLOCK
			"\n",
			"buffer limit",
			(long long)read_setting_number("/proc/sys/kernel/perf_event_mlock_kb", 0),
			(unsigned long long)locked.rlim_cur / KIB);
	else
		out_printf(out, "%-22snone: mlock limits don't bind root\n", "buffer limit");
	out_printf(out,
		   "%-22s%llu, of which each thread takes one for each event and CPU. To raise it: "
		   "ulimit -Hn N\n",
		   "open file limit", (unsigned long long)files.rlim_max);
}

void doctor_print(struct out *out)
{
	scoped(cgroup_root) struct cgroup_root root = {};
	scoped(fd) int tracefs = -1;
	struct utsname system = {};

	uname(&system);
	out_printf(out, "Linux %s on %s, as user %u, with kernel.perf_event_paranoid at %d\n\n",
		   system.release, system.machine, geteuid(), paranoid_level());
	check_events(out);
	check_kernel_symbols(out);
	judge(out, "tracefs", tracefs_open(&tracefs), "tracepoints");
	check_bpf(out);

	struct sift_error *error = cgroup_root_find(&root);

	judge(out, root.is_v1 ? "cgroup v1" : "cgroup v2", error, root.path);
	out_char(out, '\n');
	check_limits(out);
}
