#include "report/profile/stacks.h"

static uint64_t fork_hash(struct stack_id caller, uint32_t place)
{
	return hash_mix((uint64_t)caller.run << 32 | caller.depth, place);
}

static uint64_t run_hash(const void *owner, uint32_t id)
{
	const struct stacks *stacks = owner;
	const struct run *run = &stacks->runs.items[id];

	return fork_hash((struct stack_id){run->parent, run->depth},
			 stacks->places.items[run->first]);
}

static uint32_t find_fork(const struct stacks *stacks, struct stack_id caller, uint32_t place)
{
	struct id_walk walk;
	uint32_t id = id_set_first(&stacks->forks, fork_hash(caller, place), &walk);

	for (; id != TABLE_NONE; id = id_set_next(&stacks->forks, &walk)) {
		const struct run *run = &stacks->runs.items[id];

		if (run->parent == caller.run && run->depth == caller.depth &&
		    stacks->places.items[run->first] == place)
			break;
	}
	return id;
}

/* Of the `count` innermost places. */
static struct stack_id add_run(struct stacks *stacks, struct stack_id caller,
			       const uint32_t *places, uint32_t count)
{
	const size_t first = stacks->places.count;
	uint32_t id =
		id_set_add(&stacks->forks, fork_hash(caller, places[count - 1]), run_hash, stacks);

	if (first + count > UINT32_MAX)
		out_of_memory();
	vec_push(&stacks->runs, (struct run){caller.run, caller.depth, (uint32_t)first});
	vec_reserve(&stacks->places, first + count);
	for (uint32_t i = 0; i < count; i++)
		stacks->places.items[first + i] = places[count - 1 - i];
	stacks->places.count += count;
	return (struct stack_id){id, caller.depth + count};
}

struct stack_id stacks_intern(struct stacks *stacks, const uint32_t *places, uint32_t count)
{
	struct stack_id stack = {};

	for (uint32_t left = count; left; stack.depth = count - left) {
		uint32_t id = find_fork(stacks, stack, places[left - 1]);

		if (id == TABLE_NONE)
			return add_run(stacks, stack, places, left);

		const struct run *run = &stacks->runs.items[id];
		const uint32_t *next = stacks->places.items + run->first;
		const uint32_t *end =
			stacks->places.items +
			(id + 1 < stacks->runs.count ? run[1].first : stacks->places.count);

		for (; left && next < end && *next == places[left - 1]; next++)
			left--;
		stack.run = id;
	}
	return stack;
}

void stacks_read(const struct stacks *stacks, struct stack_id stack, uint32_t *places)
{
	while (stack.depth) {
		const struct run *run = &stacks->runs.items[stack.run];

		memcpy(places + run->depth, stacks->places.items + run->first,
		       (stack.depth - run->depth) * sizeof(*places));
		stack = (struct stack_id){run->parent, run->depth};
	}
}

void stacks_destroy(struct stacks *stacks)
{
	vec_free(&stacks->runs);
	vec_free(&stacks->places);
	id_set_destroy(&stacks->forks);
}
