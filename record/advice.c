#include "record/advice.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

int paranoid_level(void)
{
	return (int)read_setting_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

char *advice_on_events(pid_t tid, bool with_kernel)
{
	int level = paranoid_level();
	const char *what = "perf events", *command = ADVICE_PARANOID(2);

	if (!geteuid())
		return xstrdup("permission denied, even to root. In a container, allow "
			       "perf_event_open and add CAP_PERFMON");
	if (tid > 0 && kill(tid, 0) < 0 && errno == EPERM)
		return xformat("permission denied: task %d is another user's. Run as that user, or "
			       "as root",
			       tid);
	if (tid < 0 && level > 0) {
		what = "events on whole CPUs and cgroups";
		command = ADVICE_PARANOID(0);
	} else if (with_kernel && level > 1) {
		what = "events in the kernel";
		command = ADVICE_PARANOID(1);
	} else if (level <= 2) {
		what = "tracepoint data and physical addresses";
		command = ADVICE_PARANOID(-1);
	}
	return xformat("permission denied: kernel.perf_event_paranoid is %d, which keeps %s from "
		       "ordinary users. Run as root, or: %s",
		       level, what, command);
}

struct sift_error *advice_on_bpf(struct sift_error *error, const char *feature)
{
	if (!error)
		return NULL;
	error = error_context(error, "%s needs BPF", feature);
	if (!error->errnum)
		return error;
	if (error->errnum == EPERM || (error->errnum == EACCES && geteuid()))
		return error_advise(error, "To allow it, %s", ADVICE_BPF);
	return error_advise(error, "'perfsift doctor' shows what this kernel can do");
}
