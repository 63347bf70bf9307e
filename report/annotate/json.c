/* A listing as a JSON object. docs/annotate.md has its keys. */
#include "base/cleanup.h"
#include "base/text.h"
#include "report/annotate/listing.h"

struct listing_writer {
	const struct listing *listing;
	struct json *json;
	struct out text;
};

static void add_address(struct listing_writer *writer, const char *key, uint64_t address)
{
	writer->text.size = 0;
	out_hex(&writer->text, address, 0);
	json_string(writer->json, key, out_text(&writer->text));
}

static void add_line(struct listing_writer *writer, struct source_line line, bool has_full_path)
{
	writer->text.size = 0;
	if (line.file)
		out_printf(&writer->text, "%s:%d",
			   has_full_path ? line.file->raw : base_name(line.file->raw), line.number);
	json_string(writer->json, "srcline", line.file ? out_text(&writer->text) : NULL);
}

/* `tallies` may be NULL. */
static void add_tallies(const struct listing_writer *writer, const struct tally *tallies)
{
	const struct listing *listing = writer->listing;
	struct json *json = writer->json;
	uint64_t samples = 0;

	for (size_t i = 0; tallies && i < listing->columns.count; i++)
		samples += tallies[i].samples;
	json_u64(json, "samples", samples);
	json_array(json, "events");
	for (size_t i = 0; i < listing->columns.count; i++) {
		json_object(json, NULL);
		json_u64(json, "samples", tallies ? tallies[i].samples : 0);
		json_u64(json, "period", tallies ? tallies[i].period : 0);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_instruction(struct listing_writer *writer, const struct listing_row *row,
			    bool full_paths)
{
	struct json *json = writer->json;

	json_object(json, NULL);
	add_address(writer, "address", row->address);
	json_string(json, "text", row->size_bytes ? row->text : NULL);
	add_tallies(writer, row->tallies);
	add_line(writer, row->line, full_paths);
	json_u64_or_null(json, "size", row->size_bytes, row->size_bytes);
	if (row->is_inside)
		json_bool(json, "inside", true);
	if (row->destination)
		add_address(writer, "target", row->destination);
	if (row->target)
		json_string(json, "target_sym", row->target->raw);
	if (row->inlines && row->inlines->count > 1) {
		const struct inline_level *levels = row->inlines->levels;

		json_array(json, "inlined");
		for (uint32_t i = 0; i + 1 < row->inlines->count; i++) {
			json_object(json, NULL);
			json_string(json, "sym",
				    levels[i].function ? levels[i].function->raw : NULL);
			add_line(writer, levels[i + 1].line, full_paths);
			json_end_object(json);
		}
		json_end_array(json);
	}
	json_end_object(json);
}

static void add_source(struct listing_writer *writer, bool full_paths)
{
	static const char *const states[] = {[SOURCE_MISSING] = "missing",
					     [SOURCE_PRESUMED] = "presumed",
					     [SOURCE_PROVEN] = "proven",
					     [SOURCE_NEWER] = "newer",
					     [SOURCE_CHANGED] = "changed"};
	const struct listing *listing = writer->listing;
	struct json *json = writer->json;

	json_array(json, "sources");
	vec_each(source, &listing->files) {
		json_object(json, NULL);
		json_string(json, "path", source->path->raw);
		json_string(json, "state", states[source->state]);
		json_end_object(json);
	}
	json_end_array(json);
	json_array(json, "lines");
	vec_each(line, &listing->lines) {
		const struct listing_row *row = &listing->rows.items[line->row];

		json_object(json, NULL);
		add_line(writer, row->line, full_paths);
		json_string(json, "text", row->source && *row->source ? row->source : NULL);
		add_tallies(writer, line->tallies);
		json_end_object(json);
	}
	json_end_array(json);
}

void listing_print_json(const struct listing *listing, const struct listing_style *style,
			struct json *json)
{
	scoped(memory) struct tally *totals = xcalloc(listing->columns.count, sizeof(*totals));
	struct listing_writer writer = {listing, json};

	for (size_t i = 0; i < listing->columns.count; i++)
		totals[i] = listing->columns.items[i].total;
	json_object(json, NULL);
	json_string(json, "sym", listing->function ? listing->function->raw : NULL);
	json_string(json, "dso", listing->binary->short_name->raw);
	json_string(json, "path", listing->path->raw);
	if (listing->signature)
		json_string(json, "signature", listing->signature->raw);
	add_address(&writer, "address", listing->start);
	add_tallies(&writer, totals);
	json_array(json, "notes");
	vec_each(note, &listing->notes)
		json_string(json, NULL, *note);
	json_end_array(json);
	add_source(&writer, style->has_full_paths);
	json_array(json, "instructions");
	vec_each(row, &listing->rows)
		if (row->kind == LISTING_INSTRUCTION)
			add_instruction(&writer, row, style->has_full_paths);
	json_end_array(json);
	json_end_object(json);
	out_destroy(&writer.text);
}
