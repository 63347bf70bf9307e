/* The state of a recording, shared by the files that set it up, drain it and close it. */
#pragma once

#include "record/ring.h"
#include "record/sample/objects.h"
#include "record/sample/sieve.h"
#include "record/sample/spool.h"

/* An event of the recording. The last one is the side band. */
struct track {
	struct event *event;
	struct sieve sieve;
	struct account account; /* of the current file */
	uint32_t first_ring;	/* its ring on the target's first CPU; the others follow */
	size_t ring_pages;
};

struct track_ring {
	struct ring ring;
	struct track *owner; /* NULL if several share it */
	uint64_t head;
	uint64_t lost; /* that its LOST records have told of */
};

struct recorder {
	struct record_options *options;
	struct target target;
	struct counters counters;
	VEC(struct track) tracks;
	VEC(struct track_ring) rings; /* the side band's come first */
	uint32_t *cpu_slots;	      /* a CPU's place among the target's */
	struct meta *meta;
	struct objects objects;
	struct tasks tasks;
	bool follows_tasks;

	struct spool spool;
	struct bytes batch;
	uint64_t next_tick_ns, enable_ns, switch_ns;
	uint64_t first_sample_ns, last_sample_ns; /* of this file; 0: none yet */
	unsigned int rounds_owed;
	bool output_was_full;
};

static inline struct track *recorder_side_band(const struct recorder *recorder)
{
	return &vec_last(&recorder->tracks);
}

/* rings.c */
MUST_USE struct sift_error *recorder_open_rings(struct recorder *recorder);
struct track_ring *recorder_ring_of(const struct recorder *recorder, const struct counter *counter);

/* drain.c */
/* Accounts for the records that the batch has gained since `start`, and filters them. */
void recorder_take_in(struct recorder *recorder, struct track_ring *ring, size_t start);
/* Moves what the rings hold to the spool. On a tick, the filters' drops go with it. */
void recorder_drain(struct recorder *recorder, bool tick);

/* closing.c */
/* Writes the totals. The counters can be read against the file only if `stopped`. */
void recorder_close_books(struct recorder *recorder, bool stopped);
void recorder_print_totals(const struct recorder *recorder, const char *path, bool all_written);
