/* From an address to its symbol, whatever kind the binary is of. */
#include "symbols/image.h"
#include "symbols/kernel.h"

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

struct symbol_match binary_match(const struct binary *binary, const struct code_point *point)
{
	const struct image *image = binary->image;
	uint64_t address = point->offset;
	const struct symbol *symbol = NULL;

	if (unlikely(!atomic_load_explicit(&image->is_loaded, memory_order_acquire)))
		image_load(binary, point->pid);
	switch (binary->is.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		if (elf_file_address(&image->file, point->offset, &address))
			symbol = symbol_table_find(&image->symbols, address, &binary->owner->names);
		break;
	case BINARY_KERNEL:
	case BINARY_MODULE:
	case BINARY_KERNEL_SYMBOL:
		symbol = kernel_symbol(binary, address += image->slide);
		break;
	case BINARY_JIT:
		return jit_match(binary, point);
	case BINARY_DATA:
		break;
	}
	return (struct symbol_match){symbol ? symbol_name(symbol, &binary->owner->names) : NULL,
				     address, symbol ? symbol->start : address};
}
