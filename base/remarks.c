#include "base/remarks.h"

#include <stdarg.h>

#include "base/alloc.h"
#include "base/cleanup.h"

void remark(const struct remarks *remarks, const char *format, ...)
{
	scoped(memory) char *text = NULL;
	va_list arguments;

	if (!remarks->hear)
		return;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	remarks->hear(remarks->context, text);
}
