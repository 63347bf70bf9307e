/* The sort keys. To add one, add a row to the table in keys.c. */
#pragma once

#include "base/json.h"
#include "report/profile/histogram.h"

struct key_value {
	const struct task *task;
	const struct place *place;
	const struct source_labels *source; /* NULL unless a key looks at it */
};

struct sort_key {
	const char *name, *alias, *heading;
	unsigned int details, aspects; /* that it looks at */
	void (*print)(struct out *out, struct key_value value);
	void (*json)(struct json *json, struct key_value value);
};

typedef VEC(const struct sort_key *) sort_key_vec;

/* Ends with an entry that has no name. */
extern const struct sort_key sort_keys[];

MUST_USE struct sift_error *sort_keys_parse(sort_key_vec *keys, const char *list);
