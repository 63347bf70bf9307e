/* The text of source files, and whether each is still what was compiled. They are one thread's. */
#pragma once

#include "symbols/dwarf/debug_info.h"

enum source_state {
	SOURCE_MISSING,
	SOURCE_PRESUMED, /* nothing says that it has changed */
	SOURCE_PROVEN,	 /* it has the checksum that the compiler noted */
	SOURCE_NEWER,	 /* it was written after the binary */
	SOURCE_CHANGED,	 /* it has another checksum or size, or too few lines */
};

struct source_file {
	const struct name *path;
	char *text; /* NULL: it can't be read */
	size_t size_bytes;
	uint64_t modified_ns;
	u32_vec line_starts; /* and the end of the last */
	bool has_checksum;
	struct md5 checksum;
};

struct source_files {
	struct table by_path;
	VEC(struct source_file *) all;
};

struct source_prefix {
	const char *folder; /* or NULL: it goes before the paths of source files, */
	uint64_t strip;	    /* in the place of so many of their folders */
};

/* Only a regular file is opened. It lasts as long as `files`. */
struct source_file *source_files_get(struct source_files *files, const struct name *path);
/* Of a file that a compiler named so while it ran in `folder`, which may be NULL. */
struct source_file *source_files_find(struct source_files *files, struct names *names,
				      struct source_prefix prefix, const char *folder,
				      const char *name);
void source_files_destroy(struct source_files *files);

enum source_state source_file_judge(struct source_file *file, const struct source_facts *facts);
/* Appends a line, from 1, without its end and with blanks for tabs. False if there is no such. */
bool source_file_print_line(const struct source_file *file, int number, struct out *out);
