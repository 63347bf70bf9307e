/* An event's attribute as text. */
#pragma once

#include "base/out.h"
#include "format/meta.h"

/* ", name = value" for each field that is not zero. */
void attribute_print(const struct attr *attr, const struct meta *meta, struct out *out);
