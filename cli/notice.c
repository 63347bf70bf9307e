#include "cli/notice.h"

#include <stdarg.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/out.h"

void notice(const char *format, ...)
{
	scoped(memory) char *text = NULL;
	scoped(out) struct out out = {};
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);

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
