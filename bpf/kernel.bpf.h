/*
 * What the BPF programs know of the kernel. Only the members in use are declared: libbpf finds
 * their real places in the running kernel's BTF (CO-RE).
 */
#pragma once

#include <linux/types.h>

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/wanted.h"

#define RELOCATED __attribute__((preserve_access_index))
#define INLINED static inline __attribute__((always_inline))

/* The kernel's helpers are only for programs under a licence that is compatible with the GPL. */
#define LICENSE const char program_license[] SEC("license") = "Dual BSD/GPL"

#define MAP(name, kind, key_type, value_type, entries, flags)                                      \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_##kind);                                                 \
		__uint(key_size, sizeof(key_type));                                                \
		__uint(value_size, sizeof(value_type));                                            \
		__uint(max_entries, entries);                                                      \
		__uint(map_flags, flags);                                                          \
	} name SEC(".maps")

/* An array that user space reads and writes through a mapping. */
#define SHARED_ARRAY(name, value_type) MAP(name, ARRAY, __u32, value_type, 1, BPF_F_MMAPABLE)

#define TASK_STORAGE(name, value_type)                                                             \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_TASK_STORAGE);                                           \
		__uint(map_flags, BPF_F_NO_PREALLOC);                                              \
		__type(key, int);                                                                  \
		__type(value, value_type);                                                         \
	} name SEC(".maps")

#define MAX_ERRNO 4095
#define PF_KTHREAD 0x200000

#define array_at(map, index)                                                                       \
	({                                                                                         \
		__u32 key_ = (index);                                                              \
		bpf_map_lookup_elem(&(map), &key_);                                                \
	})

/* Keeps the compiler from using the value before the test, where older verifiers can't bound it. */
INLINED int is_at_most(__u64 *value, __u64 most)
{
	asm volatile("" : "+r"(*value));
	if (*value > most)
		return 0;
	asm volatile("" : "+r"(*value));
	return 1;
}

struct ns_common {
	unsigned int inum;
} RELOCATED;

struct pid_namespace {
	struct ns_common ns;
} RELOCATED;

struct upid {
	int nr;
	struct pid_namespace *ns;
} RELOCATED;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} RELOCATED;

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup {
	int level;
	struct kernfs_node *kn;
	struct cgroup *ancestors[1];
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
} RELOCATED;

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
} RELOCATED;

enum cgroup_subsys_id {
	perf_event_cgrp_id = 0,
};

struct thread_info {
	unsigned long flags;
	__u32 status;
} RELOCATED;

struct rq {
	struct task_struct *curr;
	__u64 clock;
} RELOCATED;

struct cfs_rq {
	struct rq *rq;
} RELOCATED;

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
} RELOCATED;

struct qstr {
	const unsigned char *name;
} RELOCATED;

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
} RELOCATED;

struct vfsmount {
	struct dentry *mnt_root;
} RELOCATED;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
} RELOCATED;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} RELOCATED;

struct super_block {
	unsigned long s_magic;
} RELOCATED;

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
} RELOCATED;

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	long long i_size;
	__u32 i_generation;
	struct timespec64 i_ctime;
} RELOCATED;

struct inode___since_6_6 {
	struct timespec64 __i_ctime; /* NOLINT(*reserved-identifier): the kernel's name */
} RELOCATED;

struct inode___since_6_11 {
	long long i_ctime_sec;
	__u32 i_ctime_nsec;
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
} RELOCATED;

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
} RELOCATED;

struct files_struct {
	struct fdtable *fdt;
} RELOCATED;

struct maple_tree {
	void *ma_root;
} RELOCATED;

enum maple_type {
	maple_leaf_64 = 1,
	maple_arange_64 = 3,
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
} RELOCATED;

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
} RELOCATED;

struct mm_struct {
	struct maple_tree mm_mt;
	unsigned long start_code, end_code, arg_start, arg_end;
	struct {
		void *vdso;
	} context;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	const void *vm_ops;
	struct file *vm_file;
} RELOCATED;

struct linux_binprm {
	const char *filename;
} RELOCATED;

struct task_struct {
	struct thread_info thread_info;
	struct files_struct *files;
	struct mm_struct *mm;
	struct sched_entity se;
	unsigned int flags;
	int pid, tgid;
	__u64 start_time, self_exec_id;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct css_set *cgroups;
	char comm[16];
} RELOCATED;

struct bpf_iter__task {
	struct task_struct *task;
} RELOCATED;

#define MAX_PID_NAMESPACE_LEVELS 32

/* The task's id in the pid namespace with this inode, or 0 if it can't be seen from there. */
INLINED __u32 task_id_in(const struct task_struct *task, __u32 namespace)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const struct upid *numbers = __builtin_preserve_access_index(&pid->numbers[0]);
	__u32 deepest = BPF_CORE_READ(pid, level);

	for (__u32 level = 0; level <= deepest && level < MAX_PID_NAMESPACE_LEVELS; level++) {
		const struct upid *upid =
			(const void *)numbers + (__u64)level * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(upid, ns, ns.inum) == namespace)
			return (__u32)BPF_CORE_READ(upid, nr);
	}
	return 0;
}

/* The task's cgroup in the hierarchy that has the perf_event controller, be that v1 or v2. */
INLINED const struct cgroup *task_cgroup(const struct task_struct *task, int on_v1)
{
	const struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct cgroup_subsys_state *const *states =
		__builtin_preserve_access_index(&set->subsys[0]);
	const struct cgroup_subsys_state *state = NULL;

	if (!on_v1)
		return BPF_CORE_READ(set, dfl_cgrp);
	bpf_probe_read_kernel(
		&state, sizeof(void *),
		states + bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id));
	return BPF_CORE_READ(state, cgroup);
}

INLINED __u64 cgroup_id(const struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, kn, id);
}

INLINED const struct cgroup *cgroup_ancestor(const struct cgroup *cgroup, __u32 level)
{
	struct cgroup *const *ancestors = __builtin_preserve_access_index(&cgroup->ancestors[0]);
	const struct cgroup *ancestor = NULL;

	bpf_probe_read_kernel(&ancestor, sizeof(void *), ancestors + level);
	return ancestor;
}

#define WANTED_MAP(name) MAP(name, HASH, __u32, __u32, WANTED_ENTRIES, BPF_F_NO_PREALLOC)

/* The value that a WANTED_MAP has for the task or its process, or NULL. */
INLINED const __u32 *task_lookup(void *wanted, const struct task_struct *task, __u32 namespace)
{
	__u32 thread = task_id_in(task, namespace);
	__u32 process = task_id_in(BPF_CORE_READ(task, group_leader), namespace) | WANTED_PROCESS;

	return bpf_map_lookup_elem(wanted, &thread) ?: bpf_map_lookup_elem(wanted, &process);
}
