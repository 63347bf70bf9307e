/*
 * Symbols that a recording carries itself. They name a binary whose file is not at hand. Each
 * recording has only those that it hit, so a binary that several share gets those of them all.
 */
#pragma once

#include "format/meta.h"
#include "symbols/binary.h"

/* In simpleperf's map of a JIT's code, whose symbols go by address and not by offset. */
#define PROT_SIMPLEPERF_JIT 0x4000

/* Of each recording, before any is read. `recording` is its path, or NULL for stdin. */
void embedded_add(struct binaries *binaries, const char *recording, const struct meta *meta);
/* Of each map of code. Old recordings count addresses from the map, and not from the file. */
void embedded_note_map(const struct binary *binary, uint64_t offset);

/* The inside of symbols/. */
struct embedded;

/* With the image's lock: gives it these symbols, if it has found no others. */
void embedded_load(const struct binary *binary);
void embedded_free(struct embedded *embedded);
