/*
 * A query is what the user has asked to see, as a plain value that means the same in any picture.
 * A projection is its answer from one picture: the rows, in order.
 */
#pragma once

#include "report/tui/picture.h"
#include "report/views/table/table.h"

#define MAX_KEYS 16
#define MAX_TYPED_BYTES 256

enum task_zoom {
	ZOOM_NO_TASK,
	ZOOM_COMMAND,
	ZOOM_PROCESS,
	ZOOM_THREAD,
};

struct zoom {
	enum task_zoom task;
	uint32_t id;		      /* of the process or thread */
	char comm[MAX_TYPED_BYTES];   /* the command; or of those, a name to show */
	char binary[MAX_TYPED_BYTES]; /* a short name; empty: all */
	uint64_t from_time, to_time;  /* the second is past the end; 0: all */
};

struct query {
	uint32_t edition;	      /* counts its changes */
	struct table_options options; /* but for the keys */
	const struct sort_key *keys[MAX_KEYS];
	size_t key_count;
	uint32_t table; /* among those of the events; TABLE_NONE: the first that has samples */
	uint32_t lead;	/* the event of a group that comes first, and so ranks the rows */
	struct zoom zoom;
	char search[MAX_TYPED_BYTES];
};

struct projection {
	const struct picture *picture;
	struct query query;
	struct table_list tables;
	uint32_t table;		    /* TABLE_NONE if the picture has no event */
	bool *tasks;		    /* by task: is it in the zoom? */
	struct histogram histogram; /* its totals are what the percentages are of */
	u32_vec rows;		    /* its entries that the search and the limit leave */
	struct tally shown;	    /* the own samples of those, in the first column */
	bool has_stacks;
};

/* False if they are too many. */
bool query_set_keys(struct query *query, const sort_key_vec *keys);
bool zoom_has_task(const struct zoom *zoom, const struct task *task);

/* Any thread may make one. */
struct projection *projection_new(const struct picture *picture, const struct query *query);
void projection_ask(struct projection *projection, const struct query *query);
/* The same for a query that differs only in its search, its limit or how it shows figures. */
void projection_narrow(struct projection *projection, const struct query *query);
void projection_free(struct projection *projection);

/* The same in any picture, for a row that reads the same. */
uint64_t projection_row_id(const struct projection *projection, uint32_t entry,
			   struct out *scratch);
/* Whatever the case. An empty search matches nothing. */
bool search_matches(const char *search, const char *text);

static inline const struct profile_event *projection_event(const struct projection *projection,
							   size_t column)
{
	return &projection->picture->profile.events
			.items[projection->histogram.columns.items[column]];
}

static inline double projection_percent(const struct projection *projection, uint64_t period)
{
	return percent_of(period, projection->histogram.totals.items->period);
}
