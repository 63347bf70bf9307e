/*
 * perf's event syntax.
 *
 *     list  = item {"," item}
 *     item  = event | [name] "{" event {"," event} "}" [":" modifiers]
 *     event = name ["/" terms "/"] [[":"] modifiers]     a generic event, rNNN, an alias, a PMU
 *           | system ":" name ["/" terms "/"] [":" modifiers]
 *           | "mem:" address ["/" length] [":" access] [":" modifiers]
 *           | probe ["/" terms "/" [modifiers]]                see probes/events.h
 */
#include <linux/hw_breakpoint.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/limits.h"
#include "format/waits.h"
#include "record/events/cache.h"
#include "record/events/pmu.h"
#include "record/events/probes/events.h"
#include "record/events/probes/probe.h"
#include "record/events/tracefs.h"
#include "record/events/vendor.h"

/* One event's text, taken apart. Absent parts are "". */
struct parts {
	const char *text, *name, *terms, *modifiers;
	bool has_terms;
};

struct parser {
	event_specs *specs;
	string_vec hybrid;
};

static void parser_destroy(struct parser *parser)
{
	strings_destroy(&parser->hybrid);
}

static struct sift_error *finish(struct event_spec *spec, const char *pmu,
				 const struct parts *parts)
{
	const struct perf_event_attr *attr = &spec->attr.is;

	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	    attr->type == PERF_TYPE_RAW)
		spec->pmu_kind = PMU_CORE;
	spec->attr.is.exclude_guest = spec->pmu_kind == PMU_CORE;
	if (!spec->name)
		spec->name = xstrdup(parts->text);
	TRY(pmu_apply_terms(pmu, spec, parts->terms));
	return event_spec_modify(spec, parts->modifiers);
}

static bool find_generic(const char *name, uint32_t *type, uint64_t *config)
{
	const char *digits = name + 1;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		*type = event->type;
		*config = event->config;
		if (equal(event->name, name) || (event->alias && equal(event->alias, name)))
			return true;
	}
	*type = PERF_TYPE_HW_CACHE;
	if (cache_event_parse(name, config))
		return true;
	*type = PERF_TYPE_RAW;
	return *name == 'r' && scan_hex(&digits, config) && !*digits;
}

/* A generic event on one kind of core: the PMU goes into the upper half of the config. */
static struct sift_error *add_on_core(struct parser *parser, const char *pmu, uint32_t type,
				      uint64_t config)
{
	struct event_spec *spec = event_specs_add(parser->specs, type, config);
	uint32_t pmu_type;

	TRY(pmu_adopt(pmu, spec, &pmu_type));
	if (type == PERF_TYPE_RAW)
		spec->attr.is.type = pmu_type;
	else if (parser->hybrid.count)
		spec->attr.is.config |= (uint64_t)pmu_type << 32;
	return NULL;
}

/* One name gives an event on each kind of core, and each of those is called after its own. */
static char *name_on_core(const char *pmu, const char *event, const struct parts *parts)
{
	return xformat("%s/%s%s%s/%s", pmu, event, *event && *parts->terms ? "," : "", parts->terms,
		       parts->modifiers);
}

static struct sift_error *add_generic(struct parser *parser, const struct parts *parts,
				      uint32_t type, uint64_t config)
{
	if (type == PERF_TYPE_SOFTWARE || !parser->hybrid.count)
		return finish(event_specs_add(parser->specs, type, config), NULL, parts);
	vec_each(pmu, &parser->hybrid) {
		if (pmu_is_offline(*pmu))
			continue;
		TRY(add_on_core(parser, *pmu, type, config));
		vec_last(parser->specs).name = name_on_core(*pmu, parts->name, parts);
		TRY(finish(&vec_last(parser->specs), NULL, parts));
	}
	return NULL;
}

static struct sift_error *add_on_pmu(struct parser *parser, const char *pmu, struct parts parts)
{
	scoped(memory) char *first = xstrndup(parts.terms, strcspn(parts.terms, ","));
	uint64_t config;
	uint32_t type;

	if (pmu_is_core(pmu) && !pmu_has_event(pmu, first) && find_generic(first, &type, &config) &&
	    type != PERF_TYPE_SOFTWARE) {
		parts.terms += strlen(first);
		TRY(add_on_core(parser, pmu, type, config));
	} else {
		TRY(pmu_adopt(pmu, event_specs_add(parser->specs, 0, 0), &type));
		vec_last(parser->specs).attr.is.type = type;
	}
	return finish(&vec_last(parser->specs), pmu, &parts);
}

static struct sift_error *unknown_event(const struct parts *parts, const string_vec *pmus)
{
	struct suggestion suggestion = {.typed = parts->name};

	for (const struct generic_event *event = generic_events; event->name; event++)
		suggestion_offer(&suggestion, event->name);
	vec_each(pmu, pmus)
		if (parts->has_terms)
			suggestion_offer(&suggestion, *pmu);
	if (suggestion.best)
		return error_usage("there is no event or PMU '%s'. Did you mean '%s'?", parts->name,
				   suggestion.best);
	return error_usage("there is no event or PMU '%s'. 'perfsift list' shows what this machine "
			   "has",
			   parts->name);
}

/* `name` is as libpfm4 spells it. Nothing is added if that doesn't know it. */
static struct sift_error *add_vendors(struct parser *parser, const char *name,
				      const struct parts *parts)
{
	scoped(strings) string_vec pmus = {};
	struct attr attr = {};
	uint32_t type;

	if (!vendor_event_encode(name, &attr))
		return NULL;

	struct event_spec *spec = event_specs_add(parser->specs, attr.is.type, attr.is.config);

	spec->attr.is.config1 = attr.is.config1;
	spec->attr.is.config2 = attr.is.config2;
	if (attr.is.exclude_user != attr.is.exclude_kernel)
		TRY(event_spec_modify(spec, attr.is.exclude_user ? "k" : "u"));
	pmu_list(&pmus);
	vec_each(pmu, &pmus)
		if (!spec->pmu && attr.is.type >= PERF_TYPE_RAW && pmu_type(*pmu, &type) &&
		    type == attr.is.type)
			TRY(pmu_adopt(*pmu, spec, &type));
	if (parser->hybrid.count && spec->pmu_kind == PMU_CORE)
		spec->name = name_on_core(spec->pmu, name, parts);
	return finish(spec, spec->pmu, parts);
}

/* `name` is a PMU, or else an event that some PMUs have. */
static struct sift_error *add_from_sysfs(struct parser *parser, const struct parts *parts)
{
	scoped(memory) char *alias_terms = xformat("%s,%s", parts->name, parts->terms);
	scoped(strings) string_vec pmus = {};
	struct parts as_alias = *parts;
	size_t before = parser->specs->count;

	as_alias.terms = alias_terms;
	pmu_list(&pmus);
	vec_each(pmu, &pmus) {
		bool is_named = parts->has_terms && pmu_answers_to(*pmu, parts->name);
		struct parts own = is_named ? *parts : as_alias;

		if (!is_named && !pmu_has_event(*pmu, parts->name))
			continue;

		bool is_implied_core =
			!equal(*pmu, parts->name) && parser->hybrid.count && pmu_is_core(*pmu);
		scoped(memory) char *name = name_on_core(*pmu, is_named ? "" : parts->name, parts);

		own.text = is_implied_core ? name : own.text;
		if (!is_implied_core || !pmu_is_offline(*pmu))
			TRY(add_on_pmu(parser, *pmu, own));
	}
	if (parser->specs->count == before)
		TRY(add_vendors(parser, parts->name, parts));
	return parser->specs->count > before ? NULL : unknown_event(parts, &pmus);
}

static struct sift_error *add_tracepoints(struct parser *parser, const char *system,
					  const struct parts *parts)
{
	scoped(strings) string_vec found = {};
	scoped(fd) int tracefs = -1;
	scoped(error) struct sift_error *error = tracefs_open(&tracefs);
	const size_t before = parser->specs->count;

	if (!error)
		tracefs_match(tracefs, system, parts->name, &found);
	vec_each(name, &found) {
		struct event_spec *spec = event_specs_add(parser->specs, PERF_TYPE_TRACEPOINT, 0);

		spec->name = xstrdup(*name);
		spec->tracepoint = take(*name);
		TRY(tracefs_read_id(tracefs, spec->tracepoint, &spec->attr));
		TRY(finish(spec, NULL, parts));
	}

	/* libpfm4 has colons between an event, its masks and its own modifiers. */
	scoped(memory) char *whole = xstrndup(parts->text, strcspn(parts->text, "/"));

	if (!found.count)
		TRY(add_vendors(parser, whole,
				&(struct parts){parts->text, whole, parts->terms,
						parts->has_terms ? parts->modifiers : ""}));
	if (parser->specs->count > before)
		return NULL;
	return take(error)
		       ?: error_usage("there is no event '%s' and no tracepoint '%s:%s'. 'perfsift "
				      "list' shows what this machine has",
				      system, system, parts->name);
}

static struct sift_error *add_probes(struct parser *parser, const char *text)
{
	scoped(memory) char *copy = xstrdup(text);
	char *rest = copy + probe_event_prefix_length(text);
	const size_t first = parser->specs->count;

	strsep(&rest, "/");

	const char *terms = strsep(&rest, "/");

	if (terms && !rest)
		return error_usage("its terms lack the closing /");
	TRY(probe_events_add(parser->specs, copy));
	for (size_t i = first; i < parser->specs->count; i++)
		TRY(finish(
			&parser->specs->items[i], NULL,
			&(struct parts){text, "", terms ?: "", rest ? rest + (*rest == ':') : ""}));
	return NULL;
}

static struct sift_error *add_breakpoint(struct parser *parser, const char *text)
{
	struct event_spec *spec = event_specs_add(parser->specs, PERF_TYPE_BREAKPOINT, 0);
	struct perf_event_attr *attr = &spec->attr.is;
	const char *at = text + strlen("mem:");
	uint64_t address, length = 0;

	if (!scan_u64(&at, &address))
		return error_usage("a breakpoint is mem:ADDRESS[/LENGTH][:rwx]");
	if (at[0] == '/' && at[1] >= '0' && at[1] <= '9') {
		at++;
		if (!scan_u64(&at, &length) ||
		    (length != 1 && length != 2 && length != 4 && length != 8))
			return error_usage("a breakpoint's length is 1, 2, 4 or 8");
	}
	if (*at == ':' && strspn(at + 1, "rwx"))
		for (at++; *at && strchr("rwx", *at); at++)
			attr->bp_type |= *at == 'r'   ? HW_BREAKPOINT_R
					 : *at == 'w' ? HW_BREAKPOINT_W
						      : HW_BREAKPOINT_X;
	attr->bp_type = attr->bp_type ?: HW_BREAKPOINT_RW;
	attr->bp_addr = address;
	attr->bp_len = length
			       ?: attr->bp_type == HW_BREAKPOINT_X ? sizeof(long)
								   : HW_BREAKPOINT_LEN_4;

	const char *closing = *at == '/' ? strchr(at + 1, '/') : NULL;
	scoped(memory) char *terms = closing ? xstrndup(at + 1, (size_t)(closing - at - 1)) : NULL;

	at = closing ? closing + 1 : at;
	return finish(spec, NULL, &(struct parts){text, "", terms ?: "", at + (*at == ':'), false});
}

static struct sift_error *add_event(struct parser *parser, const char *text)
{
	scoped(memory) char *copy = xstrdup(text);
	char *opening = strchr(copy, '/'), *closing = strrchr(copy, '/');
	struct parts parts = {text, copy, "", "", opening != NULL};
	uint64_t config;
	uint32_t type;

	if (starts_with(text, "mem:"))
		return add_breakpoint(parser, text);
	if (probe_event_prefix_length(text))
		return add_probes(parser, text);
	for (enum tool_event tool = TOOL_DURATION; tool < TOOL_EVENTS; tool++) {
		if (equal(text, tool_event_names[tool])) {
			event_specs_add_tool(parser->specs, tool);
			return NULL;
		}
	}
	if (equal(text, WAITS_EVENT)) {
		event_specs_add_made(parser->specs, MADE_WAITS);
		return NULL;
	}
	if (starts_with(text, WAITS_EVENT))
		return error_usage(WAITS_EVENT " takes no terms and no modifiers");
	if (opening && opening == closing)
		return error_usage("its terms lack the closing /");
	if (opening) {
		*opening = *closing = '\0';
		parts.terms = opening + 1;
		parts.modifiers = closing + 1 + (closing[1] == ':');
	}

	char *rest = copy, *head = strsep(&rest, ":");
	bool is_generic = find_generic(head, &type, &config);
	bool is_tracepoint = rest && !is_generic && rest[strspn(rest, "ukhGHIpPSDWeb")];

	if (is_tracepoint)
		parts.name = strsep(&rest, ":");
	parts.modifiers = rest ?: parts.modifiers;
	if (is_generic)
		return add_generic(parser, &parts, type, config);
	return is_tracepoint ? add_tracepoints(parser, head, &parts)
			     : add_from_sysfs(parser, &parts);
}

/* Up to the first comma that is outside braces and terms. */
size_t event_list_item_length(const char *text)
{
	bool in_terms = false, in_group = false;
	size_t at = 0;

	for (; text[at] && (text[at] != ',' || in_terms || in_group); at++) {
		/* The slashes in a probe's path open no terms. */
		if (!in_terms && (!at || strchr("{, ", text[at - 1])) &&
		    probe_event_prefix_length(text + at))
			at += probe_event_prefix_length(text + at) - 1;
		at += probe_template_length(text + at);

		bool is_length = text[at + 1] >= '0' && text[at + 1] <= '9';

		if (text[at] == '/' && (in_terms || !is_length))
			in_terms = !in_terms;
		in_group = text[at] == '{' || (in_group && text[at] != '}');
	}
	return at;
}

static struct sift_error *add_list(struct parser *parser, const char *text, bool groups_too);

/* Brings together the events from `first` on that can be in one group, and returns their end. */
static size_t gather_one_pmu(event_specs *specs, size_t first)
{
	const char *pmu = NULL;
	size_t end = first;

	for (size_t i = first; i < specs->count; i++) {
		const struct event_spec *spec = &specs->items[i];

		pmu = !pmu && spec->has_cpus ? spec->pmu : pmu;
		if (!spec->has_cpus || event_spec_has_pmu(spec, pmu))
			event_specs_move(specs, i, end++);
	}
	return end;
}

/* A group can't span kinds of core or uncore units, so each of those gets one of its own. */
static struct sift_error *add_group(struct parser *parser, const char *text)
{
	scoped(memory) char *name = xstrdup(text);
	char *opening = strchr(name, '{'), *closing = strrchr(name, '}');
	event_specs *specs = parser->specs;
	size_t first = specs->count;

	if (!closing || closing < opening || (closing[1] && closing[1] != ':'))
		return error_usage("a group is {EVENT,EVENT,...}[:MODIFIERS]");
	*opening = *closing = '\0';
	TRY(add_list(parser, opening + 1, false));
	for (size_t end; first < specs->count; first = end) {
		end = gather_one_pmu(specs, first);
		specs->items[first].group_name = *name ? xstrdup(name) : NULL;
		for (size_t i = first; i < end; i++) {
			specs->items[i].leader = i > first ? (uint32_t)first : NO_LEADER;
			TRY(event_spec_modify(&specs->items[i], closing + 1 + (closing[1] == ':')));
		}
	}
	return NULL;
}

static struct sift_error *add_list(struct parser *parser, const char *text, bool groups_too)
{
	for (const char *at = text;; at++) {
		at += strspn(at, " \t\n");

		size_t length = event_list_item_length(at), trimmed = length;

		while (trimmed && strchr(" \t\n", at[trimmed - 1]))
			trimmed--;

		scoped(memory) char *item = xstrndup(at, trimmed);

		if (!trimmed)
			return error_usage("an event's name is missing");
		if (strchr(item, '{') && !groups_too)
			return error_usage("a group can't hold a group");
		TRY(strchr(item, '{') ? add_group(parser, item) : add_event(parser, item));
		if (parser->specs->count >= MAX_EVENTS)
			return error_usage("there are %d events or more, which is the limit",
					   MAX_EVENTS);
		at += length;
		if (!*at)
			return NULL;
	}
}

struct sift_error *event_specs_parse(event_specs *specs, const char *text)
{
	scoped(parser) struct parser parser = {.specs = specs};

	pmu_list_hybrid(&parser.hybrid);

	struct sift_error *error = add_list(&parser, text, true);

	return error ? error_context(error, "bad event '%s'", text) : NULL;
}
