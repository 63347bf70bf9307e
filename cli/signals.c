#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/cleanup.h"

static sigset_t caught_signals(void)
{
	static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGUSR2, SIGPIPE, SIGXFSZ};
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	array_each(number, caught)
		sigaddset(&set, *number);
	/* Under nohup, the run is to outlast the terminal. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	return set;
}

static struct requests take_requests(const struct control *signals)
{
	struct requests requests = {};
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		requests.switch_output |= info.ssi_signo == SIGUSR2;
		requests.stop |= info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM ||
				 info.ssi_signo == SIGHUP;
	}
	return requests;
}

static void reach_stage(const struct control *signals, enum run_stage stage)
{
	sigset_t set = caught_signals();

	(void)signals;
	if (stage == RUN_BEGUN) {
		sigprocmask(SIG_BLOCK, &set, NULL);
	} else if (isatty(STDERR_FILENO)) {
		/* If the closing work hangs, on a stalled pipe say, another Ctrl-C ends us. */
		sigemptyset(&set);
		sigaddset(&set, SIGINT);
		sigprocmask(SIG_UNBLOCK, &set, NULL);
	}
}

struct sift_error *signals_open(struct control *signals)
{
	const sigset_t set = caught_signals();
	const int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	sigset_t early;

	if (fd < 0)
		return error_os(errno, "can't catch signals");
	*signals = (struct control){fd, take_requests, reach_stage};
	/* One that comes while the run starts is served once it has, and doesn't end us. */
	sigemptyset(&early);
	sigaddset(&early, SIGUSR2);
	sigprocmask(SIG_BLOCK, &early, NULL);
	/* Our parent may have left it ignored. */
	signal(SIGCHLD, SIG_DFL);
	return NULL;
}

void signals_destroy(struct control *signals)
{
	if (signals->take_requests)
		close(signals->fd);
	*signals = (struct control){};
}
