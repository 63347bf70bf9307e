/*
 * usage: nest [plain|signal|deep|thread]
 * Spends its time in leaf(), called through the inlined helper(), middle() and outer().
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#ifndef LEAF
#define LEAF leaf
#endif
#define APART __attribute__((noinline, used))
#define NO_TAIL_CALL __asm__ volatile("")

void outer(int depth);

static long microseconds(void)
{
	struct rusage used = {};

	getrusage(RUSAGE_SELF, &used); /* NOLINT(bugprone-signal-handler): a bare system call */
	return used.ru_utime.tv_sec * 1000000 + used.ru_utime.tv_usec;
}

static APART void LEAF(void)
{
	for (long end = microseconds() + 200000; microseconds() < end;)
		for (volatile int i = 0; i < 1000000; i++) /* the hot line */
			continue;
}

static inline __attribute__((always_inline)) void helper(void)
{
	LEAF();
	NO_TAIL_CALL;
}

static APART void middle(void)
{
	helper();
}

APART void outer(int depth)
{
	volatile char padding[1024] = {};

	if (depth)
		outer(depth - 1 + padding[0]);
	else
		middle();
	NO_TAIL_CALL;
}

static APART void handler(int number)
{
	outer(number - SIGUSR1);
	NO_TAIL_CALL;
}

static void *run(void *argument)
{
	outer(0);
	return argument;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";
	pthread_t thread;

	signal(SIGUSR1, handler);
	if (!strcmp(mode, "thread"))
		return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
	if (!strcmp(mode, "signal"))
		raise(SIGUSR1);
	else
		outer(strcmp(mode, "deep") ? 0 : 20);
	return 0;
}
