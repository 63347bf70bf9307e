#include "report/page/profile_page.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "replay/wall_clock.h"
#include "report/export/target.h"
#include "report/page/html.h"
#include "report/page/svg.h"
#include "report/views/summary.h"

/* By place; NULL if all are. To be freed. */
static bool *find_chosen(const struct profile_page *page)
{
	const struct selection *selection = &page->replay->recordings.items[0]->selection;
	const struct profile *profile = page->profile;
	bool *is_chosen = selection->by_place ? xcalloc(profile->places.count, sizeof(bool)) : NULL;

	for (uint32_t i = 0; is_chosen && i < profile->places.count; i++)
		is_chosen[i] = selection_has_place(selection, profile_site(profile, i)->binary,
						   profile_site(profile, i)->function);
	return is_chosen;
}

/* A wait begins before the time of its record. */
static struct time_range sampled_span(const struct profile *profile)
{
	struct time_range span = {};

	vec_each(task, &profile->tasks)
		time_range_widen(&span, (struct time_range){task->time, task->time});
	return span;
}

/* Under --wall: how much waiting a filter dropped, of which its count of samples says nothing. */
static uint64_t filtered_wait_ns(const struct profile_page *page)
{
	uint64_t sum = 0;

	vec_each(recording, &page->replay->recordings)
		vec_each(event, &(*recording)->meta->events)
			if (page->replay->options->wall.is_on && equal((*event)->name, WAITS_EVENT))
				sum += ledger_balance((*recording)->ledger, *event).filtered_period;
	return sum;
}

/* Each recorded event that the profile's is made of, and where "recordings" has it. */
static void print_origins(const struct profile_page *page, uint32_t index, struct json *json)
{
	json_array(json, "origins");
	vec_each(each, &page->replay->recordings) {
		const struct recording *recording = *each;
		uint32_t listed = 0;

		vec_each(event, &recording->meta->events) {
			if (!ledger_lists(recording->ledger, *event))
				continue;
			if (profile_event_of(page->profile, recording->index, (*event)->index) ==
			    index) {
				json_array(json, NULL);
				json_u64(json, NULL, recording->index);
				json_u64(json, NULL, listed);
				json_end_array(json);
			}
			listed++;
		}
	}
	json_end_array(json);
}

static void print_axis(const struct profile_page *page, struct json *json)
{
	const struct timeline *timeline = page->timelines;
	const uint64_t origin_ns = timeline->origin_slot * timeline->interval_ns;

	json_object(json, "axis");
	json_u64(json, "slots", timeline->slots);
	json_u64(json, "interval_ns", timeline->interval_ns);
	/* As --time takes it, unless the recordings lie on the wall clock. */
	json_u64_or_null(json, "origin_us",
			 page->replay->recordings.count == 1 || !timeline->placement.wall_ns,
			 anchor_to_own(&timeline->placement, origin_ns) / NS_PER_US);
	json_array(json, "chosen"); /* by --time: pairs of a first and a last slot */
	vec_each(recording, &page->replay->recordings)
		vec_each(range, &(*recording)->selection.times) {
			const struct clock_anchor *placement = &(*recording)->placement;

			json_array(json, NULL);
			json_u64(json, NULL,
				 excess(anchor_to_wall(placement, range->first), origin_ns) /
					 timeline->interval_ns);
			json_u64(json, NULL,
				 excess(anchor_to_wall(placement, range->last), origin_ns) /
					 timeline->interval_ns);
			json_end_array(json);
		}
	json_end_array(json);
	json_end_object(json);
}

static void print_page(const struct profile_page *page, const char *title,
		       struct flame_source source, struct out *out)
{
	const struct recordings recordings = replay_recordings(page->replay);
	const struct profile *profile = page->profile;
	const uint32_t first_shown = source.event;
	scoped(line_finder) struct line_finder lines = {profile->names, page->no_source};
	scoped(html_page) struct html_page html;

	html_page_open(&html, title, page->caveats, page->replay->options->wall.is_on,
		       profile->names, out);
	print_axis(page, &html.data);
	json_array(&html.data, "recordings");
	for (size_t i = 0; i < recordings.count; i++)
		summary_print_json(recordings.items[i], &page->timelines[i], NULL, &html.data);
	json_end_array(&html.data);
	source.lines = &lines;
	source.timeline = page->timelines;
	json_array(&html.data, "events");
	for (source.event = 0; source.event < profile->events.count; source.event++) {
		const struct profile_event *event = &profile->events.items[source.event];
		scoped(flame) struct flame flame = {};

		if (event->is_dummy && !event->total.samples)
			continue;
		flame_add(&flame, &source);
		flame_finish(&flame);
		html_page_begin_event(&html, event->name->raw, event->is_clock, &event->balance);
		json_bool(&html.data, "is_first", source.event == first_shown);
		json_u64(&html.data, "unnarrowed_weight", flame_weight(&flame, event->total));
		json_u64(&html.data, "filtered_wait_ns", filtered_wait_ns(page));
		print_origins(page, source.event, &html.data);
		html_page_end_event(&html, &flame, NULL);
	}
	json_end_array(&html.data);
	html_page_finish(&html);
}

static void print_filters(const struct profile_page *page, uint32_t index, struct out *out)
{
	const char *last = "";

	vec_each(recording, &page->replay->recordings)
		vec_each(event, &(*recording)->meta->events) {
			const char *filter =
				(*recording)->ledger->accounts.items[(*event)->index].filter;

			if (!filter || equal(filter, last) ||
			    profile_event_of(page->profile, (*recording)->index, (*event)->index) !=
				    index)
				continue;
			out_str(out, "Filter: ");
			out_safe_str(out, last = filter);
			out_char(out, '\n');
		}
}

static void print_picture(const struct profile_page *page, const char *title,
			  struct flame_source source, struct out *out)
{
	const struct profile *profile = page->profile;
	scoped(flame) struct flame flame = {};
	scoped(out) struct out caption = {};

	if (profile->events.count) {
		const struct profile_event *event = &profile->events.items[source.event];

		flame_add(&flame, &source);
		flame_finish(&flame);
		out_printf(&caption, "%s: ", event->name->text);
		balance_print(&caption, &event->balance);
		if (filtered_wait_ns(page))
			out_printf(&caption, ". %.3f ms of waiting were filtered",
				   (double)filtered_wait_ns(page) / NS_PER_MS);
		out_char(&caption, '\n');
		print_filters(page, source.event, &caption);
	}
	caveats_print(page->caveats, &caption);
	svg_print(&(struct svg_picture){.flame = &flame,
					.is_wall = page->replay->options->wall.is_on,
					.has_whole_names = profile->names->style.is_whole,
					.title = title,
					.caption = out_text(&caption)},
		  out);
}

struct sift_error *page_export_profile(const struct profile_page *page, const struct out *usual)
{
	const struct recordings recordings = replay_recordings(page->replay);
	scoped(memory) bool *is_chosen = find_chosen(page);
	struct flame_source source = {.profile = page->profile, .is_chosen = is_chosen};
	scoped(export_target) struct export_target target = {-1};
	scoped(out) struct out title = {};

	TRY(profile_choose_event(page->profile, page->event, &source.event));
	if (page->timelines)
		TRY(timelines_finish(page->timelines, recordings, sampled_span(page->profile)));
	TRY(export_target_open(&target, page->path, usual));
	caption_print_inputs(&title, recordings);
	(page->timelines ? print_page : print_picture)(page, out_text(&title), source, &target.out);
	return out_finish(&target.out);
}
