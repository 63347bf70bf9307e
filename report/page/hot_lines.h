/* The source lines that samples fell on, with their text where that is still what was compiled. */
#pragma once

#include "report/annotate/source_files.h"
#include "report/profile/profile.h"

/* It keeps the files that it has read. */
struct line_finder {
	struct names *names;
	bool no_source; /* no file is read */
	struct source_files files;
};

struct hot_line {
	struct source_line is;
	const struct source_file *source; /* NULL: it is missing, or may have changed */
};

struct hot_lines {
	VEC(struct hot_line) all;
	struct table ids;
};

/* Of a place of INSTRUCTIONS_ON_LINES: the index of its line plus 1, or 0 if that is unknown. */
uint32_t hot_lines_add(struct hot_lines *lines, struct line_finder *finder,
		       const struct place *place);
/* By file and number. Returns where each went, to be freed. None may be added afterwards. */
uint32_t *hot_lines_sort(struct hot_lines *lines);
void hot_lines_destroy(struct hot_lines *lines);
void line_finder_destroy(struct line_finder *finder);
