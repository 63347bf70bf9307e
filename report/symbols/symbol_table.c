#include "report/symbols/symbol_table.h"

#include "base/cleanup.h"

#define DIGIT_BITS 11
/* How far back a symbol that encloses the nearest one is looked for. */
#define MAX_NESTED 8

struct keyed {
	uint64_t key;
	size_t index;
};

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
			  unsigned int shift)
{
	uint32_t next[BIT(DIGIT_BITS) + 1] = {};
	const uint64_t mask = BIT(DIGIT_BITS) - 1;

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift & mask) + 1]++;
	for (size_t digit = 1; digit <= mask; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[from[i].key >> shift & mask]++] = from[i];
}

/* A radix sort, which skips the digits that all addresses share. */
void symbol_table_sort(struct symbol_table *table)
{
	const struct symbol *symbols = table->all.items;
	size_t count = table->all.count;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= symbols[i].start ^ symbols[0].start;
		sorted &= symbols[i - 1].start <= symbols[i].start;
	}
	if (sorted)
		return;

	scoped(memory) struct keyed *both = xreallocarray(NULL, 2 * count, sizeof(*both));
	struct keyed *from = both, *to = both + count;
	struct symbol *result = xreallocarray(NULL, count, sizeof(*result));

	for (size_t i = 0; i < count; i++)
		from[i] = (struct keyed){symbols[i].start, i};
	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct keyed *filled = to;

		if (!(varying >> shift & (BIT(DIGIT_BITS) - 1)))
			continue;
		sort_by_digit(from, to, count, shift);
		to = from;
		from = filled;
	}
	for (size_t i = 0; i < count; i++)
		result[i] = symbols[from[i].index];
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

struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address, struct names *names)
{
	size_t left = vec_count_up_to(&table->all, start, address);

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
