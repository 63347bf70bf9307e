/* The state of a recording, shared by the files that set it up, drain it and close it. */
#pragma once

#include "record/ring.h"
#include "record/sample/course/courier.h"
#include "record/sample/course/course.h"
#include "record/sample/course/trigger.h"
#include "record/sample/family.h"
#include "record/sample/jvm/jvms.h"
#include "record/sample/modules.h"
#include "record/sample/objects/objects.h"
#include "record/sample/relief.h"
#include "record/sample/rolling/recent.h"
#include "record/sample/rolling/rolling.h"
#include "record/sample/sieve.h"
#include "record/sample/spool.h"
#include "record/sample/stacks/unwinding.h"
#include "record/sample/synthesize.h"
#include "record/sample/waits/waits.h"
#include "record/target/remote.h"
#include "replay/rewrite/refinery.h"

/* An event's running totals, over all its counters. */
struct readings {
	uint64_t count, counters; /* the second is how many of those have run */
	uint64_t running_ns, target_ns, elsewhere_ns, everywhere_ns;
	struct drops foreign;
	uint64_t undecided;
};

/* An event of the recording. The last one is the side band. */
struct track {
	struct event *event;
	struct sieve sieve;
	struct account account; /* of the current file */
	bool has_double;	/* another track has the same software event */
	bool unwinds_in_kernel;
	bool is_enabled;
	int unwinder_fd;
	const u32_vec *cpus;
	uint32_t first_ring; /* its ring on the first of those; the others follow */
	size_t ring_pages;
	uint64_t needed_pages; /* for the worst loss of the current file not to have happened */
	struct readings before, now; /* as of the file's start, and its end */
	int64_t count_lead;	     /* see measure_running_count() */
};

/* A counter that writes to a ring. */
struct feed {
	const struct counters *counters;
	const struct counter *counter;
	struct track *track;
	bool is_listed; /* its id is among those of the track's event */
	uint64_t lost;	/* that the recording has told of */
};

struct track_ring {
	struct ring ring;
	struct track *owner; /* NULL if several share it */
	VEC(struct feed) feeds;
	bool has_stacks_to_unwind;
	VEC(struct inlet) inlets;
	uint64_t messages; /* that have come by them */
	bool was_full;	   /* when it gave the records that are being taken in */
	uint64_t head;
	uint64_t last_ns;	  /* of the last record that was drained */
	uint64_t asked_ns;	  /* when its counters were last asked for their loss */
	size_t record_bytes;	  /* the largest to expect */
	uint64_t announced, told; /* loss: by the kernel's LOST records, and by the recording */
	enum loss_cause cause;	  /* of what it has lost since that was last told */
};

/*
 * A sample's name can depend on what happened elsewhere: an exec on another CPU or in another
 * cgroup, or a dlopen in another thread. So the side band has a wider target, and counters of its
 * own.
 */
struct surroundings {
	struct target_options options;
	struct target target; /* only to open counters on */
	event_specs specs;    /* the side band, and then the tracepoints that `tasks` needs */
	struct counters counters;
};

/* The scheduler's account, as of the file's start. */
struct usage_before {
	struct usage cpus, target, roles[ROLE_COUNT];
	uint64_t forks, setuid_ns;
	uint64_t command_ns; /* what the command had used before it was let go */
};

/* The target's time during one file, by the scheduler's account. */
struct accounted {
	struct usage cpus, target;
	uint64_t setuid_ns, unfollowed_ns, forks;
	uint64_t command_ns; /* with its children; 0: unknown */
	bool has_steal;
};

struct recorder {
	struct record_options *options;
	const struct course *course;
	struct target target;
	struct counters counters;
	struct surroundings surroundings;
	/* Indexes of events that are in no track, or 0: */
	uint32_t witness;  /* runs whenever the target does, as hardware events may not */
	uint32_t switches; /* tells of the context switches of just the target */
	VEC(struct track) tracks;
	VEC(struct track_ring) rings; /* the side band's come first */
	uint32_t cpus_used;	      /* by the target, so far */
	uint64_t most_pages;	      /* the largest -m that this user could give */
	struct meta *meta;
	struct objects objects;
	struct jvms jvms;
	struct modules modules;
	struct tasks tasks;
	struct family family;
	struct usage_before before;
	struct accounted before_pause; /* in this file */
	bool is_measuring, has_paused; /* the second also by a delay */
	bool was_steered_apart;	       /* --control has named an event */
	struct remote remote;
	struct waits waits;

	struct live_unwinding unwinding;
	struct refinery *refinery; /* or NULL */
	struct sift_error *refinery_error;
	struct spool spool;
	struct rolling rolling; /* in its place, */
	struct recent window;	/* or this */
	struct trigger trigger;
	struct courier courier;
	struct bytes batch;
	struct bytes losses; /* records that wait while the batch is being sifted */
	size_t next_asked;   /* among the rings */
	/* On our monotonic clock. The course has work at `due_ns`. */
	uint64_t next_tick_ns, enable_ns, switch_ns, stretch_began_ns, due_ns;
	int usual_priority;
	uint64_t first_sample_ns, last_sample_ns; /* of this file; 0: none yet */
	unsigned int rounds_owed, enabling_ticks;
	bool ended_by_itself; /* the command */
	bool told_of_short_window;
	bool output_was_full; /* since the last drain */
};

static inline struct track *recorder_side_band(const struct recorder *recorder)
{
	return &vec_last(&recorder->tracks);
}

static inline struct event_spec *recorder_spec_of(const struct recorder *recorder,
						  const struct track *track)
{
	return &recorder->options->events.items[track - recorder->tracks.items];
}

static inline struct track *recorder_track_of(const struct recorder *recorder,
					      const struct track_ring *ring,
					      const struct record_header *header)
{
	if (ring->owner)
		return ring->owner;

	const struct event *event = meta_event_of(recorder->meta, header, false);

	return &recorder->tracks.items[event ? event->index : 0];
}

static inline struct synthesis recorder_synthesis(struct recorder *recorder)
{
	return (struct synthesis){&recorder->batch, recorder_side_band(recorder)->event,
				  &recorder->objects, recorder->options->unsynthesized};
}

/* setup.c */
/* Settles the events, and opens them with their filters and rings. */
MUST_USE struct sift_error *recorder_open(struct recorder *recorder);

/* rings.c */
MUST_USE struct sift_error *recorder_open_rings(struct recorder *recorder);
struct track_ring *recorder_ring_of(const struct recorder *recorder, const struct track *track,
				    int cpu);

size_t rings_lockable_bytes(void);

typedef VEC(struct pollfd) pollfd_vec;

/* Appends all that becomes readable when it should be drained. */
void recorder_list_rings(const struct recorder *recorder, pollfd_vec *fds);

/* steering.c */
/* The event of this name; with NULL, all. */
MUST_USE struct sift_error *steering_enable(struct recorder *recorder, const char *name,
					    bool enable);
/* All the commands of --control that have come. */
MUST_USE struct sift_error *steering_obey(struct recorder *recorder);

/* drain.c */
/* Of each sample that goes into the batch. */
static inline void recorder_note_kept(struct recorder *recorder, struct track *track, uint32_t pid,
				      uint64_t time)
{
	if (unlikely(recorder->jvms.is_open))
		jvms_note_sample(recorder, pid);
	objects_note_sample(&recorder->objects, pid);
	track->account.kept++;
	recorder->first_sample_ns = MIN(recorder->first_sample_ns ?: time, time);
	recorder->last_sample_ns = MAX(recorder->last_sample_ns, time);
}

/* Accounts for the records that the batch has gained since `start`, and filters them. */
void recorder_take_in(struct recorder *recorder, struct track_ring *ring, size_t start);

enum drain {
	DRAIN_PLAIN,
	DRAIN_TICK, /* the filters' drops go with it */
	DRAIN_LAST, /* of a file: so does all loss */
};

/* Moves what the rings hold to the output. */
void recorder_drain(struct recorder *recorder, enum drain kind);

/* Some task of the target has this name, which a filter may be looking for. */
void recorder_note_comm(struct recorder *recorder, const char *comm);

/* output.c */
/* Once the build ids of what was there at the start are known. */
MUST_USE struct sift_error *output_open_refinery(struct recorder *recorder);
void output_end_round(struct recorder *recorder);
/* The batch is empty, or has a whole round. With `all`, nothing is left in the refinery. */
void output_pass_on(struct recorder *recorder, bool all);
struct spool_status output_status(struct recorder *recorder);

/* loss.c */
void loss_begin(struct recorder *recorder);
/* For a LOST record of the kernel's, which the recording doesn't keep. */
void loss_announced(struct recorder *recorder, struct track_ring *ring, uint64_t count,
		    uint64_t time);
/* Tells of it at the end of the round. Only a loss that is the event's own gets its span. */
void loss_add(struct recorder *recorder, struct track *track, struct loss_span_record span,
	      bool is_its_own);
/* `least_room` is what ring_read() gave. */
void loss_before_taking(struct track_ring *ring, size_t least_room);
void loss_after_taking(struct recorder *recorder, struct track_ring *ring, size_t least_room);
/* Adds what was lost to the batch. */
void loss_end_round(struct recorder *recorder, enum drain kind);

/* measure.c */
/* Takes the figures that those at the end of the file are held against. */
void measure_begin(struct recorder *recorder);
/* The time until the next measure_begin() is to count for nothing. */
void measure_pause(struct recorder *recorder);
/* The coverage record that opens an account: only the settings. */
struct coverage_record measure_settings(const struct recorder *recorder, const struct track *track);
/* Reads the counters for the end of the file. */
void measure_read(struct recorder *recorder);
/* Gives each account its count and its coverage record, and begins anew. */
void measure_end(struct recorder *recorder);
/* After that: makes the count one that the account can be held against, though the counter ran. */
void measure_running_count(const struct recorder *recorder, struct track *track, bool stopped);

/* closing.c */
/* Drains, and completes the accounts. The counters can be held against them only if `stopped`.
 * It begins the relief, unless that is NULL. */
MUST_USE struct sift_error *recorder_close_books(struct recorder *recorder, bool stopped,
						 struct relief *relief);
/* Of each command that a filter names and no task had. */
void recorder_tell_unmatched(struct recorder *recorder);
/* Tells the listener what the output took. */
MUST_USE struct sift_error *recorder_tell_outcome(const struct recorder *recorder, const char *path,
						  bool all_written);
