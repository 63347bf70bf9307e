#include "record/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "record/advice.h"
#include "record/events/open.h"

struct sift_error *ring_open(struct ring *ring, int cpu, size_t pages,
			     const struct perf_event_attr *writers)
{
	const struct attr attr = {.is = {.type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .watermark = writers->watermark,
					 .wakeup_watermark = writers->wakeup_watermark,
					 .use_clockid = writers->use_clockid,
					 .clockid = writers->clockid}};
	size_t page_bytes = (size_t)getpagesize();
	scoped(fd) int fd = event_open(&attr, (struct counter_site){0, cpu, -1}, -1);

	if (fd < 0)
		return error_os(errno, "can't open a buffer for CPU %d", cpu);

	uint8_t *memory =
		mmap(NULL, (pages + 1) * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_advise(error_os(errno, "can't lock a buffer of %zu pages", pages),
				    "Use a smaller -m, or raise the limit: %s", ADVICE_MLOCK);
	*ring = (struct ring){take_fd(&fd), cpu, (struct perf_event_mmap_page *)memory,
			      memory + page_bytes, pages * page_bytes};
	return NULL;
}

struct sift_error *ring_connect(const struct ring *ring, int event_fd)
{
	if (ioctl(event_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
		return error_os(errno, "can't connect an event to the buffer of CPU %d", ring->cpu);
	return NULL;
}

/* Returns how much was in use. */
static size_t copy_out(struct ring *ring, uint64_t head, struct bytes *into)
{
	uint64_t tail = ring->control->data_tail;
	size_t start = tail & (ring->size - 1), size = head - tail;
	size_t before_wrap = MIN(size, ring->size - start);

	if (size && bytes_reserve(into, size)) {
		bytes_add(into, ring->data + start, before_wrap);
		bytes_add(into, ring->data, size - before_wrap);
		__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_SEQ_CST);
	}
	return ring_head(ring) - tail;
}

size_t ring_read(struct ring *ring, uint64_t head, struct bytes *into)
{
	const size_t used_before = ring->most_used;

	if (ring->backlog.size)
		bytes_add(into, ring->backlog.data, ring->backlog.size);
	bytes_destroy(&ring->backlog);
	ring->backlog = (struct bytes){};
	ring->most_used = 0;

	const size_t used = copy_out(ring, head, into);

	return excess(ring->size, MAX(used, used_before));
}

size_t ring_set_aside(struct ring *ring)
{
	const size_t before = ring->backlog.size;
	const size_t used = copy_out(ring, ring_head(ring), &ring->backlog);

	ring->most_used = MAX(ring->most_used, used);
	return ring->backlog.size - before;
}

void ring_destroy(struct ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, ring->size + (size_t)getpagesize());
	close(ring->fd);
	bytes_destroy(&ring->backlog);
	*ring = (struct ring){};
}
