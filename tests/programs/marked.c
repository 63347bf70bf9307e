/* usage: marked COUNT [hold]. Calls a function and passes two markers so often, and a child does
 * too. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<sys/sdt.h>)
#include <sys/sdt.h>
#else
#define DTRACE_PROBE1(provider, name, first)
#define DTRACE_PROBE2(provider, name, first, second)
#endif

/* The kernel raises them while a probe is on their marker. */
__attribute__((section(".probes"))) volatile unsigned short shop_order_semaphore,
	shop_guarded_semaphore;

long triple(long number);

__attribute__((noinline)) long triple(long number)
{
	__asm__ volatile("" : "+r"(number));
	return 3 * number;
}

static __attribute__((noinline)) long serve(int count)
{
	long sum = 0;

	for (int i = 0; i < count; i++) {
		sum += triple(i);
		DTRACE_PROBE2(shop, order, -i, 7);
		if (shop_guarded_semaphore)
			DTRACE_PROBE1(shop, guarded, sum);
	}
	return sum;
}

int main(int argc, char **argv)
{
	const int count = (int)strtol(argv[1], NULL, 10);
	const pid_t child = fork();

	if (child < 0 || serve(count) < 0)
		return 1;
	if (!child)
		return 0;
	wait(NULL);
	if (argc > 2) {
		puts("held");
		fflush(stdout);
		pause();
	}
	return 0;
}
