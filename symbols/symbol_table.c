#include "symbols/symbol_table.h"

#include <stdatomic.h>

#include "base/cleanup.h"
#include "base/sort.h"
#include "base/text.h"

static void sort(struct symbol_table *table)
{
	struct symbol *symbols = table->all.items;
	size_t count = table->all.count, in_order = 1;

	while (in_order < count && symbols[in_order - 1].start <= symbols[in_order].start)
		in_order++;
	if (in_order >= count)
		return;

	scoped(memory) struct keyed *order = xreallocarray(NULL, 2 * count, sizeof(*order));
	struct symbol *result = xreallocarray(NULL, count, sizeof(*result));

	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){symbols[i].start, i};
	keyed_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++)
		result[i] = symbols[order[i].index];
	free(table->all.items);
	table->all.items = result;
	table->all.capacity = count;
}

/* Aliases, of which some has a size. */
struct scope {
	uint64_t start, size;
	uint32_t end_index;
};

static void link_enclosing(struct symbol_table *table)
{
	scoped(memory) VEC(struct scope) open = {};
	struct symbol *symbols = table->all.items;

	for (uint32_t i = 0; i < table->all.count;) {
		struct scope scope = {.start = symbols[i].start};

		while (open.count && scope.start - vec_last(&open).start >= vec_last(&open).size)
			open.count--;
		for (; i < table->all.count && symbols[i].start == scope.start; i++) {
			symbols[i].enclosing = open.count ? vec_last(&open).end_index : 0;
			if (!symbols[i].unsized)
				scope.size = MAX(scope.size, symbols[i].size);
		}
		scope.end_index = i;
		if (scope.size)
			vec_push(&open, scope);
	}
}

static size_t step_of(const struct symbol_table *table, uint64_t address)
{
	return (size_t)MIN(excess(address, table->base) >> table->step_bits,
			   table->steps.count - 2);
}

/* With about one step for each symbol. A few strays, far from the rest, share the outer steps. */
static void index_steps(struct symbol_table *table)
{
	const struct symbol *symbols = table->all.items;
	const size_t count = table->all.count, strays = count / 64;
	const uint64_t span = symbols[count - 1 - strays].start - symbols[strays].start;

	table->base = symbols[strays].start;
	for (table->step_bits = 0; span >> table->step_bits > 2 * count;)
		table->step_bits++;
	table->steps.count = 0;
	vec_extend(&table->steps, (size_t)(span >> table->step_bits) + 2);
	for (size_t i = 0; i < count; i++)
		table->steps.items[step_of(table, symbols[i].start) + 1]++;
	for (size_t step = 1; step < table->steps.count; step++)
		table->steps.items[step] += table->steps.items[step - 1];
}

void symbol_table_seal(struct symbol_table *table)
{
	table->all.count = MIN(table->all.count, MAX_SYMBOLS);
	if (!table->all.count)
		return;
	sort(table);
	link_enclosing(table);
	index_steps(table);
}

const struct name *symbol_name(const struct symbol *symbol, struct names *names)
{
	struct symbol *memo = (struct symbol *)symbol;
	const struct name *name = atomic_load_explicit(&memo->name, memory_order_acquire);

	if (likely(name))
		return name;
	name = names_demangle(names, symbol->mangled);
	if (symbol->is_stub)
		name = names_format(names, "%s@plt", name->raw);
	atomic_store_explicit(&memo->name, name, memory_order_release);
	return name;
}

/* Above 0 if `a` is the better name for their address. This order gives the names perf shows. */
static int compare_aliases(const struct symbol *a, const struct symbol *b, struct names *names)
{
	int by_kind = COMPARE(a->is_stub, b->is_stub) ?: COMPARE(b->unsized, a->unsized)
		?: COMPARE(a->binding, b->binding);

	if (by_kind)
		return by_kind;

	const struct name *a_name = symbol_name(a, names), *b_name = symbol_name(b, names);

	if (a_name == b_name)
		return 0;
	return COMPARE(strspn(b_name->raw, "_"), strspn(a_name->raw, "_"))
		       ?: COMPARE(a_name->length, b_name->length);
}

static size_t count_up_to(const struct symbol_table *table, uint64_t address)
{
	const uint32_t *step = &table->steps.items[step_of(table, address)];
	const struct symbol *first = table->all.items + step[0];
	size_t count = step[1] - step[0];

	for (size_t half; (half = count / 2); count -= half)
		first += first[half].start <= address ? half : 0;
	return (size_t)(first - table->all.items) + (count && first->start <= address);
}

const struct symbol *symbol_table_next(const struct symbol_table *table, uint64_t address)
{
	const size_t count = table->all.count ? count_up_to(table, address) : 0;

	return count < table->all.count ? &table->all.items[count] : NULL;
}

void symbol_table_expect(const struct symbol_table *table, uint64_t address)
{
	if (!table->all.count)
		return;

	const uint32_t before = table->steps.items[step_of(table, address)];

	__builtin_prefetch(&table->all.items[excess(before, 2)]);
	__builtin_prefetch(&table->all.items[before]);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address,
				       struct names *names)
{
	size_t left = table->all.count ? count_up_to(table, address) : 0;

	for (bool is_nearest = true; left; is_nearest = false) {
		const struct symbol *best = &table->all.items[--left];

		for (; left && table->all.items[left - 1].start == best->start; left--) {
			const struct symbol *earlier = &table->all.items[left - 1];

			if (!table->last_alias_wins && compare_aliases(earlier, best, names) >= 0)
				best = earlier;
		}
		if (address - best->start < best->size && (is_nearest || !best->unsized))
			return best;
		left = best->enclosing;
	}
	return NULL;
}

static struct symbol without_name(const struct symbol *symbol)
{
	return (struct symbol){.mangled = symbol->mangled,
			       .binding = symbol->binding,
			       .unsized = symbol->unsized,
			       .is_stub = symbol->is_stub};
}

static const struct symbol *usual_alias(const struct symbol_table *table, uint64_t start)
{
	scoped(names) struct names usual = {.lock = PTHREAD_MUTEX_INITIALIZER};
	size_t left = count_up_to(table, start);
	const struct symbol *best = &table->all.items[--left];

	for (; !table->last_alias_wins && left && table->all.items[left - 1].start == start;
	     left--) {
		struct symbol earlier = without_name(&table->all.items[left - 1]),
			      later = without_name(best);

		if (compare_aliases(&earlier, &later, &usual) >= 0)
			best = &table->all.items[left - 1];
	}
	return best;
}

const struct name *symbol_linkage(const struct symbol *symbol, const struct symbol_table *table,
				  struct names *names)
{
	if (table && (names->style.is_short || names->style.is_mangled))
		symbol = usual_alias(table, symbol->start);
	if (symbol->is_stub)
		return names_format(names, "%s@plt", symbol->mangled);

	const struct name *shown = symbol_name(symbol, names);

	return equal(shown->raw, symbol->mangled) ? shown : names_intern(names, symbol->mangled);
}

void symbol_table_destroy(struct symbol_table *table)
{
	vec_free(&table->all);
	vec_free(&table->steps);
}
