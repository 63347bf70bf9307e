#include "cli/recording_thread.h"

#include <sys/eventfd.h>

#include "base/cleanup.h"

static struct requests take_requests(const struct control *control)
{
	eventfd_t count;

	eventfd_read(control->fd, &count);
	return (struct requests){.stop = ((const struct recording_thread *)control)->is_stopped};
}

static void reach_stage(const struct control *control, enum run_stage stage)
{
	(void)control;
	(void)stage;
}

struct sift_error *recording_thread_open(struct recording_thread *recording,
					 struct record_options *options)
{
	const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return error_os(errno, "can't make an eventfd");
	*recording = (struct recording_thread){{fd, take_requests, reach_stage}, options};
	options->target.control = &recording->control;
	return NULL;
}

static void *record(void *argument)
{
	struct recording_thread *recording = argument;

	recording->ended(recording->context,
			 record_run(recording->options, &recording->exit_status));
	return NULL;
}

struct sift_error *recording_thread_start(struct recording_thread *recording,
					  void (*ended)(void *context, struct sift_error *error),
					  void *context)
{
	recording->ended = ended;
	recording->context = context;

	const int errnum = pthread_create(&recording->thread, NULL, record, recording);

	recording->is_running = !errnum;
	return errnum ? error_os(errnum, "can't start the recording thread") : NULL;
}

void recording_thread_wake(void *recording)
{
	eventfd_write(((struct recording_thread *)recording)->control.fd, 1);
}

void recording_thread_stop(struct recording_thread *recording)
{
	recording->is_stopped = true;
	recording_thread_wake(recording);
}

void recording_thread_join(struct recording_thread *recording)
{
	if (!recording->is_running)
		return;
	recording_thread_stop(recording);
	pthread_join(recording->thread, NULL);
	recording->is_running = false;
}

void recording_thread_destroy(struct recording_thread *recording)
{
	recording_thread_join(recording);
	if (recording->options)
		close(recording->control.fd);
}
