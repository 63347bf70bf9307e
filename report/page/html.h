/*
 * Writes the page: its markup, its style, its script and its data, as one file. The data is an
 * object of JSON, in which the bulk of the flames is two strings of base64 of gzip:
 *
 * - "tables" is JSON again: for each flame its functions, threads and lines.
 * - "numbers" is varints: for each flame its stacks, and then its cells, a column at a time.
 *
 * script/data.js reads them. Nothing else does, so they may change with it.
 */
#pragma once

#include "base/json.h"
#include "report/page/caveats.h"
#include "report/page/changes.h"

struct html_page {
	struct json data; /* an open object, to which the caller adds */
	struct names *names;
	struct out tables, numbers;
	struct json tables_json;
};

/* Writes up to the data, and in that the caveats. `page` must not be moved. */
void html_page_open(struct html_page *page, const char *title, const struct caveats *caveats,
		    bool is_wall, struct names *names, struct out *out);
/* Opens an element of the array "events", to which the caller adds. */
void html_page_begin_event(struct html_page *page, const char *name, bool is_clock,
			   const struct balance *balance);
/* Closes it. `changes` is NULL but in a comparison. */
void html_page_end_event(struct html_page *page, const struct flame *flame,
			 const struct flame_changes *changes);
void html_page_finish(struct html_page *page);
void html_page_destroy(struct html_page *page);
