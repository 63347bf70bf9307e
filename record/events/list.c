#include "record/events/list.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "base/text.h"
#include "filter/terms.h"
#include "record/events/open.h"
#include "record/events/pmu.h"
#include "record/events/tracefs.h"
#include "record/events/vendor.h"

struct lister {
	const struct list_options *options;
	struct out *out;
	const struct listed_kind *kind;
	size_t shown;
};

struct listed_kind {
	const char *word, *other_word, *label;
	void (*list)(struct lister *lister);
	bool only_if_asked;
};

static bool asks_for(const struct lister *lister, const struct listed_kind *kind)
{
	for (const char *const *word = lister->options->wanted; *word; word++)
		if (equal(*word, kind->word) || equal(*word, kind->other_word))
			return true;
	return false;
}

/* What it lacks is NULL. */
struct listed_event {
	const char *name, *alias, *pmu, *description;
	const char *encoding; /* another way to write it, in numbers */
};

static bool is_wanted(const struct lister *lister, struct listed_event event)
{
	const struct list_options *options = lister->options;
	bool wanted = !*options->wanted || asks_for(lister, lister->kind);

	for (const char *const *glob = options->wanted; *glob; glob++)
		wanted |= strpbrk(*glob, "*?[") ? fnmatch(*glob, event.name, 0) == 0
						: !!strcasestr(event.name, *glob);
	return wanted && (!options->pmu || (event.pmu && pmu_answers_to(event.pmu, options->pmu)));
}

static bool wants_encoding(const struct lister *lister, struct listed_event event)
{
	return (lister->options->json || lister->options->shows_encodings) &&
	       is_wanted(lister, event);
}

/* With perf's keys. */
static void print_json(const struct lister *lister, struct listed_event event)
{
	const char *const members[][2] = {
		{"Unit", event.pmu},
		{"Topic", equal(lister->kind->word, "tool") ? "tool" : NULL},
		{"EventName", event.name},
		{"EventAlias", event.alias},
		{"EventType", lister->kind->label},
		{"BriefDescription", event.description},
		{"Encoding", event.encoding}};
	struct json json = {lister->out};

	out_str(lister->out, lister->shown > 1 ? ",\n" : "\n");
	json_object(&json, NULL);
	array_each(member, members)
		if ((*member)[1])
			json_string(&json, (*member)[0], (*member)[1]);
	json_end_object(&json);
}

static void show(struct lister *lister, struct listed_event event)
{
	const struct list_options *options = lister->options;

	if (!is_wanted(lister, event))
		return;
	lister->shown++;
	if (options->json) {
		print_json(lister, event);
		return;
	}
	if (options->names_only) {
		out_printf(lister->out, "%s\n", event.name);
		return;
	}

	scoped(memory) char *both =
		xformat("%s%s%s", event.name, event.alias ? " OR " : "", event.alias ?: "");

	out_printf(lister->out, "  %-50s [%s]\n", both, lister->kind->label);
	if (event.description && !options->no_descriptions)
		out_printf(lister->out, "       [%s]\n", event.description);
	if (event.encoding && options->shows_encodings)
		out_printf(lister->out, "        %s\n", event.encoding);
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
			show(lister, (struct listed_event){event->name, event->alias});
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
			show(lister, (struct listed_event){name});
	}
}

static void list_tools(struct lister *lister)
{
	for (enum tool_event tool = TOOL_DURATION; tool < TOOL_EVENTS; tool++)
		show(lister, (struct listed_event){tool_event_names[tool]});
}

static void show_vendors(void *context, const char *name, const char *description)
{
	struct lister *lister = context;
	struct listed_event event = {name, .pmu = "cpu", description};
	struct attr attr = {};
	scoped(memory) char *encoding =
		wants_encoding(lister, event) && vendor_event_encode(name, &attr)
			? xformat("r%" PRIx64, (uint64_t)attr.is.config)
			: NULL;

	event.encoding = attr.is.config1 ? NULL : encoding;
	show(lister, event);
}

/* libpfm4 goes by the CPU's model, also in a virtual machine that has no counters. */
static void list_vendors(struct lister *lister)
{
	if (exists(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		vendor_events_list(show_vendors, lister);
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
			scoped(memory) char *own_terms = pmu_event_terms(*pmu, *event);
			scoped(memory) char *encoding = xformat("%s/%s/", *pmu, own_terms ?: "");

			show(lister,
			     (struct listed_event){name, .pmu = *pmu, .encoding = encoding});
		}
	}
}

static void list_patterns(struct lister *lister)
{
	if (lister->options->names_only || lister->options->json)
		return;
	show(lister, (struct listed_event){"rNNN", "PMU/TERM=VALUE,.../"});
	show(lister, (struct listed_event){"mem:ADDRESS[/LENGTH][:rwx]"});
}

static void list_probes(struct lister *lister)
{
	if (lister->options->names_only || lister->options->json)
		return;
	show(lister, (struct listed_event){"uprobe:BINARY:FUNCTION", "uretprobe:BINARY:FUNCTION"});
	show(lister, (struct listed_event){"usdt:BINARY:[PROVIDER:]MARKER"});
	show(lister, (struct listed_event){"kprobe:FUNCTION", "kretprobe:FUNCTION"});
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
	vec_each(name, &names) {
		struct listed_event event = {*name};
		struct attr attr = {};
		scoped(memory) char *encoding =
			wants_encoding(lister, event) &&
					succeeded(tracefs_read_id(tracefs, *name, &attr))
				? xformat("tracepoint/config=%#" PRIx64 "/",
					  (uint64_t)attr.is.config)
				: NULL;

		event.encoding = encoding;
		show(lister, event);
	}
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
		show(lister, (struct listed_event){out_text(&text)});
	}
}

struct sift_error *list_events(const struct list_options *options, struct out *out)
{
	static const struct listed_kind kinds[] = {
		{"hw", "hardware", "Hardware event", list_hardware, false},
		{"sw", "software", "Software event", list_software, false},
		{"cache", "hwcache", "Hardware cache event", list_caches, false},
		{"pmu", "pmu", "Kernel PMU event", list_pmus, false},
		{"tool", "tools", "Tool event", list_tools, false},
		{"pfm", "vendor", "Vendor event", list_vendors, false},
		{"probes", "sdt", "Probe", list_probes, false},
		{"raw", "breakpoint", "Raw event or breakpoint", list_patterns, false},
		{"tracepoint", "tracepoints", "Tracepoint event", list_tracepoints, false},
		{"filter", "terms", "Filter term", list_filter_terms, true},
	};
	struct lister lister = {.options = options, .out = out};
	bool asked_for_kind = false;

	out_str(out, options->json ? "[" : "");
	array_each(kind, kinds) {
		lister.kind = kind;
		asked_for_kind |= asks_for(&lister, kind);
		if (!kind->only_if_asked || asks_for(&lister, kind))
			kind->list(&lister);
	}
	out_str(out, options->json ? "\n]\n" : "");
	if (!lister.shown && !asked_for_kind && *options->wanted)
		return error_new("no event here matches '%s'. 'perfsift list' shows them all",
				 *options->wanted);
	if (!lister.shown)
		remark(&options->remarks, "this machine has no events of that kind");
	return NULL;
}
