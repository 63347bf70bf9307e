/*
 * A binary is whatever code is mapped from: an ELF file, the kernel, a module, a BPF program or a
 * JIT's memory. Nothing is loaded for one until a sample hits it, and a file is used only if it is
 * provably the one that was recorded.
 *
 * Any thread may call anything here. A binary never changes, and its answers don't depend on who
 * asked first: the first to ask loads its symbols, which are then read without a lock.
 */
#pragma once

#include "base/crew.h"
#include "base/remarks.h"
#include "format/features.h"
#include "symbols/find/provenance.h"
#include "symbols/jit/jit_process.h"
#include "symbols/names.h"
#include "symbols/origin.h"

struct symbol_options {
	const char *symfs, *kallsyms, *vmlinux;
	bool force; /* use JIT maps whoever owns them */
	struct name_style style;
	/* For a recorder, which must outlive what is done to a file, and can't wait: files are
	 * copied into memory and not mapped, and no server is asked. */
	bool is_live;
	bool skips_debug_info; /* of those copies: only symbols and unwind rules are wanted */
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

/* What tells one binary from another. */
struct binary_identity {
	enum binary_kind kind;
	const struct name *path;
	struct build_id id;
	uint64_t inode;
	struct provenance provenance;
	/* The kernel: where its reference symbol was. A module or BPF program: where it was. */
	uint64_t address;
	const struct name *reference; /* the kernel: its reference symbol */
	struct jit_process jit;
	const struct binary *kernel; /* of a module; or the kernel that this is the image of */
};

struct binary {
	struct binary_identity is;
	uint32_t index; /* for arrays. It depends on timing, so no order may follow it. */
	uint32_t pid;	/* the first process that had it mapped */
	const struct name *short_name;
	const struct origin *origin;
	struct binaries *owner;
	struct image *image; /* what has been loaded */
};

/* All the binaries of any number of recordings, and so all their names. */
struct binaries *binaries_new(const struct symbol_options *options, struct crew *crew,
			      const struct remarks *remarks);
struct names *binaries_names(struct binaries *binaries);
/* A copy that lasts. A file with a build id is looked for beside all the recordings so far. */
const struct origin *binaries_add_origin(struct binaries *binaries, const struct origin *origin);
const struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity,
				  const struct origin *origin, uint32_t pid);
/* Of a rolling recording: no sample before this time will be asked about again. */
void binaries_roll(struct binaries *binaries, uint64_t oldest_time);
/* A rough measure of their memory, in names. It only grows. */
size_t binaries_bulk(struct binaries *binaries);
size_t binaries_count(struct binaries *binaries);
/*
 * Files that were not found will be looked for again. No other thread may be using the binaries.
 * True if there were any: what has been answered of those is then void.
 */
bool binaries_forget_missing(struct binaries *binaries);
void binaries_free(struct binaries *binaries);

/*
 * Files are mapped, and read as they are needed. So whoever keeps binaries for long must ask this
 * before each use: has one been written to in place, as by cp or strip? Then its answers are void.
 */
bool binary_is_overwritten(const struct binary *binary);
/* One of which that is true; or NULL. */
const struct binary *binaries_find_overwritten(struct binaries *binaries);

/* Starts on a kernel's symbols in the background. */
void binary_prefetch(const struct binary *kernel);
/* Why its samples lack names, and the fix. */
const char *binary_explain(const struct binary *binary);
