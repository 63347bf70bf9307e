/* What decoder.c asks of each architecture. Each `new` gives NULL and sets `trouble` if it fails.
 */
#pragma once

#include "symbols/code/decoder.h"

/* x86.c, or x86_absent.c in a build without Zydis */
struct x86_decoder *x86_decoder_new(bool is_64_bits, enum syntax syntax, const char **trouble);
void x86_decoder_read(const struct x86_decoder *decoder, const uint8_t *bytes, size_t size,
		      uint64_t address, struct instruction *instruction);
uint32_t x86_decoder_measure(const struct x86_decoder *decoder, const uint8_t *bytes, size_t size);
void x86_decoder_free(struct x86_decoder *decoder);

/* arm64.c */
struct arm64_decoder *arm64_decoder_new(const char **trouble);
void arm64_decoder_read(const struct arm64_decoder *decoder, const uint8_t *bytes, size_t size,
			uint64_t address, struct instruction *instruction);
void arm64_decoder_free(struct arm64_decoder *decoder);
