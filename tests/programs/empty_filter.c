/*
 * usage: empty_filter COMMAND...
 * Runs a command under a BPF filter of page faults that does nothing. What the kernel's statistics
 * give as its run time is their own cost.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
					{.code = BPF_JMP | BPF_EXIT}};
	static union bpf_attr load = {.prog_type = BPF_PROG_TYPE_PERF_EVENT, .insn_cnt = 2};
	const struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
					     .size = sizeof(attr),
					     .config = PERF_COUNT_SW_PAGE_FAULTS,
					     .sample_period = 1,
					     .inherit = 1};

	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "Dual BSD/GPL";
	if (argc > 1 &&
	    !ioctl((int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), PERF_EVENT_IOC_SET_BPF,
		   syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load))))
		execvp(argv[1], argv + 1);
	load.insns = 0;
	return 1;
}
