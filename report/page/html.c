#include "report/page/html.h"

#include "base/cleanup.h"
#include "base/embed.h"
#include "base/text.h"
#include "report/export/gzip.h"
#include "report/export/protobuf.h"
#include "report/page/caption.h"
#include "report/profile/sources.h"

EMBED(page_markup, "report/page/page.html");
EMBED(page_style, "report/page/page.css");
EMBED(page_script, "obj/page.js");

#define HEAD_MARK "<!-- title and style -->"
#define SCRIPTS_MARK "<!-- scripts -->"

static void print_palette(struct json *json)
{
	json_string(json, "ink", INK);
	json_array(json, "paints");
	array_each(kind, paint_kinds) {
		json_object(json, NULL);
		json_string(json, "key", kind->key);
		json_string(json, "legend", kind->legend);
		json_string(json, "colour", kind->colour);
		json_end_object(json);
	}
	json_end_array(json);
}

void html_page_open(struct html_page *page, const char *title, const struct caveats *caveats,
		    bool is_wall, struct names *names, struct out *out)
{
	const char *head = strstr(page_markup, HEAD_MARK), *body = head + strlen(HEAD_MARK);

	*page = (struct html_page){.data = {out}, .names = names, .tables_json = {&page->tables}};
	out_bytes(out, page_markup, (size_t)(head - page_markup));
	out_str(out, "<title>");
	out_markup_str(out, title);
	out_printf(out, " – perfsift</title>\n<style>\n%s</style>", page_style);
	out_bytes(out, body, (size_t)(strstr(body, SCRIPTS_MARK) - body));
	out_str(out, "<script type=\"application/json\" id=\"data\">");

	json_object(&page->data, NULL);
	json_string(&page->data, "title", title);
	caveats_print_json(caveats, &page->data);
	json_bool(&page->data, "is_wall", is_wall);
	json_bool(&page->data, "has_whole_names", names->style.is_whole);
	print_palette(&page->data);
	json_array(&page->tables_json, NULL);
}

/* Stacks are sorted, so each says how many functions it shares with the one before. */
static void pack_stacks(const struct flame *flame, struct out *out)
{
	struct flame_stack before = {};

	for (uint32_t i = 0; i < flame->stacks.all.count; i++) {
		const struct flame_stack stack = flame_stack(flame, i);
		uint32_t shared = 0;

		while (shared < MIN(before.depth, stack.depth) &&
		       before.functions[shared] == stack.functions[shared])
			shared++;
		put_varint(out, shared);
		put_varint(out, stack.depth - shared);
		for (uint32_t at = shared; at < stack.depth; at++)
			put_varint(out, stack.functions[at] - 1);
		put_varint(out, stack.own == stack.functions[stack.depth - 1] ? 0 : stack.own);
		put_varint(out, stack.state);
		before = stack;
	}
}

static void put_step(struct out *out, uint32_t from, uint32_t to)
{
	put_varint(out, to >= from ? 2 * (uint64_t)(to - from) : 2 * (uint64_t)(from - to) - 1);
}

/* Like numbers stand together, and those that change little as steps, which gzip makes small. */
static void pack_cells(const struct flame *flame, struct out *out)
{
	const struct flame_cell *cells = flame->cells.items;
	const size_t count = flame->cells.count;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && cells[end].stack == cells[first].stack)
			end++;
		put_varint(out, end - first);
	}
	for (size_t i = 0; i < count; i++)
		put_varint(out, cells[i].slot - (i && cells[i - 1].stack == cells[i].stack
							 ? cells[i - 1].slot
							 : 0));
	for (size_t i = 0; i < count; i++)
		put_varint(out, cells[i].thread);
	for (size_t i = 0; i < count; i++)
		put_step(out, i ? cells[i - 1].line : 0, cells[i].line);
	for (size_t i = 0; i < count; i++)
		put_varint(out, cells[i].tally.samples);
	for (size_t i = 0; i < count; i++)
		put_varint(out, flame_weight(flame, cells[i].tally));
}

/* [name, short name or null, binary, paint, is inlined] */
static void print_functions(const struct flame *flame, struct json *json)
{
	scoped(out) struct out brief = {};

	json_array(json, "functions");
	vec_each(function, &flame->functions) {
		brief.size = 0;
		flame_function_print_short(function, &brief);
		json_array(json, NULL);
		json_string(json, NULL, function->name->text);
		json_string(json, NULL,
			    equal(out_text(&brief), function->name->text) ? NULL
									  : out_text(&brief));
		json_string(json, NULL, function->binary ? function->binary->text : NULL);
		json_u64(json, NULL, function->paint);
		json_u64(json, NULL, function->is_inlined);
		json_end_array(json);
	}
	json_end_array(json);
}

/* [pid, tid, comm] */
static void print_threads(const struct flame *flame, struct json *json)
{
	json_array(json, "threads");
	vec_each(thread, &flame->threads) {
		json_array(json, NULL);
		json_i64(json, NULL, (int32_t)thread->pid);
		json_i64(json, NULL, (int32_t)thread->tid);
		json_string(json, NULL, thread->comm->text);
		json_end_array(json);
	}
	json_end_array(json);
}

/* [file, number, text or null] */
static void print_lines(const struct flame *flame, const struct names *names, struct json *json)
{
	scoped(out) struct out text = {};

	json_array(json, "lines");
	vec_each(line, &flame->lines.all) {
		text.size = 0;

		const bool has_text = line->source &&
				      source_file_print_line(line->source, line->is.number, &text);

		json_array(json, NULL);
		json_string(json, NULL, shown_path(line->is.file->text, names));
		json_i64(json, NULL, line->is.number);
		json_string(json, NULL, has_text ? out_text(&text) : NULL);
		json_end_array(json);
	}
	json_end_array(json);
}

void html_page_begin_event(struct html_page *page, const char *name, bool is_clock,
			   const struct balance *balance)
{
	json_object(&page->data, NULL);
	json_string(&page->data, "name", name);
	json_bool(&page->data, "is_clock", is_clock);
	json_u64(&page->data, "samples", balance->kept);
	json_u64_or_null(&page->data, "filtered", balance->has_filtered, balance->filtered);
	json_u64_or_null(&page->data, "lost", balance->has_lost, balance->lost);
	json_u64(&page->data, "expired", balance_expired(balance));
}

void html_page_end_event(struct html_page *page, const struct flame *flame,
			 const struct flame_changes *changes)
{
	uint64_t frames = 0;

	for (uint32_t i = 0; i < flame->stacks.all.count; i++)
		frames += flame_stack(flame, i).depth;
	json_bool(&page->data, "has_periods", flame->total.period);
	json_u64(&page->data, "offset", page->numbers.size);
	json_u64(&page->data, "stacks", flame->stacks.all.count);
	json_u64(&page->data, "frames", frames);
	json_u64(&page->data, "cells", flame->cells.count);
	json_end_object(&page->data);

	pack_stacks(flame, &page->numbers);
	pack_cells(flame, &page->numbers);
	json_object(&page->tables_json, NULL);
	print_functions(flame, &page->tables_json);
	print_threads(flame, &page->tables_json);
	print_lines(flame, page->names, &page->tables_json);
	if (changes)
		flame_changes_print_json(changes, &page->tables_json);
	json_end_object(&page->tables_json);
}

static void print_packed(struct json *json, const char *key, const struct out *plain)
{
	scoped(out) struct out packed = {};

	out_gzip(&packed, plain);
	json_base64(json, key, (const uint8_t *)packed.data, packed.size);
}

void html_page_finish(struct html_page *page)
{
	struct out *out = page->data.out;

	json_end_array(&page->tables_json);
	print_packed(&page->data, "tables", &page->tables);
	print_packed(&page->data, "numbers", &page->numbers);
	json_end_object(&page->data);
	out_str(out, "</script>\n<script type=\"module\">\n");
	out_bytes(out, page_script, embedded_size(page_script));
	out_str(out, "</script>");
	out_str(out, strstr(page_markup, SCRIPTS_MARK) + strlen(SCRIPTS_MARK));
}

void html_page_destroy(struct html_page *page)
{
	out_destroy(&page->tables);
	out_destroy(&page->numbers);
}
