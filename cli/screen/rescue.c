#include "cli/screen/rescue.h"

#include <signal.h>
#include <termios.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGQUIT};

/* For the handler. */
static struct {
	volatile sig_atomic_t is_armed;
	int fd;
	struct termios modes;
	char farewell[256];
	struct sigaction before[ARRAY_SIZE(fatal_signals)];
} rescue;

void rescue_prepare(int fd)
{
	rescue.fd = tcgetattr(fd, &rescue.modes) == 0 ? fd : -1;
}

void rescue_disarm(void)
{
	if (!rescue.is_armed)
		return;
	rescue.is_armed = false;
	tcsetattr(rescue.fd, TCSANOW, &rescue.modes);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &rescue.before[i], NULL);
}

/* False if there was nothing to give back, or no terminal any more. */
static bool give_back(void)
{
	const bool was_armed = rescue.is_armed;

	rescue_disarm();
	return was_armed && !write_all(STDOUT_FILENO, rescue.farewell, strlen(rescue.farewell));
}

static void on_fatal_signal(int number)
{
	give_back();
	raise(number);
}

/* Its message went with the screen. */
static void on_out_of_memory(void)
{
	if (give_back() && *rescue.farewell)
		fputs(OUT_OF_MEMORY_MESSAGE, stderr);
}

void rescue_arm(const char *farewell)
{
	snprintf(rescue.farewell, sizeof(rescue.farewell), "%s", farewell);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = on_fatal_signal},
			  &rescue.before[i]);
	at_quick_exit(on_out_of_memory);
	rescue.is_armed = true;
}
