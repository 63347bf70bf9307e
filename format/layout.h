/*
 * A small grammar for the layout of records and header features. One walk over a layout both
 * checks that the bytes hold it and, for a file of the other byte order, swaps them in place, so
 * that nothing above format/ knows about byte order.
 *
 *     2 4 8   an integer of that many bytes      _     8 bytes that are left alone
 *     n N     a count of 4 or 8 bytes            [..]  repeated as the last count says
 *     s       a u32 length and that many bytes   *x    x, repeated while it fits
 *     A       the u32 size of the next attrs     a     an attribute
 *     B       build id records, to the end
 */
#pragma once

#include <sys/types.h>

#include "format/records.h"

enum swap {
	SWAP_NONE,
	SWAP_TO_NATIVE,
	SWAP_TO_FOREIGN,
};

/* How many bytes the layout covers, or -1 if they end too early. */
ssize_t layout_walk(const char *layout, uint8_t *data, size_t size, enum swap swap);

void swap_record_header(struct record_header *header);

/*
 * Compilers of the two byte orders fill a word with bit fields from opposite ends. `wide` lists
 * the fields of more than one bit, as pairs of position and width, and ends with 0.
 */
void swap_bit_fields(uint8_t word[8], const uint8_t *wide, enum swap swap);
