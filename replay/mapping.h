/* From a record of a map to the binary that it means. Inside the machine only. */
#pragma once

#include "replay/machine.h"

/* MMAP and MMAP2, as one. */
struct mapping {
	const struct mmap_record *record;
	const char *path;
	struct build_id id;
	uint64_t inode, generation;
	uint64_t time; /* 0 or NO_TIME if it has none */
	bool is_code;
};

static inline uint64_t mapping_end(const struct mapping *mapping)
{
	return mapping->record->start + MIN(mapping->record->length, ~mapping->record->start);
}

/* mapping.c */
void mapping_add(struct machine *machine, const struct record_header *header);
const struct binary *mapping_binary(struct machine *machine, struct binary_identity identity,
				    const char *path, uint32_t pid);

/* kernel_mapping.c */
void mapping_add_to_kernel(struct machine *machine, const struct mapping *mapping);
void mapping_add_kernel_symbol(struct machine *machine, const struct ksymbol_record *record);
