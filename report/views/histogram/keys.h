/* The sort keys. To add one, add a row to the table in keys.c. */
#pragma once

#include "base/json.h"
#include "report/views/profile.h"

/* What of a place a key looks at. */
enum place_aspect {
	ASPECT_BINARY = 1 << 0,
	ASPECT_FUNCTION = 1 << 1,
	ASPECT_LINE = 1 << 2,
	ASPECT_FILE = 1 << 3,
};

struct key_value {
	const struct task *task;
	const struct place *place;
};

struct sort_key {
	const char *name, *alias, *heading;
	unsigned int details; /* that the profile must keep */
	unsigned int aspects;
	void (*print)(struct out *out, struct key_value value);
	void (*json)(struct json *json, struct key_value value);
};

typedef VEC(const struct sort_key *) sort_key_vec;

/* Ends with an entry that has no name. */
extern const struct sort_key sort_keys[];

MUST_USE struct sift_error *sort_keys_parse(sort_key_vec *keys, const char *list);
