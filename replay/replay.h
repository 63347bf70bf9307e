/*
 * One pass over some recordings.
 *
 *     source -> sequencer -> batches -> workers -> back to the sequencer, in order
 *
 * Each recording has a sequencer, which alone reads its records, puts them in time order and
 * applies the side band. All that takes time, which is naming, unwinding, adding up and formatting,
 * is left to the workers. A consumer says what is done at each stage.
 */
#pragma once

#include "format/reader.h"
#include "replay/chronicle.h"
#include "replay/worker.h"

/* Both are called on the crew's first thread, and only while files are read. */
struct progress {
	void (*show)(void *context, uint64_t done_bytes, uint64_t total_bytes); /* often */
	void (*end)(void *context);
	void *context;
};

/* What a rolling recording held at one moment. It is read in the place of the only input, "-". */
struct rolling_input {
	int fd;
	uint64_t written_ns; /* on our monotonic clock; 0: there is none */
};

struct replay_options {
	string_vec inputs;
	struct queue *queue; /* or NULL; it is read in the place of the only input, which is "-" */
	struct rolling_input rolling;
	struct selection_options selection;
	const char *filter;
	struct wall_options wall;
	struct symbol_options symbols;
	uint64_t max_stack;
	uint64_t jobs; /* 0: as many as there are CPUs to use */
	bool no_inlines, quiet;
	struct remarks remarks;
	struct progress progress;
};

/* Passed to a consumer in the place of a clause, for a sample outside the time range or CPU list.
 */
#define SAMPLE_PASSED_OVER (UINT32_MAX - 1)

struct sequencer;

/* Any function may be NULL. */
struct consumer {
	void *context;

	/* On the sequencer's thread, in order. */
	/* `clause` is the one that dropped it, FILTER_KEPT or SAMPLE_PASSED_OVER. With late
	 * clauses the call waits for a worker's verdict, so the reader may be further on. */
	struct sift_error *(*sample)(void *context, struct sequencer *sequencer,
				     const struct record *record, uint32_t clause);
	/* Called before the machine has learnt from the record, and again after. */
	struct sift_error *(*other)(void *context, struct sequencer *sequencer,
				    const struct record *record, bool after);
	/* Before an event's first sample of a chosen task goes into a batch. */
	struct sift_error *(*admit)(void *context, struct sequencer *sequencer,
				    const struct event *event);
	/* Often, and while input is awaited. With this, the inputs are read in turn. False ends the
	 * pass. */
	bool (*pause)(void *context, struct sequencer *sequencer);

	/* On any worker, which gets one recording's in order. Without it there are batches and a
	 * machine only if the filter needs them. */
	void (*work)(void *context, struct worker *worker, const struct batch *batch);
	/* On the sequencer's thread again, in order. */
	void (*join)(void *context, const struct batch *batch);

	/* With this, the inputs are read in turn. It is flushed while input is awaited, and the
	 * pass ends when it fails. */
	struct out *out;
	bool needs_symbols, needs_lines, keeps_payloads;
	bool needs_machine; /* though it has no `work` */
	bool keeps_groups;  /* a sample of :S is one hit, and not one for each counter */
	bool needs_ends;    /* of every stack */
	bool keeps_repeats; /* as it doesn't merge the inputs; see chronicle.h */
	bool keeps_events;  /* under --wall too: it wants only the threads' ledger */
	bool only_adds;	    /* so the order of the samples among themselves is nothing to it */
};

/* The threads and the binaries, which any number of replays may share, one after another. */
struct workshop {
	struct crew *crew;
	struct binaries *binaries;
};

void workshop_open(struct workshop *workshop, const struct replay_options *options);
void workshop_destroy(struct workshop *workshop);

struct replay {
	const struct replay_options *options;
	const struct consumer *consumer;
	struct workshop workshop;
	struct chronicle chronicle;
	VEC(struct sequencer *) sequencers;
	VEC(const struct recording *) recordings;
	VEC(struct unpacked) archives;
	struct worker **workers; /* each is made by its own thread */
	pthread_mutex_t parser_lock;
	_Atomic uint64_t done_bytes, total_bytes;
};

/* Opening does this too. */
MUST_USE struct sift_error *replay_check_options(const struct replay_options *options);
/* After this, the recordings have what their headers say. There is one for each input that --time
 * doesn't rule out, and at least one. The replay must not be moved. */
MUST_USE struct sift_error *replay_open(struct replay *replay, const struct workshop *workshop,
					const struct replay_options *options,
					const struct consumer *consumer);
MUST_USE struct sift_error *replay_run(struct replay *replay);
/* How many batches of one recording there are at most. */
uint32_t replay_slots(const struct replay *replay);
/* Of the calling thread. */
struct worker *replay_worker(struct replay *replay, uint32_t index);
/* Those of all the workers. */
struct gaps replay_gaps(const struct replay *replay);
/* A SIFT_ERROR_DAMAGED if a recording was not whole. Ask last, after printing what there is. */
MUST_USE struct sift_error *replay_damage(const struct replay *replay);
void replay_destroy(struct replay *replay);

static inline bool consumer_reads_in_turn(const struct consumer *consumer)
{
	return consumer->out || consumer->pause;
}

static inline struct recordings replay_recordings(const struct replay *replay)
{
	return (struct recordings){replay->recordings.items, replay->recordings.count};
}
