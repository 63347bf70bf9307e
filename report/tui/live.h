/*
 * Makes a picture of each recording that a rolling recorder hands over, on a thread of its own. The
 * binaries and names are kept from one to the next. As processes come and go, most of those fall
 * out of use, so it starts afresh when they have doubled, and also when a file is overwritten.
 */
#pragma once

#include "report/tui/mailbox.h"

struct live {
	struct mailbox *mailbox;
	struct replay_options options;
	struct profile_plan plan;
	struct generation *generation;
	pthread_t thread;
	bool is_running;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t changed;
	struct rolling_input waiting; /* the latest, if it is still unread */
	bool has_ended;
	struct sift_error *error;
};

/* The live must not be moved. */
MUST_USE struct sift_error *live_start(struct live *live, const struct replay_options *options,
				       const struct profile_plan *plan, struct mailbox *mailbox);
/* For the recorder. Both take what they are given. The context is the live. */
void live_add(void *context, int fd);
void live_end(struct live *live, struct sift_error *error);
/* After live_end(). Its pictures may outlast it. */
void live_destroy(struct live *live);

/* Writes the recording that a live picture is of to a new file, and tells its name. */
MUST_USE struct sift_error *live_save(const struct picture *picture, const char *stem, char **path);
