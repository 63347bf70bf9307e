/* The sort keys. To add one, add a row to the table in keys.c, or for a facet, in facets.c. */
#pragma once

#include "base/json.h"
#include "report/profile/histogram.h"

struct key_value {
	const struct task *task;
	const struct place *place;
	const struct source_labels *source; /* NULL unless a key looks at it */
	const struct tally *self;	    /* may be NULL, unless a key is a facet */
};

struct sort_key {
	const char *name, *alias, *heading;
	unsigned int details, aspects; /* that it looks at */
	void (*print)(struct out *out, struct key_value value);
	void (*json)(struct json *json, struct key_value value);

	/* A facet has these in the place of those two. See report/profile/lens.h. */
	void (*facet)(struct out *out, const struct facet_subject *subject);
	uint64_t sample_type; /* that a recording must have; any of them */
	bool is_number;
	bool is_total; /* it is shown times the row's samples */
	uint32_t slot; /* among the lens's facets */
};

typedef VEC(const struct sort_key *) sort_key_vec;

/* Each ends with an entry that has no name. Only the text and the JSON have the second's. */
extern const struct sort_key sort_keys[], facet_keys[];
/* For `sort_key.facet`, where the key is a tracepoint's field. */
void facet_print_field(struct out *out, const struct facet_subject *subject);
/* To take the place of "time". */
extern const struct sort_key time_key_in_ns;

/* By its name or its alias; or NULL. */
const struct sort_key *sort_key_find(const struct sort_key *keys, const char *name);
/* Of `sort_keys`. */
MUST_USE struct sift_error *sort_keys_parse(sort_key_vec *keys, const char *list);
/* Of any key. */
void sort_key_print(const struct sort_key *key, struct out *out, struct key_value value);
void sort_key_print_json(const struct sort_key *key, struct json *json, struct key_value value);
/* "[.] name", or without one, "[k] 0xADDRESS". */
void print_symbol_cell(struct out *out, bool is_kernel, const char *name, uint64_t address);
