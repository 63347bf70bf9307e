#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"

/* Never written to: it is what is left to return when not even an error can be allocated. */
static const struct sift_error no_memory = {SIFT_ERROR_FAILURE, ENOMEM, (char *)"out of memory"};

struct sift_error *error_no_memory(void)
{
	return (struct sift_error *)&no_memory;
}

PRINTF(1, 0) static char *format_text(const char *format, va_list arguments)
{
	char *text;

	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

static struct sift_error *join(struct sift_error *error, const char *first, const char *between,
			       const char *second)
{
	char *message;

	if (error == &no_memory || !first || !second ||
	    asprintf(&message, "%s%s%s", first, between, second) < 0)
		return error;
	free(error->message);
	error->message = message;
	return error;
}

struct sift_error *error_make(enum sift_error_kind kind, int errnum, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped(memory) char *message = format_text(format, arguments);
	va_end(arguments);

	struct sift_error *error = message ? malloc(sizeof(*error)) : NULL;

	if (!error)
		return error_no_memory();
	*error = (struct sift_error){kind, errnum, take(message)};
	return errnum ? join(error, error->message, ": ", strerror(errnum)) : error;
}

struct sift_error *error_context(struct sift_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped(memory) char *context = format_text(format, arguments);
	va_end(arguments);
	return join(error, context, ": ", error->message);
}

struct sift_error *error_advise(struct sift_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	scoped(memory) char *advice = format_text(format, arguments);
	va_end(arguments);
	return join(error, error->message, ". ", advice);
}

void sift_error_free(struct sift_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->message);
	free(error);
}
