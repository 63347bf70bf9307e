/*
 * The names that CPU vendors give their events, from libpfm4. It has megabytes of tables, so it is
 * loaded only when a name is not otherwise known. One thread at a time.
 */
#pragma once

#include "format/attr.h"

/* "inst_retired.any_p", or libpfm4's own "INST_RETIRED:ANY_P:c=1". False if there is no such event.
 */
MUST_USE bool vendor_event_encode(const char *name, struct attr *attr);

/* Of each event that this machine's CPU has, with each of its masks. */
void vendor_events_list(void (*visit)(void *context, const char *name, const char *description),
			void *context);
