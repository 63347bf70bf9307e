/*
 * A binary is whatever code is mapped from: an ELF file, the kernel, a module, a BPF program or a
 * JIT's memory. Nothing is loaded for one until a sample hits it, and a file is used only if it is
 * provably the one that was recorded.
 *
 * Any thread may call anything here. A binary never changes, and its answers don't depend on who
 * asked first: the first to ask loads its symbols, which are then read without a lock.
 */
#pragma once

#include <sys/types.h>

#include "base/crew.h"
#include "base/remarks.h"
#include "format/features.h"
#include "symbols/names.h"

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

/* What tells one binary from another. */
struct binary_identity {
	enum binary_kind kind;
	const struct name *path;
	struct build_id id;
	uint64_t inode;
	/* The kernel: where its reference symbol was. A module or BPF program: where it was. */
	uint64_t address;
	/* The kernel: its reference symbol. A JIT: the jitdump file that it has mapped, if any. */
	const struct name *reference;
	const struct binary *kernel; /* of a module */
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
void binaries_free(struct binaries *binaries);

/* An address as it was sampled. */
struct code_point {
	uint64_t
		offset; /* in the file for a binary that is one, and otherwise the address itself */
	uint64_t time;	/* for code that a JIT has replaced; UINT64_MAX: the latest */
	uint64_t received_ns; /* on our monotonic clock. A JIT had named the code by then, if ever.
			       */
	uint32_t pid;
};

/* Addresses are in the terms of the binary's symbols and debug info. */
struct symbol_match {
	const struct name *function; /* NULL: it has no name */
	uint64_t address, function_start;
	bool is_fleeting; /* the answer may be another at another time */
};

struct symbol_match binary_match(const struct binary *binary, const struct code_point *point);
/* Makes a match of this offset faster, if that follows soon but not at once. */
void binary_expect(const struct binary *binary, uint64_t offset);
/* The address of a point that has been matched before. */
uint64_t binary_address(const struct binary *binary, uint64_t offset);
/* Starts on a kernel's symbols in the background. */
void binary_prefetch(const struct binary *kernel);
/* Why its samples lack names, and the fix. */
const char *binary_explain(const struct binary *binary);
