#include "report/symbols/symbol_table.h"

#include "base/cleanup.h"
#include "base/sort.h"

/* How far back a symbol that encloses the nearest one is looked for. */
#define MAX_NESTED 8

void symbol_table_sort(struct symbol_table *table)
{
	const struct symbol *symbols = table->all.items;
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

const struct name *symbol_name(struct symbol *symbol, struct names *names)
{
	if (!symbol->name) {
		symbol->name = names_demangle(names, symbol->mangled);
		if (symbol->is_stub)
			symbol->name = names_format(names, "%s@plt", symbol->name->raw);
	}
	return symbol->name;
}

/* Above 0 if `a` is the better name for their address. This order gives the names perf shows. */
static int compare_aliases(struct symbol *a, struct symbol *b, struct names *names)
{
	const char *a_name = symbol_name(a, names)->raw, *b_name = symbol_name(b, names)->raw;

	return COMPARE(a->is_stub, b->is_stub) ?: COMPARE(b->unsized, a->unsized)
		?: COMPARE(a->binding, b->binding)
		?: COMPARE(strspn(b_name, "_"), strspn(a_name, "_"))
		?: COMPARE(strlen(a_name), strlen(b_name));
}

/* Without a branch to mispredict, and with both of the next candidates on their way. */
static size_t count_up_to(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *first = table->all.items;
	size_t count = table->all.count;

	for (size_t half; (half = count / 2); count -= half) {
		__builtin_prefetch(first + half / 2);
		__builtin_prefetch(first + half + half / 2);
		first += first[half].start <= address ? half : 0;
	}
	return count ? (size_t)(first - table->all.items) + (first->start <= address) : 0;
}

struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address, struct names *names)
{
	size_t left = count_up_to(table, address);

	for (int nested = 0; left && nested < MAX_NESTED; nested++) {
		struct symbol *best = &table->all.items[--left];

		for (; left && table->all.items[left - 1].start == best->start; left--) {
			struct symbol *earlier = &table->all.items[left - 1];

			if (!table->last_alias_wins && compare_aliases(earlier, best, names) >= 0)
				best = earlier;
		}
		if (address < best->end && !(best->unsized && nested)) {
			symbol_name(best, names);
			return best;
		}
	}
	return NULL;
}
