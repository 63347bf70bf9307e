#include "record/sample/stacks/splice.h"

#include "format/unwound.h"
#include "replay/stack/stack_end.h"

#define WORD sizeof(uint64_t)
#define MAX_RECORD_BYTES (UINT16_MAX & ~7U)

/* In perf's numbering. */
#if defined(__aarch64__)
#define STACK_POINTER 31
#else
#define STACK_POINTER 7
#endif

/* What a sample is to have of user space. */
struct user_half {
	const uint8_t *chain, *dump; /* NULL: it has none */
	size_t chain_bytes, dump_bytes;
	bool is_cut, is_unwound, is_guessed;
};

static const struct stack_message *message_about(const struct sample *sample,
						 const struct bytes *bytes)
{
	const struct stack_message *message = (const struct stack_message *)bytes->data;
	uint64_t sp;

	return bytes->size >= sizeof(*message) &&
			       message->count <= (bytes->size - sizeof(*message)) / WORD &&
			       registers_get(&sample->user_registers, STACK_POINTER, &sp) &&
			       sp == message->sp
		       ? message
		       : NULL;
}

/* The sample's own chain has its first `kernel_words` outside user space. */
static struct user_half choose_half(const struct sample *sample, uint32_t kernel_words,
				    const struct stack_message *message)
{
	if (kernel_words == sample->callchain_count ||
	    (message && message->kind == MESSAGE_NO_STACK))
		return (struct user_half){};
	if (message && message->kind <= MESSAGE_TOO_DEEP)
		return (struct user_half){.chain = (const uint8_t *)(message + 1),
					  .chain_bytes = message->count * WORD,
					  .is_cut = message->kind == MESSAGE_TOO_DEEP,
					  .is_unwound = true,
					  .is_guessed = message->kind == MESSAGE_GUESSED};

	struct user_half half = {(const uint8_t *)(sample->callchain + kernel_words + 1),
				 sample->stack, (sample->callchain_count - kernel_words - 1) * WORD,
				 sample->stack_size, sample->stack_size == sample->stack_room};

	if (message) {
		half.dump = (const uint8_t *)(message + 1);
		half.dump_bytes = message->count * WORD;
		half.is_cut = message->kind == MESSAGE_CUT_DUMP;
	}
	return half;
}

static void fit(struct user_half *half, size_t other_bytes)
{
	/* The context, and the dump's second size and spare word. */
	const size_t room = excess(MAX_RECORD_BYTES, other_bytes + (half->dump ? 3 : 1) * WORD);
	size_t *bytes = half->dump ? &half->dump_bytes : &half->chain_bytes;
	const size_t most = excess(room, half->dump ? half->chain_bytes : 0);

	half->is_cut |= *bytes > most;
	*bytes = MIN(*bytes, most);
}

/* A reader takes a dump that fills its room for one that was cut. */
static void add_dump(struct bytes *out, const struct user_half *half)
{
	const size_t used = half->dump_bytes & ~(WORD - 1), spare = half->is_cut && used ? 0 : WORD;

	bytes_u64(out, half->dump ? used + spare : 0);
	if (!half->dump)
		return;
	bytes_add(out, half->dump, used);
	bytes_zeros(out, spare);
	bytes_u64(out, used);
}

static void add_between(struct bytes *out, const void *from, const void *to)
{
	bytes_add(out, from, (size_t)((const uint8_t *)to - (const uint8_t *)from));
}

uint32_t splice_sample(struct bytes *out, const struct record_header *header,
		       const struct perf_event_attr *attr, const struct bytes *message)
{
	struct sample sample = {};
	uint32_t kernel_words = 0;

	if (!sample_decode(&sample, attr, header) || !sample.stack_room) {
		bytes_add(out, header, header->size);
		return 0;
	}
	while (kernel_words < sample.callchain_count &&
	       sample.callchain[kernel_words] != PERF_CONTEXT_USER)
		kernel_words++;

	const struct stack_message *own = message_about(&sample, message);
	struct user_half half = choose_half(&sample, kernel_words, own);
	const size_t start = out->size;

	fit(&half,
	    header->size - (sample.callchain_count - kernel_words + 1) * WORD - sample.stack_room);
	add_between(out, header, sample.callchain - 1);
	bytes_u64(out, kernel_words + (half.chain ? 1 + half.chain_bytes / WORD : 0));
	add_between(out, sample.callchain, sample.callchain + kernel_words);
	if (half.chain) {
		bytes_u64(out, PERF_CONTEXT_USER);
		bytes_add(out, half.chain, half.chain_bytes);
	}
	add_between(out, sample.callchain + sample.callchain_count, sample.stack - WORD);
	add_dump(out, &half);
	add_between(out, sample.stack + sample.stack_room + WORD,
		    (const uint8_t *)header + header->size);
	bytes_end_record(out, start);
	if (half.is_unwound && !out->failed)
		unwound_mark((struct record_header *)(out->data + start), UNWOUND_IN_KERNEL,
			     half.is_cut       ? STACK_TOO_DEEP
			     : half.is_guessed ? STACK_UNKNOWN
					       : STACK_WHOLE);
	return own ? own->spent_ns : 0;
}
