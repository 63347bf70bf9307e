#include "tests/support/scenario.h"

#include <spawn.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"

#define SKIPPED 77

void run_scenario(const char *file, const char *name)
{
	char runner[] = SOURCE_FOLDER "tests/support/run";
	char *const words[] = {"bash", runner, (char *)file, (char *)name, NULL};
	scoped(fd) int log = open_temporary();
	posix_spawn_file_actions_t actions;
	int status;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
	cr_assert_eq(posix_spawnp(&child, "bash", &actions, NULL, words, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	cr_assert_eq(waitpid(child, &status, 0), child);
	lseek(log, 0, SEEK_SET);

	scoped(memory) char *said = read_fd(log, NULL);

	if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
		cr_skip_test("%s", said);
	cr_expect_eq(status, 0, "%s", said);
}
