#include "report/page/hot_lines.h"

#include "base/sort.h"

static const struct source_file *find_source(struct line_finder *finder, const struct place *place,
					     const struct name *name)
{
	const struct source_facts facts = debug_info_source(place->site->binary, place->address);
	struct source_file *file = source_files_find(
		&finder->files, finder->names, (struct source_prefix){}, facts.folder, name->raw);
	const enum source_state state = source_file_judge(file, &facts);

	return state == SOURCE_PROVEN || state == SOURCE_PRESUMED ? file : NULL;
}

COMPARISON(by_position, struct hot_line)
{
	const int by_line =
		compare_names(a->is.file, b->is.file) ?: COMPARE(a->is.number, b->is.number);

	return by_line
		       ?: compare_names(a->source ? a->source->path : NULL,
					b->source ? b->source->path : NULL);
}

uint32_t hot_lines_add(struct hot_lines *lines, struct line_finder *finder,
		       const struct place *place)
{
	struct hot_line line = {{place->site->file, place->site->line}};
	const uint64_t hash = hash_mix((uintptr_t)line.is.file, (uint32_t)line.is.number);
	struct table_walk walk;

	if (!place->site->function || !line.is.file || line.is.number <= 0)
		return 0;
	if (!finder->no_source)
		line.source = find_source(finder, place, line.is.file);
	for (uint32_t id = table_first(&lines->ids, hash, &walk); id != TABLE_NONE;
	     id = table_next(&lines->ids, &walk))
		if (by_position_typed(&lines->all.items[id], &line) == 0)
			return id + 1;
	table_add(&lines->ids, hash, (uint32_t)lines->all.count);
	vec_push(&lines->all, line);
	return (uint32_t)lines->all.count;
}

uint32_t *hot_lines_sort(struct hot_lines *lines)
{
	return vec_sort_ranked(&lines->all, by_position);
}

void hot_lines_destroy(struct hot_lines *lines)
{
	vec_free(&lines->all);
	table_destroy(&lines->ids);
}

void line_finder_destroy(struct line_finder *finder)
{
	source_files_destroy(&finder->files);
}
