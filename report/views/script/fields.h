/* The fields of a `script` line, and which of them each event prints. */
#pragma once

#include "format/meta.h"

enum script_field {
	PRINT_COMM,
	PRINT_PID,
	PRINT_TID,
	PRINT_CPU,
	PRINT_MISC,
	PRINT_TOD,
	PRINT_TIME,
	PRINT_PERIOD,
	PRINT_EVENT,
	PRINT_FLAGS,
	PRINT_TRACE,
	PRINT_ADDR,
	PRINT_DATA_SRC,
	PRINT_WEIGHT,
	PRINT_INS_LAT,
	PRINT_RETIRE_LAT,
	PRINT_STATE,
	PRINT_CGROUP,
	PRINT_IP,
	PRINT_SYM,
	PRINT_SYMOFF,
	PRINT_DSO,
	PRINT_SRCLINE,
	PRINT_IREGS,
	PRINT_UREGS,
	PRINT_BRSTACK,
	PRINT_BRSTACKSYM,
	PRINT_INSNLEN,
	PRINT_INSN,
	PRINT_DISASM,
	PRINT_PHYS_ADDR,
	PRINT_DATA_PAGE_SIZE,
	PRINT_CODE_PAGE_SIZE,
	PRINT_FIELD_COUNT,
};

/* PRINTS(fields, COMM) */
#define PRINTS(fields, name) (((fields)&BIT(PRINT_##name)) != 0)

enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	CLASS_COUNT,
};

struct field_choice {
	uint64_t fields[CLASS_COUNT];
	uint64_t named[CLASS_COUNT]; /* by the user, so the recording must have them */
	bool replaced[CLASS_COUNT];
};

struct field_choice field_choice_default(void);
/* One -F option: "[TYPE:]FIELD,..." or "[TYPE:]+FIELD,-FIELD,...". */
MUST_USE struct sift_error *field_choice_parse(struct field_choice *choice, const char *text);
/* The chosen fields that this event has. Fails if a named one is not in `anywhere`, which is the
 * sample types of all the events. */
MUST_USE struct sift_error *field_choice_for(const struct field_choice *choice, uint64_t anywhere,
					     const struct event *event, bool with_stacks,
					     uint64_t *fields);
