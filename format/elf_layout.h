/*
 * Where an ELF file and its code lie within a mapped file, which may be a zip or any other
 * container. It reads headers with pread, as the file may shrink at any moment.
 */
#pragma once

#include "format/fingerprint.h"

/* The ELF file whose code a map at `offset` shows: the whole file, or one at a page boundary. */
MUST_USE bool elf_layout_find(int fd, uint64_t offset, bool may_be_embedded, struct extent *elf);
/*
 * Given that the page at `known_offset` is loaded somewhere, the code that belongs `distance` bytes
 * from there, to the end of its segment. Segments may share a page, so there may be several
 * answers: ask for each `nth` from 0 until there is none.
 */
MUST_USE bool elf_layout_code_at(int fd, uint64_t known_offset, int64_t distance, unsigned int nth,
				 struct extent *code);
