/*
 * What the user should know besides a result or an error. The layers below cli/ never print: they
 * hand each remark to whoever asked for the work, who may print it, show it or drop it.
 */
#pragma once

#include "base/macros.h"

struct remarks {
	/*
	 * `text` has no final newline, and may quote a recording unescaped. Any thread may call
	 * this, and several at once. NULL: the remarks are dropped.
	 */
	void (*hear)(void *context, const char *text);
	void *context;
	bool is_verbose;
};

PRINTF(2, 3) void remark(const struct remarks *remarks, const char *format, ...);
/* What was opened, and each fallback. Only for those who asked. */
#define remark_verbose(remarks, ...)                                                               \
	((remarks)->is_verbose ? remark(remarks, __VA_ARGS__) : (void)0)
