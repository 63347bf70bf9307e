#include "record/events/probes/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "record/events/tracefs.h"

#define GROUP_PREFIX "perfsift_"
/* The events of a killed process are closed one by one, and some may outlast the lease. */
#define PATIENCE_MS 30000
#define RETRY_MS 10

/* False if one that fits the glob is still in use. */
static bool remove_matching(int tracefs, const char *glob)
{
	scoped(defined_probes) defined_probe_vec defined = {};
	bool is_done = true;

	probes_list(tracefs, &defined);
	vec_each(probe, &defined)
		if (fnmatch(glob, probe->tracepoint, 0) == 0)
			is_done &= probe_remove(tracefs, probe) != EBUSY;
	return is_done;
}

/* The kernel removes none that is in use, as those of another pid namespace may be. */
static void sweep(int tracefs)
{
	scoped(defined_probes) defined_probe_vec defined = {};
	uint64_t pid;

	probes_list(tracefs, &defined);
	vec_each(probe, &defined) {
		const char *rest = starts_with(probe->tracepoint, GROUP_PREFIX)
					   ? probe->tracepoint + strlen(GROUP_PREFIX)
					   : "";

		if (scan_u64(&rest, &pid) && *rest == '_' && pid <= INT32_MAX &&
		    kill((pid_t)pid, 0) < 0 && errno == ESRCH)
			probe_remove(tracefs, probe);
	}
}

/* It holds no other descriptor, so that nobody waits for it at the end of a pipe. */
_Noreturn static void be_janitor(int tracefs, int lease_fd, const char *group)
{
	const char *glob = xformat("%s:*", group);
	const int kept[] = {MIN(tracefs, lease_fd), MAX(tracefs, lease_fd)};
	char byte;

	prctl(PR_SET_NAME, "probe-janitor");
	for (int fd = 0; fd < kept[1]; fd++)
		if (fd != kept[0])
			close(fd);
	closefrom(kept[1] + 1);
	TEMP_FAILURE_RETRY(read(lease_fd, &byte, sizeof(byte)));
	for (int waited_ms = 0; !remove_matching(tracefs, glob) && waited_ms < PATIENCE_MS;
	     waited_ms += RETRY_MS)
		usleep(RETRY_MS * 1000);
	_exit(EXIT_SUCCESS);
}

struct sift_error *lease_open(struct lease *lease, int tracefs)
{
	int ends[2], status = 0;

	sweep(tracefs);
	lease->group = xformat(GROUP_PREFIX "%d_%" PRIx32, getpid(),
			       (uint32_t)(clock_ns(CLOCK_MONOTONIC) / NS_PER_US));
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_os(errno, "can't make a pipe");

	scoped(fd) int theirs = ends[0];
	const pid_t child = fork();

	lease->fd = ends[1];
	/* It is neither our child nor in our session, so what ends us passes it by. */
	if (!child) {
		const pid_t janitor = setsid() < 0 ? -1 : fork();

		if (!janitor)
			be_janitor(tracefs, theirs, lease->group);
		_exit(janitor < 0);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return child < 0 || status
		       ? error_new(
				 "can't start the process that removes the probes. Check ulimit -u")
		       : NULL;
}

void lease_remove(const char *tracepoint)
{
	scoped(fd) int tracefs = -1;

	if (succeeded(tracefs_open(&tracefs)))
		remove_matching(tracefs, tracepoint);
}

void lease_destroy(struct lease *lease)
{
	free(lease->group);
	fd_destroy(&lease->fd);
}
