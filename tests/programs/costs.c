/*
 * usage: costs calls | costs switches [CGROUP_PROCS CGROUP_PROCS] | costs gaps SECONDS
 * Prints the nanoseconds that one system call, or one context switch, takes. For switches, two
 * processes on one CPU write their pids to "pids", and wait for a line on stdin. For gaps, it spins
 * on a deep stack, and prints the nanoseconds in which something else had its CPU.
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LENGTH_NS 500000000.0
#define BATCH 200
#define SHORTEST_GAP_NS 500
#define GAPS_DEPTH 30

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void write_pids(const char *path, int first, int second)
{
	FILE *file = fopen(path, "w");

	if (!file || fprintf(file, second ? "%d,%d\n" : "%d\n", first, second) < 0 || fclose(file))
		_exit(1);
}

/* Sets the two ends through which a byte goes to the partner and comes back. */
static void start_partner(char **cgroups, int *to, int *from)
{
	int there[2], back[2];
	cpu_set_t cpus;
	char byte;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || pipe(there) || pipe(back))
		_exit(1);

	int partner = fork();

	if (!partner) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	if (cgroups[0] && cgroups[1]) {
		write_pids(cgroups[0], getpid(), 0);
		write_pids(cgroups[1], partner, 0);
	}
	write_pids("pids", getpid(), partner);
	getchar();
	*to = there[1];
	*from = back[0];
}

__attribute__((noinline)) static double gaps_ns(double length_ns, int depth)
{
	/* So that the call is no jump. */
	volatile double sum = depth ? gaps_ns(length_ns, depth - 1) : 0;

	for (double last = now_ns(), end = last + length_ns; !depth && last < end;) {
		const double now = now_ns();

		sum += now - last > SHORTEST_GAP_NS ? now - last : 0;
		last = now;
	}
	return sum;
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "gaps"))
		return printf("%.0f\n", gaps_ns(strtod(argv[2], NULL) * 1e9, GAPS_DEPTH)) < 0;

	const int switches = argc > 1 && !strcmp(argv[1], "switches");
	int to = -1, from = -1;
	long done = 0;
	char byte = 0;

	if (switches)
		start_partner(argv + 2, &to, &from);

	const double start = now_ns();

	for (; now_ns() - start < LENGTH_NS; done += BATCH)
		for (int i = 0; i < BATCH; i += 1 + switches)
			if (switches ? write(to, &byte, 1) + read(from, &byte, 1) != 2
				     : syscall(SYS_getppid) < 0)
				return 1;
	printf("%.0f\n", (now_ns() - start) / (double)done);
	return 0;
}
