/* From names to places in the code. */
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/events/probes/probe.h"
#include "symbols/elf/entry_points.h"

#define MOST_PROBES 128

#if defined(__aarch64__)
#define USUAL_ARGUMENTS "arg1=%x0 arg2=%x1 arg3=%x2 arg4=%x3 arg5=%x4 arg6=%x5"
#elif defined(__x86_64__)
#define USUAL_ARGUMENTS "arg1=%di arg2=%si arg3=%dx arg4=%cx arg5=%r8 arg6=%r9"
#else
#define USUAL_ARGUMENTS ""
#endif

/* The first that matches, from the root; or NULL. */
static char *find_like(const char *folder, const char *name, const char *suffix)
{
	scoped(memory) char *pattern = xformat("%s/%s%s", folder, name, suffix);
	glob_t found = {};
	char *path = glob(pattern, 0, NULL, &found) ? NULL : realpath(found.gl_pathv[0], NULL);

	globfree(&found);
	return path;
}

/* "libc" or "libc.so.6", where the dynamic linker would look for it. */
static char *find_library(const char *name)
{
	void *self = dlopen(NULL, RTLD_LAZY);
	Dl_serinfo size = {};
	char *path = NULL;

	dlinfo(self, RTLD_DI_SERINFOSIZE, &size);

	scoped(memory) Dl_serinfo *folders = xcalloc(1, MAX(size.dls_size, sizeof(size)));
	const Dl_serpath *each = folders->dls_serpath;

	*folders = size;
	dlinfo(self, RTLD_DI_SERINFO, folders);
	for (unsigned int i = 0; i < folders->dls_cnt && !path; i++)
		path = find_like(each[i].dls_name, name, strstr(name, ".so") ? "" : ".so.*");
	dlclose(self);
	return path;
}

struct sift_error *probe_find_binary(const char *name, char **path)
{
	scoped(strings) string_vec folders = {};

	/* /proc/PID/exe still leads to a file that has been replaced. */
	*path = realpath(name, NULL) ?: *name == '/' && !access(name, F_OK) ? xstrdup(name) : NULL;
	if (!*path && strchr(name, '/'))
		return error_os(errno, "can't find %s", name);
	split(getenv("PATH") ?: "", ":", &folders);
	vec_each(folder, &folders)
		*path = *path ?: find_like(*folder, name, "");
	*path = *path ?: find_library(name);
	return *path ? NULL
		     : error_new("'%s' is neither a file, nor a command in PATH, nor a library. "
				 "Give its path",
				 name);
}

static const char *arguments_of(struct probe_request request)
{
	return request.arguments ?: request.is_return ? "retval=$retval:s64" : USUAL_ARGUMENTS;
}

/* Takes `name`. */
static struct probe *probe_called(probe_vec *probes, size_t first, char *name, const char *path,
				  bool is_return)
{
	for (size_t i = first; i < probes->count; i++) {
		if (equal(probes->items[i].name, name)) {
			free(name);
			return &probes->items[i];
		}
	}
	vec_push(probes, (struct probe){name, path ? xstrdup(path) : NULL, is_return});
	return &vec_last(probes);
}

/* Aliases and clones can give one place twice. */
static void add_place(struct probe *probe, char *place)
{
	vec_each(known, &probe->places) {
		if (equal(*known, place)) {
			free(place);
			return;
		}
	}
	vec_push(&probe->places, place);
}

/* An operator's name has characters that a glob would take for its own. */
static bool fits(const char *pattern, const char *name)
{
	return equal(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

static struct sift_error *no_such_function(const struct entry_points *points, const char *path,
					   const char *name)
{
	struct suggestion suggestion = {.typed = name};
	const char *clone = NULL;

	vec_each(point, &points->functions) {
		suggestion_offer(&suggestion, point->shown);
		if (starts_with(point->name, name) && point->name[strlen(name)] == '.')
			clone = clone ?: point->name;
	}
	if (clone || suggestion.best)
		return error_usage("%s has no function '%s'. Did you mean '%s'?", path, name,
				   clone ?: suggestion.best);
	return error_usage("%s has no function '%s'. It may be inlined, or the file stripped: "
			   "'perfsift probe -x %s -F' lists what it has",
			   path, name, path);
}

static struct sift_error *add_functions(probe_vec *probes, struct probe_request request,
					const struct entry_points *points, const char *path)
{
	scoped(memory) char *pattern = xstrdup(request.where);
	char *plus = strrchr(pattern, '+');
	const size_t first = probes->count;
	bool saw_indirect = false;
	uint64_t offset = 0;

	if (plus && parse_u64(plus + 1, &offset))
		*plus = '\0';
	if (request.is_return && offset)
		return error_usage("the probe of a return takes no offset");
	if (request.is_return && points->is_go)
		return error_usage(
			"Go moves its stacks, so the probe of a return would crash the program");
	vec_each(point, &points->functions) {
		const bool is_mangled = equal(pattern, point->name);

		if (!is_mangled && !fits(pattern, point->shown))
			continue;
		saw_indirect |= point->is_indirect && is_mangled;
		/* A cold part is jumped to, and would pass for a call. */
		if (point->is_indirect || (!is_mangled && strstr(point->name, ".cold")))
			continue;
		if (offset >= MAX(point->size, 1))
			return error_usage("'%s' is only %" PRIu64 " bytes long", point->shown,
					   point->size);
		TRY(entry_point_check_instruction(point, path, offset));
		add_place(
			probe_called(probes, first,
				     xformat("%s%s", is_mangled ? point->name : point->shown,
					     request.where + strlen(pattern)),
				     path, request.is_return),
			xformat("%#" PRIx64 " %s", point->offset + offset, arguments_of(request)));
		if (probes->count - first > MOST_PROBES)
			return error_usage("'%s' fits more than %d functions. Narrow it", pattern,
					   MOST_PROBES);
	}
	if (saw_indirect)
		return error_usage(
			"'%s' only chooses the code that suits the CPU, once. Probe that code: "
			"'perfsift probe -x %s -F \"*%s*\"' lists it, if debug info is installed",
			pattern, path, pattern);
	return probes->count > first ? NULL : no_such_function(points, path, pattern);
}

/* How many arguments all the marker's places have, with the same types. */
static size_t count_common_arguments(const struct entry_points *points, const char *name,
				     const string_vec *own)
{
	size_t common = own->count;

	vec_each(point, &points->markers) {
		scoped(strings) string_vec others = {};
		size_t alike = 0;

		if (!equal(point->name, name))
			continue;
		probe_translate_arguments(point->arguments, &others);
		while (alike < MIN(common, others.count) &&
		       equal(strrchr(own->items[alike], ':'), strrchr(others.items[alike], ':')))
			alike++;
		common = alike;
	}
	return common;
}

static struct sift_error *add_markers(probe_vec *probes, struct probe_request request,
				      const struct entry_points *points, const char *path)
{
	const size_t first = probes->count;

	vec_each(point, &points->markers) {
		scoped(strings) string_vec fetches = {};
		scoped(out) struct out place = {};

		if (!fits(request.where, strchr(request.where, ':') ? point->name : point->shown))
			continue;
		probe_translate_arguments(point->arguments, &fetches);
		out_printf(&place, "%#" PRIx64, point->offset);
		if (point->semaphore_offset)
			out_printf(&place, "(%#" PRIx64 ")", point->semaphore_offset);
		for (size_t i = 0, count = count_common_arguments(points, point->name, &fetches);
		     i < count; i++)
			out_printf(&place, " arg%zu=%s", i + 1, fetches.items[i]);
		add_place(probe_called(probes, first, xstrdup(point->name), path, false),
			  xstrdup(out_text(&place)));
	}
	if (probes->count > first)
		return NULL;
	return error_usage(
		"%s has no marker '%s'. 'perfsift probe -x %s -F \"%%*\"' lists those that it has",
		path, request.where, path);
}

struct sift_error *probes_resolve(probe_vec *probes, struct probe_request request)
{
	scoped(entry_points) struct entry_points points = {};
	scoped(memory) char *path = NULL;

	if (!*request.where || (request.binary && !*request.binary))
		return error_usage("a name is missing");
	if (!request.binary && strpbrk(request.where, "*?[ \t\n"))
		return error_usage(
			"name one function of the kernel. 'perfsift probe -F GLOB' lists them");
	if (!request.binary) {
		add_place(probe_called(probes, probes->count, xstrdup(request.where), NULL,
				       request.is_return),
			  xformat("%s %s", request.where, arguments_of(request)));
		return NULL;
	}
	TRY(probe_find_binary(request.binary, &path));
	TRY(entry_points_read(&points, path));
	return (request.is_marker ? add_markers : add_functions)(probes, request, &points, path);
}

size_t probe_template_length(const char *text)
{
	size_t depth = 0;

	for (size_t at = 0; *text == '<' && text[at]; at++) {
		depth += text[at] == '<';
		if (text[at] == '>' && !--depth)
			return at;
	}
	return 0;
}

void probes_destroy(probe_vec *probes)
{
	vec_each(probe, probes) {
		free(probe->name);
		free(probe->path);
		strings_destroy(&probe->places);
	}
	vec_free(probes);
}
