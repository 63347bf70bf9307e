/* The user half of a chain that was unwound before it was written. It needs no mending. */
#include "replay/stack/walk.h"

bool walk_unwound(const struct walk *walk, enum stack_end marked)
{
	const unaligned_u64 *chain = walk->sample->callchain;
	const unaligned_u64 *const end = chain + walk->sample->callchain_count;
	const struct binary *last = NULL, *missing = NULL;
	bool is_return = false;
	uint32_t depth = 0;

	while (chain < end && *chain != PERF_CONTEXT_USER)
		chain++;
	for (; chain < end; chain++) {
		if (*chain >= CONTEXT_FIRST) {
			is_return = false;
			continue;
		}
		if (depth++ == walk->limit) {
			walk_end(walk, STACK_TOO_DEEP, NULL);
			return false;
		}

		/* Within the call, as from a dump. */
		const struct frame frame = {*chain - (is_return && *chain), NULL, MODE_USER};

		is_return = true;
		if (!walk->stack->with_inlines && marked == STACK_WHOLE) {
			vec_push(&walk->stack->frames, frame);
			continue;
		}

		struct resolved *resolved = frame_resolve(&frame, walk->context);
		const struct binary *binary = resolved->location.binary;

		if (marked != STACK_WHOLE && binary && binary->is.kind != BINARY_DATA) {
			last = binary;
			missing = marked == STACK_NO_FILE && binary_lacks_file(binary) ? binary
										       : missing;
		}
		walk_add_inlined(walk, frame, resolved);
	}
	/* No binary is to blame for these. */
	if (marked == STACK_TOO_DEEP || marked == STACK_SMALL_DUMP || marked == STACK_UNKNOWN)
		last = NULL;
	walk_end(walk, marked, missing ?: last);
	return true;
}
