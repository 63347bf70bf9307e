#include "symbols/code/code.h"

#include DEMANGLE_HEADER

#include "base/cleanup.h"
#include "symbols/code/file_code.h"
#include "symbols/code/jit_code.h"
#include "symbols/code/kernel_code.h"
#include "symbols/image.h"
#include "symbols/kernel/kernel.h"

#define COMMENT_COLUMN 36

static bool is_of_kernel(const struct binary *binary)
{
	return binary->is.kind >= BINARY_KERNEL && binary->is.kind <= BINARY_KERNEL_SYMBOL;
}

static const struct symbol *symbol_at(const struct binary *binary, uint64_t address)
{
	return is_of_kernel(binary)
		       ? kernel_symbol(binary, address)
		       : symbol_table_find(&binary->image->symbols, address, &binary->owner->names);
}

struct code code_bounds(struct code_address at)
{
	const struct image *image = at.binary->image;
	const struct symbol *symbol = symbol_at(at.binary, at.address);
	struct code code = {.at = at, .start = at.address, .described_by = at.binary};

	if (symbol)
		code_bound_by(&code, image->kallsyms ? &image->kallsyms->table : &image->symbols,
			      symbol);
	else if (at.binary->is.kind == BINARY_JIT)
		jit_code_find(&code);
	else if (at.binary->is.kind <= BINARY_VDSO)
		file_code_bound_by_frames(&code);
	return code;
}

struct code code_find(struct code_address at)
{
	struct code code = code_bounds(at);

	if (at.binary->is.kind <= BINARY_VDSO)
		file_code_find(&code);
	else if (is_of_kernel(at.binary))
		kernel_code_find(&code);
	else if (at.binary->is.kind == BINARY_DATA)
		code.trouble = "the recording has no map of code there";
	return code;
}

const char *code_symbol(struct code_address at)
{
	const struct symbol *symbol = symbol_at(at.binary, at.address);

	return symbol ? symbol->mangled : NULL;
}

const struct name *code_signature(struct code_address at)
{
	struct names *names = &at.binary->owner->names;
	const char *mangled = names->style.is_mangled ? NULL : code_symbol(at);
	scoped(memory) char *plain =
		mangled ? cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP)
			: NULL;

	/* Rust's older names pass for C++'s, without parameters. */
	return plain && strchr(plain, '(') ? names_intern(names, plain) : NULL;
}

const struct name *code_path(struct code_address at)
{
	return (at.binary->is.kind == BINARY_JIT ? jit_code_dump(at) : NULL) ?: at.binary->is.path;
}

size_t code_read(const struct code *code, uint64_t address, uint8_t *into, size_t size)
{
	if (code->trouble)
		return 0;
	if (code->kcore)
		return kcore_read(code->kcore, address - code->at.binary->image->slide, into, size);
	if (code->at.binary->is.kind == BINARY_JIT)
		return jit_code_read(code, address, into, size);
	return file_code_read(code->described_by, address + code->shift, into, size);
}

static struct code_target target_in(const struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_at(binary, address);

	if (!symbol)
		return (struct code_target){};
	return (struct code_target){symbol_name(symbol, &binary->owner->names), binary, address,
				    address - symbol->start};
}

/* The addresses of these two are shifted. */
static struct code_target target_at(const struct code *code, uint64_t address)
{
	const struct binary *binary = code->at.binary;

	if (binary->is.kind == BINARY_JIT)
		return jit_code_target(code, address);

	/* A BPF program's symbol has no end, so it would claim all that follows. */
	struct code_target target = binary->is.kind == BINARY_KERNEL_SYMBOL
					    ? (struct code_target){}
					    : target_in(binary, address - code->shift);

	if (!target.name && binary->is.kernel)
		target = target_in(binary->is.kernel, address - binary->image->slide +
							      binary->is.kernel->image->slide);
	if (target.name || !code->kcore)
		return target;
	address -= code->shift + binary->image->slide;

	struct names *names = &binary->owner->names;
	const struct symbol *live =
		symbol_table_find(&binary->owner->running_kernel.table, address, names);

	return live ? (struct code_target){symbol_name(live, names),
					   .offset = address - live->start}
		    : target;
}

/* The function whose address the loader puts there. */
static struct code_target target_through(const struct code *code, uint64_t slot)
{
	const struct binary *binary = code->at.binary;
	const struct linked_slot linked = binary->is.kind == BINARY_FILE
						  ? file_code_slot(binary, slot)
						  : (struct linked_slot){};

	if (linked.name)
		return (struct code_target){names_demangle(&binary->owner->names, linked.name)};
	return linked.target ? target_in(binary, linked.target) : (struct code_target){};
}

struct code_target code_print_reference(const struct code *code,
					const struct instruction *instruction, struct out *out)
{
	const uint64_t referred = instruction->referred,
		       offset = referred - code->shift - code->start;
	const bool is_direct = instruction->reference == REFERS_TO_CODE;

	if (instruction->reference == REFERS_TO_NOTHING)
		return (struct code_target){};

	const struct code_target linked =
		is_direct ? (struct code_target){} : target_through(code, referred);
	const struct code_target target = linked.name ? linked : target_at(code, referred);

	if (!is_direct) {
		out_repeat(out, ' ', COMMENT_COLUMN - (ptrdiff_t)out->size);
		out_str(out, " # ");
		out_hex(out, referred, 0);
	}
	if (target.name || offset < code->size_bytes) {
		out_str(out, " <");
		out_str(out, target.name ? target.name->text : "");
		if (!target.name || target.offset) {
			out_str(out, "+0x");
			out_hex(out, target.name ? target.offset : offset, 0);
		}
		out_char(out, '>');
	}
	return instruction->flow == FLOW_ON ? (struct code_target){} : is_direct ? target : linked;
}

struct decoder *decoders_for(struct decoders *decoders, struct code *code, enum syntax syntax)
{
	struct known_decoder made = {code->machine, syntax};

	if (code->trouble)
		return NULL;
	vec_each(known, &decoders->all) {
		if (known->machine == code->machine && known->syntax == syntax) {
			code->trouble = known->trouble;
			return known->decoder;
		}
	}
	hold(&code->at.binary->owner->decoder_lock);
	made.decoder = decoder_new(code->machine, syntax, &made.trouble);
	vec_push(&decoders->all, made);
	code->trouble = made.trouble;
	return made.decoder;
}

void decoders_destroy(struct decoders *decoders)
{
	vec_each(known, &decoders->all)
		decoder_free(known->decoder);
	vec_free(&decoders->all);
}
