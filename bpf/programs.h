/* The BPF programs that are loaded on this machine. */
#pragma once

#include "base/vec.h"

struct bpf_function {
	uint64_t address;
	uint32_t size;
	char name[160]; /* as in kallsyms */
};

typedef VEC(struct bpf_function) bpf_function_vec;

/* Appends the functions that we may see, which without privilege is none. */
void bpf_functions_list(bpf_function_vec *functions);
