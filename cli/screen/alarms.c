#include "cli/screen/alarms.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

/* Those without an alarm would end the process, or only call for a new drawing. */
static const struct {
	int number;
	unsigned int alarm;
} meanings[] = {{SIGINT, ALARM_END},   {SIGTERM, ALARM_END},   {SIGHUP, ALARM_END},
		{SIGTSTP, ALARM_STOP}, {SIGUSR2, ALARM_SAVE},  {SIGCHLD, ALARM_CHILD},
		{SIGWINCH, 0},	       {SIGCONT, ALARM_WOKEN}, {SIGPIPE, 0},
		{SIGXFSZ, 0}};

/* For the handler. */
static atomic_int wake_fd;
static atomic_uint pending;

static void on_signal(int number)
{
	const int errnum = errno;

	array_each(meaning, meanings)
		if (meaning->number == number)
			pending |= meaning->alarm;
	eventfd_write(wake_fd, 1);
	errno = errnum;
}

static void catch_signal(int number)
{
	sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
		  NULL);
}

struct sift_error *alarms_open(int *fd)
{
	struct sigaction before;

	wake_fd = *fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (*fd < 0)
		return error_os(errno, "can't catch signals");
	/* Under nohup, the run is to outlast the terminal. */
	array_each(meaning, meanings)
		if (meaning->number != SIGHUP || sigaction(SIGHUP, NULL, &before) < 0 ||
		    before.sa_handler != SIG_IGN)
			catch_signal(meaning->number);
	return NULL;
}

unsigned int alarms_take(void)
{
	eventfd_t count;

	eventfd_read(wake_fd, &count);
	return atomic_exchange(&pending, 0);
}

void alarms_stop(void)
{
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	catch_signal(SIGTSTP);
}

void alarms_give_up_ending(void)
{
	signal(SIGINT, SIG_DFL);
	signal(SIGTSTP, SIG_DFL);
}
