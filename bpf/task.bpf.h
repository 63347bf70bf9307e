/* What the programs that follow tasks ask about one: its system call, its files, its cgroup. */
#pragma once

#include "bpf/kernel.bpf.h"

#define MAX_CGROUP_LEVELS 64
#define TASK_STOPPED 4

/* NUMBER is negative if the task last entered the kernel by an interrupt or a fault. */
#if defined(__TARGET_ARCH_x86)
struct pt_regs {
	unsigned long di, si, dx, r10, r8, r9, bx, cx, bp, orig_ax;
} RELOCATED;

#define NUMBER(r) ((int)(r)->orig_ax)
#define IS_COMPAT(task) ((task)->thread_info.status & 2) /* TS_COMPAT */
#define ARGUMENTS(r)                                                                               \
	{                                                                                          \
		r->di, r->si, r->dx, r->r10, r->r8, r->r9                                          \
	}
#define COMPAT_ARGUMENTS(r)                                                                        \
	{                                                                                          \
		r->bx, r->cx, r->dx, r->si, r->di, r->bp                                           \
	}
#else
struct pt_regs {
	__u64 regs[6], orig_x0;
	int syscallno;
} RELOCATED;

#define NUMBER(r) ((r)->syscallno)
#define IS_COMPAT(task) ((task)->thread_info.flags & 1 << 22) /* TIF_32BIT */
#define ARGUMENTS(r)                                                                               \
	{                                                                                          \
		r->orig_x0, r->regs[1], r->regs[2], r->regs[3], r->regs[4], r->regs[5]             \
	}
#define COMPAT_ARGUMENTS ARGUMENTS
#endif

#define create(map, task) bpf_task_storage_get(&(map), task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE)
#define find(map, task) bpf_task_storage_get(&(map), task, NULL, 0)

/* Its keys are the ids of cgroups. */
#define CGROUPS_MAP(name) MAP(name, HASH, __u64, __u32, 1 << 16, BPF_F_NO_PREALLOC)

/* In one of them, or below one. */
INLINED int task_is_in(void *cgroups, const struct task_struct *task, int on_v1)
{
	const struct cgroup *cgroup = task_cgroup(task, on_v1);
	__u32 deepest = BPF_CORE_READ(cgroup, level);

	for (__u32 level = 0; level <= deepest && level < MAX_CGROUP_LEVELS; level++)
		if (bpf_map_lookup_elem(cgroups,
					&(__u64){cgroup_id(cgroup_ancestor(cgroup, level))}))
			return 1;
	return 0;
}

INLINED const struct file *file_of(const struct task_struct *task, __u32 fd)
{
	const struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	const struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}
