#include "record/sample/course/courier.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"
#include "format/saved.h"

void courier_open(struct courier *courier, const struct record_options *options)
{
	*courier = (struct courier){options, .lock = PTHREAD_MUTEX_INITIALIZER,
				    .wake = PTHREAD_COND_INITIALIZER};
}

static char *take_first(string_vec *strings)
{
	char *first = *strings->items;

	memmove(strings->items, strings->items + 1, --strings->count * sizeof(first));
	return first;
}

static void remove_recording(const struct courier *courier, const char *path)
{
	/* The command may have moved it away. */
	if (unlink(path) < 0 && errno != ENOENT)
		remark(&courier->options->target.remarks, "can't remove %s: %s", path,
		       strerror(errno));
	saved_remove(path);
}

/* The shell gets the path as a parameter, and never as text. Returns 0 or an errno. */
static int spawn(const char *command, const char *path, pid_t *pid)
{
	const bool names_it =
		strstr(command, "$1") || strstr(command, "${1") || strstr(command, "$@");
	scoped(memory) char *script = xformat("%s%s", command, names_it ? "" : " \"$@\"");
	scoped(memory) char *argument = xformat("%s%s", *path == '-' ? "./" : "", path);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
	    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0))
		out_of_memory();
	posix_spawnattr_setsigmask(&attributes, &none);
	/* The Ctrl-C that ends the recording is not meant for it. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);

	const int errnum =
		posix_spawn(pid, "/bin/sh", &actions, &attributes,
			    (char *[]){"sh", "-c", script, "sh", argument, NULL}, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return errnum;
}

static void deliver(const struct courier *courier, const char *path)
{
	const struct remarks *remarks = &courier->options->target.remarks;
	int status = 0;
	pid_t pid;
	const int errnum = spawn(courier->options->on_output, path, &pid);

	if (errnum) {
		remark(remarks, "can't run --on-output for %s: %s", path, strerror(errnum));
		return;
	}
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status))
		remark(remarks, "--on-output was killed by signal %d for %s", WTERMSIG(status),
		       path);
	else if (status)
		remark(remarks, "--on-output failed with status %d for %s", WEXITSTATUS(status),
		       path);
}

static bool take_next(struct courier *courier)
{
	hold(&courier->lock);
	if (courier->current.is_surplus)
		remove_recording(courier, courier->current.path);
	free(courier->current.path);
	courier->current = (struct parcel){};
	while (!courier->waiting.count && !courier->is_closing)
		pthread_cond_wait(&courier->wake, &courier->lock);
	if (courier->waiting.count)
		courier->current.path = take_first(&courier->waiting);
	return courier->current.path;
}

static void *run(void *argument)
{
	struct courier *courier = argument;

	while (take_next(courier))
		deliver(courier, courier->current.path);
	return NULL;
}

/* The room on the disk is what was promised, so a file goes even if its command never ran. */
static void remove_oldest(struct courier *courier)
{
	scoped(memory) char *oldest = take_first(&courier->files);

	if (courier->current.path && equal(courier->current.path, oldest)) {
		courier->current.is_surplus = true;
		return;
	}
	if (courier->waiting.count && equal(*courier->waiting.items, oldest)) {
		free(take_first(&courier->waiting));
		remark(&courier->options->target.remarks,
		       "%s is removed before its --on-output has run, as the earlier ones take too "
		       "long. Raise --switch-max-files",
		       oldest);
	}
	remove_recording(courier, oldest);
}

void courier_add(struct courier *courier, const char *path)
{
	const struct record_options *options = courier->options;

	hold(&courier->lock);
	if (options->switch_output.max_files)
		vec_push(&courier->files, xstrdup(path));
	if (courier->files.count > options->switch_output.max_files)
		remove_oldest(courier);
	if (!options->on_output)
		return;
	vec_push(&courier->waiting, xstrdup(path));
	if (!courier->is_running)
		courier->is_running = thread_start_helper(&courier->thread, run, courier) == 0;
	pthread_cond_signal(&courier->wake);
}

void courier_finish(struct courier *courier)
{
	pthread_mutex_lock(&courier->lock);
	courier->is_closing = true;
	pthread_mutex_unlock(&courier->lock);
	pthread_cond_signal(&courier->wake);
	if (courier->is_running)
		pthread_join(courier->thread, NULL);
	else
		run(courier);
	courier->is_running = false;
}

void courier_destroy(struct courier *courier)
{
	courier_finish(courier);
	strings_destroy(&courier->files);
	strings_destroy(&courier->waiting);
}
