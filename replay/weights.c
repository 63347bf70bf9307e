#include "replay/weights.h"

/* An inherited counter has a value for each thread. */
struct counter_reading {
	uint64_t id, value;
	uint32_t tid;
};

static struct counter_reading *reading_of(struct weights *weights, uint64_t id, uint32_t tid)
{
	uint64_t hash = hash_mix(id, tid);
	struct table_walk walk;

	for (uint32_t i = table_first(&weights->by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&weights->by_hash, &walk))
		if (weights->readings.items[i].id == id && weights->readings.items[i].tid == tid)
			return &weights->readings.items[i];
	table_add(&weights->by_hash, hash, (uint32_t)weights->readings.count);
	vec_push(&weights->readings, (struct counter_reading){.id = id, .tid = tid});
	return &vec_last(&weights->readings);
}

uint64_t weights_take(struct weights *weights, const struct sample *sample, uint32_t index)
{
	struct counter_value counter = sample_counter(sample, index);
	struct counter_reading *reading =
		reading_of(weights, counter.id, sample->decoded_for->inherit ? sample->tid : 0);
	uint64_t gain = counter.value - reading->value;

	reading->value = counter.value;
	return gain;
}

void weights_destroy(struct weights *weights)
{
	table_destroy(&weights->by_hash);
	vec_free(&weights->readings);
}
