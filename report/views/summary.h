/* `report --summary`: the ledger, as a table with a verdict or as JSON. */
#pragma once

#include "report/views/timeline.h"

/* "1023 kept, 12228 filtered, 1977 lost" */
void summary_print_balance(struct out *out, const struct balance *balance);
/* `timeline` may be NULL. */
void summary_print(const struct session *session, const struct timeline *timeline, struct out *out);
void summary_print_json(const struct session *session, const struct timeline *timeline,
			struct json *json);
/* Of all the samples that were not filtered, the share that was lost, in the event where it is
 * worst. */
double summary_lost_percent(const struct session *session);
