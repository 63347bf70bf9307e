/*
 * The CPU time that a process's cgroups allow it: cpu.max in version 2, cpu.cfs_quota_us in version
 * 1. The tightest of its own cgroup and of all the ancestors that it can see holds.
 */
#pragma once

#include "base/macros.h"

#define NO_QUOTA UINT32_MAX

/* In CPUs, rounded up. `proc_folder` is /proc/self, or a folder with files like its own. */
uint32_t quota_cpus(const char *proc_folder);
