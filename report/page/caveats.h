/*
 * What the reader of a flame graph must know before believing it. That reader has seen neither the
 * command line nor the messages it gave, so the page and the SVG hold both.
 */
#pragma once

#include "base/json.h"
#include "replay/replay.h"

struct caveats {
	VEC(const struct recording *)
	recordings; /* each once, though two stretches of it were read */
	struct out
		narrowing; /* the options that left samples or frames out, as they would be typed */
	string_vec warnings; /* besides the verdict's */
	string_vec notes;
	struct remarks remarks; /* which adds to the notes, on the caller's thread */
};

/* With the notes on names, stacks and oddities. It must not be moved. */
void caveats_open(struct caveats *caveats, struct recordings recordings,
		  const struct replay_options *options, const struct gaps *gaps);
/* As lines. */
void caveats_print(const struct caveats *caveats, struct out *out);
/* As members of an object. */
void caveats_print_json(const struct caveats *caveats, struct json *json);
void caveats_destroy(struct caveats *caveats);
