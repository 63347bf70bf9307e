/* A verdict as lines and as JSON. This is for the commands: the library doesn't print. */
#pragma once

#include "base/json.h"
#include "format/verdict.h"

/* "1023 kept, 12228 filtered, 1977 lost" */
void balance_print(struct out *out, const struct balance *balance);

enum verdict_detail {
	VERDICT_WARNINGS, /* and nothing if there is none */
	VERDICT_BRIEF,	  /* the warnings, or else the line that says OK */
	VERDICT_WHOLE,	  /* the notes too */
};

/* Each line starts with `prefix`, which is printed as it is. */
void verdict_print(struct out *out, const struct verdict *verdict, enum verdict_detail detail,
		   const char *prefix);
/* The members "verdict" and "reasons" of an object. */
void verdict_print_json(struct json *json, const struct verdict *verdict);
/* One element of "reasons", still open. */
void reason_print_json(struct json *json, const struct reason *reason);
