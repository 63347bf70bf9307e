/* `report --summary`: the ledger, as a table with a verdict or as JSON. */
#pragma once

#include "report/views/legibility.h"
#include "report/views/timeline.h"

/* `timeline` may be NULL. */
void summary_print(const struct recording *recording, const struct timeline *timeline,
		   const struct legibility *legibility, struct out *out);
void summary_print_json(const struct recording *recording, const struct timeline *timeline,
			const struct legibility *legibility, struct json *json);
/* The verdicts of all the inputs, each line after `prefix`. */
void summary_print_verdicts(struct recordings recordings, const char *prefix, struct out *out);
/* The members "verdict" and "reasons", for all the inputs. */
void summary_print_verdicts_json(struct recordings recordings, struct json *json);

/* What --max-lost and --min-coverage allow, in percent. A negative figure allows anything. */
struct gates {
	double max_lost, min_coverage;
};

MUST_USE struct sift_error *summary_check_gates(const struct recording *recording,
						struct gates gates);
