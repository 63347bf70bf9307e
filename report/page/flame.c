#include "report/page/flame.h"

#include "base/cleanup.h"
#include "base/sort.h"
#include "symbols/short_name.h"

/* A stack's labels end in these, after a mark that sorts it before all that go on from there. */
enum stack_tail {
	TAIL_MARK,
	TAIL_OWN,
	TAIL_STATE,
	TAIL_LABELS,
};

/* Template arguments up to about this length stay, as they tell sort<int> from sort<double>. */
#define SHORT_ARGUMENT_BYTES 10

/* It is no function, so they are numbered from 1. */
#define END_MARK 0

/* What tells the stacks of one sheet apart. */
struct stack_key {
	struct stack_id frames;
	uint32_t command, own, state, is_truncated;
};

struct known_stack {
	struct stack_key key;
	uint32_t stack;
};

struct known_task {
	uint32_t command, thread, slot;
};

/* While one source is added. Ids are 0 until they are first needed. */
struct gatherer {
	struct flame *flame;
	const struct flame_source *source;
	uint32_t *functions, *lines; /* by place; the lines plus 1 */
	struct known_task *tasks;
	VEC(struct known_stack) stacks; /* of the sheet at hand */
	struct table stack_ids;
	u32_vec places, labels;
};

static void gatherer_destroy(struct gatherer *gatherer)
{
	free(gatherer->functions);
	free(gatherer->lines);
	free(gatherer->tasks);
	vec_free(&gatherer->stacks);
	table_destroy(&gatherer->stack_ids);
	vec_free(&gatherer->places);
	vec_free(&gatherer->labels);
}

void flame_function_print_short(const struct flame_function *function, struct out *out)
{
	const size_t start = out->size;

	/* The paints before that are those of code. */
	if (function->paint < PAINT_NAMELESS)
		short_name_print(out, function->name->text);
	if (out->size > start && out->size - start + SHORT_ARGUMENT_BYTES < function->name->length)
		return;
	out->size = start;
	out_name(out, function->name);
}

static int compare_functions(const struct flame_function *a, const struct flame_function *b)
{
	const int by_names = compare_names(a->name, b->name) ?: compare_names(a->binary, b->binary);

	return by_names ?: COMPARE(a->paint, b->paint) ?: COMPARE(a->is_inlined, b->is_inlined);
}

static uint32_t intern_function(struct flame *flame, struct flame_function function)
{
	const uint64_t hash = hash_mix((uintptr_t)function.name, (uintptr_t)function.binary);
	struct table_walk walk;

	for (uint32_t id = table_first(&flame->function_ids, hash, &walk); id != TABLE_NONE;
	     id = table_next(&flame->function_ids, &walk))
		if (compare_functions(&flame->functions.items[id], &function) == 0)
			return id + 1;
	table_add(&flame->function_ids, hash, (uint32_t)flame->functions.count);
	vec_push(&flame->functions, function);
	return (uint32_t)flame->functions.count;
}

static enum paint paint_of(const struct site *site)
{
	if (!site->function || !site->binary)
		return PAINT_NAMELESS;
	/* The frames of --wall for states and wakers are in no code. */
	if (site->binary->is.kind == BINARY_DATA)
		return PAINT_REMARK;
	if (site->is_kernel)
		return PAINT_KERNEL;
	if (site->binary->is.kind == BINARY_JIT)
		return PAINT_JIT;
	return site_is_in_library(site) || site->binary->is.kind == BINARY_VDSO ? PAINT_LIBRARY
										: PAINT_PROGRAM;
}

static uint32_t function_at(struct gatherer *gatherer, uint32_t place)
{
	if (likely(gatherer->functions[place]))
		return gatherer->functions[place];

	const struct flame_source *source = gatherer->source;
	struct site site = *profile_site(source->profile, place);

	/* Or the box of __libc_malloc would have the callers, and the row of malloc the self time.
	 */
	if (site.alias_of) {
		site.function = site.alias_of;
		site.is_inlined = false;
	}

	struct flame_function function = {site.function,
					  site.binary ? site.binary->short_name : NULL,
					  paint_of(&site), site.is_inlined};

	if (source->kinship) {
		function.name = kinship_function(source->kinship, source->side, &site);
		function.binary = kinship_binary(source->kinship, source->side, &site);
	}
	function.name = function.name ?: binary_label(function.binary, source->profile->names);
	return gatherer->functions[place] = intern_function(gatherer->flame, function);
}

static uint32_t line_at(struct gatherer *gatherer, uint32_t place)
{
	const struct flame_source *source = gatherer->source;

	if (source->lines && !gatherer->lines[place])
		gatherer->lines[place] = 1 + hot_lines_add(&gatherer->flame->lines, source->lines,
							   &source->profile->places.items[place]);
	return source->lines ? gatherer->lines[place] - 1 : 0;
}

static uint32_t intern_thread(struct flame *flame, const struct task *task)
{
	const uint64_t key = (uint64_t)task->pid << 32 | task->tid;
	const struct flame_thread thread = {task->pid, task->tid, task->comm, task->last_seen};
	const uint32_t id = table_get(&flame->thread_ids, key);

	if (id == TABLE_NONE) {
		table_add(&flame->thread_ids, key, (uint32_t)flame->threads.count);
		vec_push(&flame->threads, thread);
		return (uint32_t)flame->threads.count - 1;
	}
	if (thread.last_seen > flame->threads.items[id].last_seen)
		flame->threads.items[id] = thread;
	return id;
}

static const struct known_task *see_task(struct gatherer *gatherer, uint32_t index)
{
	const struct flame_source *source = gatherer->source;
	const struct task *task = &source->profile->tasks.items[index];
	struct known_task *known = &gatherer->tasks[index];

	if (likely(known->command))
		return known;

	const struct name *comm =
		source->kinship ? kinship_original(source->kinship, source->side, task->comm)
				: task->comm;

	known->command = intern_function(gatherer->flame,
					 (struct flame_function){comm, NULL, PAINT_COMMAND});
	known->thread = source->kinship ? source->side != 0 : intern_thread(gatherer->flame, task);
	/* A time of 0 is none, unless the timeline starts there. */
	if (source->timeline && source->timeline->slots &&
	    (task->time || !source->timeline->origin_slot))
		known->slot = (uint32_t)(task->time / source->timeline->interval_ns -
					 source->timeline->origin_slot) +
			      1;
	return known;
}

static uint32_t intern_stack(struct gatherer *gatherer, const struct sheet *sheet,
			     const struct bucket *bucket, const struct stack_key *key)
{
	u32_vec *labels = &gatherer->labels;

	labels->count = 0;
	vec_push(labels, key->command);
	if (key->is_truncated) {
		const struct name *name =
			names_intern(gatherer->source->profile->names, TRUNCATED_LABEL);
		const uint32_t truncated = intern_function(
			gatherer->flame, (struct flame_function){name, NULL, PAINT_REMARK});

		vec_push(labels, truncated);
	}
	bucket_read(sheet, bucket, &gatherer->places);
	vec_each(place, &gatherer->places)
		vec_push(labels, function_at(gatherer, *place));
	vec_push(labels, END_MARK);
	vec_push(labels, key->own);
	vec_push(labels, key->state);
	return stack_set_intern(&gatherer->flame->stacks, labels);
}

/* Many buckets have one stack, and only the first has its frames read. */
static uint32_t stack_of(struct gatherer *gatherer, const struct sheet *sheet,
			 const struct bucket *bucket, uint32_t command)
{
	const struct task *task = &gatherer->source->profile->tasks.items[bucket->task];
	const struct stack_key key = {bucket->stack, command, function_at(gatherer, bucket->own),
				      paint_of_state(task->state), bucket->truncated};
	const uint64_t hash = hash_bytes(&key, sizeof(key));
	struct table_walk walk;

	for (uint32_t id = table_first(&gatherer->stack_ids, hash, &walk); id != TABLE_NONE;
	     id = table_next(&gatherer->stack_ids, &walk))
		if (memcmp(&gatherer->stacks.items[id].key, &key, sizeof(key)) == 0)
			return gatherer->stacks.items[id].stack;
	table_add(&gatherer->stack_ids, hash, (uint32_t)gatherer->stacks.count);
	vec_push(&gatherer->stacks,
		 (struct known_stack){key, intern_stack(gatherer, sheet, bucket, &key)});
	return vec_last(&gatherer->stacks).stack;
}

void flame_add(struct flame *flame, const struct flame_source *source)
{
	const struct profile *profile = source->profile;
	scoped(gatherer) struct gatherer gatherer = {
		flame, source, xcalloc(profile->places.count, sizeof(uint32_t)),
		xcalloc(profile->places.count, sizeof(uint32_t)),
		xcalloc(profile->tasks.count, sizeof(struct known_task))};

	vec_each(sheet, &profile->sheets) {
		const struct buckets buckets = sheet_buckets(profile, sheet, source->event);

		gatherer.stacks.count = 0;
		table_destroy(&gatherer.stack_ids);
		vec_reserve(&flame->cells, flame->cells.count + buckets.count);
		vec_each(bucket, &buckets) {
			if (source->is_chosen && !source->is_chosen[bucket->own])
				continue;

			const struct known_task *task = see_task(&gatherer, bucket->task);
			const uint32_t stack = stack_of(&gatherer, sheet, bucket, task->command);

			vec_push(&flame->cells, (struct flame_cell){stack, task->slot, task->thread,
								    line_at(&gatherer, bucket->own),
								    bucket->tally});
			tally_add(&flame->total, bucket->tally);
		}
	}
}

COMPARISON(by_name, struct flame_function)
{
	return compare_functions(a, b);
}

COMPARISON(by_id, struct flame_thread)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

COMPARISON(by_labels, struct labelled_stack)
{
	return labelled_stack_compare(a, b);
}

static void renumber_functions(struct flame *flame)
{
	scoped(memory) uint32_t *ranks = vec_sort_ranked(&flame->functions, by_name);

	vec_each(stack, &flame->stacks.all)
		for (uint32_t i = 0; i < stack->depth - TAIL_LABELS + TAIL_STATE; i++)
			if (stack->labels[i] != END_MARK)
				stack->labels[i] = ranks[stack->labels[i] - 1] + 1;
}

static void renumber_cells(struct flame *flame)
{
	scoped(memory) uint32_t *stacks = vec_sort_ranked(&flame->stacks.all, by_labels);
	scoped(memory) uint32_t *threads = vec_sort_ranked(&flame->threads, by_id);
	scoped(memory) uint32_t *lines = hot_lines_sort(&flame->lines);

	vec_each(cell, &flame->cells) {
		cell->stack = stacks[cell->stack];
		cell->thread = flame->threads.count ? threads[cell->thread] : cell->thread;
		cell->line = cell->line ? lines[cell->line - 1] + 1 : 0;
	}
}

/* The sort is stable, so the second decides, and the first settles its ties. */
static void merge_cells(struct flame *flame)
{
	const size_t count = flame->cells.count;
	scoped(memory) struct flame_cell *cells = flame->cells.items;
	scoped(memory) struct keyed *order = xreallocarray(NULL, 2 * count, sizeof(*order));
	const uint64_t lines = flame->lines.all.count + 1;
	uint64_t slots = 0;

	for (uint32_t i = 0; i < count; i++) {
		order[i] = (struct keyed){cells[i].thread * lines + cells[i].line, i};
		slots = MAX(slots, (uint64_t)cells[i].slot + 1);
	}
	keyed_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = cells[order[i].index].stack * slots + cells[order[i].index].slot;
	keyed_sort(order, order + count, count);
	flame->cells = (__typeof__(flame->cells)){};
	vec_reserve(&flame->cells, count);
	for (size_t i = 0; i < count; i++) {
		const struct flame_cell *cell = &cells[order[i].index];

		if (i && order[i].key == order[i - 1].key &&
		    cell->thread == vec_last(&flame->cells).thread &&
		    cell->line == vec_last(&flame->cells).line)
			tally_add(&vec_last(&flame->cells).tally, cell->tally);
		else
			vec_push(&flame->cells, *cell);
	}
}

void flame_finish(struct flame *flame)
{
	renumber_functions(flame);
	renumber_cells(flame);
	merge_cells(flame);
}

struct flame_stack flame_stack(const struct flame *flame, uint32_t index)
{
	const struct labelled_stack *stack = &flame->stacks.all.items[index];
	const uint32_t depth = stack->depth - TAIL_LABELS;

	return (struct flame_stack){stack->labels, depth, stack->labels[depth + TAIL_OWN],
				    (enum paint)stack->labels[depth + TAIL_STATE]};
}

void flame_destroy(struct flame *flame)
{
	vec_free(&flame->functions);
	vec_free(&flame->threads);
	vec_free(&flame->cells);
	stack_set_destroy(&flame->stacks);
	hot_lines_destroy(&flame->lines);
	table_destroy(&flame->function_ids);
	table_destroy(&flame->thread_ids);
}
