#include "replay/rewrite/rewriter.h"

#include "format/limits.h"

#define WORD sizeof(uint64_t)
#define FIELDS_BEFORE_CHAIN                                                                        \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |             \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)

struct perf_event_attr attr_without_dumps(const struct perf_event_attr *attr,
					  const struct architecture *architecture)
{
	struct perf_event_attr to = *attr;
	const bool needs_link = architecture && architecture->has_link_register &&
				attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
				attr->sample_type & PERF_SAMPLE_REGS_USER && !attr_has_dumps(attr);

	to.sample_regs_user &=
		needs_link ? BIT(architecture->sampled[architecture->return_address]) : 0;
	to.sample_regs_intr = to.sample_stack_user = 0;
	to.sample_type &= ~(uint64_t)(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR |
				      (to.sample_regs_user ? 0 : PERF_SAMPLE_REGS_USER));
	if (attr_has_dumps(attr)) {
		to.sample_type |= PERF_SAMPLE_CALLCHAIN;
		to.exclude_callchain_user = false;
	}
	return to;
}

/* Goes through a record from its start, and copies what it isn't told to leave out. */
struct copier {
	const uint8_t *at;
	struct bytes *out;
};

/* A field whose first word comes before `body`. */
static void leave_out(struct copier *copier, const void *body, size_t body_bytes)
{
	bytes_add(copier->out, copier->at, (size_t)((const uint8_t *)body - WORD - copier->at));
	copier->at = (const uint8_t *)body + body_bytes;
}

static void thin_registers(struct copier *copier, const struct registers *registers, bool stays,
			   uint64_t mask)
{
	leave_out(copier, registers->values,
		  registers->abi ? count_bits(registers->mask) * WORD : 0);
	if (!stays)
		return;
	bytes_u64(copier->out, registers->abi);
	for (; registers->abi && mask; mask &= mask - 1) {
		uint64_t value = 0;

		registers_get(registers, (unsigned int)__builtin_ctzll(mask), &value);
		bytes_u64(copier->out, value);
	}
}

/* Of an event without call chains: where one would start. */
static const uint8_t *place_for_chain(const struct record_header *header,
				      const struct sample *sample)
{
	struct perf_event_attr attr = *sample->decoded_for;

	attr.sample_type &= FIELDS_BEFORE_CHAIN;
	return (const uint8_t *)header + sample_decode(&(struct sample){}, &attr, header);
}

static void write_sample(const struct record_header *header, const struct sample *sample,
			 const struct perf_event_attr *to, const unaligned_u64 *chain, size_t count,
			 struct bytes *out)
{
	const uint64_t fields = sample->decoded_for->sample_type;
	const uint8_t *const end = (const uint8_t *)header + header->size;
	const size_t start = out->size;
	struct copier copier = {(const uint8_t *)header, out};

	if (fields & PERF_SAMPLE_CALLCHAIN) {
		leave_out(&copier, sample->callchain, sample->callchain_count * WORD);
	} else {
		copier.at = place_for_chain(header, sample);
		bytes_add(out, header, (size_t)(copier.at - (const uint8_t *)header));
	}
	if (to->sample_type & PERF_SAMPLE_CALLCHAIN) {
		bytes_u64(out, count);
		bytes_add(out, chain, count * WORD);
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		thin_registers(&copier, &sample->user_registers,
			       to->sample_type & PERF_SAMPLE_REGS_USER, to->sample_regs_user);
	if (fields & ~to->sample_type & PERF_SAMPLE_STACK_USER)
		leave_out(&copier, sample->stack,
			  sample->stack_room ? (size_t)sample->stack_room + WORD : 0);
	if (fields & PERF_SAMPLE_REGS_INTR)
		thin_registers(&copier, &sample->interrupt_registers,
			       to->sample_type & PERF_SAMPLE_REGS_INTR, to->sample_regs_intr);
	bytes_add(out, copier.at, (size_t)(end - copier.at));
	bytes_end_record(out, start);
}

void rewrite_plainly(const struct record_header *header, const struct sample *sample,
		     const struct perf_event_attr *to, struct bytes *out)
{
	write_sample(header, sample, to, sample->callchain, sample->callchain_count, out);
}

/* How many entries the chain can have, once the dump and the registers that go have gone. */
static size_t room_for_chain(const struct hit *hit, const struct perf_event_attr *to)
{
	const struct sample *sample = &hit->sample;
	const uint64_t kept = to->sample_type & PERF_SAMPLE_REGS_USER ? to->sample_regs_user : 0;
	const size_t freed_words =
		sample->callchain_count + count_bits(sample->user_registers.mask & ~kept) + 1;

	return freed_words + (size_t)excess(MAX_RECORD_BYTES / WORD * WORD + sample->stack_room,
					    hit->header->size) /
				     WORD;
}

void rewrite_unwinding(struct rewriter *rewriter, const struct hit *hit,
		       const struct rewriting *rewriting, struct bytes *out)
{
	const struct sample *sample = &hit->sample;
	const size_t room = room_for_chain(hit, rewriting->to), start = out->size;
	struct stack *stack = &hit->worker->stack;
	u64_vec *chain = &rewriter->chain;

	chain->count = 0;
	while (chain->count < sample->callchain_count &&
	       sample->callchain[chain->count] != PERF_CONTEXT_USER &&
	       sample->callchain[chain->count] != CONTEXT_USER_DEFERRED)
		vec_push(chain, sample->callchain[chain->count]);
	stack_unwind(stack, &hit->context, sample, hit->recording, rewriting->most_frames, chain);
	if (chain->count > room) {
		chain->count = room - (chain->items[room - 1] == PERF_CONTEXT_USER);
		stack->end = STACK_TOO_DEEP;
		stack->ends_in = NULL;
	}
	write_sample(hit->header, sample, rewriting->to, chain->items, chain->count, out);
	if (!out->failed)
		unwound_mark((struct record_header *)(out->data + start), rewriting->by,
			     stack->end);
}

void rewriter_destroy(struct rewriter *rewriter)
{
	vec_free(&rewriter->chain);
}
