/* What the files that print a `script` line share. */
#pragma once

#include "replay/wall_clock.h"
#include "report/views/script/script.h"
#include "symbols/code/code.h"

#define NAMING_FIELDS (BIT(PRINT_SYM) | BIT(PRINT_DSO) | BIT(PRINT_SRCLINE))
#define INSTRUCTION_FIELDS (BIT(PRINT_INSNLEN) | BIT(PRINT_INSN) | BIT(PRINT_DISASM))

/* How one event's lines look. */
struct line_plan {
	bool ready;
	uint64_t fields;
	bool with_stack;
	struct clock_anchor clock;
	const struct name *name, *label; /* the label is padded, with its colon */
};

/* The start of a line, which is the same for most of a thread's samples. */
struct task_text {
	const struct name *comm, *label;
	uint64_t fields;
	uint32_t pid, tid, cpu, length;
	char text[48];
};

/* A place in a page's text, which only the joining can finish. */
struct insertion {
	size_t at;
	enum {
		INSERT_PADDING, /* a data source of this width ends here, and its column only ever
				   widens */
		INSERT_TIME,	/* which is printed relative to an earlier line's */
		INSERT_SWITCH,	/* what follows goes to this event's file; with NULL, to the output
				 */
	} kind;
	union {
		int width;
		uint64_t time;
		const struct name *event;
	};
};

typedef VEC(struct insertion) insertion_vec;

struct sampled_instruction {
	struct code_address at;
	uint32_t size_bytes; /* 0: unknown */
	uint8_t bytes[MAX_INSTRUCTION_BYTES];
	bool has_text;
	struct out text; /* safe on a terminal */
	const char *trouble;
};

/* The samples of one binary whose instruction is unknown, and why that of the first is. */
struct instruction_gap {
	uint64_t samples, first_seen;
	const char *trouble;
};

struct instruction_cache {
	struct decoders decoders;
	VEC(struct sampled_instruction) known;
	VEC(struct code) files;		  /* by binary */
	VEC(struct instruction_gap) gaps; /* by binary */
};

/* One thread's. */
struct printer {
	const struct script_options *options;
	struct out out;
	insertion_vec insertions;
	struct out scratch;
	struct task_text tasks[64];
	uint64_t wall_second;	    /* of the latest time of day, plus 1 */
	struct wall_text wall_text; /* of that second */
	struct instruction_cache instructions;
};

/* line.c */
/* The date and the time of day. */
void script_print_tod(struct printer *printer, struct out *out, uint64_t wall_ns, bool in_ns);
void script_print_time(struct out *out, uint64_t time, bool in_ns);
/* The command, ids, CPU and time that start a line. */
void script_print_start(struct printer *printer, const struct line_plan *plan,
			const struct record_header *header, const struct sample *sample,
			const struct name *comm);
void script_print_sample(struct printer *printer, const struct line_plan *plan,
			 const struct hit *hit, const struct location *location);

/* hardware.c */
void script_print_data_src(struct out *out, uint64_t source);
void script_print_registers(struct out *out, const char *architecture,
			    const struct registers *registers);
void script_print_branch_flags(struct out *out, const struct branch *branch);

/* instruction.c */
/* Lasts until the printer's next. */
const struct sampled_instruction *script_instruction(struct printer *printer, const struct hit *hit,
						     const struct location *location,
						     uint64_t fields);
void script_print_bytes(struct out *out, const struct sampled_instruction *instruction);
void instruction_gaps_add(struct instruction_gap *sum, const struct instruction_cache *cache,
			  const struct binary *binary);
void instruction_cache_destroy(struct instruction_cache *cache);

/* side_band.c */
bool script_shows(const struct script_options *options, const struct record_header *header);
/* "PERF_RECORD_..." and what the record holds. */
void script_print_record(struct out *out, const struct record *record);

/* dump.c */
void script_dump(struct out *out, const struct record *record);

/* json.c */
void script_json_sample(struct printer *printer, const struct line_plan *plan,
			const struct hit *hit, const struct location *location);
void script_json_record(struct out *out, const struct record *record);
