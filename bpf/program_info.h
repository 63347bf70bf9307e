/* What the kernel says of one loaded program. Private to bpf/. */
#pragma once

#include <linux/bpf.h>

#include "base/macros.h"

/* The kernel's own limit on a program's functions. */
#define MAX_FUNCTIONS 256

struct program_info {
	struct bpf_prog_info info;
	struct btf *btf; /* NULL if it was loaded without */
	uint64_t addresses[MAX_FUNCTIONS], tags[MAX_FUNCTIONS];
	uint32_t sizes[MAX_FUNCTIONS];
	struct bpf_func_info types[MAX_FUNCTIONS];
};

MUST_USE bool program_info_read(struct program_info *program, int fd);
const char *program_info_name(const struct program_info *program, uint32_t function);
void program_info_destroy(struct program_info *program);
