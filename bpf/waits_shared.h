/* What the programs that follow waits share with their loader. */
#pragma once

#include "bpf/unwinder_shared.h"

/* A deeper stack of user space doesn't wait with its thread, but is sent ahead. */
#define HELD_FRAMES 256
#define KERNEL_FRAMES 64
#define TALLIES_PER_CPU 2048
#define NUMBERED_CALLS 512
#define FILE_TYPE_SHIFT 12 /* from a file's mode to the `file_type` of struct circumstances */

enum user_stacks {
	USER_STACKS_NONE,
	USER_STACKS_BY_FRAME_POINTER,
	USER_STACKS_BY_TABLES,
};

struct waits_constants {
	__u64 threshold_ns, ring_bytes;
	__u32 pid_namespace, restart_call;
	char name_format[8]; /* "%ps": a program can't have a constant of its own beside these */
	__u32 user_stacks, pointer_frames, kernel_stacks, wakers, with_cgroups;
	/* The target. */
	__u32 every_task, inherit;
	__u32 by_cpu, by_uid, uid, ignored_pid, by_cgroup, cgroup_on_v1;
};

enum waits_role {
	MEMBER_NOT,
	MEMBER_FOLLOWED,
	MEMBER_FROM_EXEC,
};

struct waits_state {
	__u32 epoch;   /* another each time that measuring begins; 0 while it pauses */
	__u32 cut;     /* another for each round of visits */
	__u32 changed; /* a visit has left work for the next */
	__u32 missed_tasks;
	__u64 lost, lost_ns; /* of waits that found no room */
	__u64 lost_wakers;
	__u8 takes_file[NUMBERED_CALLS]; /* as its first argument */
};

enum circumstance {
	IN_NO_CALL = 1 << 0,
	IN_32_BIT_CALL = 1 << 1,
	IN_IO_WAIT = 1 << 2,
	IN_KERNEL_THREAD = 1 << 3,
	IN_STOP = 1 << 4,
	IN_IDLENESS = 1 << 5,
};

/* After a stop, a call that has a timeout goes on as restart_syscall. */
enum resumed {
	RESUMES_UNKNOWN,
	RESUMES_SLEEP,
	RESUMES_LOCK,
	RESUMES_POLL,
};

/* What a thread was doing when it blocked. */
struct circumstances {
	__u16 call;
	union {
		__u8 file_type; /* the top bits of the mode of the call's file; 0: none */
		__u8 resumes;	/* an enum resumed */
	};
	__u8 flags;
};

/* In the order of struct thread_times. */
enum phase {
	PHASE_RUNNING,
	PHASE_RUNNABLE,
	PHASE_BLOCKED,
	PHASE_UNEXPLAINED,
	PHASES,
};

struct tally_part {
	__u64 count, ns;
};

/* The short waits of one thread at one stack, on one CPU. Its figures only grow. */
struct wait_tally {
	__u64 key;
	__u64 generation; /* another each time that it is given to a new key; 0 meanwhile */
	__u64 last_ns;
	struct tally_part runnable, blocked;
	__u64 unused; /* so that it fills a cache line */
};

enum news_kind {
	NEWS_WAIT,
	NEWS_WAKER, /* of the next wait of the thread `other` */
	NEWS_TALLY, /* the tally `other` is now this stack's, and had these figures until then */
	NEWS_STACK, /* a struct user_registers and a stack_message follow, for later news */
	NEWS_TIMES,
};

enum news_flags {
	NEWS_IS_RUNNABLE = 1 << 0,
	NEWS_BEGAN_EARLIER = 1 << 1,
	NEWS_GOES_ON = 1 << 2,
	NEWS_STACK_WENT_AHEAD = 1 << 3,
	NEWS_OF_OUTSIDER = 1 << 4,
	NEWS_IS_LAST = 1 << 5, /* of its thread */
};

/* A stack that went ahead without words, to be read from outside while the thread waits. */
#define MESSAGE_UNREAD (MESSAGE_NO_STACK + 1)

/* The kernel's frames follow it, and then those of user space. */
struct wait_news {
	__u16 size;
	__u8 kind, flags;
	struct circumstances circumstances;
	__u32 pid, tid, cpu, other;
	__u16 kernel_frames, user_frames;
	__u32 user_end; /* an enum message_kind */
	__u64 time, cgroup;
	union {
		struct {
			__u64 length_ns, whole_ns;
		} wait;
		char comm[16]; /* of a waker */
		struct {
			__u64 generation, last_ns;
			struct tally_part runnable, blocked;
		} tally;
		struct {
			__u64 since, spent_ns[PHASES];
		} times;
	};
};

_Static_assert(sizeof(struct wait_news) == ENVELOPE_WORDS * sizeof(__u64), "it goes before a walk");
