/*
 * A file of split DWARF: a .dwo, or a package (.dwp) of many. libdw reads packages only from 0.191,
 * and finds either kind only by itself. So a unit is copied into a small ELF file in memory, which
 * any libdw reads, and which holds neither a descriptor nor a mapping.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/encoding.h"

/* What a skeleton says of the unit that it stands for. */
struct dwo_identity {
	uint64_t id;
	uint16_t version;
	uint8_t offset_bytes;
};

struct dwo_file {
	struct elf_file file, inflated;
	struct cursor index; /* of a package */
};

/* False with errno; ENOEXEC if it is no ELF file of our byte order. */
MUST_USE bool dwo_file_open(struct dwo_file *file, const char *path, const struct binary *binary);
bool dwo_file_packages(const struct dwo_file *file, uint64_t id);
/* Of a package, that unit. Of a .dwo, all its units, and the caller must look for the id. */
MUST_USE bool dwo_file_extract(const struct dwo_file *file, const struct dwo_identity *identity,
			       struct elf_file *extract);
void dwo_file_destroy(struct dwo_file *file);

/* The contents of the first such section, which is inflated if need be. Empty if there is none. */
struct cursor debug_section(Elf *elf, const char *name);
