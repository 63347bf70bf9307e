/* A function's name without what buries it: template arguments, and Rust's hashes. */
#pragma once

#include "base/out.h"

/* "std::vector<int, std::allocator<int> >::push_back" is "std::vector<…>::push_back". */
void short_name_print(struct out *out, const char *name);
