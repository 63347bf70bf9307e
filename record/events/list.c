#include "record/events/list.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "filter/terms.h"
#include "record/events/open.h"
#include "record/events/pmu.h"
#include "record/events/tracefs.h"

struct lister {
	const struct list_options *options;
	struct out *out;
	const struct kind *kind;
	size_t shown;
};

struct kind {
	const char *word, *other_word, *label;
	void (*list)(struct lister *lister);
	bool only_if_asked;
};

static bool asks_for(const struct lister *lister, const struct kind *kind)
{
	for (const char *const *word = lister->options->wanted; *word; word++)
		if (equal(*word, kind->word) || equal(*word, kind->other_word))
			return true;
	return false;
}

static void show(struct lister *lister, const char *name, const char *alias)
{
	bool wanted = !*lister->options->wanted || asks_for(lister, lister->kind);

	for (const char *const *glob = lister->options->wanted; *glob; glob++)
		wanted |= strpbrk(*glob, "*?[") ? fnmatch(*glob, name, 0) == 0
						: !!strstr(name, *glob);
	if (!wanted)
		return;

	scoped(memory) char *both = xformat("%s%s%s", name, alias ? " OR " : "", alias ?: "");

	lister->shown++;
	if (lister->options->names_only)
		out_printf(lister->out, "%s\n", name);
	else
		out_printf(lister->out, "  %-50s [%s]\n", both, lister->kind->label);
}

static bool exists(uint32_t type, uint64_t config)
{
	struct attr attr = {
		.is = {.type = type, .config = config, .disabled = 1, .exclude_kernel = 1}};
	scoped(fd) int fd = event_open(&attr, (struct counter_site){0, -1, -1}, -1);

	return fd >= 0 || (type == PERF_TYPE_SOFTWARE && !event_is_unsupported(errno));
}

static void list_generic(struct lister *lister, uint32_t type)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type && exists(type, event->config))
			show(lister, event->name, event->alias);
}

static void list_hardware(struct lister *lister)
{
	list_generic(lister, PERF_TYPE_HARDWARE);
}

static void list_software(struct lister *lister)
{
	list_generic(lister, PERF_TYPE_SOFTWARE);
}

static void list_caches(struct lister *lister)
{
	for (uint64_t i = 0; i < (uint64_t)CACHE_KINDS * CACHE_OPERATIONS * 2; i++) {
		uint64_t kind = i / 2 / CACHE_OPERATIONS, operation = i / 2 % CACHE_OPERATIONS;
		struct perf_event_attr attr = {.type = PERF_TYPE_HW_CACHE,
					       .config = kind | operation << 8 | i % 2 << 16,
					       .exclude_guest = 1};
		char name[EVENT_NAME_BYTES];

		attr_name(&attr, name);
		if (cache_kinds[kind].operations & BIT(operation) && exists(attr.type, attr.config))
			show(lister, name, NULL);
	}
}

static void list_pmus(struct lister *lister)
{
	scoped(strings) string_vec pmus = {};

	pmu_list(&pmus);
	vec_each(pmu, &pmus) {
		scoped(strings) string_vec events = {};

		pmu_list_events(*pmu, &events);
		vec_each(event, &events) {
			scoped(memory) char *name = xformat("%s/%s/", *pmu, *event);

			show(lister, name, NULL);
		}
	}
}

static void list_patterns(struct lister *lister)
{
	if (lister->options->names_only)
		return;
	show(lister, "rNNN", "PMU/TERM=VALUE,.../");
	show(lister, "mem:ADDRESS[/LENGTH][:rwx]", NULL);
}

static void list_tracepoints(struct lister *lister)
{
	scoped(strings) string_vec names = {};
	scoped(fd) int tracefs = -1;
	scoped(error) struct sift_error *error = tracefs_open(&tracefs);

	if (!error)
		tracefs_match(tracefs, "*", "*", &names);
	else if (!lister->options->names_only &&
		 (!*lister->options->wanted || asks_for(lister, lister->kind)))
		remark(&lister->options->remarks, "%s", error->message);
	vec_each(name, &names)
		show(lister, *name, NULL);
}

static void list_filter_terms(struct lister *lister)
{
	for (const struct term *term = terms; term->name; term++) {
		scoped(out) struct out text = {};

		out_str(&text, term->name);
		for (const struct term_constant *constant = term->constants;
		     constant && constant->name && !lister->options->names_only; constant++)
			out_printf(&text, "%s%s", constant == term->constants ? ": " : " ",
				   constant->name);
		show(lister, out_text(&text), NULL);
	}
}

struct sift_error *list_events(const struct list_options *options, struct out *out)
{
	static const struct kind kinds[] = {
		{"hw", "hardware", "Hardware event", list_hardware, false},
		{"sw", "software", "Software event", list_software, false},
		{"cache", "hwcache", "Hardware cache event", list_caches, false},
		{"pmu", "pmu", "Kernel PMU event", list_pmus, false},
		{"raw", "breakpoint", "Raw event or breakpoint", list_patterns, false},
		{"tracepoint", "tracepoints", "Tracepoint event", list_tracepoints, false},
		{"filter", "terms", "Filter term", list_filter_terms, true},
	};
	struct lister lister = {.options = options, .out = out};
	bool asked_for_kind = false;

	array_each(kind, kinds) {
		lister.kind = kind;
		asked_for_kind |= asks_for(&lister, kind);
		if (!kind->only_if_asked || asks_for(&lister, kind))
			kind->list(&lister);
	}
	if (!lister.shown && !asked_for_kind && *options->wanted)
		return error_new("no event here matches '%s'. 'perfsift list' shows them all",
				 *options->wanted);
	if (!lister.shown)
		remark(&options->remarks, "this machine has no events of that kind");
	return NULL;
}
