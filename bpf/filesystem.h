/* Where BPF objects are pinned. */
#pragma once

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/error.h"

#define BPFFS_PATH "/sys/fs/bpf"

/* Fails with the way to mount one unless `path` is on a BPF filesystem. */
MUST_USE static inline struct sift_error *require_bpffs(const char *path)
{
	struct statfs status;

	if (statfs(path, &status) == 0 && (uint32_t)status.f_type == BPF_FS_MAGIC)
		return NULL;
	return error_new(
		"%s is not on a BPF filesystem. Mount one: sudo mount -t bpf bpf " BPFFS_PATH,
		path);
}
