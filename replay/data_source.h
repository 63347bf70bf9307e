/* What the hardware says of an access to memory, in perf's words. Each takes a sample's data_src.
 */
#pragma once

#include "base/out.h"

void data_source_print_operation(struct out *out, uint64_t source);
void data_source_print_level(struct out *out, uint64_t source);
void data_source_print_snoop(struct out *out, uint64_t source);
void data_source_print_tlb(struct out *out, uint64_t source);
void data_source_print_lock(struct out *out, uint64_t source);
/* With a blank before each word. */
void data_source_print_blocked(struct out *out, uint64_t source);

/* "4K", or for 0, "N/A". */
void page_size_print(struct out *out, uint64_t bytes);
