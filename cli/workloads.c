#include "cli/workloads.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/clock.h"

/* A known address, so that a filter can tell these faults from all others. */
#define FAULTS_ADDRESS 0x200000000000
#define PAGES_AT_ONCE 1024

struct share {
	pthread_t thread;
	double seconds;
	uint8_t *memory;
	size_t first_page, end_page;
};

static __attribute__((noinline)) void *noploop(void *argument)
{
	const struct share *share = argument;
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + (uint64_t)(share->seconds * NS_PER_S);

	while (clock_ns(CLOCK_MONOTONIC) < end_ns)
		for (int i = 0; i < 1000000; i++)
			__asm__ volatile("nop");
	return NULL;
}

/* A sanitizer's own faults would spoil the count. */
static __attribute__((noinline, no_sanitize_address)) void *touch_pages(void *argument)
{
	const struct share *share = argument;
	size_t page_bytes = (size_t)getpagesize(), freed = share->first_page;

	for (size_t page = share->first_page; page < share->end_page; page++) {
		((volatile uint8_t *)share->memory)[page * page_bytes] = 1;
		if (page + 1 - freed == PAGES_AT_ONCE) {
			madvise(share->memory + freed * page_bytes, PAGES_AT_ONCE * page_bytes,
				MADV_DONTNEED);
			freed = page + 1;
		}
	}
	return NULL;
}

/* The calling thread takes the first share. */
static struct sift_error *in_threads(void *(*work)(void *), struct share whole, size_t count)
{
	scoped(memory) struct share *shares = xcalloc(count, sizeof(*shares));
	size_t started = 0;
	int errnum = 0;

	for (; started < count && !errnum; started++) {
		shares[started] = whole;
		shares[started].first_page = whole.end_page * started / count;
		shares[started].end_page = whole.end_page * (started + 1) / count;
		if (started)
			errnum = pthread_create(&shares[started].thread, NULL, work,
						&shares[started]);
	}
	work(shares);
	for (size_t i = 1; i < started - (errnum != 0); i++)
		pthread_join(shares[i].thread, NULL);
	return errnum ? error_os(errnum, "can't start a thread") : NULL;
}

static struct sift_error *run_loops(const double arguments[WORKLOAD_ARGUMENTS])
{
	return in_threads(noploop, (struct share){.seconds = arguments[0]},
			  (size_t)MAX(arguments[1], 1));
}

static struct sift_error *map_pages(struct share *share, size_t pages)
{
	size_t size = MAX(pages, 1) * (size_t)getpagesize();

	share->memory = mmap((void *)FAULTS_ADDRESS, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	share->end_page = pages;
	if (share->memory == MAP_FAILED)
		return error_os(errno, "can't map %zu pages", pages);
	madvise(share->memory, size, MADV_NOHUGEPAGE);
	return NULL;
}

static struct sift_error *run_faults(const double arguments[WORKLOAD_ARGUMENTS])
{
	struct share whole = {};

	TRY(map_pages(&whole, (size_t)arguments[0]));
	return in_threads(touch_pages, whole, (size_t)MAX(arguments[1], 1));
}

static struct sift_error *run_forks(const double arguments[WORKLOAD_ARGUMENTS])
{
	const size_t at_once = 4;
	struct share whole = {};

	TRY(map_pages(&whole, (size_t)arguments[1]));
	for (size_t i = 0; i < (size_t)arguments[0]; i++) {
		pid_t child = fork();

		if (child < 0)
			return error_os(errno, "can't fork");
		if (!child) {
			touch_pages(&whole);
			_exit(0);
		}
		if (i >= at_once)
			wait(NULL);
	}
	while (wait(NULL) > 0)
		continue;
	return NULL;
}

static struct sift_error *run_syscalls(const double arguments[WORKLOAD_ARGUMENTS])
{
	for (size_t i = 1; i <= (size_t)arguments[0]; i++) {
		syscall(SYS_getsid, 0);
		if (i % 10 == 0)
			syscall(SYS_openat, AT_FDCWD, "/nonexistent/perfsift", O_RDONLY, 0);
	}
	return NULL;
}

const struct test_workload test_workloads[] = {
	{"noploop", "[SECONDS]", {1, 0}, run_loops},
	{"thloop", "[SECONDS [THREADS]]", {1, 2}, run_loops},
	{"faults", "[PAGES [THREADS]]", {100000, 1}, run_faults},
	{"forks", "[CHILDREN [PAGES]]", {20, 500}, run_forks},
	{"syscalls", "[COUNT]", {100000, 0}, run_syscalls},
	{},
};
