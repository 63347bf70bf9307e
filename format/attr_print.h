/* An event's attribute as text, with the names that perf gives its fields. */
#pragma once

#include "base/out.h"
#include "format/meta.h"

struct attr_style {
	const char *equals;	 /* between a field and its value */
	const struct meta *meta; /* which names the PMUs; or NULL */
	const char *tracepoint;	 /* what the config means; or NULL */
};

/* The fields that are not 0, with commas between them. */
void attr_print(const struct attr *whole, struct attr_style style, struct out *out);
