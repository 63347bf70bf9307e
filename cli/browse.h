/* The browser on the terminal. */
#pragma once

#include "report/tui/browser.h"

enum interface {
	INTERFACE_FITTING, /* the browser on a terminal, and otherwise text */
	INTERFACE_TEXT,
	INTERFACE_BROWSER,
};

/*
 * Settles a fitting one. `is_text_asked`: an option was given that only text has. Fails if the
 * browser was asked for and can't be had.
 */
MUST_USE struct sift_error *interface_settle(enum interface *interface, bool is_text_asked);
/* Is one of these no file, but a pipe? */
bool inputs_have_pipe(const string_vec *inputs);
/* The first query, from the options of the text. */
MUST_USE struct sift_error *query_from_table(struct query *query,
					     const struct table_options *table);

/* For top, which is to go on. */
void note_stop(struct mailbox *mailbox);

struct session {
	struct browser_options options;
	struct mailbox *mailbox;
	int alarms_fd;
	bool is_quiet;
	/* When a child process has ended; may be NULL. */
	void (*on_child)(void *context);
	void *context;
};

/* Takes the picture. Returns when the user is done, with the terminal as it was. */
MUST_USE struct sift_error *session_run(const struct session *session, struct picture *first);

/* Opens the inputs, which must be settled, and browses them while they are read. */
MUST_USE struct sift_error *browse_recordings(const struct browser_options *options,
					      const struct replay_options *replay,
					      struct profile_plan least);
