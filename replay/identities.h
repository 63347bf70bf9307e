/* What a recording says of its files, outside the records of their maps. */
#pragma once

#include "base/table.h"

struct identities {
	struct table build_ids; /* path -> offset in the feature */
	size_t build_ids_indexed;
};

static inline void identities_destroy(struct identities *identities)
{
	table_destroy(&identities->build_ids);
}
