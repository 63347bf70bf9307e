#include "report/page/flamegraph.h"

#include "base/cleanup.h"
#include "base/embed.h"
#include "report/profile/labels.h"
#include "report/views/summary.h"

EMBED(flamegraph_page, "report/page/flamegraph.html");
EMBED(flamegraph_program, "report/page/flamegraph.js");

#define SCRIPTS_MARK "<!-- scripts -->"

/*
 * Each stack is: how many labels it shares with the one before, how many follow, those, and its
 * samples. `numbers`, by label, is zero before and after.
 */
static void print_stacks(const struct labelled_stacks *stacks, uint32_t *numbers, struct json *json)
{
	scoped(memory) u32_vec used = {};
	const struct labelled_stack *before = NULL;

	json_array(json, "stacks");
	vec_each(stack, &stacks->all) {
		uint32_t shared = 0;

		while (before && shared < MIN(before->depth, stack->depth) &&
		       before->labels[shared] == stack->labels[shared])
			shared++;
		json_u64(json, NULL, shared);
		json_u64(json, NULL, stack->depth - shared);
		for (uint32_t i = shared; i < stack->depth; i++) {
			if (!numbers[stack->labels[i]]) {
				vec_push(&used, stack->labels[i]);
				numbers[stack->labels[i]] = (uint32_t)used.count;
			}
			json_u64(json, NULL, numbers[stack->labels[i]] - 1);
		}
		json_u64(json, NULL, stack->tally.samples);
		before = stack;
	}
	json_end_array(json);
	json_array(json, "periods");
	vec_each(stack, &stacks->all)
		json_u64(json, NULL, stack->tally.period);
	json_end_array(json);
	json_array(json, "names");
	vec_each(label, &used) {
		json_string(json, NULL, label_name(stacks, *label)->raw);
		numbers[*label] = 0;
	}
	json_end_array(json);
}

/* `is_shown`, by label, leaves out what was not selected. */
static void print_kernel_names(const struct labelled_stacks *stacks, const bool *is_shown,
			       struct json *json)
{
	const struct profile *profile = stacks->profile;
	scoped(memory) bool *is_kernel = xcalloc(stacks->alphabet.sorted.count, sizeof(*is_kernel));

	for (uint32_t i = 0; i < profile->places.count; i++)
		is_kernel[stacks->by_place[i]] |=
			profile_site(profile, i)->is_kernel && profile_site(profile, i)->function;
	json_array(json, "kernel");
	for (uint32_t label = 0; label < stacks->alphabet.sorted.count; label++)
		if (is_kernel[label] && is_shown[label])
			json_string(json, NULL, label_name(stacks, label)->raw);
	json_end_array(json);
}

static void print_data(const struct profile *profile, struct recordings recordings,
		       const struct timeline *timelines, struct json *json)
{
	scoped(labelled_stacks) struct labelled_stacks stacks = {};

	labelled_stacks_open(&stacks, profile, &recordings.items[0]->selection);

	scoped(memory) uint32_t *numbers = xcalloc(stacks.alphabet.sorted.count, sizeof(*numbers));
	scoped(memory) bool *is_shown = xcalloc(stacks.alphabet.sorted.count, sizeof(*is_shown));

	json_object(json, NULL);
	json_array(json, "recordings");
	for (size_t i = 0; i < recordings.count; i++)
		summary_print_json(recordings.items[i], &timelines[i], NULL, json);
	json_end_array(json);
	json_array(json, "events");
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (event->is_dummy && !event->total.samples)
			continue;
		labelled_stacks_fill(&stacks, i);
		vec_each(stack, &stacks.all)
			for (uint32_t at = 0; at < stack->depth; at++)
				is_shown[stack->labels[at]] = true;
		json_object(json, NULL);
		json_string(json, "name", event->name->raw);
		json_u64(json, "samples", event->balance.kept);
		json_u64_or_null(json, "filtered", event->balance.has_filtered,
				 event->balance.filtered);
		json_u64_or_null(json, "lost", event->balance.has_lost, event->balance.lost);
		print_stacks(&stacks, numbers, json);
		json_end_object(json);
	}
	json_end_array(json);
	print_kernel_names(&stacks, is_shown, json);
	json_end_object(json);
}

void flamegraph_print(const struct profile *profile, struct recordings recordings,
		      const struct timeline *timelines, struct out *out)
{
	const char *mark = strstr(flamegraph_page, SCRIPTS_MARK);
	struct json json = {out, false};

	out_bytes(out, flamegraph_page, (size_t)(mark - flamegraph_page));
	out_str(out, "<script type=\"application/json\" id=\"data\">");
	print_data(profile, recordings, timelines, &json);
	out_str(out, "</script>\n<script>\n");
	out_bytes(out, flamegraph_program, embedded_size(flamegraph_program));
	out_str(out, "</script>");
	out_str(out, mark + strlen(SCRIPTS_MARK));
}
