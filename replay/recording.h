/* One input, as views see it: they read it, and only its sequencer writes it. */
#pragma once

#include "format/header.h"
#include "format/verdict.h"
#include "replay/selection.h"
#include "replay/waits/threads.h"
#include "symbols/unwind/unwind.h"

/* Of one event: what an earlier window of the same recorder holds too. */
struct repeats {
	uint64_t kept, filtered, lost;
};

struct recording {
	/* Workers may read these, which change only while none is at work. */
	const char *name; /* for messages */
	const char *path; /* NULL if it is no file */
	uint32_t index;	  /* among the inputs */
	struct selection selection;
	/* From its times to the timeline of all the inputs. Zero unless that is the wall clock. */
	struct clock_anchor placement;
	const char *architecture;	     /* as uname gives it */
	const struct architecture *unwinder; /* NULL if we have none for that */
	bool chains_point_at_calls; /* its recorder has taken return addresses back already */
	VEC(int32_t) sockets;	    /* by CPU, if it tells */
	struct bytes tracing_data;
	uint32_t tracing_edition; /* which counts its changes */

	/* These grow as it is read, so they are for the sequencer's thread, and for afterwards. */
	const struct meta *meta;
	const struct ledger *ledger;
	const struct file_header *header; /* zero for a pipe */
	bool is_pipe_mode;
	time_t modified;
	uint32_t edition; /* counts the changes to `meta` */
	struct clock_anchor clock;
	struct time_range span;	     /* of its samples, as far as is known; or it ends at 0 */
	VEC(struct repeats) repeats; /* by event */

	struct wall_findings wall;

	/* These are known at the end. */
	VEC(const struct binary *) binaries; /* in the order of their first maps */
	struct verdict verdict;
	bool is_complete;
	uint64_t aux_bytes, compressed_records;
	uint64_t misplaced_records; /* too far out of order to be put in their place */
};

struct recordings {
	const struct recording *const *items;
	size_t count;
};
