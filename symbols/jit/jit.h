/*
 * Code that a JIT made. /tmp/perf-PID.map has no times, so where lines overlap the later one wins.
 * A jitdump file has times, so code that was replaced keeps its name for the samples before that.
 */
#pragma once

#include <sys/stat.h>

#include "format/cursor.h"
#include "symbols/jit/jit_age.h"
#include "symbols/jit/jit_census.h"
#include "symbols/jit/jit_hints.h"
#include "symbols/match.h"
#include "symbols/symbol_table.h"
#include "symbols/unwind/unwind.h"

/* The .eh_frame that a jitdump gives for some code, as if it followed that code in memory. */
struct jit_frames {
	uint64_t hash;
	size_t size;
	uint8_t bytes[];
};

struct jit_code {
	struct symbol symbol;
	uint64_t since;			 /* a time, or a line number */
	uint64_t reach;			 /* the highest end of this and all code below it */
	const struct jit_frames *frames; /* or NULL */
	uint64_t index;			 /* by which a jitdump refers to it */
	/* These two point into the jitdump. */
	const uint8_t *bytes; /* or NULL */
	struct cursor lines;  /* the body of its record of source lines; or empty */
};

/* How much of a file has been read, for the next time. */
struct jit_followed {
	ino_t inode;
	uint64_t bytes, seam;
};

struct jit {
	VEC(struct jit_code) code; /* by start */
	struct arena arena;	   /* its names and frames */
	char *dump;		   /* the bytes of the jitdump, if they are ours to free */
	uint16_t machine;	   /* of a jitdump, as an EM_* of ELF */
	bool is_timed, is_swapped;
	uint64_t last_since; /* of the code that the file named last */

	/* Of the file that it was read from. */
	enum jit_finding finding;
	const struct name *path;
	bool is_dump;
	uint64_t read_ns;
	uint64_t source_bytes;
	struct timespec modified;
	struct jit_age age;
	uid_t owner;
	struct jit_followed followed;
	bool is_overdue; /* a newer one was waited for in vain */

	struct jit_census *census; /* in one binary of a recording; see jit_age.c */
};

/* These replace what it held. `data` must last for as long as the code is read. */
void jit_parse_map(struct jit *jit, char *text);
void jit_parse_dump(struct jit *jit, const uint8_t *data, size_t size);
void jit_forget(struct jit *jit);
/* These add to it. The second returns how much ends with a whole record of code, or the header. */
void jit_add_map(struct jit *jit, char *text);
size_t jit_add_dump(struct jit *jit, const uint8_t *data, size_t size, bool has_header);
/* jit_follow.c: adds what is new in the file. No sample is older than `oldest_time`. */
void jit_follow(struct jit *jit, int fd, const struct stat *status, bool is_dump,
		uint64_t oldest_time);
/* The code that was at this address at that time; or NULL. */
const struct jit_code *jit_find(const struct jit *jit, uint64_t address, uint64_t time);
/*
 * The code that was there at a fork, for the child; NULL also if that can't be told. `is_on_clock`
 * says that the time compares with those in a jitdump.
 */
const struct jit_code *jit_find_at_fork(const struct jit *jit, uint64_t address, uint64_t time,
					bool is_on_clock);
/* Never 0. */
uint16_t jit_code_tag(const struct jit_code *code);
/* The code at this address that has this tag, or with 0 the latest; or NULL. */
const struct jit_code *jit_find_tagged(const struct jit *jit, uint64_t address, uint16_t tag);
/* Whether samples of other bytes, within this code's addresses, could have got this tag. */
bool jit_is_ambiguous(const struct jit *jit, const struct jit_code *code, uint16_t tag);
void jit_destroy(struct jit *jit);

/* With the binary's lock. */
void jit_load(const struct binary *binary);
struct symbol_match jit_match(const struct binary *binary, const struct code_point *point);
/* Of code that `image` holds, with its lock. NULL if nothing is known of that code's frame. */
const struct unwind_rule *jit_code_rule(struct image *image, const struct jit_code *code,
					uint64_t address, const struct architecture *architecture);
/* NULL if the JIT gave none for that code. Lasts as long as the binary. */
const struct unwind_rule *jit_unwind_rule(const struct binary *binary,
					  const struct code_point *point,
					  const struct architecture *architecture);
