/* The ways in which a person may write the name of a function or of a binary. */
#pragma once

#include "filter/pattern.h"
#include "symbols/binary.h"

/* They last as long as the arguments. `linkage` is the linker's name. */
struct spellings spell_function(const char *linkage, struct arena *arena);
struct spellings spell_binary(const struct binary *binary, struct arena *arena);
