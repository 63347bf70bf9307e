#include "report/resolver.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/symbols/source.h"

static struct location *intern(struct resolver *resolver, struct binary *binary, uint64_t offset)
{
	uint64_t address;
	/* A JIT may put other code at the same address, so there the name is part of the place. */
	const struct symbol *symbol =
		binary->is.kind == BINARY_JIT
			? binary_symbol(&resolver->binaries, binary, offset, &address)
			: NULL;
	uint64_t key = offset ^ (uint64_t)binary->index << 40 ^
		       (symbol ? (uint64_t)symbol->name->id << 20 : 0);
	struct table_walk walk;

	for (uint32_t i = table_first(&resolver->by_place, key, &walk); i != TABLE_NONE;
	     i = table_next(&resolver->by_place, &walk)) {
		struct location *known = resolver->locations.items[i];

		if (known->binary == binary && known->offset == offset)
			return known;
	}

	struct location *location = arena_new(&resolver->arena, struct location);

	symbol = binary_symbol(&resolver->binaries, binary, offset, &location->address);
	location->binary = binary;
	location->offset = offset;
	location->function = symbol ? symbol->name : NULL;
	location->function_offset = symbol ? location->address - symbol->start : 0;
	table_add(&resolver->by_place, key, (uint32_t)resolver->locations.count);
	vec_push(&resolver->locations, location);
	return location;
}

struct location *resolver_miss(struct resolver *resolver, struct machine *machine,
			       struct space *space, uint64_t address, uint64_t time)
{
	const struct map *map = maps_find(&space->maps, address);
	bool is_kernel = space == &machine->kernel;
	struct binary *binary = !map ? NULL : map->binary ?: machine_jit(machine, space);

	if (binary && binary->is.kind == BINARY_JIT)
		binary->jit.time = time;

	struct location *location = binary ? intern(resolver, binary, address - map->base)
					   : &resolver->unmapped[is_kernel];

	location->is_kernel = is_kernel;
	if (!binary || binary->is.kind != BINARY_JIT ||
	    (location->function && !binary->jit.is_timed))
		*resolver_slot(resolver, address) =
			(struct cached_location){address, space->version, location};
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
	location->inline_count = (uint32_t)frames.count;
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

void resolver_destroy(struct resolver *resolver)
{
	binaries_destroy(&resolver->binaries);
	arena_destroy(&resolver->arena);
	table_destroy(&resolver->by_place);
	vec_free(&resolver->locations);
}
