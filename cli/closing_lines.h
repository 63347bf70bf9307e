/* What record and trace say last, on stderr. */
#pragma once

#include "record/sample/record.h"
#include "record/trace/trace.h"

extern const struct record_listener record_closing_lines;
extern const struct trace_listener trace_closing_line;
