/* An event's attribute as text. */
#pragma once

#include "base/out.h"
#include "format/meta.h"

/* ", name = value" for each field that is not zero. */
void attribute_print(const struct attr *whole, const struct meta *meta, struct out *out);
