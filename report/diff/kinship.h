/*
 * What is the same code in two builds. Functions go by their stems. Binaries go by their names
 * without the folder, and one that only a later side has may be the baseline's under another name.
 */
#pragma once

#include "report/diff/runs.h"

/* The binaries of one name, on one side. */
struct kin {
	const struct name *name;
	uint32_t side;
	bool is_file, is_go;
	uint64_t period, named_period;
	struct table stems; /* by the id of a stem: its index in `periods` */
	u64_vec periods;
	const struct kin *original; /* the baseline's, if that has another name; or NULL */
	const struct kin *renamed;  /* the same, seen from the baseline: the last so far */
};

struct kinship {
	struct names *names;
	VEC(struct kin) kins; /* by side, and then the heaviest first */
	struct table by_name;
	VEC(const struct name *) stems; /* by the id of a function's name */
	/* By the id of a V8 function's name without its position: */
	struct table positions; /* with a side, the id of the name with the first one met there */
	struct table namesakes; /* those that a side has at several */
};

void kinship_open(struct kinship *kinship, const struct runs *runs, struct names *names);
/* The same binary on the baseline's side; or NULL. */
const struct kin *kinship_baseline(const struct kinship *kinship, const struct kin *kin);
/* What the baseline calls a side's binary, or a command that is named after one. */
const struct name *kinship_original(const struct kinship *kinship, uint32_t side,
				    const struct name *name);
/* These two give NULL for what is unknown. */
const struct name *kinship_binary(const struct kinship *kinship, uint32_t side,
				  const struct site *site);
const struct name *kinship_function(struct kinship *kinship, uint32_t side,
				    const struct site *site);
void kinship_destroy(struct kinship *kinship);
