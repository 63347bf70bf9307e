/* One pass over a recording: records in time order, through the machine, to a view. */
#pragma once

#include <sys/utsname.h>

#include "format/verdict.h"
#include "report/deferred.h"
#include "report/refilter.h"
#include "report/selection.h"
#include "report/tracepoints.h"

struct session_options {
	string_vec inputs;
	struct selection_options selection;
	const char *filter;
	struct symbol_options symbols;
	uint64_t max_stack;
	bool no_inlines, quiet;
};

/* A sample that passed the filter, the time range and the CPU list. */
struct hit {
	const struct record *record;
	struct event *event; /* under :S, each of the group's in turn */
	uint64_t period;
	struct thread *thread;
	const struct name *comm;
	bool is_chosen_task;
	struct context context;
};

struct session;

/* Any may be NULL. `context` is the view's own. */
struct view {
	void *context;
	struct sift_error *(*sample)(void *context, struct session *session, const struct hit *hit);
	/* Called before the machine has learnt from the record, and again after. */
	struct sift_error *(*other)(void *context, struct session *session,
				    const struct record *record, bool after);
	void (*dropped)(void *context, struct session *session, const struct record *record,
			uint32_t clause);
	/* A sample outside the time range or the CPU list. */
	void (*passed_over)(void *context, struct session *session, const struct record *record);
	struct out *out; /* flushed while input is awaited; the pass ends when it fails */
	bool needs_machine, needs_symbols, keeps_payloads;
	bool only_adds; /* so the order of the samples among themselves is nothing to it */
};

struct session {
	const struct session_options *options;
	const struct view *view;
	const char *name; /* of the input, for messages */
	size_t index;	  /* among the inputs */
	struct resolver *resolver;
	struct reader reader;
	struct verdict verdict; /* once the pass has ended */
	struct origin origin;
	struct machine machine;
	struct selection selection;
	struct refilter refilter;
	struct deferred deferred;
	struct stack stack;
	struct tracepoints *tracepoints;
	struct table counter_slots;
	u64_vec counter_values;
	struct utsname own_system;
	bool follows_machine;
	bool shares_jit_clock; /* the times in a jitdump file compare with the samples' */
	uint64_t located_samples, unmapped_samples, unmapped_kernel_samples;
	uint64_t started_ns, progress_ns;
};

/* All the sessions of a run. They share their binaries, and so their names. */
struct sessions {
	const struct session_options *options;
	struct resolver *resolver;
	VEC(struct session *) all;
};

MUST_USE struct sift_error *sessions_open(struct sessions *sessions,
					  const struct session_options *options,
					  const struct view *view);
MUST_USE struct sift_error *sessions_run(struct sessions *sessions);
/* A SIFT_ERROR_DAMAGED if a recording was not whole. Ask last, after printing what there is. */
MUST_USE struct sift_error *sessions_damage(const struct sessions *sessions);
void sessions_destroy(struct sessions *sessions);

/* Where the sample itself was taken. Ask once, as it is counted toward the notes on missing names.
 */
static inline struct location *session_locate(struct session *session, const struct hit *hit)
{
	struct location *location = context_locate(&hit->context, record_mode(hit->record->header),
						   hit->record->sample.ip);

	session->located_samples++;
	if (likely(location->function))
		return location;
	if (location->binary)
		location->binary->unnamed_samples++;
	else if (location->is_kernel)
		session->unmapped_kernel_samples++;
	else
		session->unmapped_samples++;
	return location;
}

/* The architecture of the recording, as uname gives it. */
const char *session_architecture(const struct session *session);
/* Opens session->tracepoints if an event is one, and names those that the file doesn't. */
void session_name_tracepoints(struct session *session);
