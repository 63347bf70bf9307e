/* Counts a leader's event while a loaded BPF program runs, by hooking its entry and its exit. */
#pragma once

#include "bpf/leader.h"

struct program_counter;

/* Counting starts at once. For `pinned`, see counter_must_be_pinned(). */
MUST_USE struct sift_error *program_counter_open(struct program_counter **result,
						 uint32_t program_id, const struct leader *leader,
						 bool pinned);
struct count program_counter_total(const struct program_counter *counter, uint32_t cpu);
void program_counter_close(struct program_counter *counter);

/* Does this kernel take fentry and fexit programs? */
MUST_USE struct sift_error *program_counter_probe(void);
