/* A recorder on a thread of its own, for a command that reads what it records: top and trace. */
#pragma once

#include <pthread.h>

#include "record/sample/record.h"

struct recording_thread {
	struct control control; /* first, as its functions find the rest by it */
	struct record_options *options;
	atomic_bool is_stopped;
	pthread_t thread;
	bool is_running;
	int exit_status;
	/* On that thread, last of all. It gets the error, or NULL. */
	void (*ended)(void *context, struct sift_error *error);
	void *context;
};

/* Becomes the control of `options`. It must not be moved. */
MUST_USE struct sift_error *recording_thread_open(struct recording_thread *recording,
						  struct record_options *options);
MUST_USE struct sift_error *
recording_thread_start(struct recording_thread *recording,
		       void (*ended)(void *context, struct sift_error *error), void *context);
/* Has it look at its command. The argument is the struct. */
void recording_thread_wake(void *recording);
void recording_thread_stop(struct recording_thread *recording);
/* Stops it, and waits. */
void recording_thread_join(struct recording_thread *recording);
void recording_thread_destroy(struct recording_thread *recording);
