/*
 * Takes each finished file to the command of --on-output, and removes the files beyond
 * --switch-max-files. The commands run one at a time, from a thread of their own, so nothing that
 * they do can hold up the recording.
 */
#pragma once

#include <pthread.h>

#include "record/sample/record.h"

struct parcel {
	char *path;
	bool is_surplus; /* it is to be removed once its command has ended */
};

struct courier {
	const struct record_options *options;
	pthread_t thread;
	bool is_running;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t wake;
	string_vec files; /* that count toward the most, the oldest first */
	string_vec waiting;
	struct parcel current;
	bool is_closing;
};

void courier_open(struct courier *courier, const struct record_options *options);
/* For one thread at a time, whose priority the commands get. */
void courier_add(struct courier *courier, const char *path);
/* Waits for the commands. */
void courier_finish(struct courier *courier);
void courier_destroy(struct courier *courier);
