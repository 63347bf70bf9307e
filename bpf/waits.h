/*
 * Waits, as the kernel sees them. Each long one comes as news through a ring. Short ones are added
 * up in tallies, of which the ring tells only whose they are.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/unwinder.h"
#include "bpf/waits_shared.h"

struct kernel_waits;

struct kernel_waits_options {
	struct waits_constants constants;
	const struct kernel_unwinder *unwinder; /* for USER_STACKS_BY_TABLES */
	uint32_t unwound_frames;
	const u32_vec *cpus, *tids;
	const u64_vec *cgroup_ids;
	enum waits_role role; /* of those tasks */
	bool (*takes_file)(uint32_t call);
	/* On the thread that reads or visits. */
	void (*hear)(void *context, const struct wait_news *news);
	void *context;
};

MUST_USE struct sift_error *kernel_waits_open(struct kernel_waits **result,
					      const struct kernel_waits_options *options);
/* These processes and the options' threads, and those that they make. It doesn't measure yet. */
MUST_USE struct sift_error *kernel_waits_follow(struct kernel_waits *waits, const u32_vec *pids);
/* Begins to measure, also the waits that are under way. */
MUST_USE struct sift_error *kernel_waits_start(struct kernel_waits *waits);
/* Has each thread tell of its time, and of its wait so far. */
MUST_USE struct sift_error *kernel_waits_cut(struct kernel_waits *waits);
/* After a cut. */
void kernel_waits_stop(struct kernel_waits *waits);

/* Readable when the ring is filling up. */
int kernel_waits_fd(const struct kernel_waits *waits);
void kernel_waits_read(struct kernel_waits *waits);
/* As it is now. Its generation is 0 if it was changing hands. */
struct wait_tally kernel_waits_tally(const struct kernel_waits *waits, uint32_t index);

struct waits_loss {
	uint64_t waits, ns, wakers;
	uint32_t tasks; /* that the kernel had no memory to follow */
};

struct waits_loss kernel_waits_loss(const struct kernel_waits *waits);
/* May be NULL. */
void kernel_waits_close(struct kernel_waits *waits);
