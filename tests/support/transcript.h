/* All that a reader gave, in a form that can be compared. */
#pragma once

#include "format/reader.h"

struct transcript {
	u64_vec records; /* a hash of each, with its offset and its event */
	uint64_t samples;
	struct sift_error *error; /* that stopped the reading, or else the damage */
};

/* Reads to the end. `error` is what the opening of the reader gave. */
void transcript_take(struct transcript *transcript, struct reader *reader,
		     struct sift_error *error);
void transcript_of_fd(struct transcript *transcript, int fd, const struct reader_options *options);
void transcripts_must_agree(const struct transcript *a, const struct transcript *b, uint64_t seed);
void transcript_destroy(struct transcript *transcript);
