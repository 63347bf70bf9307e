/* `report --stats`: how many records of each type there are. */
#pragma once

#include "base/json.h"
#include "replay/recording.h"

struct stats {
	struct table by_type;
	VEC(struct type_count) counts;
};

void stats_add(struct stats *stats, uint32_t type);
void stats_print(struct stats *stats, const struct recording *recording, struct out *out);
void stats_print_json(struct stats *stats, const struct recording *recording, struct json *json);
void stats_destroy(struct stats *stats);
