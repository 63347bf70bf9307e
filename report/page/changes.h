/* What diff found, for the functions of a flame that has two sides. */
#pragma once

#include "base/json.h"
#include "report/diff/comparison.h"
#include "report/page/flame.h"

struct function_change {
	struct time_change change; /* of its self time; NaN if it has none */
	/* If it is significant, the ratio that its time would have had without a change. Else 0. */
	double pace;
};

struct flame_changes {
	VEC(struct function_change) functions;
	double runs[2]; /* the recordings of each side */
};

void flame_changes_find(struct flame_changes *changes, const struct flame *flame,
			const struct event_comparison *comparison, size_t side);
/* A cell's part in the boxes that it is in. */
struct box_change flame_cell_change(const struct flame_changes *changes, const struct flame *flame,
				    const struct flame_cell *cell);
/* The member "changes": for each function null, or [ratio, low, high, pace]. null is unbounded. */
void flame_changes_print_json(const struct flame_changes *changes, struct json *json);
void flame_changes_destroy(struct flame_changes *changes);

/* By the names of a row of diff's, either of which may be NULL. */
static inline uint64_t row_key(const struct name *binary, const struct name *function)
{
	return (uint64_t)(binary ? binary->id + 1 : 0) << 32 | (function ? function->id + 1 : 0);
}
