/* Builds the records that carry the ledger, in each of the three encodings. */
#pragma once

#include "format/ledger.h"

enum encoding {
	ENCODING_WRAPPED,
	ENCODING_BARE,
	ENCODING_MISC_FLAG,
};

/* In the order of the enum, and ending in NULL. */
extern const char *const encoding_names[];

/* Any of them that is complete but for its size. */
void extension_add(struct bytes *bytes, enum encoding encoding, const struct record_header *header,
		   size_t size);
/* Adds a FILTERED_SAMPLES record, except under misc-flag, which has only the total. */
void extension_add_filtered(struct bytes *bytes, enum encoding encoding,
			    const struct filtered_record *fields);
/* From the account's desc_flags, filter and clauses. */
void extension_add_description(struct bytes *bytes, enum encoding encoding,
			       const struct event *event, const struct account *account);
/* From the account's totals, kept and clauses. Under misc-flag, also the flagged LOST_SAMPLES. */
void extension_add_totals(struct bytes *bytes, enum encoding encoding, const struct event *event,
			  const struct account *account);
/* All that closes an account of our own recorder: its loss, its coverage and its totals. */
void extension_add_closing(struct bytes *bytes, enum encoding encoding, const struct event *event,
			   const struct account *account);
/* The LOST_SAMPLES record in which perf repeats, at the end, what an event lost. */
void extension_add_closing_loss(struct bytes *bytes, const struct event *event, uint64_t count);
