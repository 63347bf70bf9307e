/* Copies what a system call's arguments point to into its struct call. */
#pragma once

#include "bpf/task.bpf.h"
#include "bpf/tracer_shared.h"

#define MAX_ITEMS 128

struct filling {
	struct call *call;
	__u64 source; /* the next pointer of an argv */
	const struct dentry *dentry;
	const struct mount *mount;
	int failed;
};

/* The piece being written is always at `used`. */
INLINED struct piece *open_piece(struct call *call)
{
	__u64 used = call->used;

	return is_at_most(&used, LAST_PIECE_START) ? (struct piece *)(call->pieces + used) : NULL;
}

INLINED __u8 *piece_room(struct piece *piece)
{
	__u64 size = piece->size;

	return is_at_most(&size, PIECE_BYTES) ? (__u8 *)(piece + 1) + size : NULL;
}

INLINED void close_piece(struct call *call, const struct piece *piece)
{
	call->used += (sizeof(*piece) + piece->size + 7) & ~7U;
	call->unread &= ~(1U << piece->argument % CALL_ARGUMENTS);
}

/* The bytes that a string helper wrote. Older kernels say 0 for an empty string. */
INLINED __u32 with_nul(long size)
{
	return size < 0 ? 0 : size ?: 1;
}

static long add_string(__attribute__((unused)) __u32 index, struct filling *filling)
{
	struct piece *piece = open_piece(filling->call);
	__u8 *room = piece ? piece_room(piece) : NULL;
	const char *string = NULL;
	long size;

	if (!room)
		return 1;
	if (filling->call->code & CALL_COMPAT) {
		filling->failed =
			bpf_probe_read_user(&string, sizeof(__u32), (void *)filling->source) != 0;
		filling->source += sizeof(__u32);
	} else {
		filling->failed =
			bpf_probe_read_user(&string, sizeof(__u64), (void *)filling->source) != 0;
		filling->source += sizeof(__u64);
	}
	if (!string) {
		piece->end = PIECE_WHOLE;
		return 1;
	}
	size = bpf_probe_read_user_str(room, NAME_BYTES, string);
	filling->failed = size < 0;
	piece->size += with_nul(size);
	return size < 0;
}

INLINED const struct mount *mount_of(const struct vfsmount *inner)
{
	return (const void *)inner - bpf_core_field_offset(((struct mount *)0)->mnt);
}

static long add_name(__attribute__((unused)) __u32 index, struct filling *filling)
{
	struct piece *piece = open_piece(filling->call);
	__u8 *room = piece ? piece_room(piece) : NULL;
	const struct dentry *dentry = filling->dentry;
	const struct mount *mount = filling->mount;

	if (!room)
		return 1;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		filling->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		filling->mount = BPF_CORE_READ(mount, mnt_parent);
	} else {
		long size = bpf_probe_read_kernel_str(room, NAME_BYTES,
						      BPF_CORE_READ(dentry, d_name.name));

		piece->size += size > 0 ? size : 0;
		filling->dentry = BPF_CORE_READ(dentry, d_parent);
	}
	if (filling->dentry != dentry || filling->mount != mount)
		return 0;
	piece->end = PIECE_WHOLE;
	return 1;
}

INLINED int fill_file(struct call *call, struct piece *piece, __u32 fd)
{
	const struct file *file =
		(int)fd < 0 ? NULL : file_of((const void *)bpf_get_current_task(), fd);

	if (!file)
		return 1;

	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	struct filling filling = {call, 0, BPF_CORE_READ(file, f_path.dentry),
				  mount_of(BPF_CORE_READ(file, f_path.mnt))};

	*(struct file_piece *)(piece + 1) = (struct file_piece){
		BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_sb, s_magic)};
	piece->size = sizeof(struct file_piece);
	piece->end = PIECE_CUT;
	bpf_loop(MAX_ITEMS, add_name, &filling, 0);
	return 1;
}

INLINED int fill_bytes(struct piece *piece, const void *pointer, __u64 size, __u64 most)
{
	piece->end = size > most ? PIECE_CUT : PIECE_WHOLE;
	asm volatile("" : "+r"(size));
	if (size > most)
		size = most;
	piece->size = size;
	return !bpf_probe_read_user(piece + 1, size, pointer);
}

INLINED int fill_string(struct piece *piece, long size)
{
	piece->size = with_nul(size);
	piece->end = size > PIECE_BYTES ? PIECE_CUT : PIECE_WHOLE;
	return size >= 0;
}

/* Global, so that the verifier checks it once rather than at each call. */
__attribute__((noinline)) int capture(struct call *call, __u32 argument, __u32 kind, __u64 value,
				      __u64 next)
{
	struct piece *piece = call ? open_piece(call) : NULL;
	struct filling filling = {call, value};
	int read;

	if (!piece)
		return 0;
	*piece = (struct piece){.argument = argument};
	if (kind == CAPTURE_FILE) {
		read = fill_file(call, piece, value);
	} else if (!value) {
		read = 1;
	} else if (kind == CAPTURE_STRING) {
		read = fill_string(
			piece, bpf_probe_read_user_str(piece + 1, PIECE_BYTES + 1, (void *)value));
	} else if (kind == CAPTURE_STRINGS) {
		piece->end = PIECE_CUT;
		bpf_loop(MAX_ITEMS, add_string, &filling, 0);
		read = !filling.failed;
	} else if (kind == CAPTURE_BUFFER) {
		read = fill_bytes(piece, (void *)value, next, BUFFER_BYTES);
	} else {
		read = fill_bytes(piece, (void *)value,
				  kind == CAPTURE_TIMESPEC ? 2 * sizeof(__u64) : (__u32)next,
				  ADDRESS_BYTES);
	}
	if (read)
		close_piece(call, piece);
	return 0;
}

/* Of the arguments in call->unread. A page that was not resident at entry is by the return. */
INLINED void capture_unread(struct call *call, const struct rule *rule)
{
#pragma unroll
	for (__u32 i = 0; i < CALL_ARGUMENTS; i++)
		if (call->unread & 1U << i)
			capture(call, i, rule->captures[i], call->arguments[i],
				call->arguments[(i + 1) % CALL_ARGUMENTS]);
}

/* An exec that worked has replaced the memory, but the kernel has copies. */
INLINED void capture_after_exec(struct call *call, const struct rule *rule,
				const struct task_struct *task, const struct linux_binprm *program)
{
	__u64 start = BPF_CORE_READ(task, mm, arg_start),
	      size = BPF_CORE_READ(task, mm, arg_end) - start;

	for (__u32 i = 0; i < CALL_ARGUMENTS; i++) {
		struct piece *piece = open_piece(call);

		if (!piece || !(call->unread & 1U << i))
			continue;
		*piece = (struct piece){.argument = i};
		if (rule->captures[i] == CAPTURE_STRINGS
			    ? fill_bytes(piece, (void *)start, size, PIECE_BYTES)
			    : fill_string(piece, bpf_probe_read_kernel_str(
							 piece + 1, PIECE_BYTES + 1,
							 BPF_CORE_READ(program, filename))))
			close_piece(call, piece);
	}
}
