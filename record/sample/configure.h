/* From the options to the attributes of the events. */
#pragma once

#include "record/sample/sieve.h"

/* Every register that the architecture can sample. */
uint64_t all_registers(void);

/* `sieve` has the event's own filter, which may be empty. */
MUST_USE struct sift_error *configure_event(struct event_spec *spec, const struct sieve *sieve,
					    const struct record_options *options,
					    const struct target *target);
/* Its attribute as the recording has it, which is without what only the unwinding needs. */
struct attr configure_as_written(const struct event_spec *spec,
				 const struct record_options *options);
/* The event by which a BPF program writes into the rings of a sampled one. */
void configure_output(struct event_spec *spec, const struct perf_event_attr *sampled);
/* One of format/waits.h. Its call graph is by frame pointers, full, or none. */
void configure_waits(struct event_spec *spec, const struct record_options *options,
		     struct call_graph call_graph);
/* The event context-switches, with the records of switches, births and ends. */
MUST_USE struct sift_error *configure_switches(struct event_spec *spec,
					       const struct record_options *options,
					       const struct target *target,
					       struct call_graph call_graph);
/* How many frames are unwound if the user asked for so many, or with 0, for none in particular. */
uint32_t call_graph_frames(uint32_t asked);
/* An event that samples nothing. */
void configure_dummy(struct event_spec *spec, const struct record_options *options,
		     const struct target *target);
/* One whose every hit goes to the side band's rings, with its raw data. */
void configure_side_band_tracepoint(struct event_spec *spec,
				    const struct perf_event_attr *side_band);
/* Appends the dummy event that carries maps, names and forks, so that their loss is its own. */
void configure_side_band(struct record_options *options, const struct target *target);
/* About how large the event's samples are. */
size_t configure_sample_bytes(const struct perf_event_attr *attr);
/* The pages that the event's ring needs, to ride out a stall of the recorder. */
size_t configure_ring_pages(const struct perf_event_attr *attr, bool has_messages);
