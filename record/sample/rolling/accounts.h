/* A rolling recording closes its accounts every so often, and adds up those that it still holds. */
#pragma once

#include "format/ledger.h"

/* To be destroyed. It has the closing figures and the settings. */
struct account account_copy(const struct account *account);
/* `sum` is of later times, so its settings hold. */
void account_add_earlier(struct account *sum, const struct account *part);
/* Leaves one that can be opened again. */
struct account account_take(struct account *account);

static inline void drops_add(struct drops *sum, struct drops part)
{
	sum->count += part.count;
	sum->period += part.period;
}
