/* For a build without libpfm4, in which no vendor's event is known. */
#include "record/events/vendor.h"

bool vendor_event_encode(const char *name, struct attr *attr)
{
	(void)name;
	(void)attr;
	return false;
}

void vendor_events_list(void (*visit)(void *context, const char *name, const char *description),
			void *context)
{
	(void)visit;
	(void)context;
}
