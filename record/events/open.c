#include "record/events/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/advice.h"

int event_open(const struct attr *attr, struct site site, int group_fd)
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

static bool needs_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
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
	if (errnum == EOPNOTSUPP && attr->branch_sample_type)
		return "it can't record branches on this machine. Leave out -b, -j and lbr";
	if (errnum == EOPNOTSUPP && attr->precise_ip)
		return "it can't be sampled that precisely here. Use fewer p modifiers, or :P";
	if (event_is_unsupported(errnum) && needs_hardware(attr))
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

struct sift_error *event_open_error(const struct event_spec *spec, struct site site, int errnum)
{
	bool denied = errnum == EACCES || errnum == EPERM;
	scoped(memory) char *advice =
		denied ? advice_on_events(site.tid, !spec->attr.is.exclude_kernel) : NULL;
	struct sift_error *error =
		error_new("can't open event '%s': %s", spec->name, advice ?: explain(spec, errnum));

	if (error != error_no_memory())
		error->errnum = errnum;
	return error;
}

/* Gives up the newest feature that we use and can do without. */
static bool drop_a_feature(struct perf_event_attr *attr)
{
	if (attr->read_format & FORMAT_LOST)
		attr->read_format &= ~FORMAT_LOST;
	else if (attr->build_id)
		attr->build_id = 0;
	else if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
	else if (attr->ksymbol)
		attr->ksymbol = 0;
	else if (attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = 0;
	else
		return false;
	return true;
}

static void use_cpu_clock(struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr.is;
	bool has_own_name = !strstr(spec->name, "cycles");

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = attr->exclude_guest = 0;
	if (!has_own_name)
		event_spec_rename(spec, xformat("cpu-clock%s", attr->exclude_kernel ? ":u"
							       : attr->exclude_user ? ":k"
										    : ""));
}

static void leave_out_kernel(struct event_spec *spec)
{
	bool has_modifiers =
		strchr(spec->name, '/') || (strchr(spec->name, ':') && !spec->tracepoint);

	spec->attr.is.exclude_kernel = spec->attr.is.exclude_hv = 1;
	spec->attr.is.exclude_callchain_kernel =
		(spec->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
	event_spec_rename(spec, xformat("%s%su", spec->name, has_modifiers ? "" : ":"));
}

static bool fall_back(struct event_spec *spec, int errnum, struct fallbacks *fallbacks)
{
	struct perf_event_attr *attr = &spec->attr.is;
	bool is_cycles =
		attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES;

	if ((errnum == EACCES || errnum == EPERM) && !attr->exclude_kernel && !spec->has_modes) {
		leave_out_kernel(spec);
		fallbacks->left_out_kernel = true;
	} else if (spec->most_precise && attr->precise_ip &&
		   (errnum == EOPNOTSUPP || errnum == EINVAL)) {
		attr->precise_ip--;
	} else if (event_is_unsupported(errnum) && is_cycles && fallbacks->to_cpu_clock &&
		   !attr->branch_sample_type) {
		use_cpu_clock(spec);
		fallbacks->used_cpu_clock = true;
	} else {
		return (errnum == EINVAL || errnum == E2BIG) && drop_a_feature(attr);
	}
	return true;
}

struct sift_error *event_filter_tracepoint(int fd, const char *filter)
{
	if (filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) < 0)
		return error_usage(
			"the kernel refused the filter '%s' (%s). A tracepoint takes the "
			"kernel's filter syntax, on the fields in its format file",
			filter, strerror(errno));
	return NULL;
}

struct sift_error *event_negotiate(struct event_spec *spec, struct site site,
				   struct fallbacks *fallbacks)
{
	if (spec->most_precise && needs_hardware(&spec->attr.is))
		spec->attr.is.precise_ip = 3;
	if (site.cpu >= 0 && !event_spec_counts_on(spec, site.cpu))
		site.cpu = (int)spec->cpus.items[0];
	for (;;) {
		struct attr trial = spec->attr;

		trial.is.disabled = 1;

		scoped(fd) int fd = event_open(&trial, site, -1);
		int errnum = errno;

		/* A target that has just gone is noticed when it is attached to. */
		if (fd >= 0 || errnum == ESRCH)
			return NULL;
		if (!fall_back(spec, errnum, fallbacks))
			return event_open_error(spec, site, errnum);
	}
}
