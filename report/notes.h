/* What a user should know about a profile that its output doesn't show. Printed on stderr. */
#pragma once

#include "report/session.h"

/* The verdict's warnings, skipped data and disorder. */
void notes_on_recording(const struct sessions *sessions);
/* Missing names and truncated stacks. */
void notes_on_symbols(const struct sessions *sessions);
