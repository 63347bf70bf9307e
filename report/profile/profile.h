/*
 * A profile is samples, added up. Its nouns:
 *
 * - A *site* is what symbols say of some code: its binary, function and line.
 * - A *place* is a function, a line or an instruction, as the plan asks, with its site.
 * - A *stack* is places, interned by prefix (stacks.h).
 * - A *task* is what else tells samples apart: event, command, thread, CPU, cgroup, time,
 *   under --wall the state and the waker, and with a lens (lens.h) the facets.
 * - A *bucket* has the tally of one task's samples with one stack. So memory follows the variety of
 *   a profile, and not its length.
 * - A *sheet* has the buckets that one worker filled. Places and tasks are the whole profile's, but
 *   one stack may have a bucket on several sheets.
 *
 * A finished profile is only read. Tables, trees and exports are projections of it (histogram.h,
 * labels.h), and any number can be made, by any keys that the plan kept. Ids and the order of
 * buckets depend on which worker got which samples, so a projection orders by content, or by
 * `first_seen`, and gives the same for any number of workers.
 */
#pragma once

#include "report/profile/lens.h"
#include "report/profile/stacks.h"

enum grain {
	GRAIN_FUNCTION,
	GRAIN_LINE,
};

/* Which places are single instructions, whatever the grain says of their sites. */
enum instructions {
	INSTRUCTIONS_NONE,
	INSTRUCTIONS_ON_LINES, /* as the next, but only where there is a line, which the site then
				  has */
	INSTRUCTIONS_SAMPLED,  /* the buckets' own places, and not the frames of their stacks */
	INSTRUCTIONS_ALL,
};

/* What becomes of addresses for which the grain has no name. Call chains that run into garbage make
 * no end of those. */
enum nameless {
	NAMELESS_APART,	   /* each is a place */
	NAMELESS_IN_CODE,  /* only if it is in a file of code, outside any function */
	NAMELESS_TOGETHER, /* one place for each function or binary */
};

enum profile_detail {
	DETAIL_COMM = 1 << 0,
	DETAIL_PID = 1 << 1,
	DETAIL_TID = 1 << 2,
	DETAIL_CPU = 1 << 3,
	DETAIL_CGROUP = 1 << 4,
	DETAIL_TIME = 1 << 5,
	DETAIL_STACKS = 1 << 6,
	DETAIL_STATE = 1 << 7, /* these two, under --wall */
	DETAIL_WAKER = 1 << 8,
	DETAIL_FACETS = 1 << 9,
};

#define DEFAULT_QUANTUM_NS (100 * NS_PER_MS)

/* How much a profile keeps. */
struct profile_plan {
	enum grain grain;
	enum instructions instructions;
	enum nameless nameless;
	unsigned int details;
	uint64_t time_quantum_ns;
	/* If not 0, a worker doubles its quantum whenever what it has met still has so many slices.
	 * So a stream of any length fits the memory, for a reader that merges them into fewer. */
	uint64_t enough_slices;
	bool is_on_timeline;   /* times are those of all the inputs, and not each recording's own */
	bool finds_aliases;    /* see struct site */
	bool merges_namesakes; /* a binary's functions of one name are one place */
	/* One event on several kinds of core counts as one, unless one of those is `asked_event`.
	 */
	bool merges_cores;
	const char *asked_event; /* or NULL */
	const struct lens *lens; /* or NULL */
};

struct site {
	const struct binary *binary; /* NULL: unknown */
	const struct name *function; /* NULL: unknown */
	/* With `finds_aliases`: the symbol, if `function` is only debug info's name for that. */
	const struct name *alias_of;
	uint64_t function_start; /* 0 where namesakes are one place */
	const struct name *file; /* NULL: unknown, or finer than the grain */
	int line;
	bool is_kernel, is_inlined;
	uint16_t code_tag; /* of an instruction of a JIT's; see struct symbol_match */
};

struct place {
	const struct site *site;
	/* In a function: the instruction's, or the function's start where the place is wider. In a
	 * binary otherwise: the offset. In none: as it was sampled. */
	uint64_t address;
	uint64_t ip; /* of one without a function: as it was first sampled */
};

struct tally {
	uint64_t samples, period;
};

/* What the plan doesn't keep is zero. */
struct task {
	const struct name *comm, *cgroup, *waker, *facets;
	uint64_t time;
	uint32_t pid, tid, cpu;
	uint32_t event;
	enum thread_state state;
	uint64_t last_seen; /* see struct hit */
	struct tally total;
};

struct bucket {
	struct tally tally;
	uint64_t first_seen : 63; /* see struct hit */
	uint64_t truncated : 1;
	uint32_t task;
	uint32_t own;	       /* the place of the sample itself, which is never an inlined one */
	struct stack_id stack; /* without one, its only frame is `own` */
};

struct buckets {
	const struct bucket *items;
	size_t count;
};

struct sheet {
	VEC(struct bucket) buckets; /* by event */
	struct stacks stacks;
	struct arena sites;
};

/* The events of that name, in all the recordings. */
struct profile_event {
	const struct name *name;
	const struct name *group_name;
	uint32_t leader;
	struct tally total; /* also of the tasks that were not chosen */
	struct balance balance;
	bool has_stacks, is_clock, is_dummy;
};

struct profile {
	struct profile_plan plan;
	struct names *names;
	struct crew *crew;

	VEC(struct profile_event) events;
	VEC(struct place) places;
	VEC(struct task) tasks;
	VEC(struct sheet) sheets;
	uint64_t lost_unattributed;
	/* Which of its events each event of a recording is. See profile_event_of(). */
	u32_vec first_origins; /* by recording: where its events start in `origins` */
	u32_vec origins;

	struct draft **drafts; /* by worker, until it is finished */
};

void profile_open(struct profile *profile, const struct profile_plan *plan, struct names *names,
		  struct crew *crew);
/* On any worker. */
void profile_add(struct profile *profile, struct worker *worker, const struct batch *batch);
/* The same, as the `work` of a consumer whose context is a profile. */
void profile_work(void *profile, struct worker *worker, const struct batch *batch);
/* After the last batch. Counts the samples without names into `gaps`. */
void profile_finish(struct profile *profile, struct recordings recordings, struct gaps *gaps);
/* While no batch is out: what it has so far, to be finished. The copy must be destroyed first. */
void profile_copy(struct profile *copy, const struct profile *growing);
void profile_destroy(struct profile *profile);

/* Those of one event. */
struct buckets sheet_buckets(const struct profile *profile, const struct sheet *sheet,
			     uint32_t event);
/* The index of the event with this name; with NULL, of the first that has samples. */
MUST_USE struct sift_error *profile_choose_event(const struct profile *profile, const char *name,
						 uint32_t *index);
/* By place: was a sample taken there? To be freed. */
bool *profile_find_own(const struct profile *profile);
/* Alphabetically, and NULL last. */
int compare_names(const struct name *a, const struct name *b);
/* By function, binary, address and line. What has no name comes last. */
int place_compare(const struct place *a, const struct place *b);
/* A binary's short name, or NULL, in brackets. */
const struct name *binary_label(const struct name *binary, struct names *names);
/* The name of a frame in a flame graph: its function, or else that. */
const struct name *site_label(const struct site *site, struct names *names);

/* Under --wall, the only event. Its periods are nanoseconds. */
#define WALL_EVENT "wall-clock"
#define TRUNCATED_LABEL "[truncated]"

static inline const struct site *profile_site(const struct profile *profile, uint32_t place)
{
	return profile->places.items[place].site;
}

static inline uint32_t profile_event_of(const struct profile *profile, uint32_t recording,
					uint32_t event)
{
	return profile->origins.items[profile->first_origins.items[recording] + event];
}

static inline const char *site_binary_text(const struct site *site)
{
	return site->binary ? site->binary->short_name->text : "[unknown]";
}

static inline bool site_is_in_library(const struct site *site)
{
	return strstr(site_binary_text(site), ".so") != NULL;
}

static inline void tally_add(struct tally *sum, struct tally part)
{
	sum->samples += part.samples;
	sum->period += part.period;
}

static inline bool same_task(const struct task *a, const struct task *b)
{
	return a->comm == b->comm && a->event == b->event && a->tid == b->tid && a->pid == b->pid &&
	       a->cpu == b->cpu && a->cgroup == b->cgroup && a->time == b->time &&
	       a->state == b->state && a->waker == b->waker && a->facets == b->facets;
}

static inline uint64_t task_hash(const struct task *task)
{
	return hash_mix(hash_mix((uintptr_t)task->comm + (uintptr_t)task->cgroup + task->time +
					 (uintptr_t)task->waker + (uintptr_t)task->facets +
					 task->state,
				 (uint64_t)task->pid << 32 | task->tid),
			(uint64_t)task->cpu << 32 | task->event);
}

static inline uint32_t bucket_depth(const struct bucket *bucket)
{
	return MAX(bucket->stack.depth, 1);
}

/* Replaces `places` by the bucket's stack, the outermost first. */
static inline void bucket_read(const struct sheet *sheet, const struct bucket *bucket,
			       u32_vec *places)
{
	vec_reserve(places, bucket_depth(bucket));
	places->count = bucket_depth(bucket);
	places->items[0] = bucket->own;
	stacks_read(&sheet->stacks, bucket->stack, places->items);
}
