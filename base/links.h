/* The folders of /proc whose links lead to files that may have no name any more. */
#pragma once

#include "base/vec.h"

/* Appends the paths of the links in `folder` that read as `target`, deleted or not. */
void links_to_file(const char *folder, const char *target, string_vec *links);
