/* Each feeds any bytes to one of our parsers. Only a crash, a leak or a hang is a finding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void fuzz_target(const uint8_t *data, size_t size);

fuzz_target fuzz_reader, fuzz_filter, fuzz_events, fuzz_jit, fuzz_unwind, fuzz_go, fuzz_simpleperf,
	fuzz_lines, fuzz_cfi, fuzz_probes, fuzz_settings;
