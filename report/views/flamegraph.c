#include "report/views/flamegraph.h"

#include "base/cleanup.h"
#include "base/embed.h"
#include "report/views/stacks.h"
#include "report/views/summary.h"

EMBED(flamegraph_page, "report/views/flamegraph.html");
EMBED(flamegraph_program, "report/views/flamegraph.js");

#define SCRIPTS_MARK "<!-- scripts -->"

/* Each stack is: how many labels it shares with the one before, how many follow, those, its
 * samples. */
static void print_stacks(const struct labelled_stacks *stacks, struct json *json)
{
	scoped(memory) uint32_t *numbers = xcalloc(stacks->names.count, sizeof(*numbers));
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
		json_u64(json, NULL, stack->samples);
		before = stack;
	}
	json_end_array(json);
	json_array(json, "names");
	vec_each(label, &used)
		json_string(json, NULL, stacks->names.items[*label]->raw);
	json_end_array(json);
}

static void print_kernel_names(struct profile *profile, struct json *json)
{
	json_array(json, "kernel");
	vec_each(place, &profile->places)
		if (place->is_kernel && place->function)
			json_string(json, NULL, place->function->raw);
	json_end_array(json);
}

static void print_data(struct profile *profile, const struct sessions *sessions,
		       const struct timeline *timelines, struct json *json)
{
	json_object(json, NULL);
	json_array(json, "recordings");
	for (size_t i = 0; i < sessions->all.count; i++)
		summary_print_json(sessions->all.items[i], &timelines[i], json);
	json_end_array(json);
	json_array(json, "events");
	for (uint32_t i = 0; i < profile->events.count; i++) {
		scoped(labelled_stacks) struct labelled_stacks stacks = {};
		const struct profile_event *event = &profile->events.items[i];

		if (event->is_dummy && !event->total.samples)
			continue;
		labelled_stacks_build(&stacks, profile, &sessions->all.items[0]->selection, i);
		json_object(json, NULL);
		json_string(json, "name", event->name->raw);
		json_u64(json, "samples", event->balance.kept);
		json_u64_or_null(json, "filtered", event->balance.has_filtered,
				 event->balance.filtered);
		json_u64_or_null(json, "lost", event->balance.has_lost, event->balance.lost);
		print_stacks(&stacks, json);
		json_end_object(json);
	}
	json_end_array(json);
	print_kernel_names(profile, json);
	json_end_object(json);
}

void flamegraph_print(struct profile *profile, const struct sessions *sessions,
		      const struct timeline *timelines, struct out *out)
{
	const char *mark = strstr(flamegraph_page, SCRIPTS_MARK);
	struct json json = {out, false};

	out_bytes(out, flamegraph_page, (size_t)(mark - flamegraph_page));
	out_str(out, "<script type=\"application/json\" id=\"data\">");
	print_data(profile, sessions, timelines, &json);
	out_str(out, "</script>\n<script>\n");
	out_bytes(out, flamegraph_program, embedded_size(flamegraph_program));
	out_str(out, "</script>");
	out_str(out, mark + strlen(SCRIPTS_MARK));
}
