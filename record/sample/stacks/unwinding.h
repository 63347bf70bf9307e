/*
 * The recorder's side of --call-graph full.
 *
 *     sample -> BPF unwinder -> a message and the sample -> splice -> refinery -> a call chain
 *                    |    ^
 *                 table server
 *
 * Without BPF there is no message, and each sample has the kernel's own dump.
 */
#pragma once

#include "record/counters.h"
#include "record/sample/stacks/table_server.h"

struct recorder;
struct track;
struct track_ring;

/* Where one event's messages enter one ring. */
struct inlet {
	uint64_t id;
	uint32_t track;
	struct bytes message; /* until its sample has come */
};

struct live_unwinding {
	struct kernel_unwinder *unwinder; /* or NULL */
	struct table_server server;
	/* The events that carry the messages: one for each track, on all the target's CPUs. */
	struct target cpus;
	event_specs specs;
	struct counters outputs;
	struct bytes arrivals;
};

/* Once the events are settled and their filters loaded: chooses who unwinds each. */
void unwinding_choose(struct recorder *recorder);
/* Once there are rings, and before the events are opened. */
MUST_USE struct sift_error *unwinding_open(struct recorder *recorder);
/* Of each of the track's counters. */
MUST_USE struct sift_error *unwinding_attach(const struct track *track,
					     const struct counter *counter);
/* As ring_read() into the batch, for a ring that has samples to be unwound. */
size_t unwinding_read_ring(struct recorder *recorder, struct track_ring *ring);
/* Once no more samples come. */
void unwinding_stop(struct recorder *recorder);
void unwinding_destroy(struct live_unwinding *unwinding);
