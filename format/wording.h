/* What a verdict says of each cause, and what it advises. */
#pragma once

#include "format/verdict.h"

struct evidence {
	const struct ledger *ledger;
	const struct meta *meta;
	/* For the whole recording: no event, the side band's account if any, and the sums. */
	const struct event *event;
	const struct account *account;
	struct balance balance;
	uint64_t wall_ns; /* of the threads; 0 if waits aren't recorded */
};

/* Fills in the finding and the advice. */
void reason_put_in_words(struct reason *reason, const struct evidence *evidence);
