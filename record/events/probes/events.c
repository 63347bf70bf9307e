#include "record/events/probes/events.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/events/probes/lease.h"
#include "record/events/tracefs.h"

static const struct probe_kind {
	const char *prefix;
	bool has_binary, is_return, is_marker;
} probe_kinds[] = {
	{"uprobe:", .has_binary = true},
	{"uretprobe:", .has_binary = true, .is_return = true},
	{"usdt:", .has_binary = true, .is_marker = true},
	{"kprobe:"},
	{"kretprobe:", .is_return = true},
};

static const struct probe_kind *kind_of(const char *text)
{
	array_each(kind, probe_kinds)
		if (starts_with(text, kind->prefix))
			return kind;
	return NULL;
}

size_t probe_event_prefix_length(const char *text)
{
	const struct probe_kind *kind = kind_of(text);
	const char *rest = text + (kind ? strlen(kind->prefix) : 0);

	if (kind && kind->has_binary)
		rest = strchrnul(rest, ':');
	return (size_t)(rest - text) + (kind && kind->has_binary && *rest);
}

static struct sift_error *add_one(event_specs *specs, int tracefs, const struct lease *lease,
				  const struct probe *probe, char *name)
{
	scoped(memory) char *identifier = probe_identifier(probe->name);
	struct event_spec *spec = event_specs_add(specs, PERF_TYPE_TRACEPOINT, 0);

	spec->name = name;
	spec->probed = probe->path ? xstrdup(probe->path) : NULL;
	spec->tracepoint = xformat("%s:%s_%zu", lease->group, identifier, specs->count);
	TRY(probe_define(tracefs, probe, spec->tracepoint));
	spec->lease_fd = fcntl(lease->fd, F_DUPFD_CLOEXEC, 0);
	if (spec->lease_fd < 0)
		return error_os(errno, "can't hold on to the probe");
	return tracefs_read_id(tracefs, spec->tracepoint, &spec->attr);
}

struct sift_error *probe_events_add(event_specs *specs, const char *text)
{
	const struct probe_kind *kind = kind_of(text);
	const size_t start = strlen(kind->prefix), end = probe_event_prefix_length(text);
	scoped(memory) char *binary =
		kind->has_binary ? xstrndup(text + start, strcspn(text + start, ":")) : NULL;
	scoped(probes) probe_vec probes = {};
	scoped(lease) struct lease lease = {.fd = -1};
	scoped(fd) int tracefs = -1;

	if (!text[end])
		return error_usage("it takes the form %s%s%s", kind->prefix,
				   binary ? "BINARY:" : "",
				   kind->is_marker ? "[PROVIDER:]MARKER" : "FUNCTION");
	TRY(probes_resolve(&probes, (struct probe_request){binary, text + end, kind->is_return,
							   kind->is_marker}));
	TRY(tracefs_open(&tracefs));
	TRY(lease_open(&lease, tracefs));
	vec_each(probe, &probes)
		TRY(add_one(specs, tracefs, &lease, probe,
			    strpbrk(text + end, "*?[") || probes.count > 1
				    ? xformat("%.*s%s", (int)end, text, probe->name)
				    : xstrdup(text)));
	return NULL;
}
