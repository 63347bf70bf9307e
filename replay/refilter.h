/* A --filter that is applied while reading. Its drops join the ledger, as further clauses. */
#pragma once

#include "filter/findings.h"
#include "replay/machine.h"
#include "replay/waits/lengths.h"

struct refilter {
	struct filter filter;	 /* with no text, there is none */
	VEC(struct drops) drops; /* by event, then clause */
	size_t events_checked;
	struct findings findings; /* of the early clauses */
	struct table comms_tried; /* by id */
	const wait_pieces *pieces;
};

MUST_USE struct sift_error *refilter_open(struct refilter *refilter, const char *text);
/* False too for a text that is no filter. */
bool refilter_asks_for_period(const char *text);
/* Does it ask about what only the side band tells, in time order? */
bool refilter_needs_machine(const struct refilter *refilter);
/* Fails if an event's samples lack what the filter asks about. */
MUST_USE struct sift_error *refilter_check(struct refilter *refilter, const struct meta *meta);
/* The early clause that drops the sample, or FILTER_KEPT. */
uint32_t refilter_judge(struct refilter *refilter, struct machine *machine,
			const struct record *record);
/* A sample that a late clause has dropped. */
void refilter_count(struct refilter *refilter, uint32_t event, uint32_t clause, uint64_t period);
/* Adds the filter's text and clauses to an account. */
void refilter_describe(const struct refilter *refilter, struct account *account);
/* After the last record: moves what it dropped from kept to filtered. */
void refilter_settle(const struct refilter *refilter, const struct meta *meta,
		     struct ledger *ledger);
void refilter_destroy(struct refilter *refilter);
