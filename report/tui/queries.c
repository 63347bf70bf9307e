/* The keys that change the query: zooming, searching, sorting and the event. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/identity.h"
#include "report/tui/pane.h"

#define ZOOM_SHIFT 32

static void set_text(char field[static MAX_TYPED_BYTES], const char *text)
{
	snprintf(field, MAX_TYPED_BYTES, "%s", text);
}

/* The value has the kind of zoom, and the index of a task. */
static void zoom_into_task(struct browser *browser, uint64_t value)
{
	const struct task *task = &browser->shown.picture->profile.tasks.items[(uint32_t)value];
	struct zoom *zoom = &browser->query.zoom;

	zoom->task = (enum task_zoom)(value >> ZOOM_SHIFT);
	zoom->id = zoom->task == ZOOM_PROCESS ? task->pid : task->tid;
	set_text(zoom->comm, task->comm->text);
	browser_requery(browser, false);
}

/* A thread, a process or a command, with its part in some chains. */
struct candidate {
	enum task_zoom kind;
	uint32_t task; /* its latest */
	uint32_t threads;
	uint64_t period;
};

typedef VEC(struct candidate) candidate_vec;

COMPARISON(by_period, struct candidate)
{
	return COMPARE(a->kind, b->kind) ?: COMPARE(b->period, a->period) ?: COMPARE(a->task, b->task);
}

static void find_candidates(const struct profile *profile, const chain_vec *chains,
			    candidate_vec *candidates)
{
	scoped(memory) uint64_t *periods = xcalloc(profile->tasks.count, sizeof(*periods));
	scoped(table) struct table known = {};

	vec_each(chain, chains)
		periods[chain->bucket->task] += MAX(chain->bucket->tally.period, 1);
	for (uint32_t i = 0; i < profile->tasks.count; i++) {
		const struct task *task = &profile->tasks.items[i];
		bool is_new_thread = false;

		for (enum task_zoom kind = ZOOM_THREAD; periods[i] && kind; kind--) {
			const uint64_t key = (uint64_t)kind << ZOOM_SHIFT |
					     (kind == ZOOM_THREAD    ? task->tid
					      : kind == ZOOM_PROCESS ? task->pid
								     : task->comm->id);

			if (table_get(&known, key) == TABLE_NONE) {
				is_new_thread |= kind == ZOOM_THREAD;
				table_add(&known, key, (uint32_t)candidates->count);
				vec_push(candidates, (struct candidate){kind, i});
			}

			struct candidate *candidate = &candidates->items[table_get(&known, key)];

			if (task->last_seen > profile->tasks.items[candidate->task].last_seen)
				candidate->task = i;
			candidate->threads += is_new_thread;
			candidate->period += periods[i];
		}
	}
	vec_sort(candidates, by_period);
}

void choose_thread(struct browser *browser, const chain_vec *chains)
{
	const struct profile *profile = &browser->shown.picture->profile;
	scoped(memory) candidate_vec candidates = {};
	scoped(memory) choice_vec choices = {};

	if (browser->query.zoom.task) {
		browser->query.zoom.task = ZOOM_NO_TASK;
		browser_requery(browser, false);
		return;
	}
	find_candidates(profile, chains, &candidates);
	vec_each(each, &candidates) {
		const struct task *task = &profile->tasks.items[each->task];
		const double percent = projection_percent(browser->shown.projection, each->period);
		char *label = NULL;

		if (each->kind == ZOOM_THREAD)
			label = xformat("%6.2f%%  thread %d (%s)", percent, (int32_t)task->tid,
					task->comm->text);
		else if (each->threads > 1 && each->kind == ZOOM_PROCESS)
			label = xformat("%6.2f%%  process %d", percent, (int32_t)task->pid);
		else if (each->threads > 1)
			label = xformat("%6.2f%%  all threads called %s", percent,
					task->comm->text);
		if (label)
			vec_push(&choices,
				 (struct choice){label,
						 (uint64_t)each->kind << ZOOM_SHIFT | each->task});
	}
	if (choices.count > 1) {
		menu_pane_open(browser, "Zoom into", &choices, zoom_into_task);
	} else if (choices.count) {
		free(choices.items->label);
		zoom_into_task(browser, choices.items->value);
	}
}

static void zoom_into_binary(struct browser *browser, uint32_t press)
{
	char *binary = browser->query.zoom.binary;
	const struct place *place = browser_focus(browser).place;

	if (press == 'k') {
		set_text(binary, equal(binary, KERNEL_NAME) ? "" : KERNEL_NAME);
	} else if (*binary || place) {
		set_text(binary, *binary ? "" : site_binary_text(place->site));
	} else {
		browser_say(browser, "The cursor is on no binary. Sort by dso or sym, with s");
		return;
	}
	browser_requery(browser, false);
}

bool zoom_out(struct browser *browser)
{
	struct query *query = &browser->query;
	const bool had_search = *query->search;

	if (had_search)
		*query->search = '\0';
	else if (*query->zoom.binary)
		*query->zoom.binary = '\0';
	else if (query->zoom.task)
		query->zoom.task = ZOOM_NO_TASK;
	else if (query->zoom.to_time)
		query->zoom.from_time = query->zoom.to_time = 0;
	else
		return false;
	browser_requery(browser, had_search);
	return true;
}

static void set_search(struct browser *browser, const char *text)
{
	set_text(browser->query.search, text);
	browser_requery(browser, true);
}

static void ask_for_search(struct browser *browser, uint32_t press)
{
	static const struct prompt prompt = {"Search: ", set_search};

	(void)press;
	prompt_pane_open(browser, &prompt, browser->query.search);
}

static void set_sort(struct browser *browser, const char *text)
{
	scoped(memory) sort_key_vec keys = {};
	scoped(error) struct sift_error *error = sort_keys_parse(&keys, text);

	if (!error && tables_need(&(struct table_options){keys}).grain == GRAIN_LINE &&
	    !browser_can_read(browser, NULL))
		return;
	if (error || !query_set_keys(&browser->query, &keys)) {
		browser_say(browser, "%s", error ? error->message : "Those are too many keys");
		return;
	}
	browser_say(browser, "Working...");
	browser->options.show(browser->options.context);
	browser->message.size = 0;
	browser_requery(browser, false);
}

static const char *const common_sorts[] = {"comm,dso,sym", "sym",     "dso,sym", "dso",
					   "comm",	   "tid",     "tid,sym", "tgid",
					   "cpu",	   "cpu,sym", "srcline", "sym,srcline",
					   "srcfile",	   "symoff",  "cgroup",	 "time,sym"};

static void choose_sort(struct browser *browser, uint64_t value)
{
	static const struct prompt prompt = {"Sort by: ", .entered = set_sort};
	scoped(out) struct out keys = {};

	if (value < ARRAY_SIZE(common_sorts)) {
		set_sort(browser, common_sorts[value]);
		return;
	}
	for (size_t i = 0; i < browser->query.key_count; i++)
		out_printf(&keys, "%s%s", i ? "," : "", browser->query.keys[i]->name);
	prompt_pane_open(browser, &prompt, out_text(&keys));
}

void ask_for_sort(struct browser *browser, uint32_t press)
{
	choice_vec choices = {};

	(void)press;
	vec_push(&choices, (struct choice){xstrdup("keys that you type"), UINT64_MAX});
	for (size_t i = 0; i < ARRAY_SIZE(common_sorts); i++)
		vec_push(&choices, (struct choice){xstrdup(common_sorts[i]), i});
	menu_pane_open(browser, "Sort by", &choices, choose_sort);
}

static void switch_event(struct browser *browser, uint32_t press)
{
	const struct projection *projection = browser->shown.projection;
	const size_t count = projection->tables.all.count;
	const size_t columns = projection->histogram.columns.count;

	if (count < 2 && columns < 2) {
		browser_say(browser, "There is no other event");
		return;
	}
	browser->query.lead = count > 1 ? 0
					: (uint32_t)((browser->query.lead +
						      (press == PRESS_TAB ? 1 : columns - 1)) %
						     columns);
	browser->query.table =
		(uint32_t)((projection->table + (press == PRESS_TAB ? 1 : count - 1)) % count);
	browser_requery(browser, false);
}

static void choose_lead(struct browser *browser, uint32_t press)
{
	if (press - '0' >= browser->shown.projection->histogram.columns.count) {
		browser_say(browser, "This table has no event %c. They count from 0", press);
		return;
	}
	browser->query.lead = press - '0';
	browser_requery(browser, false);
}

static void toggle_relative(struct browser *browser, uint32_t press)
{
	(void)press;
	browser->query.options.relative = !browser->query.options.relative;
	browser_requery(browser, false);
}

static void toggle_hidden(struct browser *browser, uint32_t press)
{
	const enum hidden_mode mode = press == 'K' ? HIDE_KERNEL : HIDE_USER;
	struct table_options *options = &browser->query.options;

	options->hidden = options->hidden == mode ? HIDE_NOTHING : mode;
	browser_requery(browser, false);
}

const struct key_binding query_bindings[] = {
	{{'a'},
	 "a",
	 "annotate the function: its instructions and source",
	 code_pane_open,
	 BINDING_SLOW},
	{{'/'}, "/", "search for a function, in any case", ask_for_search},
	{{'d', 'k'},
	 "d k",
	 "zoom into its binary, or the kernel; or out again",
	 zoom_into_binary,
	 BINDING_SLOW},
	{{'T'}, "T", "zoom into a stretch of time", time_pane_open},
	{{'K', 'U'}, "K U", "hide the kernel, or user space", toggle_hidden, BINDING_SLOW},
	{{'F'}, "F", "percentages of the zoom, or of all", toggle_relative, BINDING_SLOW},
	{{PRESS_TAB, PRESS_BACK_TAB},
	 "Tab Shift-Tab",
	 "the next event, or the one before",
	 switch_event,
	 BINDING_SLOW},
	{{'0', '1', '2', '3', '4', '5', '6', '7', '8', '9'},
	 "0 to 9",
	 "put that event of a group first, for the order and the graphs",
	 choose_lead,
	 BINDING_SLOW},
	{},
};
