/*
 * Under :S a sample stands for what each event of its group has counted since the sample before. So
 * every sample must pass through here, chosen or not, or the next would inherit its weight.
 */
#pragma once

#include "format/meta.h"

struct weights {
	struct table by_hash;
	VEC(struct counter_reading) readings;
};

/* What the sample's nth counter has gained. */
uint64_t weights_take(struct weights *weights, const struct sample *sample, uint32_t index);
void weights_destroy(struct weights *weights);
