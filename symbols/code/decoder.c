#include <elf.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/code/architectures.h"

struct decoder {
	struct x86_decoder *x86;
	struct arm64_decoder *arm64;
};

struct decoder *decoder_new(uint16_t machine, enum syntax syntax, const char **trouble)
{
	scoped(memory) struct decoder *decoder = xnew(struct decoder);

	if (machine == EM_X86_64 || machine == EM_386)
		decoder->x86 = x86_decoder_new(machine == EM_X86_64, syntax, trouble);
	else if (machine == EM_AARCH64)
		decoder->arm64 = arm64_decoder_new(trouble);
	else
		*trouble = "it is code for another machine than x86-64, i386 or arm64. Look its "
			   "addresses up with that machine's objdump";
	return decoder->x86 || decoder->arm64 ? take(decoder) : NULL;
}

void decoder_read(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		  struct instruction *instruction)
{
	*instruction = (struct instruction){.size_bytes = 1, .text = "(bad)"};
	if (decoder->x86)
		x86_decoder_read(decoder->x86, bytes, size, address, instruction);
	else
		arm64_decoder_read(decoder->arm64, bytes, size, address, instruction);
}

uint32_t decoder_measure(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
	struct instruction instruction;

	if (decoder->x86)
		return x86_decoder_measure(decoder->x86, bytes, size);
	decoder_read(decoder, bytes, size, 0, &instruction);
	return instruction.is_valid ? instruction.size_bytes : 0;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	x86_decoder_free(decoder->x86);
	arm64_decoder_free(decoder->arm64);
	free(decoder);
}
