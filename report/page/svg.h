/* A flame as a picture with no script, for where a page can't go: a README, a ticket, a slide. */
#pragma once

#include "report/page/changes.h"

struct svg_picture {
	const struct flame *flame;
	const struct flame_changes
		*changes; /* NULL but in a comparison, which shows its later side */
	bool is_wall, has_whole_names;
	const char *title;
	const char *caption; /* whole lines, which go above the graph */
};

void svg_print(const struct svg_picture *picture, struct out *out);
