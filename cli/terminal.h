/* Standard output. On a terminal, and only there, it has colour and a pager. */
#pragma once

#include <sys/types.h>

#include "base/out.h"
#include "base/remarks.h"

enum colour_when {
	COLOUR_WHEN_AUTO,
	COLOUR_WHEN_ALWAYS,
	COLOUR_WHEN_NEVER,
};

extern const char *const colour_when_names[];

struct terminal {
	struct out out;
	pid_t pager;
};

/* Unless NO_COLOR says otherwise. */
bool colour_is_wanted(void);

void terminal_open(struct terminal *terminal, enum colour_when colour, bool with_pager);
/* Flushes, and waits for the pager. Returns `error`, or else a failure to write. */
MUST_USE struct sift_error *terminal_finish(struct terminal *terminal, struct sift_error *error);
void terminal_destroy(struct terminal *terminal);

/* Prints each as a notice. */
extern const struct remarks remarks_on_stderr;

/* It stays as verbose as it was. */
static inline void remarks_go_to(struct remarks *remarks, struct remarks listener)
{
	listener.is_verbose = remarks->is_verbose;
	*remarks = listener;
}
