#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/error.h"

static inline void must_succeed(struct sift_error *error, int line)
{
	cr_assert_null(error, "line %d: %s", line, error ? error->message : "");
}

static inline void must_fail(struct sift_error *error, const char *words)
{
	cr_assert_not_null(error, "no error, but wanted '%s'", words);
	cr_expect(strstr(error->message, words), "no '%s' in '%s'", words, error->message);
	sift_error_free(error);
}

#define OK(call) must_succeed(call, __LINE__)

struct fd_path {
	char text[32];
};

static inline struct fd_path fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}
