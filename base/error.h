/*
 * Errors are values. A function that can fail returns NULL or an error that the caller owns.
 * An error gains context on its way up, and only cli/ prints it.
 */
#pragma once

#include "base/macros.h"

/* The values are the exit statuses. */
enum sift_error_kind {
	SIFT_ERROR_FAILURE = 1,
	SIFT_ERROR_USAGE = 2,
	SIFT_ERROR_DAMAGED = 3,
};

struct sift_error {
	enum sift_error_kind kind;
	int errnum; /* 0 unless a system call failed */
	char *message;
};

#define ERROR_MAKER MUST_USE __attribute__((returns_nonnull, cold))

ERROR_MAKER PRINTF(3, 4) struct sift_error *error_make(enum sift_error_kind kind, int errnum,
						       const char *format, ...);
ERROR_MAKER struct sift_error *error_no_memory(void);

/* Tells the static analyzer, which doesn't read returns_nonnull. */
MUST_USE static inline struct sift_error *error_certain(struct sift_error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

#define error_new(...) error_certain(error_make(SIFT_ERROR_FAILURE, 0, __VA_ARGS__))
#define error_usage(...) error_certain(error_make(SIFT_ERROR_USAGE, 0, __VA_ARGS__))
#define error_damaged(...) error_certain(error_make(SIFT_ERROR_DAMAGED, 0, __VA_ARGS__))
/* Ends the message with the text of `errnum`. */
#define error_os(errnum, ...) error_certain(error_make(SIFT_ERROR_FAILURE, errnum, __VA_ARGS__))

/* "CONTEXT: message" */
ERROR_MAKER PRINTF(2, 3) struct sift_error *error_context(struct sift_error *error,
							  const char *format, ...);
/* "message. ADVICE" */
ERROR_MAKER PRINTF(2, 3) struct sift_error *error_advise(struct sift_error *error,
							 const char *format, ...);

void sift_error_free(struct sift_error *error);

static inline void error_destroy(struct sift_error **error)
{
	sift_error_free(*error);
}

/* For a step that is allowed to fail: true if it did not. */
static inline bool succeeded(struct sift_error *error)
{
	bool fine = !error;

	sift_error_free(error);
	return fine;
}

#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct sift_error *error_ = (call);                                                \
		if (unlikely(error_))                                                              \
			return error_;                                                             \
	} while (0)
