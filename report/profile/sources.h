/* Lines and files as perf names them, with what it puts in their place where they are unknown. */
#pragma once

#include "report/profile/histogram.h"

/* Without its folders, unless the style has them. */
const char *shown_path(const char *path, const struct names *names);
/* "file.c:12", or else the binary and the address. */
void source_line_print(struct out *out, struct source_line line, const struct binary *binary,
		       uint64_t address);
/* By place. Of a profile that has no lines, those of the sampled instructions. To be freed. */
struct source_labels *sources_label(const struct profile *profile);
