#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/notice.h"

const char *const colour_when_names[] = {"auto", "always", "never", NULL};

static void print_remark(void *context, const char *text)
{
	(void)context;
	notice("%s", text);
}

const struct remarks remarks_on_stderr = {print_remark, NULL};

static const char *choose_pager(void)
{
	const char *pager = getenv("PERF_PAGER") ?: getenv("PAGER");

	if (!pager && access("/usr/bin/less", X_OK) == 0)
		return "less";
	return pager && *pager && !equal(pager, "cat") ? pager : NULL;
}

/* The pager is the user's own command line. It waits for output, so that progress can be seen. */
static void start_pager(struct terminal *terminal, const char *pager)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;

	pid_t pid = fork();

	if (!pid) {
		close(ends[1]);
		dup2(ends[0], STDIN_FILENO);
		setenv("LESS", "FRSX", 0);
		poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
		execl("/bin/sh", "sh", "-c", pager, NULL);
		_exit(EXIT_FAILURE);
	}
	close(ends[0]);
	if (pid < 0) {
		close(ends[1]);
		return;
	}
	terminal->pager = pid;
	terminal->out.fd = ends[1];
}

bool colour_is_wanted(void)
{
	return !*(getenv("NO_COLOR") ?: "");
}

void terminal_open(struct terminal *terminal, enum colour_when colour, bool with_pager)
{
	bool is_terminal = isatty(STDOUT_FILENO);
	const char *pager = is_terminal && with_pager ? choose_pager() : NULL;

	out_open(&terminal->out, STDOUT_FILENO);
	terminal->out.colour = colour == COLOUR_WHEN_ALWAYS ||
			       (colour == COLOUR_WHEN_AUTO && is_terminal && colour_is_wanted() &&
				!equal(getenv("TERM") ?: "", "dumb"));
	if (pager)
		start_pager(terminal, pager);
	/* A reader that has seen enough is no failure. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

struct sift_error *terminal_finish(struct terminal *terminal, struct sift_error *error)
{
	scoped(error) struct sift_error *unwritten = out_finish(&terminal->out);

	terminal_destroy(terminal);
	return error ?: take(unwritten);
}

void terminal_destroy(struct terminal *terminal)
{
	if (terminal->pager) {
		close(terminal->out.fd);
		signal(SIGINT, SIG_IGN);
		TEMP_FAILURE_RETRY(waitpid(terminal->pager, NULL, 0));
	}
	terminal->pager = 0;
	out_destroy(&terminal->out);
}
