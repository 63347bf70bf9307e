/* `stat record`: the counts as a perf.data, in perf's records. Each round has all the totals so
 * far. */
#pragma once

#include "format/destination.h"
#include "format/writer.h"
#include "record/stat/counts.h"

struct count_store {
	struct counts *counts; /* NULL until it is opened */
	struct destination destination;
	struct writer writer;
	struct bytes records;
	uint64_t rounds;
};

/* Once the spots are known. The events are added to the counts' `host`. */
MUST_USE struct sift_error *count_store_open(struct count_store *store, struct counts *counts);
MUST_USE struct sift_error *count_store_add(struct count_store *store, uint64_t since_start_ns);
MUST_USE struct sift_error *count_store_finish(struct count_store *store);
void count_store_destroy(struct count_store *store);
