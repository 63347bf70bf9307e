#include "symbols/jit/jit_process.h"

#include "base/text.h"
#include "symbols/image.h"

#define MAX_RANGES 128
#define MAX_GENERATIONS 256

enum jit_runtime jit_runtime_of(const char *path)
{
	const char *name = base_name(path);

	if (starts_with(name, "libjvm.so"))
		return RUNTIME_JVM;
	if (equal(name, "node") || equal(name, "nodejs") || starts_with(name, "libnode.so"))
		return RUNTIME_NODE;
	if (starts_with(name, "python3") || starts_with(name, "libpython3"))
		return RUNTIME_PYTHON;
	return RUNTIME_UNKNOWN;
}

static uint64_t gap_between(struct jit_range a, struct jit_range b)
{
	return MAX(excess(a.start, b.end), excess(b.start, a.end));
}

void jit_ranges_add(jit_range_vec *ranges, struct jit_range range)
{
	struct jit_range *nearest = NULL;

	vec_each(known, ranges)
		if (!nearest || gap_between(*known, range) < gap_between(*nearest, range))
			nearest = known;
	if (!nearest || (gap_between(*nearest, range) && ranges->count < MAX_RANGES))
		vec_push(ranges, range);
	else
		*nearest = (struct jit_range){MIN(nearest->start, range.start),
					      MAX(nearest->end, range.end)};
}

const struct jit_heritage *jit_bequeath(const struct binary *parent, const jit_range_vec *ranges)
{
	const struct jit_heritage *older = parent->is.jit.heritage;
	const size_t size = ranges->count * sizeof(*ranges->items);

	if (!size || (older && older->generations == MAX_GENERATIONS))
		return NULL;
	hold(&parent->image->lock);

	struct jit_heritage *heritage =
		arena_alloc(&parent->image->answers, sizeof(*heritage) + size);

	*heritage = (struct jit_heritage){parent, older ? older->generations + 1 : 1,
					  (uint32_t)ranges->count};
	memcpy(heritage->ranges, ranges->items, size);
	return heritage;
}

bool jit_heritage_has(const struct jit_heritage *heritage, uint64_t address)
{
	for (uint32_t i = 0; heritage && i < heritage->count; i++)
		if (address >= heritage->ranges[i].start && address < heritage->ranges[i].end)
			return true;
	return false;
}
