#include "symbols/names.h"

#include DEMANGLE_HEADER
#include "base/lock.h"
#include "base/text.h"
#include "symbols/short_name.h"

const struct name *names_intern_n(struct names *names, const char *raw, size_t room)
{
	size_t length = strnlen(raw, room);
	uint64_t hash = hash_bytes(raw, length);
	struct table_walk walk;

	hold(&names->lock);
	for (uint32_t id = table_first(&names->by_hash, hash, &walk); id != TABLE_NONE;
	     id = table_next(&names->by_hash, &walk)) {
		const struct name *known = names->all.items[id];

		if (strncmp(known->raw, raw, length) == 0 && !known->raw[length])
			return known;
	}

	struct name *name = arena_new(&names->arena, struct name);

	name->id = (uint32_t)names->all.count;
	name->text = name->raw = arena_strndup(&names->arena, raw, length);
	name->length = (uint32_t)length;
	if (printable_prefix(raw, length) < length) {
		scoped(out) struct out safe = {};

		out_safe(&safe, raw, length);
		name->text = arena_strndup(&names->arena, safe.data, safe.size);
		name->length = (uint32_t)safe.size;
	}
	table_add(&names->by_hash, hash, name->id);
	vec_push(&names->all, name);
	return name;
}

const struct name *names_format(struct names *names, const char *format, ...)
{
	scoped(memory) char *text = xformat_arguments(format);

	return names_intern(names, text);
}

const struct name *names_demangle(struct names *names, const char *mangled)
{
	const bool demangles = !names->style.is_mangled &&
			       (starts_with(mangled, "_Z") || starts_with(mangled, "_R"));
	scoped(memory) char *plain = !demangles ? NULL :
		rust_demangle(mangled, DMGL_NO_OPTS) ?: cplus_demangle_v3(mangled, DMGL_NO_OPTS);
	scoped(out) struct out shortened = {};

	if (!names->style.is_short)
		return names_intern(names, plain ?: mangled);
	short_name_print(&shortened, plain ?: mangled);
	return names_intern(names, out_text(&shortened));
}

COMPARISON(alphabetically, const struct name *)
{
	return strcmp((*a)->raw, (*b)->raw);
}

size_t names_count(struct names *names)
{
	hold(&names->lock);
	return names->all.count;
}

/* Sorts the names that are new, and merges them in from the end. */
static void catch_up(struct names *names)
{
	scoped(memory) name_vec added = {};
	size_t old = names->sorted.count;

	for (size_t i = old; i < names->all.count; i++)
		vec_push(&added, names->all.items[i]);
	vec_sort(&added, alphabetically);
	vec_extend(&names->sorted, names->all.count);
	for (const struct name **sorted = names->sorted.items; added.count;) {
		const size_t to = old + added.count - 1;

		sorted[to] = old && alphabetically_typed(&sorted[old - 1], &vec_last(&added)) > 0
				     ? sorted[--old]
				     : added.items[--added.count];
	}
}

struct alphabet names_sort(struct names *names)
{
	hold(&names->lock);

	struct alphabet alphabet = {.ranks = xcalloc(names->all.count, sizeof(uint32_t))};

	catch_up(names);
	vec_append(&alphabet.sorted, &names->sorted);
	for (uint32_t rank = 0; rank < alphabet.sorted.count; rank++)
		alphabet.ranks[alphabet.sorted.items[rank]->id] = rank;
	return alphabet;
}

void alphabet_destroy(struct alphabet *alphabet)
{
	vec_free(&alphabet->sorted);
	free(alphabet->ranks);
}

void names_destroy(struct names *names)
{
	arena_destroy(&names->arena);
	table_destroy(&names->by_hash);
	vec_free(&names->all);
	vec_free(&names->sorted);
}
