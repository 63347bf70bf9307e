/* The fields insn, insnlen and disasm: the instruction at a sample's own address. */
#include "report/views/script/printer.h"

#define KNOWN_INSTRUCTIONS 4096

/* All of a file's code is found alike, so it is found once, and without the bounds of a function.
 */
static struct code find_code(struct instruction_cache *cache, struct code_address at)
{
	if (at.binary->is.kind > BINARY_VDSO)
		return code_find(at);
	vec_extend(&cache->files, at.binary->index + 1);

	struct code *code = &cache->files.items[at.binary->index];

	if (!code->at.binary || code->trouble)
		*code = code_find(at);
	code->size_bytes = 0;
	return *code;
}

static void decode(struct instruction_cache *cache, struct sampled_instruction *known)
{
	struct code code = find_code(cache, known->at);
	struct decoder *decoder = decoders_for(&cache->decoders, &code, SYNTAX_ATT);
	const size_t size = code_read(&code, known->at.address, known->bytes, sizeof(known->bytes));
	struct instruction instruction;

	known->size_bytes = size ? decoder_measure(decoder, known->bytes, size) : 0;
	known->trouble = known->size_bytes ? NULL : code.trouble ?: "there is no instruction at their addresses";
	if (!known->size_bytes || !known->has_text)
		return;
	decoder_read(decoder, known->bytes, size, known->at.address + code.shift, &instruction);
	known->text.size = 0;
	out_str(&known->text, instruction.text);
	code_print_reference(&code, &instruction, &known->text);
}

const struct sampled_instruction *script_instruction(struct printer *printer, const struct hit *hit,
						     const struct location *location,
						     uint64_t fields)
{
	static const struct sampled_instruction unknown = {};
	struct instruction_cache *cache = &printer->instructions;

	if (!location->binary)
		return &unknown;
	vec_extend(&cache->known, KNOWN_INSTRUCTIONS);

	const struct code_address at = {location->binary, location->address,
					context_code_tag(&hit->context, location)};
	struct sampled_instruction *known =
		&cache->known.items[hash_mix(at.binary->index, at.address) % KNOWN_INSTRUCTIONS];

	if (known->at.binary != at.binary || known->at.address != at.address ||
	    known->at.tag != at.tag || (PRINTS(fields, DISASM) && !known->has_text)) {
		known->has_text = PRINTS(fields, DISASM);
		known->at = at;
		decode(cache, known);
	}
	if (known->trouble) {
		vec_extend(&cache->gaps, at.binary->index + 1);

		struct instruction_gap *gap = &cache->gaps.items[at.binary->index];

		if (!gap->samples++ || hit->number < gap->first_seen)
			*gap = (struct instruction_gap){gap->samples, hit->number, known->trouble};
	}
	return known;
}

void script_print_bytes(struct out *out, const struct sampled_instruction *instruction)
{
	static const char digits[] = "0123456789abcdef";

	for (uint32_t i = 0; i < instruction->size_bytes; i++) {
		if (i)
			out_char(out, ' ');
		out_char(out, digits[instruction->bytes[i] >> 4]);
		out_char(out, digits[instruction->bytes[i] & 0xf]);
	}
}

void instruction_gaps_add(struct instruction_gap *sum, const struct instruction_cache *cache,
			  const struct binary *binary)
{
	if (binary->index >= cache->gaps.count)
		return;

	const struct instruction_gap *gap = &cache->gaps.items[binary->index];
	const uint64_t samples = sum->samples + gap->samples;

	if (gap->samples && (!sum->samples || gap->first_seen < sum->first_seen))
		*sum = *gap;
	sum->samples = samples;
}

void instruction_cache_destroy(struct instruction_cache *cache)
{
	vec_each(known, &cache->known)
		out_destroy(&known->text);
	vec_free(&cache->known);
	vec_free(&cache->files);
	vec_free(&cache->gaps);
	decoders_destroy(&cache->decoders);
}
