/*
 * usage: descent STEP...
 * Each step calls the next, without frame pointers. After the last, bottom() spins until there is a
 * file named "stop", which it removes.
 *
 *   deep=N      through N frames of 4 KB
 *   signal      through a signal's handler
 *   other       the same, on a stack of its own
 *   thread      in a new thread
 *   context     in a coroutine
 *   fork        in a child
 *   aligned     through a function that realigns its stack
 *   sort        through the C library's qsort()
 *   clock       bottom() asks for the time again and again, through the PLT and the vDSO
 *   faults=N    bottom() touches N new pages instead, and returns
 *   plugin=PATH loads a build of this with -DPLUGIN=NAME, runs its NAME(), and unloads it. The next
 *               step waits for a line on stdin
 */
#pragma GCC optimize("omit-frame-pointer")
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline, used))
#define NO_TAIL_CALL __asm__ volatile("")
#define OWN_PAGES ((void *)UINT64_C(0x200000000000))

#ifdef PLUGIN
static APART void PLUGIN(void)
{
	volatile char padding[PADDING] = {};

	while (unlink("stop"))
		for (volatile int i = padding[0]; i < 1000000; i++)
			continue;
}

void run(void);
void run(void)
{
	PLUGIN();
	NO_TAIL_CALL;
}
#else
static char **steps;
static int reads_clock, pages;

static void next_step(void);

static APART void bottom(void)
{
	const size_t page = (size_t)getpagesize();
	struct timespec now;

	if (pages) {
		volatile char *memory = mmap(OWN_PAGES, pages * page, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

		madvise(OWN_PAGES, pages * page, MADV_NOHUGEPAGE);
		for (int i = 0; i < pages; i++)
			memory[i * page] = 1;
		return;
	}
	while (unlink("stop"))
		for (volatile int i = 0; i < (reads_clock ? 20000 : 1000000); i++)
			if (reads_clock)
				clock_gettime(CLOCK_MONOTONIC, &now);
}

static APART void descend(long frames)
{
	volatile char padding[4096] = {};

	if (frames > 1)
		descend(frames - 1 + padding[0]);
	else
		next_step();
	NO_TAIL_CALL;
}

static APART void handler(__attribute__((unused)) int number)
{
	next_step(); /* NOLINT(bugprone-signal-handler): it is raised where that is safe */
	NO_TAIL_CALL;
}

static APART void *in_thread(void *argument)
{
	next_step();
	return argument;
}

/* With both, the compiler has to keep the old stack pointer in memory. */
static APART void aligned(size_t size)
{
	_Alignas(64) volatile char fixed[64] = {};
	volatile char *varying = __builtin_alloca(size);

	*varying = *fixed;
	next_step();
	*fixed = *varying;
}

static APART int compare(const void *a, const void *b)
{
	next_step();
	return *(const char *)a - *(const char *)b;
}

static APART void switch_context(void *stack, size_t size)
{
	ucontext_t back, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
	coroutine.uc_link = &back;
	makecontext(&coroutine, next_step, 0);
	swapcontext(&back, &coroutine);
}

static APART void run_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		exit(1);
	((void (*)(void))dlsym(library, "run"))();
	dlclose(library);
	dprintf(STDOUT_FILENO, "unloaded\n");
	if (!*steps)
		exit(0);
	getchar();
}

static APART void next_step(void)
{
	static char room[1 << 16];
	const char *step = *steps ? *steps++ : "", *value = strchrnul(step, '=') + 1;
	char letters[] = "ba";
	pthread_t thread;

	if (!strncmp(step, "deep=", strlen("deep="))) {
		descend(strtol(value, NULL, 10));
	} else if (!strcmp(step, "signal") || !strcmp(step, "other")) {
		if (*step == 'o')
			sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof(room)}, NULL);
		sigaction(SIGUSR1,
			  &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
		raise(SIGUSR1);
	} else if (!strcmp(step, "thread")) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(step, "context")) {
		switch_context(room, sizeof(room));
	} else if (!strcmp(step, "fork")) {
		if (fork())
			wait(NULL);
		else
			next_step();
	} else if (!strcmp(step, "aligned")) {
		aligned(strlen(step));
	} else if (!strcmp(step, "sort")) {
		qsort(letters, strlen(letters), 1, compare);
	} else if (!*step) {
		bottom();
	} else {
		reads_clock |= !strcmp(step, "clock");
		pages = *step == 'f' ? (int)strtol(value, NULL, 10) : pages;
		if (*step == 'p')
			run_plugin(value);
		next_step();
	}
	NO_TAIL_CALL;
}

int main(__attribute__((unused)) int argc, char **argv)
{
	steps = argv + 1;
	next_step();
	return 0;
}
#endif
