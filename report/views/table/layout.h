/*
 * What only the table of text and its JSON have: columns in any order, keys that are facets, and
 * the lens that those need. It is made from --sort and --fields, as perf reads them.
 */
#pragma once

#include "report/views/table/keys.h"

enum table_figure {
	TABLE_KEY, /* no figure */
	TABLE_CHILDREN,
	TABLE_SELF,
	TABLE_KERNEL,
	TABLE_USER,
	TABLE_SAMPLES,
	TABLE_PERIOD,
	TABLE_FIGURES,
};

struct table_field {
	enum table_figure figure;
	const struct sort_key *key;
	bool joins_previous; /* on a level of the hierarchy */
};

typedef VEC(struct table_field) table_field_vec;

struct layout_request {
	const char *sort, *fields; /* as typed; or NULL */
	const char *default_sort;
	bool raw_trace, times_in_ns, shows_parent;
};

struct table_layout {
	table_field_vec fields; /* the columns, after the usual figures unless `is_strict` */
	bool is_strict;
	table_field_vec order; /* empty: by overhead */
	u32_vec widths;	       /* by column; 0: as it needs */
	bool is_hierarchy;
	uint64_t ranking_event; /* in a group */
	struct lens lens;
	VEC(struct sort_key *) made; /* the keys that are facets */
};

/*
 * Fills the fields, the order, the facets and `keys` anew. A word that is no
 * key is taken for a tracepoint's field, which layout_check() sees to. "EVENT.*" and
 * "trace_fields" stand for the fields that `recording` has. With NULL, they stand for "trace".
 */
MUST_USE struct sift_error *layout_parse(struct table_layout *layout, sort_key_vec *keys,
					 const struct layout_request *request,
					 const struct recording *recording);
/* Do the recordings have what the keys and the lens need? */
MUST_USE struct sift_error *layout_check(const struct table_layout *layout,
					 struct recordings recordings);
/* Is each word a key of any recording? */
MUST_USE struct sift_error *layout_check_keys(const char *list);
/* If a word that was taken for a field is very like a key, that is what is wrong. */
MUST_USE struct sift_error *layout_check_spelling(const struct table_layout *layout);
bool layout_has_figure(const struct table_layout *layout, enum table_figure figure);
/* Could the browser show it too? */
bool layout_is_plain(const struct table_layout *layout);
void layout_destroy(struct table_layout *layout);
