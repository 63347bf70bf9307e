/* Interned names: equal names are the same pointer, and each knows its harmless form. */
#pragma once

#include "base/out.h"
#include "base/table.h"
#include "base/vec.h"

struct name {
	uint32_t id;
	uint32_t length;  /* of `text` */
	const char *text; /* safe on a terminal */
	const char *raw;
};

struct names {
	struct arena arena;
	struct table by_hash;
	VEC(const struct name *) all;
};

/* Stops at a NUL, or after `room` bytes. */
const struct name *names_intern_n(struct names *names, const char *raw, size_t room);
PRINTF(2, 3) const struct name *names_format(struct names *names, const char *format, ...);
/* A C++ or Rust name as perf shows it, without its parameters; any other as it is. */
const struct name *names_demangle(struct names *names, const char *mangled);
void names_destroy(struct names *names);

static inline const struct name *names_intern(struct names *names, const char *raw)
{
	return names_intern_n(names, raw, strlen(raw));
}

static inline void out_name(struct out *out, const struct name *name)
{
	out_bytes(out, name->text, name->length);
}
