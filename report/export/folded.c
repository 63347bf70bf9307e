#include "report/export/folded.h"

#include "base/pages.h"

#define STACKS_PER_PAGE 512

struct folding {
	const struct labelled_stacks *stacks;
	enum weight weight;
};

/* The format has no escapes, so a semicolon becomes a colon, as in stackcollapse-perf.pl. */
static void print_label(struct out *out, const struct name *name)
{
	char *text = memcpy(out_reserve(out, name->length), name->text, name->length);

	for (char *at = text; (at = memchr(at, ';', name->length - (size_t)(at - text)));)
		*at = ':';
	out->size += name->length;
}

static void print_page(void *context, size_t page, uint32_t worker, struct out *out)
{
	const struct folding *folding = context;
	const struct labelled_stacks *stacks = folding->stacks;
	const size_t end = MIN((page + 1) * STACKS_PER_PAGE, stacks->set.all.count);

	(void)worker;
	for (size_t index = page * STACKS_PER_PAGE; index < end; index++) {
		const struct labelled_stack *stack = &stacks->set.all.items[index];

		for (uint32_t i = 0; i < stack->depth; i++) {
			print_label(out, label_name(stacks, stack->labels[i]));
			out_char(out, i + 1 < stack->depth ? ';' : ' ');
		}
		out_u64(out,
			folding->weight == WEIGHT_PERIOD ? stack->tally.period
							 : stack->tally.samples,
			0);
		out_char(out, '\n');
	}
}

void folded_print(const struct labelled_stacks *stacks, enum weight weight, struct out *out)
{
	pages_print(stacks->profile->crew,
		    (stacks->set.all.count + STACKS_PER_PAGE - 1) / STACKS_PER_PAGE, print_page,
		    &(struct folding){stacks, weight}, out);
}
