#include "format/spare_chain.h"

#include <string.h>

#define MARK UINT64_C(0x6e69616863746673) /* "sftchain" */
#define WORD sizeof(uint64_t)
/* The count and the mark take the places of the context and of the sampled address. */
#define FRAMING_WORDS 2

void spare_chain_stow(struct record_header *header, const struct perf_event_attr *attr)
{
	uint8_t *const record = (uint8_t *)header;
	uint64_t returns[UINT16_MAX / WORD];
	struct sample sample = {};
	uint32_t kept = 0;

	if (!sample_decode(&sample, attr, header) || !sample.stack_room)
		return;
	while (kept < sample.callchain_count && sample.callchain[kept] != PERF_CONTEXT_USER)
		kept++;
	if (sample.callchain_count < kept + FRAMING_WORDS)
		return;

	const size_t words = sample.callchain_count - kept, count = words - FRAMING_WORDS;
	unaligned_u64 *chain =
		(unaligned_u64 *)(record + ((const uint8_t *)sample.callchain - record));
	uint8_t *dump = record + (sample.stack - record), *end = dump + sample.stack_room;
	uint8_t *after = (uint8_t *)(chain + sample.callchain_count);

	memcpy(returns, chain + kept + FRAMING_WORDS, count * WORD);
	returns[count] = count;
	returns[count + 1] = MARK;
	chain[-1] = kept;
	((unaligned_u64 *)dump)[-1] = sample.stack_room + words * WORD;
	memmove(chain + kept, after, (size_t)(dump + sample.stack_size - after));
	memcpy(end - words * WORD, returns, words * WORD);
}

struct spare_chain spare_chain_of(const struct sample *sample)
{
	const uint64_t unused_words = excess(sample->stack_room, sample->stack_size) / WORD;
	const struct spare_chain none = {.dump_room = sample->stack_room};

	if (unused_words < FRAMING_WORDS)
		return none;

	const unaligned_u64 *framing =
		(const unaligned_u64 *)(sample->stack + sample->stack_room) - FRAMING_WORDS;

	if (framing[1] != MARK || framing[0] > unused_words - FRAMING_WORDS)
		return none;
	return (struct spare_chain){framing - framing[0], (uint32_t)framing[0],
				    sample->stack_room - (framing[0] + FRAMING_WORDS) * WORD};
}
