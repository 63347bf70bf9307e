#include "record/events/probes/lasting.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/events/tracefs.h"
#include "symbols/elf/entry_points.h"

#define RETURN_MARK "%return"

struct definition {
	struct probe_request request;
	const char *group, *event; /* NULL: perf's choice */
};

/* It takes `text` apart in place. */
static struct sift_error *parse(struct definition *definition, char *text)
{
	struct probe_request *request = &definition->request;
	scoped(strings) string_vec arguments = {};
	char *where = text;

	while (*text && !strchr(" \t", *text))
		text += probe_template_length(text) + 1;
	strsep(&text, " \t");

	char *name = strchr(where, '=') ? strsep(&where, "=") : NULL;

	definition->group = name && strchr(name, ':') ? strsep(&name, ":") : NULL;
	definition->event = name;
	request->is_marker = request->binary &&
			     (*where == '%' || (starts_with(where, "sdt_") && strchr(where, ':')));
	where += request->is_marker && *where == '%';
	where += request->is_marker && starts_with(where, "sdt_") ? strlen("sdt_") : 0;
	request->is_return = ends_with(where, RETURN_MARK);
	where[strlen(where) - (request->is_return ? strlen(RETURN_MARK) : 0)] = '\0';
	request->where = where;
	request->arguments = text ?: "";

	const char *colon = strrchr(where, ':');

	if (strpbrk(where, "@;") ||
	    (!request->is_marker && colon && colon[1] >= '0' && colon[1] <= '9'))
		return error_usage("perfsift probes functions and their returns, and no source "
				   "lines. FUNCTION+OFFSET takes an offset that annotate shows");
	split(request->arguments, " \t", &arguments);
	vec_each(argument, &arguments) {
		const char *value = strchr(*argument, '=') ? strchr(*argument, '=') + 1 : *argument;

		if (!strchr("%$+-@\\", *value) || starts_with(value, "$params") ||
		    starts_with(value, "$vars"))
			return error_usage("perfsift doesn't look up variables such as '%s'. Give "
					   "a register, as in size=%%di, or $retval",
					   value);
	}
	return NULL;
}

static bool is_defined(int tracefs, const char *tracepoint)
{
	scoped(memory) char *id = tracefs < 0 ? NULL : tracefs_read(tracefs, tracepoint, "id");

	return id != NULL;
}

/* To be freed. */
static char *name_tracepoint(const struct definition *definition, const struct probe *probe)
{
	const bool is_marker = definition->request.is_marker;
	const char *owner = is_marker ? probe->name : base_name(probe->path ?: "");
	scoped(memory) char *usual =
		xformat("%s%s%.*s", is_marker ? "sdt" : "probe", probe->path ? "_" : "",
			(int)strcspn(owner, is_marker ? ":" : ".-"), owner);
	scoped(memory) char *function = xstrndup(probe->name, strcspn(probe->name, "+"));
	scoped(memory) char *group = probe_identifier(definition->group ?: usual);
	scoped(memory) char *event =
		probe_identifier(definition->event
					 ?: is_marker ? strchr(probe->name, ':') + 1
						      : function);

	return xformat("%s:%s%s", group, event, probe->is_return ? "__return" : "");
}

static void print_probe(struct out *out, const char *tracepoint, const char *where, bool is_return,
			const char *path, const char *arguments)
{
	scoped(memory) char *line = xformat("  %-20s (on %s%s%s%s%s%s)", tracepoint, where,
					    is_return ? RETURN_MARK : "", path ? " in " : "",
					    path ?: "", *arguments ? " with " : "", arguments);

	out_safe_str(out, line);
	out_char(out, '\n');
}

static struct sift_error *make_unique(int tracefs, char **tracepoint, bool is_forced)
{
	scoped(memory) char *stem = xstrdup(*tracepoint);

	if (is_defined(tracefs, stem) && !is_forced)
		return error_new("the event %s exists already. Remove it with 'perfsift probe -d "
				 "%s', or give -f to add another",
				 stem, stem);
	for (unsigned int number = 1; is_defined(tracefs, *tracepoint); number++) {
		free(*tracepoint);
		*tracepoint = xformat("%s_%u", stem, number);
	}
	return NULL;
}

struct sift_error *lasting_add(const struct lasting_options *options, const char *text,
			       struct out *out)
{
	scoped(memory) char *copy = xstrdup(text + strspn(text, " \t"));
	struct definition definition = {.request.binary = options->binary};
	scoped(probes) probe_vec probes = {};
	scoped(memory) char *tracepoint = NULL;
	scoped(fd) int tracefs = -1;

	TRY(parse(&definition, copy));
	TRY(probes_resolve(&probes, definition.request));
	if (!options->only_prints)
		TRY(tracefs_open(&tracefs));
	vec_each(probe, &probes) {
		free(tracepoint);
		tracepoint = name_tracepoint(&definition, probe);
		TRY(make_unique(tracefs, &tracepoint,
				options->is_forced || (definition.event && probe != probes.items)));
		if (options->only_prints) {
			probe_print_definition(probe, tracepoint, out);
			continue;
		}
		if (!options->is_dry_run)
			TRY(probe_define(tracefs, probe, tracepoint));
		if (probe == probes.items)
			out_printf(out, "%s new event%s:\n",
				   options->is_dry_run ? "Would add" : "Added",
				   probes.count > 1 ? "s" : "");
		print_probe(out, tracepoint, probe->name, probe->is_return, probe->path,
			    definition.request.arguments);
	}
	if (!options->only_prints && !options->is_dry_run)
		out_printf(out,
			   "\nYou can now use it, as in:\n\n\tperfsift record -e %s -a sleep 1\n\n",
			   tracepoint);
	return NULL;
}

static bool is_chosen(const char *glob, const struct defined_probe *probe)
{
	return fnmatch(glob,
		       strchr(glob, ':') ? probe->tracepoint : strchr(probe->tracepoint, ':') + 1,
		       0) == 0;
}

struct sift_error *lasting_delete(const struct lasting_options *options, const char *glob,
				  struct out *out)
{
	scoped(defined_probes) defined_probe_vec defined = {};
	scoped(error) struct sift_error *first = NULL;
	scoped(fd) int tracefs = -1;
	bool any = false;

	TRY(tracefs_open(&tracefs));
	probes_list(tracefs, &defined);
	vec_each(probe, &defined) {
		if (!is_chosen(glob, probe))
			continue;

		const int errnum = options->is_dry_run ? 0 : probe_remove(tracefs, probe);

		any = true;
		if (!errnum)
			out_printf(out, "%s event: %s\n",
				   options->is_dry_run ? "Would remove" : "Removed",
				   probe->tracepoint);
		else if (!first)
			first = error_advise(error_os(errnum, "can't remove %s", probe->tracepoint),
					     errnum == EBUSY ? "End what uses it first"
							     : "Run as root");
	}
	return any ? take(first)
		   : error_new("no probe fits '%s'. 'perfsift probe -l' lists them", glob);
}

/* "FUNCTION[+OFFSET]", a marker, or else the number. To be freed. */
static char *name_offset(const char *path, uint64_t offset)
{
	scoped(entry_points) struct entry_points points = {};
	const struct entry_point *best = NULL;

	sift_error_free(entry_points_read(&points, path));
	vec_each(marker, &points.markers)
		if (marker->offset == offset)
			return xformat("%%%s", marker->name);
	vec_each(point, &points.functions)
		if (offset - point->offset < MAX(point->size, 1) &&
		    (!best || strlen(point->shown) < strlen(best->shown)))
			best = point;
	if (best && offset > best->offset)
		return xformat("%s+%" PRIu64, best->shown, offset - best->offset);
	return best ? xstrdup(best->shown) : xformat("%#" PRIx64, offset);
}

struct sift_error *lasting_list(const char *glob, struct out *out)
{
	scoped(defined_probes) defined_probe_vec defined = {};
	scoped(fd) int tracefs = -1;

	TRY(tracefs_open(&tracefs));
	probes_list(tracefs, &defined);
	vec_each(probe, &defined) {
		char *arguments = probe->place, *place = strsep(&arguments, " ");
		char *colon = probe->is_in_kernel ? NULL : strrchr(place, ':');

		if (!is_chosen(glob, probe) && fnmatch(glob, probe->tracepoint, 0))
			continue;
		if (colon)
			*colon = '\0';

		scoped(memory) char *where =
			colon ? name_offset(place, strtoull(colon + 1, NULL, 0)) : xstrdup(place);

		print_probe(out, probe->tracepoint, where, probe->is_return, colon ? place : NULL,
			    arguments ?: "");
	}
	return NULL;
}

/* Its lines are such as "ffffffff81000000 T name [module]". */
static struct sift_error *list_kernel_functions(string_vec *names)
{
	scoped(memory) char *text = read_file("/proc/kallsyms", NULL);

	if (!text)
		return error_os(errno, "can't read /proc/kallsyms");
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *type = strchr(line, ' ');

		if (type && (starts_with(type, " t ") || starts_with(type, " T ")) &&
		    !starts_with(type + 3, "__pfx_"))
			vec_push(names, xstrndup(type + 3, strcspn(type + 3, " \t")));
	}
	return NULL;
}

COMPARISON(alphabetically, char *)
{
	return strcmp(*a, *b);
}

struct sift_error *lasting_list_functions(const struct lasting_options *options, const char *glob,
					  struct out *out)
{
	scoped(entry_points) struct entry_points points = {};
	scoped(strings) string_vec names = {};
	scoped(memory) char *path = NULL;
	const bool excludes = *glob == '!';

	TRY(options->binary
		    ? probe_find_binary(options->binary, &path) ?: entry_points_read(&points, path)
		    : list_kernel_functions(&names));
	vec_each(point, &points.functions)
		vec_push(&names, take(point->shown));
	vec_each(marker, &points.markers)
		if (*glob == '%')
			vec_push(&names, xformat("%%%s", marker->name));
	vec_sort(&names, alphabetically);
	vec_each(name, &names) {
		if ((fnmatch(glob + excludes, *name, 0) == 0) == excludes ||
		    (name != names.items && equal(name[-1], *name)))
			continue;
		out_safe_str(out, *name);
		out_char(out, '\n');
	}
	return NULL;
}
