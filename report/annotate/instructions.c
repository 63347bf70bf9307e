/* A sweep through a function's bytes, as objdump makes it, which loses no sample on the way. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "report/annotate/rows.h"

/* Of what a symbol claims. No compiler makes a function that is larger. */
#define MAX_CODE_BYTES (16 * MIB)
#define PADDING_BYTES 16

struct sweep {
	struct listing *listing;
	const struct code *code;
	struct decoder *decoder;
	const uint8_t *bytes;
	size_t size;
	const struct spot *spot, *spots_end; /* those that no row has yet */
	struct out text;
};

COMPARISON(by_address, struct spot)
{
	return COMPARE(a->address, b->address);
}

/* A symbol without a size takes in the padding after it, of which the kernel has megabytes. */
static size_t without_padding(const uint8_t *bytes, size_t size, size_t last_sampled)
{
	const uint8_t breakpoint = 0xcc;

	for (size_t at = last_sampled + 1, run = 0; at < size; at++) {
		run = bytes[at] == bytes[at - 1] && (!bytes[at] || bytes[at] == breakpoint)
			      ? run + 1
			      : 0;
		/* Some of the run may be the end of an instruction. */
		if (run == 2 * PADDING_BYTES)
			return at - PADDING_BYTES;
	}
	return size;
}

static void add_reference(struct sweep *sweep, const struct instruction *instruction,
			  struct listing_row *row)
{
	const struct code_target target =
		code_print_reference(sweep->code, instruction, &sweep->text);

	if (instruction->reference == REFERS_TO_CODE && row->flow != FLOW_ON)
		row->destination = instruction->referred;
	if (row->flow != FLOW_CALL && row->destination &&
	    row->destination - sweep->listing->start < sweep->size)
		return;
	row->target = target.name;
	row->target_binary = target.binary;
	row->target_address = target.address;
}

static void take_samples(struct sweep *sweep, uint64_t address, struct listing_row *row)
{
	struct listing *listing = sweep->listing;

	if (sweep->spot == sweep->spots_end || sweep->spot->address != address)
		return;

	struct tally *tallies =
		arena_alloc(&listing->arena, listing->columns.count * sizeof(*tallies));

	for (; sweep->spot < sweep->spots_end && sweep->spot->address == address; sweep->spot++)
		tally_add(&tallies[sweep->spot->column], sweep->spot->tally);
	for (size_t i = 0; i < listing->columns.count; i++) {
		tally_add(&listing->columns.items[i].total, tallies[i]);
		row->heat += heat_of(listing->columns.items[i].event, tallies[i]);
	}
	row->tallies = tallies;
}

/* `address` is as the spots have it. Returns the instruction's size. */
static uint32_t add_row(struct sweep *sweep, uint64_t address, bool is_inside)
{
	const uint64_t offset = address - sweep->code->start;
	struct listing_row row = {.kind = LISTING_INSTRUCTION,
				  .text = "",
				  .address = address + sweep->code->shift,
				  .target_row = NO_ROW};

	if (offset < sweep->size) {
		struct instruction instruction;

		decoder_read(sweep->decoder, sweep->bytes + offset, sweep->size - offset,
			     row.address, &instruction);
		row.bytes = sweep->bytes + offset;
		row.size_bytes = instruction.size_bytes;
		row.flow = instruction.flow;
		row.is_inside = is_inside;
		sweep->text.size = 0;
		out_str(&sweep->text, instruction.text);
		add_reference(sweep, &instruction, &row);
		row.text = listing_keep(sweep->listing, out_text(&sweep->text));
	}
	take_samples(sweep, address, &row);
	vec_push(&sweep->listing->rows, row);
	return row.size_bytes;
}

/* Returns how many rows that took. */
static size_t add_sampled_before(struct sweep *sweep, uint64_t end)
{
	size_t count = 0;

	for (; sweep->spot < sweep->spots_end && sweep->spot->address < end; count++)
		add_row(sweep, sweep->spot->address, true);
	return count;
}

void listing_add_instructions(struct listing *listing, struct code *code,
			      const struct sampled_function *function, struct decoder *decoder)
{
	const size_t count = function->spots.count;
	const size_t room = decoder ? (size_t)MIN(code->size_bytes, MAX_CODE_BYTES) : 0;
	scoped(memory) struct spot *spots = xreallocarray(NULL, count, sizeof(*spots));
	uint8_t *bytes = arena_alloc(&listing->arena, room + 1);
	struct sweep sweep = {
		listing, code,	       decoder, bytes, code_read(code, code->start, bytes, room),
		spots,	 spots + count};
	size_t inside = 0;

	qsort(memcpy(spots, function->spots.items, count * sizeof(*spots)), count, sizeof(*spots),
	      by_address);
	if (decoder && sweep.size < code->size_bytes)
		listing_note(listing, "only %zu of its %" PRIu64 " bytes could be read", sweep.size,
			     code->size_bytes);
	if (code->is_unsized)
		sweep.size = without_padding(bytes, sweep.size,
					     excess(spots[count - 1].address, code->start));
	add_sampled_before(&sweep, code->start);
	for (uint64_t offset = 0; offset < sweep.size;) {
		offset += add_row(&sweep, code->start + offset, false);
		inside += add_sampled_before(&sweep, code->start + offset);
	}
	while (sweep.spot < sweep.spots_end)
		add_row(&sweep, sweep.spot->address, false);
	if (inside)
		listing_note(
			listing,
			"%zu sampled address%s inside another instruction, and marked so: a jump "
			"skips a prefix, or there is data among the code, or the code was patched",
			inside, inside == 1 ? " is" : "es are");
	out_destroy(&sweep.text);
}
