#include "bpf/programs.h"

#include <bpf/btf.h>

#include "base/cleanup.h"
#include "bpf/object.h"
#include "bpf/program_info.h"

bool program_info_read(struct program_info *program, int fd)
{
	struct bpf_prog_info counts = {};
	uint32_t size = sizeof(counts);

	if (bpf_obj_get_info_by_fd(fd, &counts, &size))
		return false;
	program->info = (struct bpf_prog_info){
		.nr_jited_ksyms = MIN(counts.nr_jited_ksyms, MAX_FUNCTIONS),
		.nr_jited_func_lens = MIN(counts.nr_jited_func_lens, MAX_FUNCTIONS),
		.nr_prog_tags = MIN(counts.nr_prog_tags, MAX_FUNCTIONS),
		.nr_func_info = MIN(counts.nr_func_info, MAX_FUNCTIONS),
		.func_info_rec_size = counts.nr_func_info ? sizeof(struct bpf_func_info) : 0,
		.jited_ksyms = (uintptr_t)program->addresses,
		.jited_func_lens = (uintptr_t)program->sizes,
		.prog_tags = (uintptr_t)program->tags,
		.func_info = (uintptr_t)program->types,
	};
	if (bpf_obj_get_info_by_fd(fd, &program->info, &size))
		return false;
	program->btf =
		program->info.btf_id ? btf__load_from_kernel_by_id(program->info.btf_id) : NULL;
	return true;
}

const char *program_info_name(const struct program_info *program, uint32_t function)
{
	const struct btf_type *type =
		program->btf && function < program->info.nr_func_info
			? btf__type_by_id(program->btf, program->types[function].type_id)
			: NULL;

	return type ? btf__name_by_offset(program->btf, type->name_off) : program->info.name;
}

void program_info_destroy(struct program_info *program)
{
	btf__free(program->btf);
}

void bpf_functions_list(bpf_function_vec *functions)
{
	for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
		scoped(program_info) struct program_info program = {};
		scoped(fd) int fd = bpf_prog_get_fd_by_id(id);

		if (fd < 0 || !program_info_read(&program, fd))
			continue;
		for (uint32_t i = 0; i < MIN(program.info.nr_jited_ksyms, MAX_FUNCTIONS); i++) {
			struct bpf_function function = {program.addresses[i], program.sizes[i], ""};
			const char *name = program_info_name(&program, i);

			snprintf(function.name, sizeof(function.name), "bpf_prog_%016llx%s%s",
				 (unsigned long long)be64toh(program.tags[i]), *name ? "_" : "",
				 name);
			if (function.address)
				vec_push(functions, function);
		}
	}
}
