/* Text that a crew writes in pieces, and that comes out in order. Few pieces are held at a time. */
#pragma once

#include "base/crew.h"
#include "base/out.h"

typedef void page_writer(void *context, size_t index, uint32_t worker, struct out *page);

/* Stops early if `out` fails. */
void pages_print(struct crew *crew, size_t count, page_writer *write, void *context,
		 struct out *out);
