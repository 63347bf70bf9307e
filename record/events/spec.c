#include "record/events/spec.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/thread.h"
#include "filter/filter.h"
#include "format/waits.h"
#include "record/events/probes/lease.h"

struct event_spec *event_specs_add(event_specs *specs, uint32_t type, uint64_t config)
{
	vec_push(specs, (struct event_spec){
				.leader = NO_LEADER, .scale = 1, .hold_fd = -1, .lease_fd = -1});

	struct event_spec *spec = &vec_last(specs);

	spec->attr.is.type = type;
	spec->attr.is.config = config;
	return spec;
}

static void event_spec_destroy(struct event_spec *spec)
{
	fd_destroy(&spec->hold_fd);
	if (spec->lease_fd >= 0)
		lease_remove(spec->tracepoint);
	fd_destroy(&spec->lease_fd);
	free(spec->name);
	free(spec->filter);
	free(spec->tracepoint);
	free(spec->probed);
	free(spec->group_name);
	free(spec->pmu);
	free(spec->unit);
	vec_free(&spec->cpus);
}

struct event_spec *event_specs_add_made(event_specs *specs, enum made_event made)
{
	static const char *const names[] = {[MADE_WAITS] = WAITS_EVENT,
					    [MADE_WAKERS] = WAKERS_EVENT,
					    [MADE_LONG_WAITS] = LONG_WAITS_EVENT};
	struct event_spec *spec =
		event_specs_add(specs, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);

	spec->name = xstrdup(names[made]);
	spec->made = made;
	spec->skipped = spec->has_modes = true;
	return spec;
}

const char *const tool_event_names[TOOL_EVENTS] = {[TOOL_DURATION] = "duration_time",
						   [TOOL_USER_TIME] = "user_time",
						   [TOOL_SYSTEM_TIME] = "system_time"};

struct event_spec *event_specs_add_tool(event_specs *specs, enum tool_event tool)
{
	struct event_spec *spec = event_specs_add(specs, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	spec->name = xstrdup(tool_event_names[tool]);
	spec->unit = xstrdup("ns");
	spec->tool = tool;
	spec->skipped = true;
	return spec;
}

void event_specs_move(event_specs *specs, size_t from, size_t to)
{
	struct event_spec moved = specs->items[from];
	size_t low = MIN(from, to), high = MAX(from, to);
	bool forward = from < to;

	memmove(specs->items + low + !forward, specs->items + low + forward,
		(high - low) * sizeof(moved));
	specs->items[to] = moved;
	vec_each(spec, specs) {
		if (spec->leader == from)
			spec->leader = (uint32_t)to;
		else if (spec->leader >= low && spec->leader <= high)
			spec->leader = forward ? spec->leader - 1 : spec->leader + 1;
	}
}

size_t event_specs_group_end(const event_specs *specs, size_t index)
{
	size_t leader = MIN(specs->items[index].leader, index), end = index + 1;

	while (end < specs->count && specs->items[end].leader == leader)
		end++;
	return end;
}

void event_specs_promote(event_specs *specs, size_t index)
{
	struct event_spec *heir = &specs->items[index];
	uint32_t first = heir->leader;
	struct event_spec *leader = &specs->items[first];

	vec_each(spec, specs)
		if (spec == leader || spec->leader == first)
			spec->leader = spec == heir ? NO_LEADER : (uint32_t)index;
	/* The kernel takes these from a leader only. */
	heir->attr.is.pinned = leader->attr.is.pinned;
	heir->attr.is.exclusive = leader->attr.is.exclusive;
	leader->attr.is.pinned = leader->attr.is.exclusive = 0;
	heir->group_name = take(leader->group_name);
	event_specs_move(specs, index, first);
}

void event_specs_remove(event_specs *specs, size_t index)
{
	if (specs->items[index].leader == NO_LEADER &&
	    event_specs_group_end(specs, index) > index + 1)
		event_specs_promote(specs, ++index);
	event_specs_move(specs, index, specs->count - 1);
	event_spec_destroy(&specs->items[--specs->count]);
}

void event_specs_destroy(event_specs *specs)
{
	vec_each(spec, specs)
		event_spec_destroy(spec);
	vec_free(specs);
}

void event_spec_rename(struct event_spec *spec, char *name)
{
	free(spec->name);
	spec->name = name;
}

bool event_spec_has_pmu(const struct event_spec *spec, const char *pmu)
{
	return spec->pmu && pmu ? equal(spec->pmu, pmu) : spec->pmu == pmu;
}

bool event_spec_counts_on(const struct event_spec *spec, int cpu)
{
	vec_each(own, &spec->cpus)
		if ((int)*own == cpu)
			return true;
	return !spec->has_cpus || (cpu < 0 && spec->cpus.count);
}

struct sift_error *call_graph_parse(struct call_graph *call_graph, const char *text)
{
	static const char *const kinds[] = {"", "no", "fp", "dwarf", "lbr", "full"};
	size_t length = strcspn(text, ",");
	uint64_t size = 0;

	*call_graph = (struct call_graph){};
	for (size_t i = CALL_GRAPH_NONE; i < ARRAY_SIZE(kinds); i++)
		if (strlen(kinds[i]) == length && starts_with(text, kinds[i]))
			call_graph->kind = (enum call_graph_kind)i;
	if (!call_graph->kind)
		return error_usage(
			"there is no call graph mode '%s'. Use fp, dwarf[,SIZE], full or lbr",
			text);

	const bool is_full = call_graph->kind == CALL_GRAPH_FULL;
	const unsigned int most = is_full ? MAX_UNWOUND_FRAMES : MAX_STACK_DUMP_BYTES;

	if (text[length] && (!parse_size(text + length + 1, &size) || !size || size > most))
		return error_usage("the %s in '%s' must be from 1 to %u",
				   is_full ? "number of frames" : "size", text, most);
	call_graph->size = (uint32_t)size;
	return NULL;
}

struct sift_error *branch_filter_parse(uint64_t *branch_sample_type, const char *text)
{
	/* In the order of their bits. */
	static const char *const names[] = {
		"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
	};
	scoped(strings) string_vec words = {};

	*branch_sample_type = 0;
	split(text, ",", &words);
	vec_each(word, &words) {
		size_t bit = 0;

		while (bit < ARRAY_SIZE(names) && !equal(names[bit], *word))
			bit++;
		if (bit == ARRAY_SIZE(names))
			return error_usage(
				"there is no branch filter '%s'. Try any, any_call, any_ret, "
				"ind_call or cond, with u or k",
				*word);
		*branch_sample_type |= BIT(bit);
	}
	if (!(*branch_sample_type & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*branch_sample_type |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

static void set_modes(struct event_spec *spec, const char *modifiers)
{
	struct perf_event_attr *attr = &spec->attr.is;

	if (strpbrk(modifiers, "ukh")) {
		if (!spec->has_modes)
			attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
		spec->has_modes = true;
		attr->exclude_user &= !strchr(modifiers, 'u');
		attr->exclude_kernel &= !strchr(modifiers, 'k');
		attr->exclude_hv &= !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		spec->has_guest_modes = true;
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
}

struct sift_error *event_spec_modify(struct event_spec *spec, const char *modifiers)
{
	struct perf_event_attr *attr = &spec->attr.is;
	size_t good = strspn(modifiers, "ukhGHIpPSDWeb");

	if (modifiers[good])
		return error_usage("there is no modifier '%c'. They are u k h G H I p P S D W e b",
				   modifiers[good]);
	set_modes(spec, modifiers);
	for (const char *p = modifiers; (p = strchr(p, 'p')); p++) {
		if (attr->precise_ip == 3)
			return error_usage("the highest precision is ppp");
		attr->precise_ip++;
	}
	attr->exclude_idle |= !!strchr(modifiers, 'I');
	attr->pinned |= strchr(modifiers, 'D') && spec->leader == NO_LEADER;
	attr->exclusive |= strchr(modifiers, 'e') && spec->leader == NO_LEADER;
	spec->most_precise |= !!strchr(modifiers, 'P');
	spec->reads_group |= !!strchr(modifiers, 'S');
	spec->weak_group |= !!strchr(modifiers, 'W');
	spec->shared_counter |= !!strchr(modifiers, 'b');
	return NULL;
}

static bool set_numeric_term(struct event_spec *spec, const char *name, uint64_t number)
{
	struct perf_event_attr *attr = &spec->attr.is;

	if (equal(name, "period") || equal(name, "freq")) {
		attr->freq = equal(name, "freq");
		attr->sample_period = number;
		spec->has_rate = true;
	} else if (equal(name, "config")) {
		attr->config = number;
	} else if (equal(name, "config1")) {
		attr->config1 = number;
	} else if (equal(name, "config2")) {
		attr->config2 = number;
	} else if (equal(name, "config3")) {
		attr_set_config3(&spec->attr, number);
	} else if (equal(name, "stack-size")) {
		spec->call_graph.size = (uint32_t)MIN(number, MAX_STACK_DUMP_BYTES);
	} else if (equal(name, "max-stack")) {
		attr->sample_max_stack = (uint16_t)MIN(number, UINT16_MAX);
	} else {
		return false;
	}
	return true;
}

struct sift_error *event_spec_set_term(struct event_spec *spec, const char *name, const char *value,
				       bool *known)
{
	uint32_t stack_size = spec->call_graph.size;
	uint64_t number = 0, branches;

	*known = true;
	if (equal(name, "name")) {
		size_t quoted = strlen(value) > 2 && *value == '\'';

		event_spec_rename(spec, xstrndup(value + quoted, strlen(value) - 2 * quoted));
	} else if (equal(name, "call-graph")) {
		TRY(call_graph_parse(&spec->call_graph, value));
		spec->call_graph.size = stack_size;
	} else if (equal(name, "branch_type")) {
		TRY(branch_filter_parse(&branches, value));
		spec->attr.is.branch_sample_type = branches;
	} else {
		bool is_number = parse_u64(value, &number);

		*known = set_numeric_term(spec, name, number);
		if (*known && !is_number)
			return error_usage("the term '%s' takes a number, not '%s'", name, value);
	}
	return NULL;
}

bool event_spec_counts_hits(const struct event_spec *spec)
{
	return !spec->tracepoint || !starts_with(spec->tracepoint, "sched:sched_stat_");
}

struct sift_error *event_specs_add_filter(event_specs *specs, size_t first, const char *text)
{
	if (!specs->count)
		return error_usage(
			"--filter belongs to the -e before it, as in: -e cycles --filter '%s'",
			text);
	for (struct event_spec *spec = specs->items + first; spec <= &vec_last(specs); spec++) {
		scoped(memory) char *earlier = spec->filter;
		/* The kernel's syntax has no comma, which sets the names of code apart from it. */
		const bool is_kernels = earlier && spec->tracepoint &&
					!filter_text_names_code(earlier) &&
					!filter_text_names_code(text);

		spec->filter = !earlier	    ? xstrdup(text)
			       : is_kernels ? xformat("(%s) && (%s)", earlier, text)
					    : xformat("%s, %s", earlier, text);
	}
	return NULL;
}

/* The kernel's common_pid is a thread's, so our other threads go by their name. */
struct sift_error *event_specs_exclude_us(event_specs *specs, size_t first)
{
	scoped(memory) char *filter =
		xformat("common_pid != %d && COMM != \"" HELPER_THREAD_NAME "\"", getpid());

	return event_specs_add_filter(specs, first, filter);
}
