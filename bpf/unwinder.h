/*
 * Unwinding in the kernel. Each event has a program, and they share the tables. A program asks for
 * the table that it lacks, and until that is there it sends the stack itself.
 */
#pragma once

#include "base/error.h"
#include "bpf/unwinder_shared.h"

struct kernel_unwinder;
struct object;

/* The first call, with *unwinder NULL, makes it. The program's descriptor stays the unwinder's. */
MUST_USE struct sift_error *kernel_unwinder_load(struct kernel_unwinder **unwinder,
						 uint32_t max_frames, int *program_fd);
/* False if every attempt has failed. */
bool kernel_unwinder_is_loaded(const struct kernel_unwinder *unwinder);
/* Gives the tables to another object that includes walk.bpf.h, before that is loaded. */
MUST_USE struct sift_error *kernel_unwinder_serve(const struct kernel_unwinder *unwinder,
						  struct object *object, uint32_t max_frames);
/* The event of the kind BPF_OUTPUT that takes this program's messages on one CPU. */
MUST_USE struct sift_error *kernel_unwinder_connect(struct kernel_unwinder *unwinder,
						    int program_fd, uint32_t cpu, int event_fd);

/* Readable while there are requests. */
int kernel_unwinder_requests_fd(const struct kernel_unwinder *unwinder);
/* False if there is none. For one thread at a time. */
bool kernel_unwinder_next_request(struct kernel_unwinder *unwinder, struct table_request *request);

/* Any threads may call these three. The last two wait for a grace period, but act at once. */
bool kernel_unwinder_identifies(const struct kernel_unwinder *unwinder, int fd, uint64_t identity);
MUST_USE struct sift_error *kernel_unwinder_add(const struct kernel_unwinder *unwinder,
						uint64_t identity, const union table_cell *cells,
						size_t count);
void kernel_unwinder_remove(const struct kernel_unwinder *unwinder, uint64_t identity);

/* May be NULL. */
void kernel_unwinder_close(struct kernel_unwinder *unwinder);
