/* Random recordings, laid out from the kernel's specification rather than by the code under test.
 */
#pragma once

#include "format/extension.h"
#include "format/sample.h"
#include "format/writer.h"

#define SYNTHETIC_EVENTS 3

struct expected_sample {
	uint32_t event;
	uint64_t ip, time, period, code_page_size;
};

struct synthetic {
	uint64_t random;
	struct meta meta;
	struct account accounts[SYNTHETIC_EVENTS];
	struct bytes records;
	VEC(struct expected_sample) samples;
};

void synthetic_make(struct synthetic *made, uint64_t seed, size_t records, enum encoding encoding);
/* Returns a descriptor of the written recording. */
int synthetic_write(struct synthetic *made, const struct writer_options *options);
void synthetic_destroy(struct synthetic *made);
