/*
 * Once a library has been deleted, only root can open it again. What is loaded of it still has its
 * exported names and its unwind rules, so we put an ELF file together from that.
 */
#pragma once

#include "record/sample/objects/code_map.h"

/* A file in memory that holds none of the process's data; or -1. */
int salvage_library(const struct code_map *map);
