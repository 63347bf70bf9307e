/*
 * usage: loader LIBRARY
 * Prints the id of its second thread and waits for a line. Then the first thread loads the library,
 * and the second calls its outer().
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct handover {
	pthread_barrier_t loaded;
	void (*outer)(int depth);
};

static void *call(void *argument)
{
	struct handover *handover = argument;

	printf("%d\n", gettid());
	fflush(stdout);
	pthread_barrier_wait(&handover->loaded);
	handover->outer(0);
	return NULL;
}

int main(int argc, char **argv)
{
	struct handover handover;
	pthread_t thread;

	pthread_barrier_init(&handover.loaded, NULL, 2);
	if (argc != 2 || pthread_create(&thread, NULL, call, &handover) || getchar() == EOF)
		return 2;

	void *library = dlopen(argv[1], RTLD_NOW);

	if (!library)
		return 1;
	handover.outer = (void (*)(int))dlsym(library, "outer");
	pthread_barrier_wait(&handover.loaded);
	return pthread_join(thread, NULL);
}
