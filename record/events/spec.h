/* What to measure: events as a user names them, before any is opened. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "format/attr.h"

enum call_graph_kind {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
	CALL_GRAPH_FULL,
};

/* A record's size is 16 bits, and the dump is a multiple of 8. */
#define MAX_STACK_DUMP_BYTES 65528
/* They must fit in one record. */
#define MAX_UNWOUND_FRAMES 8000

struct call_graph {
	enum call_graph_kind kind;
	uint32_t size; /* dwarf: bytes of stack; fp and full: frames; 0: the default */
};

enum pmu_kind {
	PMU_OTHER,  /* software, or one that counts on every CPU, such as msr */
	PMU_CORE,   /* a core's own counters */
	PMU_UNCORE, /* counts for a part of the machine, and never for a task */
};

/* The events of format/waits.h, whose samples the recorder makes. They are never opened. */
enum made_event {
	MADE_NOT,
	MADE_WAITS,
	MADE_WAKERS,
	MADE_LONG_WAITS,
};

/* What stat measures by itself, with no counter. */
enum tool_event {
	TOOL_NOT,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_EVENTS,
};

extern const char *const tool_event_names[TOOL_EVENTS];

#define NO_LEADER UINT32_MAX

struct event_spec {
	struct attr attr;
	char *name;
	char *tracepoint; /* "system:name", whatever the event is called */
	char *probed;	  /* the binary that its probe is in, or NULL */
	char *filter;
	uint32_t leader; /* the index of its group's leader, which has NO_LEADER */
	char *group_name;
	char *pmu; /* its name in sysfs; NULL if the kernel chooses one */
	enum pmu_kind pmu_kind;
	bool has_cpus; /* its PMU counts only on `cpus`, which is empty while they are offline */
	u32_vec cpus;
	bool pmu_by_cpu;      /* only the CPU that it is opened on tells the kernel its PMU */
	int hold_fd;	      /* keeps its tracepoint registered, or is -1 */
	int lease_fd;	      /* keeps its probe defined, or is -1; see probes/lease.h */
	uint64_t only_cgroup; /* the id of the one of the target's cgroups to count in; 0: each */
	double scale;
	char *unit;
	struct call_graph call_graph;
	/* The most, if its stacks are unwound while it is recorded; or 0. */
	uint32_t unwound_frames;
	enum made_event made;
	enum tool_event tool;
	bool is_trigger;      /* by --switch-output-event */
	bool has_rate;	      /* by a period or freq term */
	bool has_modes;	      /* by :u, :k or :h */
	bool has_guest_modes; /* by :G or :H */
	bool most_precise;    /* :P */
	bool reads_group;     /* :S */
	bool weak_group;      /* :W */
	bool shared_counter;  /* :b */
	bool skipped;	      /* not to be opened */
};

typedef VEC(struct event_spec) event_specs;

/* Appends the events of one -e option. */
MUST_USE struct sift_error *event_specs_parse(event_specs *specs, const char *text);
/* Of the first item of such a list. */
size_t event_list_item_length(const char *text);
/* Appends an event with no name, and returns it. The pointer lasts until the next one. */
struct event_spec *event_specs_add(event_specs *specs, uint32_t type, uint64_t config);
struct event_spec *event_specs_add_made(event_specs *specs, enum made_event made);
struct event_spec *event_specs_add_tool(event_specs *specs, enum tool_event tool);
/* Adds a --filter to the events from `first` on. */
MUST_USE struct sift_error *event_specs_add_filter(event_specs *specs, size_t first,
						   const char *text);
/* The same, of one that leaves out this process's own hits of those tracepoints. */
MUST_USE struct sift_error *event_specs_exclude_us(event_specs *specs, size_t first);
/* These two keep each event's leader. The first member of a removed leader leads the others. */
void event_specs_move(event_specs *specs, size_t from, size_t to);
void event_specs_remove(event_specs *specs, size_t index);
/* The index after the last member of this event's group, or after itself if it has none. */
size_t event_specs_group_end(const event_specs *specs, size_t index);
/* Makes a member the leader of its group, and moves it to the group's front. */
void event_specs_promote(event_specs *specs, size_t index);
void event_specs_destroy(event_specs *specs);
void event_spec_rename(struct event_spec *spec, char *name);
bool event_spec_has_pmu(const struct event_spec *spec, const char *pmu);
/* With -1: on any CPU? */
bool event_spec_counts_on(const struct event_spec *spec, int cpu);
/* For want of permission. */
static inline bool event_spec_lost_the_kernel(const struct event_spec *spec)
{
	return spec->attr.is.exclude_kernel && !spec->has_modes;
}

/* A few tracepoints count nanoseconds instead. */
bool event_spec_counts_hits(const struct event_spec *spec);

/* "fp", "dwarf,16384", "lbr" or "no". */
MUST_USE struct sift_error *call_graph_parse(struct call_graph *call_graph, const char *text);
/* The list that -j takes. */
MUST_USE struct sift_error *branch_filter_parse(uint64_t *branch_sample_type, const char *text);
/* Letters such as "upp". */
MUST_USE struct sift_error *event_spec_modify(struct event_spec *spec, const char *modifiers);
/* Applies a term that any event takes, such as period=1000, and says whether it was one. */
MUST_USE struct sift_error *event_spec_set_term(struct event_spec *spec, const char *name,
						const char *value, bool *known);
