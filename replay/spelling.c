#include "replay/spelling.h"

#include DEMANGLE_HEADER
#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/short_name.h"

#define STUB_SUFFIX "@plt"

/* NULL if it is not mangled. */
static char *demangle(const char *linkage, int options)
{
	if (!starts_with(linkage, "_Z") && !starts_with(linkage, "_R"))
		return NULL;
	return rust_demangle(linkage, DMGL_NO_OPTS) ?: cplus_demangle_v3(linkage, options);
}

static const char *keep(struct arena *arena, const char *name, const char *suffix)
{
	scoped(memory) char *whole = xformat("%s%s", name, suffix);

	return arena_strndup(arena, whole, strlen(whole));
}

/* "memcpy@@GLIBC_2.14" has one. What a JIT writes after a "@" is mostly a place in a file. */
static size_t length_without_version(const char *name)
{
	const char *at = strchrnul(name, '@'), *version = at + strspn(at, "@");

	return at > name && !strpbrk(version, " /:") ? (size_t)(at - name) : strlen(name);
}

struct spellings spell_function(const char *linkage, struct arena *arena)
{
	const char *stub = ends_with(linkage, STUB_SUFFIX) ? STUB_SUFFIX : "";
	scoped(memory) char *symbol = xstrndup(linkage, strlen(linkage) - strlen(stub));
	scoped(memory) char *bare = xstrndup(symbol, length_without_version(symbol));
	scoped(memory) char *plain = demangle(symbol, DMGL_NO_OPTS);
	scoped(memory) char *signature = demangle(bare, DMGL_PARAMS | DMGL_ANSI);
	scoped(out) struct out shortened = {};

	short_name_print(&shortened, plain ?: symbol);
	return (struct spellings){{
		[SPELLING_USUAL] = keep(arena, plain ?: symbol, stub),
		[SPELLING_UNVERSIONED] = plain ? NULL : keep(arena, bare, stub),
		[SPELLING_SHORT] = keep(arena, out_text(&shortened), stub),
		[SPELLING_SIGNATURE] = signature ? keep(arena, signature, stub) : NULL,
		[SPELLING_MANGLED] = linkage,
	}};
}

/* A program asks for libstdc++.so.6, and its map has the file that this links to: .so.6.0.30. */
struct spellings spell_binary(const struct binary *binary, struct arena *arena)
{
	const char *name = binary->short_name->raw, *suffix = strstr(name, ".so.");
	struct spellings spellings = {
		{[SPELLING_USUAL] = name, [SPELLING_PATH] = binary->is.path->raw}};

	if (binary->is.kind == BINARY_KERNEL)
		spellings.as[SPELLING_SHORT] = "vmlinux";
	if (!suffix)
		return spellings;

	const size_t stem = (size_t)(suffix - name) + strlen(".so");

	spellings.as[SPELLING_SHORT] = arena_strndup(arena, name, stem);
	spellings.as[SPELLING_UNVERSIONED] =
		arena_strndup(arena, name, stem + 1 + strcspn(name + stem + 1, "."));
	return spellings;
}
