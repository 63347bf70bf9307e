/*
 * Binaries and names are never given back one by one. So a machine that is followed for hours moves
 * from time to time to new ones, which get only what its living processes still have mapped.
 */
#pragma once

#include "replay/machine.h"

/* No scene may be left. Afterwards the machine needs nothing of the binaries that it had. */
void machine_renew(struct machine *machine, struct binaries *binaries);
