/* The checksums of source files, which DWARF 5 may have before its lines. libdw passes over them.
 */
#pragma once

#include "base/md5.h"
#include "format/cursor.h"

/* `table` is .debug_line from a unit's table on, in our byte order. False if there is none. */
MUST_USE bool line_header_checksum(struct cursor table, uint64_t file_index, struct md5 *checksum);
