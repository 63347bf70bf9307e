/*
 * Where the split halves of a binary's debug info are looked for. Each must prove to be the right
 * one by its id. A package is BINARY.dwp. A .dwo is where the compiler wrote it, or beside the
 * binary, or is BINARY.dwo/ID.dwo, which is where a copy of a binary keeps them.
 */
#pragma once

#include "symbols/binary.h"

struct split_file {
	char *path;
	char *suffix; /* A copy is found again at the path of the binary's copy, and then this. */
};

struct split_files {
	VEC(struct split_file) all;
};

/* Appends those that its debug info uses, and that are found. Any thread may ask. */
void split_dwarf_list(const struct binary *binary, struct split_files *files);
void split_files_destroy(struct split_files *files);
/* Once all addresses have been asked for: says so if inlined frames were lost, with the fix. */
void split_dwarf_note(const struct binary *binary, const struct remarks *remarks);

/* The inside of symbols/, with the image's lock. */
struct skeleton;
struct split_dwarf;

/* Lasts as long as the binary. NULL if it isn't found, which is noted if `is_needed`. */
struct split_unit *split_dwarf_open(const struct binary *binary, const struct skeleton *skeleton,
				    bool is_needed);
void split_dwarf_free(struct split_dwarf *split);
