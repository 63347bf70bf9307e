/* Counts an event while a loaded BPF program runs, by hooking its entry and its exit. */
#pragma once

#include "base/error.h"
#include "bpf/count.h"

struct program_counter;

/* `event_fds` has a counter for each possible CPU, or -1. Counting starts at once. */
MUST_USE struct sift_error *program_counter_open(struct program_counter **result, uint32_t program_id,
						 const int *event_fds, uint32_t cpus);
MUST_USE struct sift_error *program_counter_read(const struct program_counter *counter, uint32_t cpu,
						 struct count *count);
void program_counter_close(struct program_counter *counter);

/* Does this kernel take fentry and fexit programs? */
MUST_USE struct sift_error *program_counter_probe(void);
