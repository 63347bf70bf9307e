/*
 * Runs a decompressor on a worker, one leg ahead of the reader. That is the most that can be done
 * for the one endless frame that perf writes. What the decompressor gave and said is written down,
 * and handed on just as it would have come.
 */
#pragma once

#include "base/crew.h"
#include "format/cursor.h"
#include "format/decompressor.h"

struct relay;

/* The decompressor is the relay's until that is hungry with nothing foreseen. NULL without memory.
 */
struct relay *relay_new(struct crew *crew, struct decompressor *decompressor);
void relay_free(struct relay *relay);

/* The data of the next compressed record. There is no taking it back. */
MUST_USE struct sift_error *relay_foresee(struct relay *relay, struct cursor data);
/* The reader has come to the first of those that were foreseen and not yet fed. */
void relay_feed(struct relay *relay);
/* As decompressor_read(), but it may give nothing. A fault sets *skipped_bytes. */
MUST_USE struct sift_error *relay_read(struct relay *relay, ZSTD_outBuffer *out,
				       uint64_t *skipped_bytes);
bool relay_is_hungry(const struct relay *relay);
