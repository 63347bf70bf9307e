/*
 * The recorder's side of --off-cpu. No counter feeds the events of format/waits.h: their samples
 * are made here, from what a *source* finds out.
 *
 *     BPF, in the scheduler (news.c)     \
 *                                          -> teller -> filter -> batch
 *     switch records, /proc (switches.c) /
 */
#pragma once

#include "filter/filter.h"
#include "record/events/spec.h"
#include "record/ring.h"

struct recorder;
struct track;

typedef VEC(struct ring *) ring_vec;

/* A source's state begins with this. */
struct wait_source {
	const struct wait_source_kind *kind;
	struct recorder *recorder;
	ring_vec rings; /* of perf events, that it reads */
	int fd;		/* readable when it should gather; or -1 */
	size_t buffer_bytes;
	size_t gathered_bytes; /* from `fd`, in all */
	uint64_t glance_ns;    /* how often it wants to be drained; 0: at each tick will do */
	bool sees_wakeups, sees_kernel;
};

struct wait_source_kind {
	/* Once the target's counters are open. */
	struct sift_error *(*open)(struct wait_source *source);
	struct sift_error *(*start)(struct wait_source *source);
	/* Only copies, and any one thread may call it. With `cuts`, also of all that is under way.
	 */
	struct sift_error *(*gather)(struct wait_source *source, bool cuts);
	/* Hands what was gathered to the teller. */
	void (*tell)(struct wait_source *source);
	/* After a cut. */
	void (*stop)(struct wait_source *source);
	void (*free)(struct wait_source *source);
};

struct waits {
	struct track *all, *wakers, *triggers; /* each may be NULL, but the others need the first */
	struct wait_source *source;
	struct call_graph call_graph;
	uint64_t threshold_ns;
	uint64_t judged_from_ns; /* the filter can't judge a wait that goes on before it is this
				    long */
	bool with_cgroups, is_measuring;
	bool is_ending;		  /* no piece that is told now has a sequel */
	struct sift_error *error; /* the first of a cut */
};

/* Before the events are configured: chooses the source, and adds the event of the wakers. */
MUST_USE struct sift_error *waits_choose(struct recorder *recorder);
/* These two, of each track whose samples are made. */
void waits_configure(struct recorder *recorder, struct track *track);
MUST_USE struct sift_error *waits_check_filter(const struct event_spec *spec,
					       const struct filter *filter);
MUST_USE struct sift_error *waits_open(struct recorder *recorder);
/* Either is idempotent. */
MUST_USE struct sift_error *waits_enable(struct recorder *recorder, bool enable);
/* Before the side band's heads are read. */
void waits_gather(struct waits *waits, bool cuts);
/* After the side band of the round. */
void waits_tell(struct waits *waits);
void waits_destroy(struct waits *waits);

/* news.c, whose program is loaded here, so that its refusal is known in time */
MUST_USE struct sift_error *news_source_new(struct recorder *recorder, struct wait_source **source);
/* switches.c */
MUST_USE struct sift_error *switch_source_new(struct recorder *recorder,
					      struct wait_source **source);
