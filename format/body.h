/* Checks the body of any record against its type, and swaps its byte order. */
#pragma once

#include "format/meta.h"

/*
 * True if the record holds all that its type promises, with any text terminated. `attr` is that
 * of its event, or NULL. The record's own header is in native order before and after.
 */
MUST_USE bool body_walk(struct record_header *header, const struct perf_event_attr *attr,
			enum swap swap);

/* The extended record inside an EVENT_UPDATE, or NULL if that is of another subtype. */
struct record_header *body_unwrap(struct record_header *header);
