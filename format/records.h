/*
 * The records of perf.data, defined once for the reader and the writer. The numbers are spelled
 * out here because a file may be newer than the headers of the system that reads it.
 */
#pragma once

#include "base/macros.h"

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST,
	RECORD_COMM,
	RECORD_EXIT,
	RECORD_THROTTLE,
	RECORD_UNTHROTTLE,
	RECORD_FORK,
	RECORD_READ,
	RECORD_SAMPLE,
	RECORD_MMAP2,
	RECORD_AUX,
	RECORD_ITRACE_START,
	RECORD_LOST_SAMPLES,
	RECORD_SWITCH,
	RECORD_SWITCH_CPU_WIDE,
	RECORD_NAMESPACES,
	RECORD_KSYMBOL,
	RECORD_BPF_EVENT,
	RECORD_CGROUP,
	RECORD_TEXT_POKE,
	RECORD_AUX_OUTPUT_HW_ID,
	RECORD_CALLCHAIN_DEFERRED,

	/* From here on they are a recorder's own, and have no sample_id trailer. */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE,
	RECORD_TRACING_DATA,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_BPF_METADATA,

	RECORD_FILTERED_SAMPLES = 0x4653,
	RECORD_FILTER_DESC,
	RECORD_EVENT_TOTALS,
	RECORD_LOSS_SPAN,
	RECORD_EVENT_COVERAGE,
	RECORD_MAP_IDENTITY,
	RECORD_RECORDING_DATE,
	RECORD_THREAD_TIMES,

	/* simpleperf's */
	RECORD_SIMPLEPERF_KALLSYMS = 0x8001,
	RECORD_SIMPLEPERF_SPLIT = 0x8004,
	RECORD_SIMPLEPERF_SPLIT_END,
	RECORD_SIMPLEPERF_EVENT_ID,
	RECORD_SIMPLEPERF_CALLCHAIN,
	RECORD_SIMPLEPERF_UNWINDING,
	RECORD_SIMPLEPERF_TRACING_DATA,
};

enum cpu_mode {
	MODE_UNKNOWN,
	MODE_KERNEL,
	MODE_USER,
	MODE_HYPERVISOR,
	MODE_GUEST_KERNEL,
	MODE_GUEST_USER,
};

/* The high bits of `misc` mean something else in each type of record. */
enum record_misc {
	MISC_MODE_MASK = 7,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_EXEC = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_EXACT_IP = 1 << 14,
	MISC_SWITCH_PREEMPT = 1 << 14,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_IS_FILTERED = 1 << 15,
};

#define NO_PID UINT32_MAX
#define ANY_CPU UINT32_MAX
#define UNKNOWN_CLAUSE UINT32_MAX
#define BUILD_ID_BYTES 20

struct record_header {
	uint32_t type;
	uint16_t misc, size;
} PACKED;

struct mmap_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	char path[];
} PACKED;

struct mmap2_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} PACKED;
		struct { /* with MISC_MMAP_BUILD_ID */
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[BUILD_ID_BYTES];
		} PACKED;
	} PACKED;
	uint32_t protection, flags;
	char path[];
} PACKED;

struct lost_record {
	struct record_header header;
	uint64_t id, count;
} PACKED;

struct lost_samples_record {
	struct record_header header;
	uint64_t count;
} PACKED;

struct comm_record {
	struct record_header header;
	uint32_t pid, tid;
	char comm[];
} PACKED;

/* FORK and EXIT */
struct task_record {
	struct record_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
} PACKED;

struct throttle_record {
	struct record_header header;
	uint64_t time, id, stream_id;
} PACKED;

struct aux_record {
	struct record_header header;
	uint64_t offset, size, flags;
} PACKED;

/* SWITCH_CPU_WIDE, ITRACE_START, and the start of READ */
struct thread_record {
	struct record_header header;
	uint32_t pid, tid;
} PACKED;

struct namespaces_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t count;
	struct {
		uint64_t device, inode;
	} PACKED links[];
} PACKED;

struct ksymbol_record {
	struct record_header header;
	uint64_t address;
	uint32_t length;
	uint16_t kind, flags;
	char name[];
} PACKED;

#define KSYMBOL_UNREGISTER 1

struct bpf_event_record {
	struct record_header header;
	uint16_t kind, flags;
	uint32_t id;
	uint8_t tag[8];
} PACKED;

struct cgroup_record {
	struct record_header header;
	uint64_t id;
	char path[];
} PACKED;

struct text_poke_record {
	struct record_header header;
	uint64_t address;
	uint16_t old_length, new_length;
	uint8_t bytes[];
} PACKED;

struct deferred_callchain_record {
	struct record_header header;
	uint64_t cookie, count;
	unaligned_u64 entries[];
} PACKED;

struct event_type_record {
	struct record_header header;
	uint64_t config;
	char name[];
} PACKED;

/* A payload that header.size doesn't cover follows this record, and AUXTRACE. */
struct tracing_data_record {
	struct record_header header;
	uint32_t payload_size;
} PACKED;

struct auxtrace_record {
	struct record_header header;
	uint64_t payload_size;
} PACKED;

struct build_id_record {
	struct record_header header;
	uint32_t pid;
	uint8_t bytes[BUILD_ID_BYTES];
	uint8_t size, reserved[3]; /* with MISC_BUILD_ID_SIZE */
	char path[];
} PACKED;

struct id_index_record {
	struct record_header header;
	uint64_t count;
	struct id_index_entry {
		uint64_t id, index, cpu, tid;
	} PACKED entries[];
} PACKED;

enum event_update {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME,
	UPDATE_CPUS,
};

struct event_update_record {
	struct record_header header;
	uint64_t subtype, id;
	char data[];
} PACKED;

/* `stat record` has these three, and a CPU_MAP and a STAT_CONFIG. */
struct thread_map_record {
	struct record_header header;
	uint64_t count;
	struct thread_map_entry {
		uint64_t tid;
		char comm[16];
	} PACKED entries[];
} PACKED;

/* What one counter has counted since the start. */
struct stat_record {
	struct record_header header;
	uint64_t id;
	uint32_t cpu, thread; /* the second is an index into the THREAD_MAP */
	uint64_t value, enabled_ns, running_ns;
} PACKED;

struct stat_round_record {
	struct record_header header;
	uint64_t is_final, since_start_ns;
} PACKED;

/* A STAT_CONFIG has a count, and then pairs of one of these and a value. */
enum stat_setting {
	STAT_SETTING_AGGREGATION,
	STAT_SETTING_INTERVAL_MS,
	STAT_SETTING_SCALE,
};

struct feature_record {
	struct record_header header;
	uint64_t feature;
	uint8_t data[];
} PACKED;

struct compressed2_record {
	struct record_header header;
	uint64_t size;
	uint8_t data[];
} PACKED;

/* The extension, as docs/format.md specifies it. These records may only grow at the end. */

struct filtered_record {
	struct record_header header;
	uint64_t id, time;
	uint32_t cpu, clause;
	uint64_t count, period;
} PACKED;

enum filter_desc_flags {
	DESC_ENGINE_BPF = 1 << 0,
	DESC_ENGINE_USER = 1 << 1,
	DESC_ENGINE_TRACEPOINT = 1 << 2,
	DESC_OWN_RING = 1 << 3, /* a LOST record with this event's id counts only its records */
	DESC_FILTERED_UNKNOWN = 1 << 4, /* the filter's drops could not be counted */
	DESC_UNWOUND = 1 << 5,		/* see format/unwound.h */
};

struct filter_desc_record {
	struct record_header header;
	uint64_t id;
	uint32_t flags, clause_count;
	char text[]; /* the filter, then each clause, each ending in NUL */
} PACKED;

enum totals_flags {
	TOTALS_HAS_COUNT = 1 << 0,
	TOTALS_HAS_LOST = 1 << 1,
	TOTALS_CUT_SHORT = 1 << 2, /* rewritten from a recording that was not complete */
};

struct drops {
	uint64_t count, period;
} PACKED;

struct totals_record {
	struct record_header header;
	uint64_t id;
	uint32_t flags, clause_count;
	uint64_t count, kept, lost;
	struct drops filtered;
	struct drops clauses[];
} PACKED;

enum loss_cause {
	LOSS_BUFFER, /* it filled before the recorder came to empty it */
	LOSS_OUTPUT, /* it filled while the recorder waited for its disk or pipe */
	LOSS_KERNEL, /* it had room */
	LOSS_CAUSES,
};

struct loss_span_record {
	struct record_header header;
	uint64_t id, time;
	uint32_t cpu, cause;
	uint64_t count, since; /* they were lost between `since` and `time` */
} PACKED;

enum coverage_flags {
	COVERAGE_HAS_TIMES = 1 << 0,
	COVERAGE_HAS_COUNT = 1 << 1,
	COVERAGE_ON_TASKS = 1 << 2, /* the counters followed tasks, and not CPUs */
	COVERAGE_OF_USER = 1 << 3,  /* the target was a user */
	COVERAGE_KERNEL_FORBIDDEN = 1 << 4,
	COVERAGE_KERNEL_WANTED = 1 << 5, /* the event leaves it out, but not by the user's choice */
	COVERAGE_OF_WALL_TIME = 1 << 6,	 /* the event's samples are waits: see format/waits.h */
	COVERAGE_NO_WAKEUPS = 1 << 7,	 /* a wait for a CPU is part of the block before it */
	COVERAGE_STEERED_APART = 1 << 8, /* for a time, some events were enabled and others not */
};

struct coverage_record {
	struct record_header header;
	uint64_t id;
	uint32_t flags, cpus;

	/* The target's CPU time. */
	uint64_t target_ns;	/* on the CPUs that the event counts on */
	uint64_t running_ns;	/* the part of that in which it had a counter */
	uint64_t absent_ns;	/* the most that was really idle, or the hypervisor's */
	uint64_t twins_ns;	/* on other kinds of core, which a twin of the event samples */
	uint64_t elsewhere_ns;	/* on cores of a kind that no event samples */
	uint64_t setuid_ns;	/* of tasks that the kernel stopped measuring */
	uint64_t unfollowed_ns; /* of processes that the counters never reached */

	uint64_t count; /* as in the totals, which lack it if the counter ran on */
	uint64_t excluded,
		excluded_of; /* the share of the modes that it leaves out; 0 of 0: unknown */
	uint64_t counters;   /* each of which may end with an unfinished period */
	uint64_t foreign;    /* samples of tasks outside the target, dropped in BPF */
	uint64_t undecided;  /* kept samples that the filter could not judge */

	/* What advice needs to know. */
	uint64_t tick_ns, most_rate;
	uint64_t ring_pages, needed_pages, most_pages;

	/* Older records end before one of these. */
	struct drops expired;		    /* kept samples that a rolling recording let go */
	uint64_t slow_walks, slow_walks_ns; /* see attr_tolerable_walk_ns() */
	/* Before the window, and so in no other figure: all samples, and what the counter saw. */
	uint64_t rolled_off, rolled_off_count;
	uint64_t lost_ns, stackless_ns; /* of waits */
} PACKED;

/* What stands in for a build id. See fingerprint.h. */
struct fingerprint {
	uint64_t size; /* 0: none */
	uint64_t digest;
	uint64_t modified_ns; /* 0 if the digest is of every byte */
} PACKED;

enum map_identity_flags {
	IDENTITY_MISSED = 1 << 0,      /* the recorder didn't get to see the file */
	IDENTITY_EMBEDDED = 1 << 1,    /* the ELF file is a part of the mapped one */
	IDENTITY_OVERWRITTEN = 1 << 2, /* anonymous memory, and no copy of the code it replaces */
};

/* It is about the next map of `pid` at `start`. */
struct map_identity_record {
	struct record_header header;
	uint64_t id, time;
	uint32_t pid, flags;
	uint64_t start;
	uint64_t elf_offset;
	struct fingerprint fingerprint;
	uint8_t build_id_size, reserved[3];
	uint8_t build_id[BUILD_ID_BYTES];
} PACKED;

struct recording_date_record {
	struct record_header header;
	uint64_t id;
	uint64_t ended_ns; /* since 1970, at the latest */
} PACKED;

struct thread_times {
	uint64_t running_ns, runnable_ns, blocked_ns, unexplained_ns;
} PACKED;

/* How one thread spent its time between `since` and `time`, besides what other such records say. */
struct thread_times_record {
	struct record_header header;
	uint64_t id, time;
	uint32_t pid, tid;
	uint64_t since;
	struct thread_times spent;
} PACKED;

struct record_kind {
	const char *name;   /* without PERF_RECORD_ */
	const char *layout; /* after the header, in the grammar of layout.h */
	uint16_t min_size;
	bool ends_in_text;
};

/* NULL for a type we don't know. */
const struct record_kind *record_kind(uint32_t type);

static inline bool record_is_from_kernel(uint32_t type)
{
	return type < RECORD_ATTR;
}

static inline bool record_is_extended(uint32_t type)
{
	return type >= RECORD_FILTERED_SAMPLES && type <= RECORD_THREAD_TIMES;
}

static inline bool record_is_compressed(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* That follows it, outside header.size. */
static inline bool record_has_payload(uint32_t type)
{
	return type == RECORD_TRACING_DATA || type == RECORD_AUXTRACE;
}

static inline enum cpu_mode record_mode(const struct record_header *header)
{
	return (enum cpu_mode)(header->misc & MISC_MODE_MASK);
}

/* record_as(mmap2, header) */
#define record_as(kind, header) ((const struct kind##_record *)(header))
