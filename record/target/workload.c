#include "record/target/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"

#define GRACE_MS 2000
#define STATUS_NOT_RUN 127

/* If the parent dies before it says go, the channel closes and nothing is run. */
_Noreturn static void run_when_told(int channel, char *const *command, enum streams streams)
{
	sigset_t none;
	char go;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (streams == STREAMS_STDOUT_TO_STDERR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (int fd = STDIN_FILENO; streams == STREAMS_NONE && fd <= STDERR_FILENO; fd++)
		dup2(open("/dev/null", O_RDWR | O_CLOEXEC), fd);
	if (TEMP_FAILURE_RETRY(read(channel, &go, sizeof(go))) == sizeof(go)) {
		execvp(command[0], command);

		int errnum = errno;

		send(channel, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

struct sift_error *workload_fork(struct workload *workload, char *const *command,
				 enum streams streams)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_os(errno, "can't prepare to run '%s'", command[0]);

	scoped(fd) int ours = ends[0];
	scoped(fd) int theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_os(errno, "can't fork to run '%s'", command[0]);
	if (!pid) {
		close(ours);
		run_when_told(theirs, command, streams);
	}
	*workload = (struct workload){.pid = pid, .name = command[0], .channel = take_fd(&ours)};
	return NULL;
}

struct sift_error *workload_start(struct workload *workload)
{
	int errnum;

	if (!workload->pid)
		return NULL;
	workload->started = true;
	if (send(workload->channel, "", 1, MSG_NOSIGNAL) < 0)
		return error_os(errno, "can't start '%s'", workload->name);
	if (TEMP_FAILURE_RETRY(read(workload->channel, &errnum, sizeof(errnum))) <= 0)
		return NULL;
	return error_advise(error_os(errnum, "can't run '%s'", workload->name),
			    errnum == ENOENT ? "Check its name, and PATH"
					     : "Check that it is a program that you may run");
}

static bool reap(struct workload *workload, int flags)
{
	int status;

	if (!workload->ended && wait4(workload->pid, &status, flags, &workload->usage) > 0) {
		workload->ended = true;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return workload->ended;
}

bool workload_has_ended(struct workload *workload)
{
	return workload->pid && reap(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
	reap(workload, 0);
}

void workload_stop(struct workload *workload)
{
	if (!workload->pid || workload_has_ended(workload))
		return;
	if (workload->started) {
		kill(workload->pid, SIGTERM);
		kill(workload->pid, SIGCONT);
		for (int waited_ms = 0; waited_ms < GRACE_MS && !workload_has_ended(workload);
		     waited_ms++)
			usleep(1000);
	}
	if (!workload->ended)
		kill(workload->pid, SIGKILL);
	reap(workload, 0);
}

void workload_destroy(struct workload *workload)
{
	workload_stop(workload);
	if (workload->pid)
		close(workload->channel);
	*workload = (struct workload){};
}
