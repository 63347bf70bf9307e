/*
 * usage: last_call [signal]
 * Spends its time in serve(), whose call is the last instruction of real_caller(). Unoptimised,
 * never_called() starts at that call's return address.
 */
#include <signal.h>
#include <stdlib.h>

static __attribute__((noreturn, noinline)) void serve(void)
{
	for (volatile int i = 0; i < 100000000; i++)
		continue;
	_Exit(0);
}

static __attribute__((noinline)) void real_caller(int number)
{
	(void)number;
	serve(); /* the call */
}

static __attribute__((noinline, used)) void never_called(void)
{
	abort();
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1 && signal(SIGUSR1, real_caller) != SIG_ERR)
		raise(SIGUSR1);
	real_caller(0);
}
