#include "report/resolver.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/symbols/source.h"

#define FIRST_SLOT_BITS 12
#define SEGMENT_BYTES BIT(32)

static void resize(struct resolver *resolver, unsigned int bits)
{
	scoped(memory) struct keyed_location *old = resolver->slots;
	size_t old_count = resolver->slot_count;

	resolver->slot_count = BIT(bits);
	resolver->slot_shift = 64 - bits;
	resolver->slots = xcalloc(resolver->slot_count, sizeof(*old));
	for (size_t i = 0; i < old_count; i++)
		if (old[i].location)
			*resolver_slot(resolver, old[i].key) = old[i];
}

struct resolver *resolver_new(void)
{
	struct resolver *resolver = xnew(struct resolver);

	resolver->unmapped[1].is_kernel = true;
	resize(resolver, FIRST_SLOT_BITS);
	return resolver;
}

/* Never 0. `upper` tells apart the places whose offsets end in the same 32 bits. */
static uint64_t key_of(struct resolver *resolver, const struct binary *binary, uint32_t upper,
		       uint64_t offset)
{
	uint64_t segment = (uint64_t)binary->index << 32 | upper;

	if (table_get(&resolver->segments, segment) == TABLE_NONE)
		table_add(&resolver->segments, segment, (uint32_t)resolver->segments.count + 1);
	return table_get(&resolver->segments, segment) * SEGMENT_BYTES + offset % SEGMENT_BYTES;
}

static struct location *intern(struct resolver *resolver, uint64_t key, struct binary *binary,
			       uint64_t offset)
{
	if (resolver->location_count >= resolver->slot_count / 2)
		resize(resolver, 64 - resolver->slot_shift + 2);

	struct keyed_location *slot = resolver_slot(resolver, key);

	if (slot->location)
		return slot->location;

	struct location *location = arena_new(&resolver->arena, struct location);
	const struct symbol *symbol =
		binary_symbol(&resolver->binaries, binary, offset, &location->address);

	location->binary = binary;
	location->offset = offset;
	location->function = symbol ? symbol->name : NULL;
	location->function_offset = symbol ? (uint32_t)(location->address - symbol->start) : 0;
	*slot = (struct keyed_location){key, location};
	resolver->location_count++;
	return location;
}

/* A JIT may put other code at the same address, so there the name is part of the place. */
static struct location *intern_jit(struct resolver *resolver, struct binary *binary,
				   uint64_t offset, uint64_t time)
{
	uint64_t address;

	binary->jit.time = time;

	const struct symbol *symbol = binary_symbol(&resolver->binaries, binary, offset, &address);
	uint32_t upper = (uint32_t)hash_mix(
		offset / SEGMENT_BYTES, symbol ? (uint64_t)symbol->name->id << 32 | BIT(31) : 0);

	for (;; upper++) {
		struct location *location =
			intern(resolver, key_of(resolver, binary, upper, offset), binary, offset);

		if (location->offset == offset &&
		    location->function == (symbol ? symbol->name : NULL))
			return location;
	}
}

struct location *resolver_miss(struct resolver *resolver, struct machine *machine,
			       struct space *space, uint64_t address, uint64_t time)
{
	const struct map *map = maps_find(&space->maps, address);
	bool is_kernel = space == &machine->kernel;

	if (!map)
		return &resolver->unmapped[is_kernel];

	uint64_t offset = address - map->base, into_segment = offset % SEGMENT_BYTES;

	if (!map->binary)
		return intern_jit(resolver, machine_jit(machine, space), offset, time);

	if (resolver->merges_data && map->binary->is.kind == BINARY_DATA)
		return intern(resolver, key_of(resolver, map->binary, 0, 0), map->binary, 0);

	uint64_t key = key_of(resolver, map->binary, (uint32_t)(offset / SEGMENT_BYTES), offset);
	uint64_t before = MIN(address - map->start, into_segment),
		 after = MIN(map->end - address, SEGMENT_BYTES - into_segment);
	struct location *location = intern(resolver, key, map->binary, offset);

	*resolver_region(resolver, space, address) =
		(struct region){space->version, address - before, before + after, key - address};
	location->is_kernel = is_kernel;
	return location;
}

static void set_line(struct resolver *resolver, struct location *location,
		     const struct source_frame *frame)
{
	location->has_line = true;
	location->source_line = frame->line;
	location->source_file =
		frame->file ? names_intern(&resolver->binaries.names, frame->file) : NULL;
}

bool resolver_line(struct resolver *resolver, struct location *location)
{
	struct source_frame frame = {};

	if (!location->has_line && location->binary &&
	    source_line(&resolver->binaries, location->binary, location->address, &frame))
		set_line(resolver, location, &frame);
	location->has_line = true;
	return location->source_file != NULL;
}

void resolver_inlines(struct resolver *resolver, struct location *location)
{
	scoped(memory) source_frame_vec frames = {};

	location->has_inlines = true;
	if (!location->function)
		return;
	source_frames(&resolver->binaries, location->binary, location->address,
		      resolver->inlines_need_lines, &frames);
	if (frames.count == 1 &&
	    (!frames.items->function || frames.items->function == location->function))
		return;
	location->inline_count = (uint16_t)MIN(frames.count, UINT16_MAX);
	location->inlines = arena_alloc(&resolver->arena, frames.count * sizeof(*location));
	for (size_t i = 0; i < frames.count; i++) {
		struct location *level = &location->inlines[i];

		*level = (struct location){.binary = location->binary,
					   .function =
						   frames.items[i].function ?: location->function,
					   .function_offset = location->function_offset,
					   .offset = location->offset,
					   .address = location->address};
		level->is_inlined = level->function != location->function;
		set_line(resolver, level, &frames.items[i]);
	}
}

void resolver_print_line(struct resolver *resolver, struct location *location, struct out *out)
{
	if (resolver_line(resolver, location)) {
		out_str(out, base_name(location->source_file->text));
		out_char(out, ':');
		out_i64(out, location->source_line, 0);
	} else if (location->binary) {
		out_name(out, location->binary->short_name);
		out_char(out, '[');
		out_hex(out, location->address, 0);
		out_char(out, ']');
	} else {
		out_str(out, "??:0");
	}
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	binaries_destroy(&resolver->binaries);
	arena_destroy(&resolver->arena);
	table_destroy(&resolver->segments);
	free(resolver->slots);
	free(resolver);
}
