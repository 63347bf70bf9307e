/*
 * A pattern is one comparison with a name: `sym == malloc`, `dso ~ "libssl*"`. A function or a
 * binary can be spelt in several ways, and what was typed says which of them is meant.
 */
#pragma once

#include "base/vec.h"
#include "filter/terms.h"

/* What views show for code without a name. No wildcard matches it. */
#define UNKNOWN_NAME "[unknown]"

enum spelling {
	SPELLING_USUAL,	      /* as views show it by default */
	SPELLING_UNVERSIONED, /* without its "@GLIBC_2.14"; a library without its minor version */
	SPELLING_SHORT,	      /* as --short-names shows it; a library without any version */
	SPELLING_SIGNATURE,   /* with its parameters */
	SPELLING_MANGLED,
	SPELLING_PATH, /* of a binary */
	SPELLINGS,
};

/* Each but the usual may be NULL. */
struct spellings {
	const char *as[SPELLINGS];
};

struct pattern {
	const struct term *term;
	char *text;  /* of the comparison */
	char *value; /* without its quotes */
	bool is_glob;
	bool is_late;	     /* it is in a late clause */
	enum spelling meant; /* besides the usual */
};

/* A copy, with "<...>" as --short-names writes it. */
char *pattern_value_of(const char *typed);
enum spelling spelling_meant_by(const struct term *term, const char *value);
bool pattern_matches(const struct pattern *pattern, const struct spellings *name);
/* The one of a name's spellings that is most like the pattern's. */
const char *pattern_spelling(const struct pattern *pattern, const struct spellings *name);

#define PATTERN_FAR UINT32_MAX

/* The less, the likelier it is that this name was meant; or PATTERN_FAR. */
uint32_t pattern_distance(const struct pattern *pattern, const char *name);
