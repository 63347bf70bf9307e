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
};

struct call_graph {
	enum call_graph_kind kind;
	uint32_t size; /* dwarf: bytes of stack; fp: frames; 0: the default */
};

#define NO_LEADER UINT32_MAX

struct event_spec {
	struct attr attr;
	char *name;
	char *tracepoint; /* "system:name", whatever the event is called */
	char *filter;
	uint32_t leader; /* the index of its group's leader, which has NO_LEADER */
	char *group_name;
	u32_vec cpus;	      /* the only ones that its PMU counts on; empty: all */
	uint64_t only_cgroup; /* the id of the one of the target's cgroups to count in; 0: each */
	double scale;
	char *unit;
	struct call_graph call_graph;
	bool has_rate;	     /* by a period or freq term */
	bool has_modes;	     /* by :u, :k or :h */
	bool most_precise;   /* :P */
	bool reads_group;    /* :S */
	bool weak_group;     /* :W */
	bool shared_counter; /* :b */
	bool skipped;	     /* not to be opened */
};

typedef VEC(struct event_spec) event_specs;

/* Appends the events of one -e option. */
MUST_USE struct sift_error *event_specs_parse(event_specs *specs, const char *text);
/* Appends an event with no name, and returns it. The pointer lasts until the next one. */
struct event_spec *event_specs_add(event_specs *specs, uint32_t type, uint64_t config);
/* Adds a --filter to the events from `first` on. */
MUST_USE struct sift_error *event_specs_add_filter(event_specs *specs, size_t first,
						   const char *text);
void event_specs_destroy(event_specs *specs);
void event_spec_rename(struct event_spec *spec, char *name);
bool event_spec_counts_on(const struct event_spec *spec, int cpu);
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
