#include "bpf/counter.h"

#include "base/cleanup.h"
#include "bpf/leader.h"

/* The call lacks its arguments, so it is always refused. The verifier's reason is the answer. */
bool counter_must_be_pinned(void)
{
	const struct bpf_insn code[] = {
		{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value},
		{.code = BPF_JMP | BPF_EXIT},
	};
	char log[1024] = "";
	LIBBPF_OPTS(bpf_prog_load_opts, options, .log_level = 1, .log_size = sizeof(log),
		    .log_buf = log);
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual BSD/GPL", code,
			       ARRAY_SIZE(code), &options);

	fd_destroy(&fd);
	return strstr(log, "cannot use helper") || strstr(log, "unknown func");
}

struct sift_error *counter_object_open(struct object *object, const char *elf, size_t elf_size,
				       const void *constants, size_t constants_size, bool pinned)
{
	const uint32_t flag = pinned;

	TRY(object_open(object, elf, elf_size, constants, constants_size));
	return object_set_constants(object, ".rodata.pinned", &flag, sizeof(flag));
}
