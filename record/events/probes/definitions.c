/* tracefs's two files of definitions. They are only appended to: to truncate one empties it. */
#include <ctype.h>
#include <errno.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/events/probes/probe.h"

/* The kernel's limit is 63, and a suffix or two may follow. */
#define MOST_NAME_BYTES 48

static const char *file_for(bool is_in_kernel)
{
	return is_in_kernel ? "kprobe_events" : "uprobe_events";
}

char *probe_identifier(const char *text)
{
	char *name = xformat("%s%.*s", isdigit((uint8_t)*text) ? "_" : "", MOST_NAME_BYTES, text);

	for (char *at = name; *at; at++)
		*at = isalnum((uint8_t)*at) ? *at : '_';
	return name;
}

/* "p:GROUP/EVENT" */
static void print_start(struct out *out, char kind, const char *tracepoint)
{
	const int group_length = (int)strcspn(tracepoint, ":");

	out_printf(out, "%c:%.*s/%s", kind, group_length, tracepoint,
		   tracepoint + group_length + 1);
}

static void print_line(struct out *out, const struct probe *probe, const char *tracepoint,
		       const char *path, const char *place)
{
	print_start(out, probe->is_return ? 'r' : 'p', tracepoint);
	out_printf(out, " %s%s%s", path ?: "", path ? ":" : "", place);
	out->size -= ends_with(place, " ");
	out_char(out, '\n');
}

void probe_print_definition(const struct probe *probe, const char *tracepoint, struct out *out)
{
	vec_each(place, &probe->places)
		print_line(out, probe, tracepoint, probe->path, *place);
}

static int append(int tracefs, bool is_in_kernel, const struct out *line)
{
	scoped(fd) int fd =
		openat(tracefs, file_for(is_in_kernel), O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd < 0 ? errno : write_all(fd, line->data, line->size);
}

/* The errno for a function that it lacks differs between kernels. */
static bool kernel_lacks(const char *place)
{
	scoped(memory) char *symbols = read_file("/proc/kallsyms", NULL);
	scoped(memory) char *word = xformat(" %.*s", (int)strcspn(place, "+"), place);

	for (const char *at = symbols; at && (at = strstr(at, word)); at++)
		if (isspace((uint8_t)at[strlen(word)]))
			return false;
	return symbols != NULL;
}

static struct sift_error *refusal(int tracefs, const struct probe *probe, int errnum)
{
	if (errnum == EACCES || errnum == EPERM || errnum == EROFS)
		return error_new("defining a probe needs write access to tracefs. Run as root");
	if (faccessat(tracefs, file_for(!probe->path), F_OK, 0) < 0)
		return error_new(
			"this kernel has no %cprobes: it was built without CONFIG_%cPROBE_EVENTS",
			probe->path ? 'u' : 'k', probe->path ? 'U' : 'K');
	if (!probe->path && kernel_lacks(probe->name))
		return error_usage(
			"the kernel has no function '%s'. 'perfsift probe -F GLOB' lists them",
			probe->name);
	return error_advise(error_os(errnum, "the kernel refused the probe on '%s'", probe->name),
			    "tracefs's error_log may say why");
}

struct sift_error *probe_define(int tracefs, const struct probe *probe, const char *tracepoint)
{
	/* The kernel splits a line at blanks, and takes a # for a comment. */
	const bool is_awkward = probe->path && strpbrk(probe->path, " \t\n#");
	scoped(fd) int file = is_awkward ? open(probe->path, O_PATH | O_CLOEXEC) : -1;
	scoped(memory) char *link = xformat("/proc/self/fd/%d", file);

	vec_each(place, &probe->places) {
		scoped(out) struct out line = {};

		print_line(&line, probe, tracepoint, is_awkward ? link : probe->path, *place);

		const int errnum = append(tracefs, !probe->path, &line);

		if (errnum && place != probe->places.items)
			probe_remove(tracefs,
				     &(struct defined_probe){(char *)tracepoint,
							     .is_in_kernel = !probe->path});
		if (errnum)
			return refusal(tracefs, probe, errnum);
	}
	return NULL;
}

/* Lines such as "r10:GROUP/EVENT PLACE". Those of one event follow each other. */
static void list_file(int tracefs, bool is_in_kernel, defined_probe_vec *defined)
{
	scoped(fd) int fd = openat(tracefs, file_for(is_in_kernel), O_RDONLY | O_CLOEXEC);
	scoped(memory) char *text = fd < 0 ? NULL : read_fd(fd, NULL);
	scoped(strings) string_vec lines = {};

	split(text ?: "", "\n", &lines);
	vec_each(line, &lines) {
		char *rest = *line;
		const char *kind = strsep(&rest, ":"), *group = strsep(&rest, "/"),
			   *event = strsep(&rest, " ");
		scoped(memory) char *tracepoint = rest ? xformat("%s:%s", group, event) : NULL;

		if (tracepoint &&
		    (!defined->count || !equal(vec_last(defined).tracepoint, tracepoint)))
			vec_push(defined, (struct defined_probe){take(tracepoint), xstrdup(rest),
								 *kind == 'r', is_in_kernel});
	}
}

void probes_list(int tracefs, defined_probe_vec *defined)
{
	list_file(tracefs, true, defined);
	list_file(tracefs, false, defined);
}

int probe_remove(int tracefs, const struct defined_probe *probe)
{
	scoped(out) struct out line = {};

	print_start(&line, '-', probe->tracepoint);
	out_char(&line, '\n');
	return append(tracefs, probe->is_in_kernel, &line);
}

void defined_probes_destroy(defined_probe_vec *defined)
{
	vec_each(probe, defined) {
		free(probe->tracepoint);
		free(probe->place);
	}
	vec_free(defined);
}
