#include "report/views/event_list.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "format/attr_print.h"

static void print_group(const struct meta *meta, const struct event *leader, struct out *out)
{
	const bool is_group = leader->group_size > 1;

	if (is_group && leader->group_name && *leader->group_name != '{')
		out_safe_str(out, leader->group_name);
	for (uint32_t i = 0; i < MAX(leader->group_size, 1); i++) {
		out_str(out, i ? "," : is_group ? "{" : "");
		out_safe_str(out, meta->events.items[leader->index + i]->name);
	}
	out_str(out, is_group ? "}\n" : "\n");
}

static void print_fields(const struct tracepoints *formats, const struct event *event,
			 struct out *out)
{
	scoped(strings) string_vec names = {};

	tracepoints_list_fields(formats, event, &names);
	out_str(out, event->attr.is.type != PERF_TYPE_TRACEPOINT ? "(not a tracepoint)"
		     : names.count				 ? "trace_fields: "
								 : "(no trace field)");
	vec_each(name, &names) {
		out_str(out, name == names.items ? "" : ",");
		out_safe_str(out, *name);
	}
}

static void print_event(const struct event_list_options *options, const struct meta *meta,
			const struct tracepoints *formats, const struct event *event,
			struct out *out)
{
	const struct perf_event_attr *attr = &event->attr.is;

	out_safe_str(out, event->name);
	out_str(out, options->shows_attributes || options->shows_rates || options->shows_fields
			     ? ": "
			     : "");
	if (options->shows_attributes)
		attr_print(&event->attr,
			   (struct attr_style){": ", meta,
					       attr->type == PERF_TYPE_TRACEPOINT ? event->name
										  : NULL},
			   out);
	else if (options->shows_rates)
		out_printf(out, "sample_%s=%" PRIu64, attr->freq ? "freq" : "period",
			   (uint64_t)attr->sample_period);
	out_str(out, options->shows_fields && (options->shows_attributes || options->shows_rates)
			     ? ", "
			     : "");
	if (options->shows_fields)
		print_fields(formats, event, out);
	out_char(out, '\n');
}

struct sift_error *event_list_run(const struct event_list_options *options,
				  const struct workshop *workshop, struct out *out)
{
	const struct consumer consumer = {};
	scoped(replay) struct replay replay = {};

	TRY(replay_open(&replay, workshop, &options->replay, &consumer));

	const struct recording *recording = *replay.recordings.items;

	/* A pipe tells of its events as it goes. */
	if (recording->is_pipe_mode)
		TRY(replay_run(&replay));

	struct tracepoints *formats =
		tracepoints_open(&recording->tracing_data, &replay.parser_lock);

	vec_each(event, &recording->meta->events) {
		if (!options->shows_groups)
			print_event(options, recording->meta, formats, *event, out);
		else if ((*event)->leader == (*event)->index)
			print_group(recording->meta, *event, out);
	}
	tracepoints_close(formats);
	return recording->is_pipe_mode ? replay_damage(&replay) : NULL;
}
