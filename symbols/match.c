/* From an address to its symbol, whatever kind the binary is of. */
#include "base/text.h"
#include "symbols/image.h"
#include "symbols/kernel/kernel.h"
#include "symbols/unwind/entry_code.h"

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
	uint64_t address;

	if (binary->is.kind <= BINARY_VDSO &&
	    elf_file_address(&binary->image->file, offset, &address))
		return address;
	return offset + binary->image->slide;
}

void binary_expect(const struct binary *binary, uint64_t offset)
{
	const struct image *image = binary->image;

	if (atomic_load_explicit(&image->is_loaded, memory_order_acquire))
		symbol_table_expect(image->kallsyms ? &image->kallsyms->table : &image->symbols,
				    binary_address(binary, offset));
}

bool binary_lacks_file(const struct binary *binary)
{
	return binary->is.kind <= BINARY_VDSO && !binary->image->file.elf;
}

enum start_code binary_start_code(const struct binary *binary, uint32_t pid)
{
	if (unlikely(!atomic_load_explicit(&binary->image->is_loaded, memory_order_acquire)))
		image_load(binary, pid);
	return binary->image->start_code;
}

bool binary_is_near_entry(const struct binary *binary, uint64_t address)
{
	return binary->image->entry && address - binary->image->entry < ENTRY_BYTES;
}

/* Each is local to its source file, and lies just before that file's exported function. */
bool binary_is_nameless_start(const struct binary *binary, uint64_t address)
{
	const struct symbol_table *table = &binary->image->symbols;
	const struct symbol *next = symbol_table_next(table, address);
	const struct symbol *best =
		next ? symbol_table_find(table, next->start, &binary->owner->names) : NULL;

	return best && (equal(best->mangled, "__libc_start_main") ||
			equal(best->mangled, "pthread_create"));
}

/* The kernel and makecontext() put the start of these on a stack, as if they had made a call. */
static const struct symbol *trampoline_at(const struct symbol_table *table, uint64_t address,
					  struct names *names)
{
	static const char *const trampolines[] = {"__restore_rt", "__restore",
						  "__kernel_rt_sigreturn", "__kernel_sigreturn",
						  "__start_context"};
	const struct symbol *next = symbol_table_next(table, address - 1);

	if (likely(!next || next->start != address))
		return NULL;

	const struct symbol *symbol = symbol_table_find(table, address, names);

	array_each(name, trampolines)
		if (symbol && equal(symbol->mangled, *name))
			return symbol;
	return NULL;
}

static struct symbol_match match_in_jit(const struct binary *binary, struct code_point point)
{
	point.offset -= point.is_return;

	struct symbol_match match = jit_match(binary, &point);

	match.address += point.is_return;
	match.is_return = point.is_return;
	return match;
}

struct symbol_match binary_match(const struct binary *binary, const struct code_point *point)
{
	const struct image *image = binary->image;
	struct names *names = &binary->owner->names;
	uint64_t address = point->offset - point->is_return;
	const struct symbol *symbol = NULL, *trampoline = NULL;

	if (unlikely(!atomic_load_explicit(&image->is_loaded, memory_order_acquire)))
		image_load(binary, point->pid);
	switch (binary->is.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		if (!elf_file_address(&image->file, address, &address))
			break;
		trampoline =
			point->is_return && (image->start_code || binary->is.kind == BINARY_VDSO)
				? trampoline_at(&image->symbols, address + 1, names)
				: NULL;
		symbol = trampoline ?: symbol_table_find(&image->symbols, address, names);
		break;
	case BINARY_KERNEL:
	case BINARY_MODULE:
	case BINARY_KERNEL_SYMBOL:
		symbol = kernel_symbol(binary, address += image->slide);
		break;
	case BINARY_JIT:
		return match_in_jit(binary, *point);
	case BINARY_DATA:
		break;
	}
	address += point->is_return;
	return (struct symbol_match){
		.function = symbol ? symbol_name(symbol, names) : NULL,
		.linkage = symbol && point->wants_linkage
				   ? symbol_linkage(symbol,
						    binary->is.kind <= BINARY_VDSO ? &image->symbols
										   : NULL,
						    names)
				   : NULL,
		.address = address,
		.function_start = symbol ? symbol->start : address,
		.is_return = point->is_return && !trampoline};
}

struct build_id binary_build_id(const struct binary *binary)
{
	if (binary->is.id.size || binary->is.kind != BINARY_FILE)
		return binary->is.id;
	image_load(binary, binary->pid);
	return binary->image->file.elf ? binary->image->file.id : (struct build_id){};
}
