/*
 * Between the thread that makes pictures and the one that shows them. Only the latest picture
 * waits, and it comes with the rows that were last asked for, so that taking it holds up no key.
 */
#pragma once

#include "report/tui/projection.h"

struct delivery {
	struct picture *picture;       /* NULL: none is new */
	struct projection *projection; /* NULL if no query was posted */
};

struct mailbox {
	int fd; /* readable after any change */

	pthread_mutex_t lock; /* over all that follows */
	struct query query;
	bool has_query;
	struct delivery waiting;
	string_vec remarks; /* each once, and safe on a terminal */
	size_t passed_on;
	bool is_closed; /* no more pictures will come */
	struct sift_error *error;
};

MUST_USE struct sift_error *mailbox_open(struct mailbox *mailbox);
void mailbox_destroy(struct mailbox *mailbox);
/* They go into the mailbox. */
struct remarks mailbox_remarks(struct mailbox *mailbox);

/* For the maker. Both take what they are given. */
void mailbox_deliver(struct mailbox *mailbox, struct picture *picture);
void mailbox_close(struct mailbox *mailbox, struct sift_error *error);

/* For the viewer. */
void mailbox_post_query(struct mailbox *mailbox, const struct query *query);
struct delivery mailbox_take(struct mailbox *mailbox);
/* Makes `fd` wait again. Tells whether the mailbox is closed. */
bool mailbox_acknowledge(struct mailbox *mailbox);
/* Those that have not been passed on before. */
void mailbox_pass_on_remarks(struct mailbox *mailbox, const struct remarks *remarks);
/* A line for each. Returns how many there are. `out` may be NULL. */
size_t mailbox_print_remarks(struct mailbox *mailbox, struct out *out);

void delivery_destroy(struct delivery *delivery);
