/* The source among the instructions: their lines, their inlined functions, and the files' text. */
#include "base/cleanup.h"
#include "base/text.h"
#include "report/annotate/rows.h"
#include "symbols/code/jit_code.h"

/* A heading names this many of the calls that were inlined, from the innermost. */
#define HEADING_CALLS 3

struct weaver {
	struct listing *listing;
	const struct code *code;
	const struct listing_options *options;
	struct source_files *files;
	struct names *names;
	struct table indexes; /* in the listing's files, by name */
	struct out text;
};

static void find_lines(struct listing *listing, const struct code *code)
{
	const struct binary *binary = code->described_by;
	scoped(memory) jit_line_vec of_jit = {};

	if (binary->is.kind == BINARY_JIT && !jit_code_lines(code, &of_jit))
		listing_note(listing,
			     "the source lines that its JIT wrote are garbled, and left out");
	debug_info_spare_crew(binary);
	vec_each(row, &listing->rows) {
		const size_t before = vec_count_up_to(&of_jit, address, row->address);

		if (debug_info_may_exist(binary))
			row->inlines = debug_info_inlines(binary, row->address, true);
		if (row->inlines)
			row->line = row->inlines->levels[0].line;
		else if (before)
			row->line = of_jit.items[before - 1].line;
		/* Line 0 is a compiler's way to say that the code is of none. */
		if (row->line.number <= 0)
			row->line = (struct source_line){};
	}
}

static struct listing_source *source_of(struct weaver *weaver, const struct listing_row *row)
{
	struct listing *listing = weaver->listing;
	const struct name *name = row->line.file;
	const uint32_t known = table_get(&weaver->indexes, name->id);

	if (known != TABLE_NONE)
		return &listing->files.items[known];

	const struct source_facts facts =
		debug_info_source(weaver->code->described_by, row->address);
	struct source_file *file = source_files_find(
		weaver->files, weaver->names, weaver->options->prefix, facts.folder, name->raw);

	table_add(&weaver->indexes, name->id, (uint32_t)listing->files.count);
	vec_push(&listing->files,
		 (struct listing_source){name, file->path, source_file_judge(file, &facts)});
	return &vec_last(&listing->files);
}

static void read_source(struct weaver *weaver, struct listing_row *row)
{
	struct listing_source *source = source_of(weaver, row);

	weaver->text.size = 0;
	if (source->state != SOURCE_MISSING &&
	    !source_file_print_line(source_files_get(weaver->files, source->path), row->line.number,
				    &weaver->text) &&
	    source->state != SOURCE_PROVEN)
		source->state = SOURCE_CHANGED;
	row->source = listing_keep(weaver->listing, out_text(&weaver->text));
}

static void note_files(struct listing *listing)
{
	const struct listing_source *missing = NULL;
	size_t missing_count = 0;

	vec_each(source, &listing->files) {
		if (source->state == SOURCE_CHANGED)
			listing_note(
				listing,
				"%s has changed since the build, so the lines marked ! may be the "
				"wrong ones. Give the folder of that version with --prefix",
				source->path->raw);
		if (source->state == SOURCE_NEWER)
			listing_note(
				listing,
				"%s is newer than the binary. If it has changed since the build, "
				"the lines marked ! may be the wrong ones",
				source->path->raw);
		if (source->state == SOURCE_MISSING && !missing_count++)
			missing = source;
	}
	if (missing)
		listing_note(
			listing,
			"can't read %s%s. Say where the source is with --prefix and --prefix-strip",
			missing->path->raw, missing_count > 1 ? ", nor some other files" : "");
}

static bool same_line(struct source_line a, struct source_line b)
{
	return a.file == b.file && a.number == b.number;
}

static uint32_t depth_of(const struct inlines *inlines)
{
	return inlines ? inlines->count - 1 : 0;
}

static bool same_calls(const struct inlines *a, const struct inlines *b)
{
	if (depth_of(a) != depth_of(b))
		return false;
	for (uint32_t i = 0; i < depth_of(a); i++)
		if (a->levels[i].function != b->levels[i].function ||
		    !same_line(a->levels[i + 1].line, b->levels[i + 1].line))
			return false;
	return true;
}

/* "inner, inlined at a.c:15 in middle, at a.c:23 in outer" */
static const char *heading_of(struct weaver *weaver, const struct inlines *inlines)
{
	const uint32_t depth = depth_of(inlines);
	struct out *text = &weaver->text;

	text->size = 0;
	for (uint32_t i = 0; i <= MIN(depth, HEADING_CALLS); i++) {
		const struct inline_level level =
			depth ? inlines->levels[i] : (struct inline_level){};
		const struct name *function = i == depth ? weaver->listing->label : level.function;

		out_str(text, i == 1 ? ", inlined " : i ? ", " : "");
		if (i && level.line.file)
			out_printf(text, "at %s:%d ",
				   weaver->options->has_full_paths
					   ? level.line.file->text
					   : base_name(level.line.file->text),
				   level.line.number);
		out_printf(text, "%s%s", i ? "in " : "", function ? function->text : "[unknown]");
	}
	if (depth > HEADING_CALLS)
		out_printf(text, ", and %u more", depth - HEADING_CALLS);
	return listing_keep(weaver->listing, out_text(text));
}

static void add_above(struct listing *listing, const struct listing_row *row,
		      enum listing_row_kind kind, const char *text)
{
	vec_push(&listing->rows,
		 (struct listing_row){kind, text, row->address, row->line, row->inlines,
				      .source = row->source, .is_stale = row->is_stale,
				      .target_row = NO_ROW});
}

static void interleave(struct weaver *weaver)
{
	struct listing *listing = weaver->listing;
	const size_t count = listing->rows.count;
	scoped(memory) struct listing_row *instructions = take(listing->rows.items);
	const struct listing_row *above = &(struct listing_row){};

	listing->rows.count = listing->rows.capacity = 0;
	for (struct listing_row *row = instructions; row < instructions + count; above = row++) {
		const bool is_new_call =
			!weaver->options->no_inlines && !same_calls(above->inlines, row->inlines);

		row->is_stale = row->line.file && source_of(weaver, row)->state >= SOURCE_NEWER;
		if (is_new_call)
			add_above(listing, row, LISTING_HEADING, heading_of(weaver, row->inlines));
		if (!same_line(above->line, row->line) || (is_new_call && row->line.file))
			add_above(listing, row, LISTING_SOURCE, row->source);
		vec_push(&listing->rows, *row);
	}
}

void listing_add_source(struct listing *listing, const struct code *code,
			const struct listing_options *options, struct source_files *files)
{
	struct weaver weaver = {listing, code, options, files,
				binaries_names(listing->binary->owner)};

	find_lines(listing, code);
	if (options->no_source)
		return;
	vec_each(row, &listing->rows) {
		if (row != listing->rows.items && same_line(row[-1].line, row->line))
			row->source = row[-1].source;
		else if (row->line.file)
			read_source(&weaver, row);
	}
	interleave(&weaver);
	note_files(listing);
	table_destroy(&weaver.indexes);
	out_destroy(&weaver.text);
}
