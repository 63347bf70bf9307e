#include "record/target/anchors.h"

#include "base/cleanup.h"
#include "record/events/open.h"

/* Left to our other threads. The tasks that get no anchor for want of one come first next time. */
#define SPARE_DESCRIPTORS 64

/* A task that has gone, or isn't ours to measure, has none of our events either. */
static void drop(struct anchors *anchors, pid_t tid, uint32_t type, uint64_t config)
{
	const struct attr attr = {
		.is = {.type = type, .config = config, .disabled = 1, .exclude_kernel = 1}};
	const int fd = event_open(&attr, (struct counter_site){tid, -1, -1}, -1);

	if (fd >= 0)
		vec_push(&anchors->fds, fd);
}

void anchors_drop_on(struct anchors *anchors, pid_t tid)
{
	table_put(&anchors->done, (uint64_t)tid, 1);
	drop(anchors, tid, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	if (anchors->with_hardware)
		drop(anchors, tid, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

bool anchors_drop_on_heirs(struct anchors *anchors, const struct target *target)
{
	const long last_fd = sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS;
	scoped(memory) u32_vec tids = {};

	target_heirs(target, &tids);
	vec_each(tid, &tids) {
		if (anchors->fds.count && vec_last(&anchors->fds) >= last_fd)
			break;
		if (table_get(&anchors->done, *tid) == TABLE_NONE)
			anchors_drop_on(anchors, (pid_t)*tid);
	}
	return anchors->fds.count > 0;
}

void anchors_lift(struct anchors *anchors)
{
	vec_each(fd, &anchors->fds)
		close(*fd);
	anchors->fds.count = 0;
}

void anchors_destroy(struct anchors *anchors)
{
	anchors_lift(anchors);
	vec_free(&anchors->fds);
	table_destroy(&anchors->done);
}
