#include "report/views/stacks.h"

#include "base/cleanup.h"

COMPARISON(by_text, const struct name *)
{
	return strcmp((*a)->raw, (*b)->raw);
}

COMPARISON(by_labels, struct labelled_stack)
{
	for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++)
		if (a->labels[i] != b->labels[i])
			return COMPARE(a->labels[i], b->labels[i]);
	return COMPARE(a->depth, b->depth);
}

static void merge_equal(struct labelled_stacks *stacks)
{
	size_t kept = 0;

	vec_sort(&stacks->all, by_labels);
	vec_each(stack, &stacks->all) {
		if (kept && by_labels(&stacks->all.items[kept - 1], stack) == 0)
			stacks->all.items[kept - 1].samples += stack->samples;
		else
			stacks->all.items[kept++] = *stack;
	}
	stacks->all.count = kept;
}

void labelled_stacks_build(struct labelled_stacks *stacks, struct profile *profile,
			   const struct selection *selection, uint32_t event)
{
	scoped(memory) uint32_t *by_place = xcalloc(profile->places.count, sizeof(*by_place));
	const struct name *truncated = names_intern(profile->names, TRUNCATED_LABEL);

	for (size_t i = 0; i < profile->places.count; i++)
		by_place[i] = profile_label(profile, &profile->places.items[i])->id;

	scoped(memory) uint32_t *ranks = xcalloc(profile->names->all.count, sizeof(*ranks));

	vec_each(name, &profile->names->all)
		vec_push(&stacks->names, *name);
	vec_sort(&stacks->names, by_text);
	for (uint32_t rank = 0; rank < stacks->names.count; rank++)
		ranks[stacks->names.items[rank]->id] = rank;
	vec_each(each, &profile->buckets) {
		const struct bucket *bucket = *each;
		const struct task *task = &profile->tasks.items[bucket->task];
		const struct place *own = &profile->places.items[bucket->own];

		if (task->event != event ||
		    !selection_has_place(selection, own->binary, own->function))
			continue;

		uint32_t *labels =
				 arena_alloc(&stacks->arena, (bucket->depth + 2) * sizeof(*labels)),
			 depth = 0;

		labels[depth++] = ranks[task->comm->id];
		if (bucket->truncated)
			labels[depth++] = ranks[truncated->id];
		for (uint32_t i = bucket->depth; i--;)
			labels[depth++] = ranks[by_place[bucket->places[i]]];
		vec_push(&stacks->all,
			 (struct labelled_stack){labels, depth, bucket->tally.samples});
	}
	merge_equal(stacks);
}

void labelled_stacks_destroy(struct labelled_stacks *stacks)
{
	vec_free(&stacks->all);
	vec_free(&stacks->names);
	arena_destroy(&stacks->arena);
}

/* The format has no escapes, so a semicolon in a name becomes a colon, as in stackcollapse-perf.pl.
 */
static void print_label(struct out *out, const struct name *name)
{
	char *text = memcpy(out_reserve(out, name->length), name->text, name->length);

	for (char *at = text; (at = memchr(at, ';', name->length - (size_t)(at - text)));)
		*at = ':';
	out->size += name->length;
}

void folded_print(struct profile *profile, const struct selection *selection, uint32_t event,
		  struct out *out)
{
	scoped(labelled_stacks) struct labelled_stacks stacks = {};

	labelled_stacks_build(&stacks, profile, selection, event);
	vec_each(stack, &stacks.all) {
		for (uint32_t i = 0; i < stack->depth; i++) {
			print_label(out, stacks.names.items[stack->labels[i]]);
			out_char(out, i + 1 < stack->depth ? ';' : ' ');
		}
		out_u64(out, stack->samples, 0);
		out_char(out, '\n');
	}
}
