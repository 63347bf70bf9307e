/* What stands in for x86.c in a build without Zydis. */
#include "symbols/code/architectures.h"

struct x86_decoder *x86_decoder_new(bool is_64_bits, enum syntax syntax, const char **trouble)
{
	(void)is_64_bits;
	(void)syntax;
	*trouble = "this perfsift was built without Zydis 4, which disassembles x86. Run "
		   "./configure --install-deps, and build it again";
	return NULL;
}

void x86_decoder_read(const struct x86_decoder *decoder, const uint8_t *bytes, size_t size,
		      uint64_t address, struct instruction *instruction)
{
	(void)decoder;
	(void)bytes;
	(void)size;
	(void)address;
	(void)instruction;
}

uint32_t x86_decoder_measure(const struct x86_decoder *decoder, const uint8_t *bytes, size_t size)
{
	(void)decoder;
	(void)bytes;
	(void)size;
	return 0;
}

void x86_decoder_free(struct x86_decoder *decoder)
{
	(void)decoder;
}
