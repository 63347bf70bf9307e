/* An open ELF file. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/vec.h"
#include "format/cursor.h"
#include "format/features.h"
#include "format/fingerprint.h"

/* What is loaded from one part of the file. */
struct segment {
	uint64_t offset, address, file_size, size;
	bool is_code;
};

struct elf_file {
	Elf *elf; /* NULL: not open */
	char *path;
	char *image; /* if it is held in memory */
	int fd;
	uint64_t size;
	struct stat status;
	struct build_id id;
	VEC(struct segment) segments;
};

/* Only a regular file is opened. False with errno; ENOEXEC if it is not ELF. */
MUST_USE bool elf_file_open(struct elf_file *file, const char *path);
/*
 * For a 64-bit file that may change meanwhile, or be made to exhaust us: each part is read when it
 * is asked for, and one with outsized tables is refused. It has no path and no build id.
 */
MUST_USE bool elf_file_open_unmapped(struct elf_file *file, int fd);
/* Of such a file: it has shrunk since, or never had all that its headers tell of. */
bool elf_file_is_cut_short(const struct elf_file *file);
/* The ELF file that lies at `extent` within another. */
MUST_USE bool elf_file_open_part(struct elf_file *file, const char *path, int fd,
				 struct extent extent);
/* From now on, offsets are those of a container in which it starts at `start`. */
void elf_file_place(struct elf_file *file, uint64_t start);
/* Takes `image`, which is from malloc. */
MUST_USE bool elf_file_adopt(struct elf_file *file, char *image, size_t size);
/* It is mapped, and has been written to in place since. Nothing more may be read from it. */
bool elf_file_is_overwritten(const struct elf_file *file);
void elf_file_destroy(struct elf_file *file);

/* A section that has contents; or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
bool elf_file_has(const struct elf_file *file, const char *section);
/* They last as long as the file. Empty and overrun unless all are there. One thread at a time. */
struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);
uint16_t elf_file_machine(const struct elf_file *file);
/* The address that the byte at this offset in the file is linked at. Needs no libelf. */
MUST_USE bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* Opens the small ELF file of symbols that is packed into .gnu_debugdata. */
MUST_USE bool elf_file_open_mini_debug_info(const struct elf_file *file, struct elf_file *mini);
