#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t room = MAX(MAX(wanted, *capacity * 2), 4);
	void *grown = reallocarray(items, room, item_size);

	if (!grown)
		return items;
	*capacity = room;
	return prefer_huge_pages(grown, room * item_size);
}

void strings_destroy(string_vec *strings)
{
	vec_each(string, strings)
		free(*string);
	vec_free(strings);
}
