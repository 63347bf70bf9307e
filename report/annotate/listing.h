/*
 * A listing is one function's instructions with their samples, among its source lines. It prints
 * nothing: the text, the JSON and the browser are views of it. It only reads the profile, whose
 * plan must keep the sampled instructions, and it never uses the crew, so any thread may make one.
 *
 * A function whose code can't be had still has a listing: its sampled addresses, and the cause.
 */
#pragma once

#include "base/json.h"
#include "report/annotate/source_files.h"
#include "report/profile/profile.h"
#include "symbols/code/code.h"

#define NO_ROW UINT32_MAX

struct listing_options {
	bool no_source;	 /* only instructions are rows */
	bool no_inlines; /* no headings */
	struct source_prefix prefix;
	enum syntax syntax;
	bool has_full_paths; /* in the headings */
};

/* What one thread keeps from listing to listing, if it makes many. It starts as zero. */
struct listing_kit {
	struct decoders decoders;
	struct source_files files;
};

void listing_kit_destroy(struct listing_kit *kit);

struct listing_request {
	const struct profile *profile;
	const uint32_t *events; /* the columns, as indexes of the profile's */
	size_t event_count;
	const bool *tasks; /* by the profile's task: those that count. NULL: all */
	struct listing_options options;
	const bool *places;	 /* likewise by its place; NULL: all */
	struct listing_kit *kit; /* or NULL */
};

/* The samples of one event at one address. */
struct spot {
	uint64_t address;
	uint32_t column;
	struct tally tally;
};

/*
 * One run of code that a symbol spans, or for want of one an entry of the unwind table. A site may
 * stand for several: if it merges namesakes, if it has no function, or if a JIT replaced its code.
 */
struct sampled_function {
	const struct site *site; /* with `address`: one of its places */
	uint64_t address, start;
	uint64_t samples;    /* of all the columns */
	double heat;	     /* the samples, each weighed by its period against its event's mean */
	double percent;	     /* of all of an event's period, in the column where that is most */
	uint64_t first_seen; /* see struct hit */
	VEC(struct spot) spots;
};

typedef VEC(struct sampled_function) sampled_function_vec;

/* Those with samples that the request counts. The hottest first. */
void sampled_functions_find(sampled_function_vec *functions, const struct listing_request *request);
void sampled_functions_destroy(sampled_function_vec *functions);

enum listing_row_kind {
	LISTING_HEADING, /* what follows is of another inlined function, or of none again */
	LISTING_SOURCE,
	LISTING_INSTRUCTION,
};

/* A source row and a heading have the address, line and inlines of the instruction after them. */
struct listing_row {
	enum listing_row_kind kind;
	const char *text; /* safe on a terminal. Empty where the code or the source is missing. */
	uint64_t address;
	struct source_line line;
	const struct inlines *inlines; /* or NULL */
	const char *gutter;	       /* see listing_print_gutter() */
	const char *source;	       /* the text of its line; or NULL */
	bool is_stale;		       /* that is from a file that may have changed since */

	/* The rest is of instructions. */
	const struct tally *tallies; /* by column; NULL without samples */
	double heat;
	const uint8_t *bytes;
	uint32_t size_bytes; /* 0: the code is missing */
	bool is_inside;	     /* it was sampled, but starts within the instruction before */
	enum flow flow;
	uint64_t destination; /* of a jump or a call that holds it; otherwise 0 */
	uint32_t target_row;  /* of a jump within the function; otherwise NO_ROW */
	/* Of a call, or a jump out of the function; NULL if unknown. Through the PLT, it is the
	 * stub. `target_address` is as the profile's places have it. The binary is NULL for a
	 * function that the loader finds in another file. */
	const struct name *target;
	const struct binary *target_binary;
	uint64_t target_address;
};

struct listing_column {
	const struct profile_event *event;
	struct tally total; /* in this function */
};

/* The samples of one source line. */
struct listing_line {
	uint32_t row; /* its hottest instruction */
	struct tally *tallies;
	double heat;
};

struct listing_source {
	const struct name *file; /* as the rows have it */
	const struct name *path; /* where it was looked for */
	enum source_state state;
};

struct listing {
	const struct name *function;  /* NULL: it has no name */
	const struct name *label;     /* that, or else its address */
	const struct name *signature; /* see code_signature() */
	const struct name *path;      /* of the file with the code */
	const struct binary *binary;
	uint64_t start;	     /* as the rows have it */
	const char *trouble; /* why there is no code, and the fix; or NULL */
	VEC(struct listing_column) columns;
	VEC(const char *) notes; /* safe on a terminal. The trouble is the first. */
	VEC(struct listing_row) rows;
	u32_vec hottest;		  /* the rows with samples, the hottest first */
	VEC(struct listing_line) lines;	  /* likewise */
	VEC(struct listing_source) files; /* in the order of their first rows */
	uint32_t gutter_width;
	struct arena arena;
};

void listing_fill(struct listing *listing, const struct sampled_function *function,
		  const struct listing_request *request);
void listing_destroy(struct listing *listing);

/*
 * arrows.c. A row's gutter has `gutter_width` characters of ASCII, which draw the jumps that pass
 * it. This prints them, or else the lines of Unicode that they stand for.
 */
void listing_print_gutter(const struct listing_row *row, bool as_unicode, struct out *out);

enum listing_figure {
	FIGURE_PERCENT,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
};

enum percent_type {
	PERCENT_LOCAL_PERIOD,
	PERCENT_LOCAL_HITS,
	PERCENT_GLOBAL_PERIOD,
	PERCENT_GLOBAL_HITS,
};

/* All zero is what `annotate --stdio` prints by default. */
struct listing_style {
	enum listing_figure figure;
	enum percent_type percent_type;
	bool shows_lines, shows_bytes, has_full_paths, is_unicode;
};

/* text.c */
double listing_percent(const struct listing_column *column, struct tally tally,
		       enum percent_type type);
void listing_print(const struct listing *listing, const struct listing_style *style,
		   struct out *out);
/* Its parts: what comes before the rows, and one of those. */
void listing_print_summary(const struct listing *listing, const struct listing_style *style,
			   struct out *out);
void listing_print_row(const struct listing *listing, const struct listing_style *style,
		       const struct listing_row *row, struct out *out);
/* json.c */
void listing_print_json(const struct listing *listing, const struct listing_style *style,
			struct json *json);
