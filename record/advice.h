/* How to lift each obstacle. `doctor` and the errors both use these, so they always agree. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define ADVICE_PARANOID(level) "sudo sysctl kernel.perf_event_paranoid=" #level
#define ADVICE_KPTR "sudo sysctl kernel.kptr_restrict=0"
#define ADVICE_MLOCK "sudo sysctl kernel.perf_event_mlock_kb=32768"
#define ADVICE_PIN "sudo perfsift record --setup-filter pin --user $USER"
#define ADVICE_TRACEFS_MOUNT "sudo mount -t tracefs -o mode=755 tracefs /sys/kernel/tracing"
#define ADVICE_TRACEFS_ACCESS "sudo mount -o remount,gid=$(id -g),mode=750 /sys/kernel/tracing"
#define ADVICE_BPF "run as root, or: sudo setcap cap_bpf,cap_perfmon+ep $(command -v perfsift)"

int paranoid_level(void);

/* Why this user may not open an event on `tid` (-1: all tasks), and what to do. To be freed. */
char *advice_on_events(pid_t tid, bool with_kernel);
/* Adds what to do to an error from loading a BPF program, which `feature` needs. */
MUST_USE struct sift_error *advice_on_bpf(struct sift_error *error, const char *feature);
