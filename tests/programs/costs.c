/*
 * usage: costs calls | costs switches [CGROUP_PROCS CGROUP_PROCS]
 * Prints the nanoseconds that one system call, or one context switch, takes. For switches, two
 * processes on one CPU write their pids to "pids", and wait for a line on stdin.
 */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LENGTH_NS 500000000.0
#define BATCH 200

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

int main(int argc, char **argv)
{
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
