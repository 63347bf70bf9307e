#include "record/target/anchors.h"

#include "base/cleanup.h"
#include "record/events/open.h"

/* Left to our other threads. The tasks that get no anchor for want of one come first next time. */
#define SPARE_DESCRIPTORS 64

/* Gives the descriptor, or -1 for a task that has gone or isn't ours to measure. */
static int drop(struct anchors *anchors, pid_t tid, uint32_t type, uint64_t config)
{
	const struct attr attr = {
		.is = {.type = type, .config = config, .disabled = 1, .exclude_kernel = 1}};
	const int fd = event_open(&attr, (struct counter_site){tid, -1, -1}, -1);

	if (fd >= 0)
		vec_push(&anchors->fds, fd);
	return fd;
}

bool anchors_drop(struct anchors *anchors)
{
	const long last_fd = sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS;
	scoped(memory) u32_vec tids = {};

	target_heirs(anchors->target, &tids);
	vec_each(tid, &tids) {
		if (table_get(&anchors->done, *tid) != TABLE_NONE)
			continue;
		table_put(&anchors->done, *tid, 1);
		if (anchors->with_hardware)
			drop(anchors, (pid_t)*tid, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
		if (drop(anchors, (pid_t)*tid, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY) >= last_fd)
			break;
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
