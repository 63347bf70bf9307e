/*
 * A 64-bit file's .eh_frame, split into its entries. Each FDE has a program that gives the rules
 * for one range of code, and refers to a CIE for what it has in common with others. libdw answers
 * for one address at a time, which is far too slow for all of a file.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/brief_rule.h"

struct cie {
	uint32_t offset;
	bool is_sound, has_augmentation_data, is_signal_frame;
	uint8_t address_encoding;
	uint64_t code_unit, data_unit, return_register;
	struct cursor program;
};

struct fde {
	uint64_t start;
	uint32_t size, cie;
	uint32_t program_offset, program_size;
};

struct eh_frame {
	struct cursor bytes; /* which belong to the file */
	uint64_t address;
	VEC(struct cie) cies;
	VEC(struct fde) fdes; /* by address */
	bool is_damaged;      /* so code with no FDE here may be meant to have one */
};

/* It is empty if the file has none. Time and memory are bounded, whatever the file holds. */
void eh_frame_read(struct eh_frame *frames, const struct elf_file *file);
void eh_frame_destroy(struct eh_frame *frames);

/* An address in one of the DW_EH_PE encodings. The cursor is overrun if we don't know that. */
uint64_t eh_frame_take_address(const struct eh_frame *frames, struct cursor *cursor,
			       uint8_t encoding);
