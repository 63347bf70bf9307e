#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/annotate/rows.h"

const char *listing_keep(struct listing *listing, const char *text)
{
	const size_t length = strlen(text);
	scoped(out) struct out safe = {};

	if (printable_prefix(text, length) == length)
		return arena_strndup(&listing->arena, text, length);
	out_safe(&safe, text, length);
	return arena_strndup(&listing->arena, out_text(&safe), safe.size);
}

void listing_note(struct listing *listing, const char *format, ...)
{
	scoped(memory) char *text = xformat_arguments(format);

	vec_push(&listing->notes, listing_keep(listing, text));
}

struct heated_row {
	double heat;
	uint32_t row;
};

COMPARISON(by_heat, struct heated_row)
{
	return COMPARE(b->heat, a->heat) ?: COMPARE(a->row, b->row);
}

static void rank_rows(struct listing *listing)
{
	scoped(memory) VEC(struct heated_row) order = {};

	vec_each(row, &listing->rows)
		if (row->tallies)
			vec_push(&order, (struct heated_row){
						 row->heat, (uint32_t)(row - listing->rows.items)});
	vec_sort(&order, by_heat);
	vec_each(each, &order)
		vec_push(&listing->hottest, each->row);
}

COMPARISON(by_line_heat, struct listing_line)
{
	return COMPARE(b->heat, a->heat) ?: COMPARE(a->row, b->row);
}

static void rank_lines(struct listing *listing)
{
	scoped(table) struct table known = {};

	vec_each(index, &listing->hottest) {
		const struct listing_row *row = &listing->rows.items[*index];

		if (!row->line.file)
			continue;

		const uint64_t key =
			(uint64_t)row->line.file->id << 32 | (uint32_t)row->line.number;

		if (table_get(&known, key) == TABLE_NONE) {
			table_add(&known, key, (uint32_t)listing->lines.count);
			vec_push(&listing->lines,
				 (struct listing_line){*index,
						       arena_alloc(&listing->arena,
								   listing->columns.count *
									   sizeof(struct tally))});
		}

		struct listing_line *line = &listing->lines.items[table_get(&known, key)];

		line->heat += row->heat;
		for (size_t i = 0; i < listing->columns.count; i++)
			tally_add(&line->tallies[i], row->tallies[i]);
	}
	vec_sort(&listing->lines, by_line_heat);
}

void listing_kit_destroy(struct listing_kit *kit)
{
	decoders_destroy(&kit->decoders);
	source_files_destroy(&kit->files);
}

void listing_fill(struct listing *listing, const struct sampled_function *function,
		  const struct listing_request *request)
{
	const struct site *site = function->site;
	scoped(listing_kit) struct listing_kit own_kit = {};
	struct listing_kit *kit = request->kit ?: &own_kit;
	struct code code = code_find(code_address_of(site, function->address));
	struct decoder *decoder = decoders_for(&kit->decoders, &code, request->options.syntax);

	*listing = (struct listing){.function = site->function,
				    .signature = site->function ? code_signature(code.at) : NULL,
				    .path = code_path(code.at),
				    .binary = site->binary,
				    .start = function->start + code.shift,
				    .trouble = code.trouble};
	listing->label =
		site->function
			?: names_format(request->profile->names, "0x%" PRIx64, listing->start);
	for (size_t i = 0; i < request->event_count; i++)
		vec_push(&listing->columns,
			 (struct listing_column){
				 &request->profile->events.items[request->events[i]]});
	if (code.trouble)
		listing_note(listing, "only the sampled addresses are shown: %s", code.trouble);
	else if (code.caveat)
		listing_note(listing, "%s", code.caveat);
	listing_add_instructions(listing, &code, function, decoder);
	listing_add_source(listing, &code, &request->options, &kit->files);
	listing_add_arrows(listing);
	rank_rows(listing);
	rank_lines(listing);
}

void listing_destroy(struct listing *listing)
{
	vec_free(&listing->columns);
	vec_free(&listing->notes);
	vec_free(&listing->rows);
	vec_free(&listing->hottest);
	vec_free(&listing->lines);
	vec_free(&listing->files);
	arena_destroy(&listing->arena);
}
