/* Runs the programs of .eh_frame, for the three registers of a brief rule. */
#pragma once

#include "symbols/unwind/eh_frame.h"

/*
 * Hands out the rows within `wanted`, in order. Code with no FDE gets none. From where a program
 * makes no sense, its CFA is PLACE_OTHER.
 */
void cfi_rows(const struct eh_frame *frames, const struct architecture *architecture,
	      struct address_range wanted, struct row_sink sink);
