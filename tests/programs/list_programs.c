/* Prints the id, the name, the runs and the run time in ns of each BPF program. With the argument
 * "stats", it only keeps the kernel counting those until it is killed. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int bpf(int command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1)
		return bpf(BPF_ENABLE_STATS, &(union bpf_attr){}) < 0 || pause();
	for (union bpf_attr next = {}; !bpf(BPF_PROG_GET_NEXT_ID, &next);) {
		struct bpf_prog_info info = {};
		int fd = bpf(BPF_PROG_GET_FD_BY_ID, &(union bpf_attr){.prog_id = next.next_id});
		union bpf_attr query = {.info = {(uint32_t)fd, sizeof(info), (uintptr_t)&info}};

		if (!bpf(BPF_OBJ_GET_INFO_BY_FD, &query))
			printf("%u %s %llu %llu\n", info.id, info.name, info.run_cnt,
			       info.run_time_ns);
		close(fd);
		next.start_id = next.next_id;
	}
	return 0;
}
