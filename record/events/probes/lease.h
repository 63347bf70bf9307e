/*
 * Probes that last only as long as we do. Their group has our pid in its name, and a janitor, which
 * is a process of its own, removes it once every copy of a descriptor is closed: so also after a
 * kill -9. If the janitor is killed too, the next lease sweeps up.
 */
#pragma once

#include "record/events/probes/probe.h"

struct lease {
	char *group;
	int fd;
};

/* Only while the process has one thread. */
MUST_USE struct sift_error *lease_open(struct lease *lease, int tracefs);
/* Removes one of its probes now, so that it is gone when we end. */
void lease_remove(const char *tracepoint);
void lease_destroy(struct lease *lease);
