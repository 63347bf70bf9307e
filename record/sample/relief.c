#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/thread.h"
#include "record/sample/recorder.h"

/* Beyond this the rings are left to overflow, which the kernel counts. */
#define MAX_BACKLOG_BYTES (256 * MIB)

/* Returns how many bytes that was. */
static size_t empty_rings(struct recorder *recorder)
{
	const struct wait_source *source = recorder->waits.source;
	size_t bytes = 0;

	vec_each(ring, &recorder->rings)
		bytes += ring_set_aside(&ring->ring);
	for (size_t i = 0; source && i < source->rings.count; i++)
		bytes += ring_set_aside(source->rings.items[i]);
	if (!source || source->fd < 0)
		return bytes;

	const size_t before = source->gathered_bytes;

	waits_gather(&recorder->waits, false);
	return bytes + source->gathered_bytes - before;
}

static void *stand_in(void *argument)
{
	const struct relief *relief = argument;
	struct recorder *recorder = relief->recorder;
	scoped(memory) pollfd_vec fds = {};
	size_t bytes = 0;

	vec_push(&fds, (struct pollfd){relief->stop_fd, POLLIN});
	recorder_list_rings(recorder, &fds);
	while (bytes < MAX_BACKLOG_BYTES && poll(fds.items, fds.count, -1) >= 0 &&
	       !fds.items->revents)
		bytes += empty_rings(recorder);
	recorder->output_was_full |= bytes >= MAX_BACKLOG_BYTES;
	return NULL;
}

void relief_begin(struct relief *relief, struct recorder *recorder)
{
	*relief = (struct relief){recorder, .stop_fd = eventfd(0, EFD_CLOEXEC),
				  .priority = getpriority(PRIO_PROCESS, (id_t)gettid())};
	if (relief->stop_fd < 0 || thread_start_helper(&relief->thread, stand_in, relief)) {
		fd_destroy(&relief->stop_fd);
		relief->recorder = NULL;
		return;
	}
	/* The claim to the CPU goes with the rings. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), recorder->usual_priority);
}

void relief_destroy(struct relief *relief)
{
	if (!relief->recorder)
		return;
	setpriority(PRIO_PROCESS, (id_t)gettid(), relief->priority);
	eventfd_write(relief->stop_fd, 1);
	pthread_join(relief->thread, NULL);
	close(relief->stop_fd);
	relief->recorder = NULL;
}
