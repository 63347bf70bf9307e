/* Every event of ours begins its samples so. */
#pragma once

#include "format/records.h"

struct sample_start_record {
	struct record_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
} PACKED;
