/* `report --folded`: lines of "comm;root;...;leaf WEIGHT", which flame graph tools read. */
#pragma once

#include "report/profile/labels.h"

enum weight {
	WEIGHT_SAMPLES,
	WEIGHT_PERIOD,
};

void folded_print(const struct labelled_stacks *stacks, enum weight weight, struct out *out);
