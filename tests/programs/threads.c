/*
 * usage: threads EARLY LATE PAGES
 * Starts EARLY threads, makes the file "ready", and starts LATE more at a steady pace. Once there
 * is a file "go", each thread touches PAGES pages of its own, where the faults workload has them.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES 4096

struct task {
	pthread_t thread;
	pthread_barrier_t *barrier;
	volatile char *memory;
	size_t pages;
};

static void *touch(void *argument)
{
	const struct task *task = argument;

	pthread_barrier_wait(task->barrier);
	for (size_t page = 0; page < task->pages; page++)
		task->memory[page * PAGE_BYTES] = 1;
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	size_t early = strtoul(argv[1], NULL, 10), count = early + strtoul(argv[2], NULL, 10);
	size_t pages = strtoul(argv[3], NULL, 10), size = count * pages * PAGE_BYTES;
	char *memory = mmap((void *)0x200000000000, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct task *tasks = calloc(count, sizeof(*tasks));
	pthread_barrier_t barrier;
	pthread_attr_t attr;

	madvise(memory, size, MADV_NOHUGEPAGE);
	pthread_barrier_init(&barrier, NULL, (unsigned int)count + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, (size_t)1 << 17);
	for (size_t i = 0; i < count; i++) {
		tasks[i] = (struct task){0, &barrier, memory + i * pages * PAGE_BYTES, pages};
		if (pthread_create(&tasks[i].thread, &attr, touch, &tasks[i]))
			abort();
		if (i + 1 == early)
			close(creat("ready", 0600));
		if (i >= early)
			usleep(100);
	}
	while (access("go", F_OK))
		usleep(10000);
	pthread_barrier_wait(&barrier);
	for (size_t i = 0; i < count; i++)
		pthread_join(tasks[i].thread, NULL);
	free(tasks);
	return 0;
}
