/*
 * usage: spawner IDLE PAGES
 * Starts IDLE threads and makes the file "ready". Then it starts one short thread after another,
 * on one CPU, so that it is nearly always in clone() and hands the CPU straight to its child. Once
 * there is a file "go", it touches PAGES pages, where the faults workload has them.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES 4096

static void *run(void *is_idle)
{
	if (is_idle)
		pause();
	return NULL;
}

static pthread_t spawn(void *is_idle)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, (size_t)1 << 17);
	if (pthread_create(&thread, &attr, run, is_idle))
		abort();
	pthread_attr_destroy(&attr);
	return thread;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	const size_t idle = strtoul(argv[1], NULL, 10);
	const size_t size = strtoul(argv[2], NULL, 10) * PAGE_BYTES;
	char *memory = mmap((void *)0x200000000000, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	cpu_set_t here;

	madvise(memory, size, MADV_NOHUGEPAGE);
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	for (size_t i = 0; i < idle; i++)
		spawn(argv);
	close(creat("ready", 0600));
	while (access("go", F_OK))
		pthread_join(spawn(NULL), NULL);
	for (size_t at = 0; at < size; at += PAGE_BYTES)
		((volatile char *)memory)[at] = 1;
	return 0;
}
