/*
 * Interned names: equal names are the same pointer, and each knows its harmless form. Any thread
 * may add one, and a name never changes.
 */
#pragma once

#include <pthread.h>

#include "base/out.h"
#include "base/table.h"
#include "base/vec.h"

struct name {
	uint32_t id;	  /* for arrays. It depends on timing, so no order may follow it. */
	uint32_t length;  /* of `text` */
	const char *text; /* safe on a terminal */
	const char *raw;
};

/* How functions and source files are shown. */
struct name_style {
	bool is_short, is_mangled;
	bool is_whole;	     /* was asked for, also where short is the default */
	bool has_full_paths; /* of source files */
};

typedef VEC(const struct name *) name_vec;

struct names {
	struct name_style style;
	pthread_mutex_t lock;
	struct arena arena;
	struct table by_hash;
	name_vec all;
	name_vec sorted; /* the first so many of them */
};

/* Stops at a NUL, or after `room` bytes. */
const struct name *names_intern_n(struct names *names, const char *raw, size_t room);
PRINTF(2, 3) const struct name *names_format(struct names *names, const char *format, ...);
/* A function's, in the style that was asked for. By default as perf has it: without parameters. */
const struct name *names_demangle(struct names *names, const char *mangled);

struct alphabet {
	name_vec sorted;
	uint32_t *ranks; /* by id: the index in `sorted` */
};

size_t names_count(struct names *names);
/* Of all the names so far. */
struct alphabet names_sort(struct names *names);
void alphabet_destroy(struct alphabet *alphabet);
void names_destroy(struct names *names);

static inline const struct name *names_intern(struct names *names, const char *raw)
{
	return names_intern_n(names, raw, strlen(raw));
}

static inline void out_name(struct out *out, const struct name *name)
{
	out_bytes(out, name->text, name->length);
}
