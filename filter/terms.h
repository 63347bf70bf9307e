/* The vocabulary of filters. The parser, the help and the completions all use this table. */
#pragma once

#include "base/macros.h"
#include "filter/table.h"

enum term_kind {
	TERM_NUMBER,
	TERM_CGROUP, /* a path */
	TERM_COMM,   /* a name, as are the rest */
	TERM_SYM,
	TERM_DSO,
	TERM_STACK,
};

#define KIND_BIT(kind) (1U << (kind))

struct term_constant {
	const char *name;
	uint64_t value;
};

struct term {
	const char *name;
	enum filter_field field; /* FIELD_COUNT: it names code, and so is none */
	uint8_t shift, width;	 /* of its bits in the field */
	uint64_t sample_type;	 /* what an event must sample for it */
	const struct term_constant *constants;
	enum term_kind kind;
};

static inline bool term_names_code(const struct term *term)
{
	return term->field == FIELD_COUNT;
}

/* A bit of sample_type that a term may need. */
struct sample_field {
	const char *name;
	uint64_t bit;
};

/* These lists end with an entry that has no name. */
extern const struct term terms[];
extern const struct sample_field sample_fields[];
