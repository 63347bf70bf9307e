/* What the files that print a `script` line share. */
#pragma once

#include "report/views/script/script.h"

/* How one event's lines look. */
struct line_plan {
	bool ready;
	uint64_t fields;
	bool with_stack;
	const struct name *name, *label; /* the label is padded, with its colon */
};

/* The start of a line, which is the same for most of a thread's samples. */
struct task_text {
	const struct name *comm, *label;
	uint64_t fields;
	uint32_t pid, tid, cpu, length;
	char text[48];
};

struct script {
	const struct script_options *options;
	struct out *out;
	struct session *session;
	VEC(struct line_plan) plans; /* by event */
	uint64_t location_fields;    /* that the locations' cached text was made for */
	struct out scratch;
	struct task_text tasks[64];
	int data_src_width;
};

/* line.c */
/* The command, ids, CPU and time that start a line. */
void script_print_start(struct script *script, const struct line_plan *plan,
			const struct record *record, const struct name *comm);
void script_print_sample(struct script *script, const struct line_plan *plan, const struct hit *hit,
			 struct location *location);

/* hardware.c */
void script_print_data_src(struct script *script, uint64_t source);
void script_print_registers(struct out *out, const char *architecture,
			    const struct registers *registers);
void script_print_branch_flags(struct out *out, const struct branch *branch);

/* side_band.c */
bool script_shows(const struct script_options *options, const struct record_header *header);
/* "PERF_RECORD_..." and what the record holds. */
void script_print_record(struct out *out, const struct record *record);

/* dump.c */
void script_dump(struct out *out, const struct record *record);

/* json.c */
void script_json_sample(struct script *script, const struct line_plan *plan, const struct hit *hit,
			struct location *location);
void script_json_record(struct out *out, const struct record *record);
