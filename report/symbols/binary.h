/*
 * A binary is whatever code is mapped from: an ELF file, the kernel, a module, a BPF program or a
 * JIT's memory. Nothing is loaded for one until a sample hits it, and a file is used only if it is
 * provably the one that was recorded.
 */
#pragma once

#include <elfutils/libdw.h>

#include "report/symbols/elf_file.h"
#include "report/symbols/jit.h"
#include "report/symbols/kallsyms.h"

struct symbol_options {
	const char *symfs, *kallsyms, *vmlinux;
	bool force; /* use JIT maps whoever owns them */
};

/* What a recording says about where it was made. */
struct origin {
	const char *path; /* NULL for stdin */
	const char *hostname, *release;
	time_t modified; /* 0: unknown */
	uid_t owner;
};

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KERNEL_SYMBOL, /* one function, that a KSYMBOL record named */
	BINARY_JIT,
	BINARY_DATA,
};

/* Why addresses in a binary have no names. */
enum trouble {
	TROUBLE_STRIPPED,
	TROUBLE_MISSING,
	TROUBLE_UNREADABLE,
	TROUBLE_CHANGED,
	TROUBLE_UNPROVEN,
	TROUBLE_OTHER_KERNEL,
	TROUBLE_HIDDEN_KERNEL,
	TROUBLE_NO_JIT_MAP,
	TROUBLE_JIT_MAP_OWNER,
};

/* What tells one binary from another. */
struct binary_identity {
	enum binary_kind kind;
	const struct name *path;
	struct build_id id;
	uint64_t inode;
	/* The kernel: where its reference symbol was. A module or BPF program: where it was. */
	uint64_t address;
	const char *reference;
};

struct binary {
	struct binary_identity is;
	uint32_t index;
	const struct name *short_name;
	const struct origin *origin;
	uint32_t pid;	       /* a process that had it mapped */
	struct binary *kernel; /* of a module */

	bool has_namesake; /* another has the same short name */
	bool loaded;
	enum trouble trouble;
	struct elf_file file, debug_file, mini_file;
	struct symbol_table symbols;
	struct kallsyms *kallsyms;
	uint64_t slide; /* the kernel: from a recorded address to that of its symbols */
	struct jit jit;

	bool dwarf_opened, cfi_opened;
	struct elf_file inflated_file, inflated_shared_file;
	Dwarf *dwarf, *shared_dwarf;
	struct elf_file shared_file; /* that dwz made */
	Dwarf_CFI *eh_frame;
	struct source_index *source;

	uint64_t unnamed_samples;
};

struct binaries {
	struct symbol_options options;
	struct names names;
	struct table by_identity, by_short_name;
	VEC(struct binary *) all;
	struct kallsyms running_kernel;
	struct debuginfod *debuginfod;
};

struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity,
			    const struct origin *origin);
void binaries_destroy(struct binaries *binaries);

/*
 * `offset` is in the file for a binary that is one, and otherwise the address itself. Sets *address
 * to the same place in the terms of the binary's symbols and debug info. NULL if it has no name.
 */
struct symbol *binary_symbol(struct binaries *binaries, struct binary *binary, uint64_t offset,
			     uint64_t *address);
/* NULL without debug info. */
Dwarf *binary_dwarf(struct binaries *binaries, struct binary *binary);
/* Why its samples lack names, and the fix. */
const char *binary_explain(const struct binary *binary);
