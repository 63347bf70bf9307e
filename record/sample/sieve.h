/*
 * One event's filter, in whichever engine runs it. Each engine keeps running totals by CPU and
 * clause, and the sieve writes what has been added to them as FILTERED_SAMPLES records.
 * The engines run the early clauses. The late ones are the refinery's, which hands its drops here.
 */
#pragma once

#include "bpf/filter.h"
#include "filter/findings.h"
#include "record/counters.h"
#include "record/sample/record.h"
#include "record/sample/tasks.h"

struct sieve {
	struct filter filter; /* of a tracepoint: only its late clauses have steps */
	uint32_t engine;      /* a DESC_ENGINE_ flag, or 0 without an early clause */
	struct kernel_filter *kernel;
	uint32_t twin; /* of a tracepoint: the event that counts without the filter */
	uint32_t cpu_count;
	struct drops *dropped, *reported; /* by CPU, then clause */
	uint32_t guards; /* the first clauses, which are ours, and drop what is not the target's */
	uint64_t undecided;
	struct findings findings; /* of the commands in early clauses */
	struct sample sample;
};

/* `guard` is a filter that only the target passes, or NULL if the counters see nothing else. */
MUST_USE struct sift_error *sieve_parse(struct sieve *sieve, const struct event_spec *spec,
					const char *guard);
/* Chooses and loads the engine of event number `index`. `told` is shared by all events. */
MUST_USE struct sift_error *sieve_open(struct sieve *sieve, struct record_options *options,
				       uint32_t index, uint32_t cpu_count, bool *told);
MUST_USE struct sift_error *sieve_attach(struct sieve *sieve, const struct event_spec *spec,
					 const struct counter *counter);
bool sieve_has_late_clauses(const struct sieve *sieve);
/* The DESC_ENGINE_ flags of all that run a clause of the user's. */
uint32_t sieve_engine_flags(const struct sieve *sieve);
/* Says which terms have made the event sample more. `added_sample_type` is what it now has besides.
 */
void sieve_tell_fields(const struct sieve *sieve, const struct event_spec *spec,
		       uint64_t added_sample_type, const struct remarks *remarks);
/* The user-space engine. It keeps a sample that it can't judge. */
bool sieve_keeps(struct sieve *sieve, const struct perf_event_attr *attr,
		 const struct record_header *header, uint32_t cpu, struct tasks *tasks);

/* What a sample counts as, if it is dropped. */
struct weighed {
	uint32_t cpu;
	uint64_t period;
};

/* The same, of one that is decoded. */
bool sieve_judge(struct sieve *sieve, const struct sample *sample, struct weighed as,
		 struct tasks *tasks);
/* Brings `dropped` up to date, for the engines that run in the kernel. */
void sieve_collect(struct sieve *sieve, const struct counters *counters, uint32_t index);
/* Writes the new drops, and adds them to the account. */
void sieve_report(struct sieve *sieve, struct filtered_record record, enum encoding encoding,
		  struct account *account, struct bytes *out);
/* The same for drops of a late clause, by its number in the filter. They had counted as kept. */
void sieve_report_late(struct sieve *sieve, struct filtered_record drops, enum encoding encoding,
		       struct account *account, struct bytes *out);
/* What the guard has dropped so far. */
struct drops sieve_foreign(const struct sieve *sieve);
void sieve_destroy(struct sieve *sieve);
