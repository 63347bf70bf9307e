/*
 * usage: signals null|other|sort
 * Spends its time in spin(). That is called by the handler of a call through a null pointer, by a
 * handler on a stack of its own, or by the C library's qsort().
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define APART __attribute__((noinline, used))
#define NO_TAIL_CALL __asm__ volatile("")

static APART void spin(void)
{
	struct rusage used = {};

	while (!used.ru_utime.tv_sec && used.ru_utime.tv_usec < 300000) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
		getrusage(RUSAGE_SELF, &used); /* NOLINT(bugprone-signal-handler): a bare call */
	}
}

static APART void handler(int number)
{
	spin();
	_Exit(number != SIGSEGV);
}

static APART void crash(void)
{
	void (*volatile nothing)(void) = NULL;

	nothing(); /* NOLINT(clang-analyzer-core.CallAndMessage) */
	NO_TAIL_CALL;
}

static int compare(const void *a, const void *b)
{
	spin();
	return *(const char *)a - *(const char *)b;
}

int main(int argc, char **argv)
{
	static char room[1 << 16];
	const char *mode = argv[argc - 1];
	char letters[] = "dcba";

	if (!strcmp(mode, "sort")) {
		qsort(letters, strlen(letters), 1, compare);
		return 0;
	}
	if (!strcmp(mode, "other"))
		sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof(room)}, NULL);
	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
		  NULL);
	crash();
	return 1;
}
