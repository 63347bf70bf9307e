/* Zydis decodes and formats. It has Intel's mnemonics in either syntax, so objdump's are made here.
 */
#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/code/architectures.h"

#define MNEMONIC_BYTES 32

struct x86_decoder {
	__typeof__(&ZydisDecoderDecodeFull) decode;
	__typeof__(&ZydisDecoderDecodeInstruction) skim;
	__typeof__(&ZydisFormatterFormatInstruction) format;
	__typeof__(&ZydisMnemonicGetString) name;
	__typeof__(&ZydisCalcAbsoluteAddress) locate;
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	enum syntax syntax;
};

struct decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Its structs change with each minor version, so only the one of the headers will do. */
static void *load_zydis(void)
{
	scoped(memory) char *name =
		xformat("libZydis.so.%d.%d", (int)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
			(int)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));

	return dlopen(name, RTLD_LAZY);
}

struct x86_decoder *x86_decoder_new(bool is_64_bits, enum syntax syntax, const char **trouble)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
		{ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
		{ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED},
		{ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
	};
	void *library = load_zydis();

	if (!library || !FUNCTION_IN(library, ZydisDecoderDecodeFull)) {
		*trouble = "libZydis, which disassembles x86, is not installed in the version that "
			   "perfsift was built with. Install it (on Debian, libzydis4.0)";
		return NULL;
	}

	struct x86_decoder *x86 = xnew(struct x86_decoder);
	const __typeof__(&ZydisFormatterSetProperty) set =
		FUNCTION_IN(library, ZydisFormatterSetProperty);

	x86->decode = FUNCTION_IN(library, ZydisDecoderDecodeFull);
	x86->skim = FUNCTION_IN(library, ZydisDecoderDecodeInstruction);
	x86->format = FUNCTION_IN(library, ZydisFormatterFormatInstruction);
	x86->name = FUNCTION_IN(library, ZydisMnemonicGetString);
	x86->locate = FUNCTION_IN(library, ZydisCalcAbsoluteAddress);
	x86->syntax = syntax;
	FUNCTION_IN(library, ZydisDecoderInit)
	(&x86->decoder, is_64_bits ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
	 is_64_bits ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	FUNCTION_IN(library, ZydisFormatterInit)
	(&x86->formatter,
	 syntax == SYNTAX_ATT ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
	array_each(each, style)
		set(&x86->formatter, each->property, each->value);
	set(&x86->formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, syntax == SYNTAX_INTEL);
	return x86;
}

void x86_decoder_free(struct x86_decoder *decoder)
{
	free(decoder);
}

static const ZydisDecodedOperand *operand_of(const struct decoded *decoded, ZydisOperandType type)
{
	for (size_t i = 0; i < decoded->is.operand_count_visible; i++)
		if (decoded->operands[i].type == type)
			return &decoded->operands[i];
	return NULL;
}

static const char *integer_suffix(unsigned int bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory, const char *name)
{
	if (memory->element_type == ZYDIS_ELEMENT_TYPE_FLOAT80)
		return "t";
	if (starts_with(name, "fi"))
		return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
	return memory->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32   ? "s"
	       : memory->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64 ? "l"
								    : "";
}

/* AT&T gives the size of an operand in memory only where no register tells it. */
static const char *size_suffix(const struct decoded *decoded, const char *name)
{
	const ZydisDecodedOperand *memory = operand_of(decoded, ZYDIS_OPERAND_TYPE_MEMORY);

	if (!memory)
		return "";
	switch (decoded->is.meta.category) {
	case ZYDIS_CATEGORY_X87_ALU:
		return x87_suffix(memory, name);
	case ZYDIS_CATEGORY_CONVERT:
		return strstr(name, "si2s") ? integer_suffix(memory->size) : "";
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
		return decoded->is.operand_count_visible == 2 ? integer_suffix(memory->size) : "";
	case ZYDIS_CATEGORY_WIDENOP:
		return integer_suffix(memory->size);
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_BITBYTE:
		return operand_of(decoded, ZYDIS_OPERAND_TYPE_REGISTER)
			       ? ""
			       : integer_suffix(memory->size);
	default:
		return equal(name, "crc32") ? integer_suffix(memory->size) : "";
	}
}

/* "jnbe" is better known as "ja". The condition is the low bits of the opcode. */
static bool spell_condition(const struct decoded *decoded, const char *name, char *mnemonic)
{
	static const char *const stems[] = {"j", "set", "cmov"};
	static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
						 "s", "ns", "p", "np", "l", "ge", "le", "g"};

	array_each(stem, stems) {
		if (starts_with(name, *stem) && !starts_with(name, "jmp") &&
		    !ends_with(name, "cxz") && !equal(name, "setssbsy") &&
		    decoded->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
			snprintf(mnemonic, MNEMONIC_BYTES, "%s%s", *stem,
				 conditions[decoded->is.opcode % ARRAY_SIZE(conditions)]);
			return true;
		}
	}
	return false;
}

static void spell_att(const struct decoded *decoded, const char *name, char *mnemonic)
{
	static const struct {
		const char *intel, *att;
	} renamed[] = {{"cbw", "cbtw"}, {"cwde", "cwtl"}, {"cdqe", "cltq"},
		       {"cwd", "cwtd"}, {"cdq", "cltd"},  {"cqo", "cqto"}};
	const ZydisDecodedInstruction *is = &decoded->is;

	array_each(pair, renamed)
		if (equal(name, pair->intel))
			name = pair->att;
	if (starts_with(name, "movzx") || starts_with(name, "movsx"))
		snprintf(mnemonic, MNEMONIC_BYTES, "%.4s%s%s", name,
			 integer_suffix(decoded->operands[1].size),
			 integer_suffix(decoded->operands[0].size));
	else if (equal(name, "mov") && (is->raw.imm[0].size == 64 || is->raw.disp.size == 64))
		snprintf(mnemonic, MNEMONIC_BYTES, "movabs");
	else if (is->meta.category == ZYDIS_CATEGORY_STRINGOP && ends_with(name, "d"))
		snprintf(mnemonic, MNEMONIC_BYTES, "%.4sl", name);
	/* Into another register than the top one, AT&T has always had these the other way round. */
	else if ((starts_with(name, "fsub") || starts_with(name, "fdiv")) &&
		 is->raw.modrm.mod == 3 && is->opcode != 0xd8)
		snprintf(mnemonic, MNEMONIC_BYTES, "%.4s%s%s", name, name[4] == 'r' ? "" : "r",
			 ends_with(name, "p") ? "p" : "");
	else
		snprintf(mnemonic, MNEMONIC_BYTES, "%s%s", name, size_suffix(decoded, name));
}

static enum flow flow_of(const ZydisDecodedInstruction *is)
{
	switch (is->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return is->mnemonic == ZYDIS_MNEMONIC_XEND ? FLOW_ON : FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is->mnemonic == ZYDIS_MNEMONIC_JMP ? FLOW_JUMP : FLOW_ON;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_ON;
	}
}

static void find_reference(const struct x86_decoder *x86, const struct decoded *decoded,
			   uint64_t address, struct instruction *instruction)
{
	const ZydisDecodedOperand *memory = operand_of(decoded, ZYDIS_OPERAND_TYPE_MEMORY);
	const ZydisDecodedOperand *number = operand_of(decoded, ZYDIS_OPERAND_TYPE_IMMEDIATE);
	const ZydisDecodedOperand *relative = number && number->imm.is_relative ? number
					      : memory && memory->mem.base == ZYDIS_REGISTER_RIP
						      ? memory
						      : NULL;
	ZyanU64 referred;

	if (!relative || !ZYAN_SUCCESS(x86->locate(&decoded->is, relative, address, &referred)))
		return;
	instruction->reference = relative == number ? REFERS_TO_CODE : REFERS_TO_DATA;
	instruction->referred = referred;
}

/* Without blanks after commas, or before the braces of AVX-512. */
static void tighten(char *operands)
{
	char *into = operands;

	for (const char *from = operands; *from; from++)
		if (*from != ' ' || (from[1] != '{' && (into == operands || into[-1] != ',')))
			*into++ = *from;
	*into = '\0';
}

/* `text` is Zydis's: prefixes, a word that starts with the mnemonic, and operands. */
static void respell(const struct x86_decoder *x86, const struct decoded *decoded, char *text,
		    struct instruction *instruction)
{
	const char *name = x86->name(decoded->is.mnemonic);
	const bool is_att = x86->syntax == SYNTAX_ATT;
	char mnemonic[MNEMONIC_BYTES], target[sizeof("0123456789abcdef")], *word = text;

	while (word && !starts_with(word, name))
		word = strchr(word, ' ') ? strchr(word, ' ') + 1 : NULL;
	if (!word) {
		snprintf(instruction->text, sizeof(instruction->text), "%s", text);
		return;
	}

	char *operands = strchr(word, ' ') ? strchr(word, ' ') + 1 : strchr(word, '\0');
	const bool is_indirect = instruction->reference != REFERS_TO_CODE && *operands != '*' &&
				 (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL);
	const int prefixes = (int)(word - text), column = 6;

	if (!spell_condition(decoded, name, mnemonic)) {
		snprintf(mnemonic, sizeof(mnemonic), "%s", name);
		if (is_att)
			spell_att(decoded, name, mnemonic);
	}
	tighten(operands);
	if (instruction->reference == REFERS_TO_CODE) {
		snprintf(target, sizeof(target), "%" PRIx64, instruction->referred);
		operands = target;
	}
	snprintf(instruction->text, sizeof(instruction->text), "%.*s%-*s%s%s%s", prefixes, text,
		 *operands ? MAX(column - prefixes, 0) : 0, mnemonic, *operands ? " " : "",
		 is_att && is_indirect ? "*" : "", operands);
}

void x86_decoder_read(const struct x86_decoder *decoder, const uint8_t *bytes, size_t size,
		      uint64_t address, struct instruction *instruction)
{
	char text[sizeof(instruction->text) - MNEMONIC_BYTES];
	struct decoded decoded;

	if (!ZYAN_SUCCESS(
		    decoder->decode(&decoder->decoder, bytes, size, &decoded.is, decoded.operands)))
		return;
	/* The encoding of a wide nop has a register, which means nothing. */
	if (decoded.is.meta.category == ZYDIS_CATEGORY_WIDENOP)
		decoded.is.operand_count_visible = MIN(decoded.is.operand_count_visible, 1);
	if (!ZYAN_SUCCESS(decoder->format(&decoder->formatter, &decoded.is, decoded.operands,
					  decoded.is.operand_count_visible, text, sizeof(text),
					  address, NULL)))
		return;
	instruction->is_valid = true;
	instruction->size_bytes = decoded.is.length;
	instruction->flow = flow_of(&decoded.is);
	find_reference(decoder, &decoded, address, instruction);
	respell(decoder, &decoded, text, instruction);
}

uint32_t x86_decoder_measure(const struct x86_decoder *decoder, const uint8_t *bytes, size_t size)
{
	ZydisDecodedInstruction is;

	return ZYAN_SUCCESS(decoder->skim(&decoder->decoder, NULL, bytes, size, &is)) ? is.length
										      : 0;
}
