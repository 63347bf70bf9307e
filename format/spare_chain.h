#pragma once

#include "format/sample.h"

void spare_chain_stow(struct record_header *header, const struct perf_event_attr *attr);
