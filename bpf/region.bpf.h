/*
 * What is mapped at an address, from the kernel's own tree of a process's maps. So nothing has to
 * be told of a fork, an exec or a dlclose, and an answer is kept only until the maps change.
 *
 * bpf_find_vma() would answer only once in an interrupt. The tree is therefore read without its
 * lock, and an answer counts only if the map itself confirms it.
 */
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/unwinder_shared.h"

#define VM_EXEC 4
#define NODE_WORDS 32
/* The low byte of a pointer to a node has its type. */
#define NODE_TAG_MASK 0xffULL
#define MAX_TREE_DEPTH 8
#define NS_MASK 0x3fffffff /* the bits above are flags */

const volatile __u64 page_bytes SEC(".rodata.pages") = 0;

struct region {
	__u64 start, end;
	__u64 base; /* an address minus this is the offset in the file */
	__u64 identity;
	__u64 edition; /* of the maps that it was found in */
	__u32 kind;
};

struct mm_struct___since_6_4 {
	int mm_lock_seq;
} RELOCATED;

struct mm_struct___since_6_14 {
	struct {
		unsigned int sequence;
	} RELOCATED mm_lock_seq;
} RELOCATED;

struct tree_search {
	__u64 address, entry;
	__u64 node[NODE_WORDS];
};

/* The slot of the first pivot that is not below the address, or the one after them all. */
#define slot_for(search, type)                                                                     \
	({                                                                                         \
		const __u64 *pivots_ =                                                             \
			(search)->node + bpf_core_field_offset(((type *)0)->pivot) / 8;            \
		__u64 slot_ = 0;                                                                   \
                                                                                                   \
		while (slot_ < sizeof(((type *)0)->pivot) / 8 &&                                   \
		       pivots_[slot_] < (search)->address)                                         \
			slot_++;                                                                   \
		(search)->node[(bpf_core_field_offset(((type *)0)->slot) / 8 + slot_) %            \
			       NODE_WORDS];                                                        \
	})

/* Goes down one level. 0 at a leaf. Global, so that the verifier checks it once. */
__attribute__((noinline)) int tree_descend(struct tree_search *search)
{
	if (!search)
		return 0;

	const __u64 type = search->entry >> 3 & 15;

	if (bpf_probe_read_kernel(search->node, sizeof(search->node),
				  (void *)(search->entry & ~NODE_TAG_MASK)))
		return 0;
	search->entry = type == bpf_core_enum_value(enum maple_type, maple_arange_64)
				? slot_for(search, struct maple_arange_64)
				: slot_for(search, struct maple_range_64);
	return type != bpf_core_enum_value(enum maple_type, maple_leaf_64);
}

/* Fills in the region's bounds. NULL if nothing is mapped there, or the tree is being changed. */
INLINED const struct vm_area_struct *map_at(const struct mm_struct *mm, __u64 address,
					    struct tree_search *search, struct region *region)
{
	search->address = address;
	search->entry = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);
	for (int depth = 0; depth < MAX_TREE_DEPTH && tree_descend(search); depth++)
		continue;

	const struct vm_area_struct *map = (const void *)search->entry;

	region->start = BPF_CORE_READ(map, vm_start);
	region->end = BPF_CORE_READ(map, vm_end);
	return BPF_CORE_READ(map, vm_mm) == mm && region->start <= address && address < region->end
		       ? map
		       : NULL;
}

INLINED __u64 mixed(__u64 hash, __u64 word)
{
	hash = (hash * 0xbf58476d1ce4e5b9ULL + word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* Nobody can set this time, so a file that is rewritten in place has another. */
INLINED __u64 time_of_change(const struct inode *inode)
{
	const struct inode___since_6_11 *split = (const void *)inode;
	const struct inode___since_6_6 *hidden = (const void *)inode;

	if (bpf_core_field_exists(split->i_ctime_sec))
		return mixed(BPF_CORE_READ(split, i_ctime_sec),
			     BPF_CORE_READ(split, i_ctime_nsec) & NS_MASK);
	if (bpf_core_field_exists(hidden->__i_ctime))
		return mixed(BPF_CORE_READ(hidden, __i_ctime.tv_sec),
			     BPF_CORE_READ(hidden, __i_ctime.tv_nsec));
	return mixed(BPF_CORE_READ(inode, i_ctime.tv_sec), BPF_CORE_READ(inode, i_ctime.tv_nsec));
}

INLINED __u64 identity_of_file(const struct file *file)
{
	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u64 identity = mixed((__u64)BPF_CORE_READ(inode, i_sb), BPF_CORE_READ(inode, i_ino));

	identity = mixed(identity, BPF_CORE_READ(inode, i_generation));
	identity = mixed(identity, BPF_CORE_READ(inode, i_size));
	return mixed(identity, time_of_change(inode));
}

INLINED __u64 identity_of_process(const struct task_struct *task)
{
	const struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	return mixed(mixed(BPF_CORE_READ(leader, tgid), BPF_CORE_READ(leader, start_time)),
		     BPF_CORE_READ(leader, self_exec_id));
}

/* The same for as long as the task's maps don't change; 0 if the kernel doesn't count that. */
INLINED __u64 edition_of_maps(const struct task_struct *task)
{
	const struct mm_struct___since_6_14 *counted = (const void *)task->mm;
	const struct mm_struct___since_6_4 *numbered = (const void *)task->mm;
	const __u64 program = mixed(mixed(task->pid, task->start_time), task->self_exec_id);

	if (bpf_core_field_exists(counted->mm_lock_seq.sequence))
		return mixed(program + (__u64)BPF_CORE_READ(task, mm),
			     counted->mm_lock_seq.sequence);
	if (bpf_core_field_exists(numbered->mm_lock_seq))
		return mixed(program + (__u64)BPF_CORE_READ(task, mm), numbered->mm_lock_seq);
	return 0;
}

/* Of the current task. Its kind says whether there is any code that a table could be for. */
__attribute__((noinline)) int region_find(struct region *region, __u64 address,
					  struct tree_search *search)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	const struct mm_struct *mm = BPF_CORE_READ(task, mm);

	if (!region || !search)
		return 0;
	region->kind = CODE_OTHER;

	const struct vm_area_struct *map = map_at(mm, address, search, region);

	if (!map || !(BPF_CORE_READ(map, vm_flags) & VM_EXEC))
		return 0;

	const struct file *file = BPF_CORE_READ(map, vm_file);

	region->base = region->start;
	if (file) {
		region->kind = CODE_FILE;
		region->identity = identity_of_file(file);
		region->base -= BPF_CORE_READ(map, vm_pgoff) * page_bytes;
	} else if (region->start == (__u64)BPF_CORE_READ(mm, context.vdso)) {
		region->kind = region->identity = CODE_VDSO;
	} else if (!BPF_CORE_READ(map, vm_ops) &&
		   /* There it is the program's own, moved to huge pages. */
		   (address < BPF_CORE_READ(mm, start_code) ||
		    address >= BPF_CORE_READ(mm, end_code))) {
		region->kind = CODE_JIT;
		region->identity = identity_of_process(task);
	}
	return 0;
}
