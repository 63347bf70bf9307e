/*
 * usage: typist KEYS... -- COMMAND...
 * Runs the command on a terminal of 120 by 50, and types each KEYS once the screen has settled.
 * Prints a line for the start and for each: the milliseconds until the first output, and the last.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SETTLED_MS 700
#define LOADED_MS 2500

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void watch(int terminal, double start_ms, int quiet_ms)
{
	double first_ms = 0, last_ms = 0;
	char bytes[65536];

	while (poll(&(struct pollfd){terminal, POLLIN, 0}, 1, quiet_ms) > 0 &&
	       read(terminal, bytes, sizeof(bytes)) > 0) {
		last_ms = now_ms() - start_ms;
		first_ms = first_ms ?: last_ms;
	}
	printf("%.2f %.2f\n", first_ms, last_ms);
}

int main(int argc, char **argv)
{
	int command = 1, terminal;

	while (command < argc && strcmp(argv[command++], "--") != 0)
		continue;

	const double start_ms = now_ms();
	const pid_t child =
		forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 50, .ws_col = 120});

	if (child <= 0)
		return child < 0 || execvp(argv[command], argv + command);
	watch(terminal, start_ms, LOADED_MS);
	for (int i = 1; i < command - 1; i++) {
		const double typed_ms = now_ms();

		if (write(terminal, argv[i], strlen(argv[i])) < 0)
			return 1;
		watch(terminal, typed_ms, SETTLED_MS);
	}
	kill(child, SIGKILL);
	return waitpid(child, NULL, 0) < 0;
}
