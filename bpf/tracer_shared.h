/* What the system call tracer's programs share with user space. */
#pragma once

#include <linux/types.h>

/* A call's code is its number, with this added if it came through the 32-bit interface. */
#define CALL_COMPAT (1ULL << 32)
#define CALL_ARGUMENTS 6
/* Rules are for the native numbers below this, then the 32-bit ones, then all others. */
#define RULE_NUMBERS 1024
#define RULE_COUNT (2 * RULE_NUMBERS + 1)

static inline __u32 rule_index(__u64 code)
{
	return (__u32)code >= RULE_NUMBERS ? RULE_COUNT - 1
					   : (__u32)code + (code & CALL_COMPAT ? RULE_NUMBERS : 0);
}

enum capture {
	CAPTURE_NOTHING,
	CAPTURE_STRING,
	CAPTURE_STRINGS, /* an argv */
	CAPTURE_BUFFER,	 /* the start of it; the next argument is its size */
	CAPTURE_ADDRESS, /* likewise, of a socket */
	CAPTURE_TIMESPEC,
	CAPTURE_FILE, /* of a descriptor: a struct file_piece, then its path's names, leaf first */
};

#define BUFFER_BYTES 32
#define ADDRESS_BYTES 128

struct rule {
	__u8 wanted, is_exec;
	__u8 captures[CALL_ARGUMENTS];
};

enum grouping {
	GROUP_BY_THREAD,
	GROUP_BY_TOTAL,
	GROUP_BY_CGROUP,
};

struct tracer_constants {
	__u64 min_duration_ns;
	__u32 pid_namespace, cgroup_on_v1;
	__u32 grouping, uid;
	__u8 every_task, by_uid, by_cpu, by_cgroup, inherit;
	__u8 lines, summary, errnos, histogram, failures_only;
};

enum task_state {
	TASK_IGNORED = 1,
	TASK_FROM_EXEC,
	TASK_TRACED,
};

struct tracer_state {
	__u32 attached, running, epoch;
	__u32 changed; /* tasks, by a marking pass */
	__u32 missed_tasks;
	struct rule rules[RULE_COUNT];
};

struct tracer_cpu {
	__u64 chosen, filtered, lost_lines, lost_counts;
	__u64 rest_of_cache_line[4];
};

struct file_piece {
	__u64 inode, filesystem;
};

enum piece_end {
	PIECE_WHOLE,
	PIECE_CUT,
};

/* What an argument points to. The bytes follow, and the next piece starts at a multiple of 8. */
struct piece {
	__u16 argument, end;
	__u32 size;
};

#define PIECE_BYTES 1024
#define LAST_PIECE_START 2304
#define NAME_BYTES 256

/* Sent when the call returns, as far as `pieces` is used. */
struct call {
	__u64 code, start_ns, end_ns, arguments[CALL_ARGUMENTS];
	__s64 result;
	__u32 pid, tid;
	char comm[16];
	__u32 used;
	__u8 returned;
	__u8 denied;  /* by seccomp, so its start was not seen */
	__u16 unread; /* a mask of the arguments whose memory couldn't be read */
	__u8 pieces[LAST_PIECE_START + sizeof(struct piece) + PIECE_BYTES + NAME_BYTES];
};

/* A tally's detail is 0, an errno, or this and a bucket of the histogram. */
#define DETAIL_BUCKET 0x1000
/* Each doubling of the duration has 1 << BUCKET_BITS buckets. */
#define BUCKET_BITS 4

/* As a float is stored: the exponent, then the first bits after the leading one. */
static inline __attribute__((always_inline)) __u16 bucket_of(__u64 value)
{
	__u32 shift = 0;

	for (__u32 step = 32; step; step /= 2)
		shift += step & -(__u32)((0 - (value >> (BUCKET_BITS + shift) >> step)) >> 63);
	return (__u16)((shift << BUCKET_BITS) + (value >> shift));
}

/* With the CPU in the key no two programs write to one tally, and with the epoch none to one being
 * read. */
struct tally_key {
	__u64 group, code;
	__u32 cpu;
	__u16 epoch, detail;
};

struct call_tally {
	__u64 calls, errors, total_ns, min_ns, max_ns;
	__u64 squares_low, squares_high;
	__u64 last_ns, comm[2]; /* of a thread, as of its last call */
};
