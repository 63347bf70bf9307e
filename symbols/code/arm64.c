/* LLVM gives the text. Its C interface says nothing of targets, which are read from the bits here.
 */
#include <dlfcn.h>
#include <endian.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/code/architectures.h"

#define OLDEST_LLVM 14
#define NEWEST_LLVM 30
#define WORD_BYTES 4
#define PAGE_BITS 12

/* LLVM's interface, which is stable, spelt out so that building doesn't need the library. */
typedef struct llvm_context llvm_context;
typedef llvm_context *llvm_create(const char *triple, const char *cpu, const char *features,
				  void *user, int tag_type, void *describe, void *look_up);

struct arm64_decoder {
	llvm_context *context;
	size_t (*disassemble)(llvm_context *context, const uint8_t *bytes, uint64_t size,
			      uint64_t address, char *text, size_t room);
	void (*dispose)(llvm_context *context);
};

static void *load_llvm(int *version)
{
	for (*version = NEWEST_LLVM; *version >= OLDEST_LLVM; --*version) {
		scoped(memory) char *linked = xformat("libLLVM-%d.so", *version);
		scoped(memory) char *of_debian = xformat("%s.1", linked);
		void *library = dlopen(linked, RTLD_LAZY) ?: dlopen(of_debian, RTLD_LAZY);

		if (library)
			return library;
	}
	return NULL;
}

static bool initialize(void *library)
{
	static const char *const steps[] = {"LLVMInitializeAArch64TargetInfo",
					    "LLVMInitializeAArch64TargetMC",
					    "LLVMInitializeAArch64Disassembler"};

	array_each(name, steps) {
		void (*step)(void) = dlsym(library, *name);

		if (!step)
			return false;
		step();
	}
	return true;
}

struct arm64_decoder *arm64_decoder_new(const char **trouble)
{
	static const char features_of_oldest[] =
		"+v9.3a,+crypto,+sha3,+sm4,+fp16fml,+mte,+rand,+spe,+tme,+ls64,+f32mm,+f64mm,+sve2,"
		"+sve2-aes,+sve2-bitperm,+sve2-sha3,+sve2-sm4,+sme,+sme-f64,+sme-i64";
	scoped(memory) struct arm64_decoder *arm64 = xnew(struct arm64_decoder);
	int version;
	void *library = load_llvm(&version);

	if (library && initialize(library)) {
		llvm_create *create = dlsym(library, "LLVMCreateDisasmCPUFeatures");

		arm64->disassemble = dlsym(library, "LLVMDisasmInstruction");
		arm64->dispose = dlsym(library, "LLVMDisasmDispose");
		arm64->context = create("aarch64-linux-gnu", "",
					version > OLDEST_LLVM ? "+all" : features_of_oldest, NULL,
					0, NULL, NULL);
	}
	if (arm64->context)
		return take(arm64);
	*trouble = "libLLVM 14 or later, which disassembles arm64, is not installed. Install it "
		   "(on Debian, llvm-runtime)";
	return NULL;
}

void arm64_decoder_free(struct arm64_decoder *decoder)
{
	if (decoder)
		decoder->dispose(decoder->context);
	free(decoder);
}

static uint64_t signed_field(uint32_t word, unsigned int lowest, unsigned int bits)
{
	const uint64_t sign = BIT(bits - 1);

	return ((word >> lowest & (BIT(bits) - 1)) ^ sign) - sign;
}

static void find_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
	/* The field of a relative one counts words. */
	static const struct {
		uint32_t mask, value;
		enum flow flow;
		unsigned int lowest, bits;
	} forms[] = {
		{0xfc000000, 0x14000000, FLOW_JUMP, 0, 26},   /* b */
		{0xfc000000, 0x94000000, FLOW_CALL, 0, 26},   /* bl */
		{0xff000000, 0x54000000, FLOW_BRANCH, 5, 19}, /* b.cond */
		{0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19}, /* cbz, cbnz */
		{0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14}, /* tbz, tbnz */
		{0x3b000000, 0x18000000, FLOW_ON, 5, 19},     /* ldr of a literal */
		{0xfeff0000, 0xd61f0000, FLOW_JUMP},	      /* br */
		{0xfeff0000, 0xd63f0000, FLOW_CALL},	      /* blr */
		{0xffff0000, 0xd65f0000, FLOW_RETURN},
	};

	array_each(form, forms) {
		if ((word & form->mask) != form->value)
			continue;
		instruction->flow = form->flow;
		if (!form->bits)
			return;
		instruction->reference = REFERS_TO_CODE;
		instruction->referred =
			address + signed_field(word, form->lowest, form->bits) * WORD_BYTES;
	}
	/* adr, and with the top bit adrp */
	if ((word & 0x1f000000) == 0x10000000) {
		const unsigned int scale = word >> 31 ? PAGE_BITS : 0;

		instruction->reference = REFERS_TO_CODE;
		instruction->referred =
			((address >> scale) + (signed_field(word, 5, 19) << 2 | (word >> 29 & 3)))
			<< scale;
	}
}

void arm64_decoder_read(const struct arm64_decoder *decoder, const uint8_t *bytes, size_t size,
			uint64_t address, struct instruction *instruction)
{
	char text[sizeof(instruction->text) - 16], *operands = text + 1;

	if (size < WORD_BYTES)
		return;

	const uint32_t word = le32toh(*(const unaligned_u32 *)bytes);

	instruction->size_bytes = WORD_BYTES;
	if (!decoder->disassemble(decoder->context, bytes, WORD_BYTES, address, text,
				  sizeof(text))) {
		snprintf(instruction->text, sizeof(instruction->text), ".inst   0x%08" PRIx32,
			 word);
		return;
	}
	instruction->is_valid = true;
	find_flow(word, address, instruction);

	/* It is a tab, the mnemonic, and any operands after another tab. */
	const char *mnemonic = strsep(&operands, "\t ");

	if (operands && instruction->reference) {
		char *last = strrchr(operands, ' ') ? strrchr(operands, ' ') + 1 : operands;

		snprintf(last, sizeof(text) - (size_t)(last - text), "%" PRIx64,
			 instruction->referred);
	}
	/* A page is no address of anything. */
	if ((word & 0x9f000000) == 0x90000000)
		instruction->reference = REFERS_TO_NOTHING;
	snprintf(instruction->text, sizeof(instruction->text), operands ? "%-7s %s" : "%s%s",
		 mnemonic, operands ?: "");
}
