#include "cli/notice.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/out.h"

void notice(const char *format, ...)
{
	scoped(memory) char *text = xformat_arguments(format);
	scoped(out) struct out out = {};

	out_open(&out, STDERR_FILENO);
	out_str(&out, "perfsift: ");
	for (const char *line = text; *line;) {
		size_t length = strcspn(line, "\n");

		out_safe(&out, line, length);
		out_char(&out, '\n');
		line += length + (line[length] != '\0');
	}
	out_flush(&out);
}
