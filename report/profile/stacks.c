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

/* Takes the next fork, and follows that run as far as it agrees. */
static void advance(struct stacks *stacks, struct stack_search *search)
{
	const uint32_t *places = search->places;
	const uint32_t id = find_fork(stacks, *search->found, places[search->left - 1]);
	uint32_t left = search->left;

	if (id == TABLE_NONE) {
		*search->found = add_run(stacks, *search->found, places, left);
		search->left = 0;
		return;
	}

	const struct run *run = &stacks->runs.items[id];
	const uint32_t *next = stacks->places.items + run->first;
	const uint32_t *end = stacks->places.items +
			      (id + 1 < stacks->runs.count ? run[1].first : stacks->places.count);

	for (; left && next < end && *next == places[left - 1]; next++)
		left--;
	*search->found = (struct stack_id){id, search->found->depth + search->left - left};
	search->left = left;
}

static void fetch_forks(const struct stacks *stacks, struct stack_search *searches, size_t count)
{
	struct stack_search *const end = searches + count;

	for (struct stack_search *each = searches; each < end; each++) {
		each->guess = fork_hash(*each->found, each->places[each->left - 1]);
		id_set_prefetch(&stacks->forks, each->guess);
	}
	for (struct stack_search *each = searches; each < end; each++) {
		each->guess = id_set_guess(&stacks->forks, each->guess);
		__builtin_prefetch(&stacks->runs.items[each->guess]);
	}
	for (const struct stack_search *each = searches; each < end; each++)
		__builtin_prefetch(&stacks->places.items[stacks->runs.items[each->guess].first]);
}

void stacks_intern(struct stacks *stacks, struct stack_search *searches, size_t count)
{
	for (size_t unfinished; count; count = unfinished) {
		if (stacks->runs.count)
			fetch_forks(stacks, searches, count);
		unfinished = 0;
		for (size_t i = 0; i < count; i++) {
			advance(stacks, &searches[i]);
			searches[unfinished] = searches[i];
			unfinished += searches[i].left != 0;
		}
	}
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
