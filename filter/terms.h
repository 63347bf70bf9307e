/* The vocabulary of filters. The parser, the help and the completions all use this table. */
#pragma once

#include "base/macros.h"
#include "filter/table.h"

enum term_kind {
	TERM_NUMBER,
	TERM_CGROUP, /* a path */
	TERM_COMM,   /* a name */
};

struct term_constant {
	const char *name;
	uint64_t value;
};

struct term {
	const char *name;
	enum filter_field field;
	uint8_t shift, width; /* of its bits in the field */
	uint64_t sample_type; /* what an event must sample for it */
	const struct term_constant *constants;
	enum term_kind kind;
};

/* Both lists end with an entry that has no name. */
extern const struct term terms[];
