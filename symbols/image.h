/* The inside of symbols/: what is loaded for a binary, and what all binaries share. */
#pragma once

#include <elfutils/libdw.h>
#include <stdatomic.h>

#include "base/lock.h"
#include "symbols/binary.h"
#include "symbols/code/file_code.h"
#include "symbols/elf/elf_file.h"
#include "symbols/go/go_table.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kallsyms.h"

struct image {
	pthread_mutex_t lock;
	atomic_bool is_loaded, is_without_dwarf;
	_Atomic uint64_t code_map_offset_plus_one; /* of the first such map; 0: none yet */

	/* Written under the lock until is_loaded, and then only read. */
	uint32_t pid;	     /* a process to look for files through */
	const char *trouble; /* why it has no names, and the fix; NULL: it is merely stripped */
	struct elf_file file, debug_file, mini_file;
	struct symbol_table symbols;
	uint64_t entry; /* 0: it has none */
	enum start_code start_code;
	struct go_table *go; /* or NULL */
	struct kallsyms *kallsyms;
	uint64_t slide; /* the kernel: from a recorded address to that of its symbols */
	struct jit jit; /* of a live recording, it stays under the lock */

	/* Always under the lock, as libdw parses lazily. Its answers are kept, and never change. */
	bool dwarf_opened, cfi_opened;
	struct elf_file shared_file; /* that dwz made */
	struct elf_file inflated_file, inflated_shared_file;
	Dwarf *dwarf, *shared_dwarf;
	Dwarf_CFI *eh_frame;
	struct debug_index *debug_index;
	struct split_dwarf *split; /* once a skeleton has been hit */
	struct table rules_by_address;
	VEC(const struct unwind_rule *) rules;
	struct arena answers;
	bool slots_read;
	VEC(struct linked_slot) slots; /* by address */
	bool is_read_alone;	       /* its debug info, without the crew */
};

struct binaries {
	struct symbol_options options;
	struct crew *crew;
	struct remarks remarks;
	struct names names;
	struct kallsyms running_kernel;
	_Atomic uint64_t oldest_time; /* of a rolling recording's samples */
	atomic_size_t copied_bytes;   /* of files, if they are live */

	pthread_mutex_t lock; /* over these */
	struct table by_identity;
	VEC(struct binary *) all;
	VEC(struct origin *) origins;
	struct embedded *embedded; /* or NULL */
	struct kcore *kcore;	   /* or NULL */

	pthread_mutex_t decoder_lock; /* over making one */
	pthread_mutex_t debuginfod_lock;
	struct debuginfod *debuginfod;
};

/* Returns once the binary's symbols are there, if it has any. */
void image_load(const struct binary *binary, uint32_t pid);
/* With the lock. NULL without debug info. */
Dwarf *image_dwarf(const struct binary *binary);
/* With the lock. The crew that may help to inflate its debug info; or NULL. */
struct crew *image_crew(const struct binary *binary);
void image_free(const struct binary *binary);
/* The path of the nth recording, which is "" for stdin; NULL after the last. */
const char *binaries_recording(struct binaries *binaries, size_t index);
