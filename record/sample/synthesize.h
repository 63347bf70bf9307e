/* Records for what was there before the recording began: the kernel, tasks, maps and cgroups. */
#pragma once

#include "record/sample/family.h"
#include "record/sample/objects/objects.h"

struct synthesis {
	struct bytes *out;
	const struct event *side_band;
	struct objects *objects;
	unsigned int left_out; /* of enum synthesized */
};

/* `text` may be NULL. */
void synthesize_record(const struct synthesis *synthesis, const struct record_header *fixed,
		       size_t size, const char *text);
void synthesize_map(const struct synthesis *synthesis, const struct code_map *map);
/* The kernel's text, its modules and, if `with_bpf`, its BPF programs. */
void synthesize_kernel(const struct synthesis *synthesis, bool with_bpf);
/* 0 if it is hidden, or there is none. */
uint64_t kernel_symbol_address(const char *name);
void synthesize_tasks(const struct synthesis *synthesis, const struct target *target,
		      const struct family *family);
void synthesize_cgroups(const struct synthesis *synthesis);
