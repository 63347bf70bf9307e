/* What the files that make a listing share. */
#pragma once

#include "report/annotate/listing.h"

/* functions.c */
/* Of a place with this site and address. */
struct code_address code_address_of(const struct site *site, uint64_t address);
double heat_of(const struct profile_event *event, struct tally tally);

/* listing.c */
/* These two are made safe, and last as long as the listing. */
const char *listing_keep(struct listing *listing, const char *text);
PRINTF(2, 3) void listing_note(struct listing *listing, const char *format, ...);

/* instructions.c: a row for each, and for each other address that has samples. */
void listing_add_instructions(struct listing *listing, struct code *code,
			      const struct sampled_function *function, struct decoder *decoder);

/* lines.c */
/* Gives the instructions their lines, and puts the headings and the source among them. */
void listing_add_source(struct listing *listing, const struct code *code,
			const struct listing_options *options, struct source_files *files);

/* arrows.c: finds the rows that jumps lead to, and fills the gutters. */
void listing_add_arrows(struct listing *listing);
