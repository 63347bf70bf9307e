/* `report --summary --wall`: the ledger of time, for each thread. */
#pragma once

#include "base/json.h"
#include "replay/recording.h"

void threads_print(const struct recording *recording, struct out *out);
/* The member "threads". */
void threads_print_json(const struct recording *recording, struct json *json);
/* On what a recording's waits lack. */
void notes_on_waits(const struct recording *recording, const struct remarks *remarks);
