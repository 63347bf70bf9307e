#include "record/events/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "filter/filter.h"
#include "record/advice.h"
#include "record/events/tracefs.h"

int event_open(const struct attr *attr, struct counter_site site, int group_fd)
{
	struct attr sized = *attr;
	bool in_cgroup = site.cgroup_fd >= 0;

	sized.is.size = attr_smallest_size(attr);
	return (int)syscall(SYS_perf_event_open, &sized, in_cgroup ? site.cgroup_fd : site.tid,
			    site.cpu, group_fd,
			    PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

bool event_is_unsupported(int errnum)
{
	return errnum == ENOENT || errnum == ENODEV || errnum == ENXIO || errnum == EOPNOTSUPP;
}

static const char *explain(const struct event_spec *spec, int errnum)
{
	const struct perf_event_attr *attr = &spec->attr.is;

	if (errnum == EMFILE || errnum == ENFILE)
		return "too many files are open. Raise the limit (ulimit -n), or use fewer events";
	if (errnum == ENOSYS)
		return "this kernel or container has no perf events";
	if (errnum == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return "all of the CPU's breakpoints are in use. Ask for fewer";
	if (errnum == EOVERFLOW)
		return "its call chains are deeper than kernel.perf_event_max_stack allows";
	if (errnum == ENODATA)
		return "it needs mem-loads-aux before it in its group";
	if (errnum == EOPNOTSUPP && attr->branch_sample_type)
		return "it can't record branches on this machine. Leave out -b, -j and lbr";
	if (errnum == EOPNOTSUPP && attr->precise_ip)
		return "it can't be sampled that precisely here. Use fewer p modifiers, or :P";
	if (event_is_unsupported(errnum) && spec->pmu_kind == PMU_CORE)
		return "this machine has no hardware counter for it. Try -e cpu-clock";
	if (event_is_unsupported(errnum))
		return "this machine doesn't support it. 'perfsift list' shows what it has";
	if (errnum == EINVAL && spec->leader != NO_LEADER)
		return "it doesn't fit in its group. Use a smaller group, or :W";
	if (errnum == EINVAL)
		return "the kernel refused its settings. It may not be able to sample, or to count "
		       "only one task or mode";
	return strerror(errnum);
}

struct sift_error *event_error(const struct event_spec *spec, int errnum, const char *reason)
{
	struct sift_error *error = error_new("can't open event '%s': %s", spec->name, reason);

	if (error != error_no_memory())
		error->errnum = errnum;
	return error;
}

struct sift_error *event_open_error(const struct event_spec *spec, struct counter_site site,
				    int errnum)
{
	bool denied = errnum == EACCES || errnum == EPERM;
	scoped(memory) char *advice =
		denied ? advice_on_events(site.tid, !spec->attr.is.exclude_kernel) : NULL;

	return event_error(spec, errnum, advice ?: explain(spec, errnum));
}

struct sift_error *event_filter_tracepoint(int fd, const char *tracepoint, const char *filter)
{
	scoped(fd) int tracefs = -1;

	if (!filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0)
		return NULL;
	if (errno != EINVAL || !tracepoint || !succeeded(tracefs_open(&tracefs)))
		return error_usage("the kernel refused the filter '%s'. A tracepoint takes the "
				   "kernel's filter syntax, on the fields in its format file",
				   filter);

	scoped(memory) char *format = tracefs_read(tracefs, tracepoint, "format");

	return filter_explain_refusal(filter, format ?: "");
}
