#include "record/trace/sighting.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"

/* In both of raw_syscalls' tracepoints on a 64-bit kernel: the common fields, the number, the rest.
 */
#define NUMBER_AT 8

enum sighting_kind sighting_kind_of(const struct event *event, bool calls_are_sampled)
{
	const struct perf_event_attr *attr = &event->attr.is;

	if (attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ) ||
	    attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN))
		return attr->sample_type & PERF_SAMPLE_ADDR ? SIGHTING_FAULT : SIGHTING_EVENT;
	if (equal(event->name, calls_are_sampled ? CALL_ENTRY_EVENT : CALL_STACK_EVENT))
		return SIGHTING_ENTRY;
	return calls_are_sampled && equal(event->name, CALL_EXIT_EVENT) ? SIGHTING_EXIT
									: SIGHTING_EVENT;
}

static void print_fields(struct out *out, const struct hit *hit)
{
	scoped(strings) string_vec names = {};
	scoped(out) struct out value = {};
	bool is_string;

	tracepoints_list_fields(hit_tracepoints(hit), hit->event, &names);
	vec_each(name, &names) {
		value.size = 0;
		if (starts_with(*name, "__") ||
		    !tracepoints_print_field(hit_tracepoints(hit), &hit->sample, *name, &value,
					     &is_string))
			continue;
		out_printf(out, "%s%s: %s%s%s", out->size ? ", " : "", *name, is_string ? "\"" : "",
			   out_text(&value), is_string ? "\"" : "");
	}
}

static void print_place(struct out *out, const struct location *location, uint64_t address)
{
	if (location->function)
		out_printf(out, "%s+0x%x", location->function->raw, location->function_offset);
	else
		out_printf(out, "%#" PRIx64, location->binary ? location->offset : address);
}

/* As in perf, the letters say whether the page is of code, data or nothing known, and who touched
 * it. */
static void print_fault(struct out *out, const struct hit *hit)
{
	const struct location code =
		context_locate(&hit->context, record_mode(hit->header), hit->sample.ip);
	const struct map *map = maps_find(&hit->context.scene->user, hit->sample.addr);

	out_char(out, '[');
	print_place(out, &code, hit->sample.ip);
	out_str(out, "] => ");
	if (map && map->binary && *map->binary->is.path->raw == '/' &&
	    map->binary->is.path->raw[1] != '/')
		out_printf(out, "%s@%#" PRIx64, map->binary->is.path->raw,
			   hit->sample.addr - map->base);
	else
		out_printf(out, "%s%s%#" PRIx64,
			   map && map->binary ? map->binary->is.path->raw : "",
			   map && map->binary ? "@" : "", hit->sample.addr);
	out_printf(out, " (%c%c)",
		   !map		  ? '?'
		   : map->is_code ? 'x'
				  : 'd',
		   code.is_kernel ? 'k' : '.');
}

static char *print_stack(const struct hit *hit, bool with_kernel, uint64_t most_frames)
{
	const struct stack *stack = hit_stack(hit);
	scoped(out) struct out out = {};
	struct location room;

	vec_each(frame, &stack->frames) {
		const struct location *location = frame_locate(frame, &hit->context, &room);

		if (frame->mode == MODE_KERNEL && !with_kernel)
			continue;
		if (!most_frames--)
			break;
		if (location->function)
			out_name(&out, location->function);
		else
			out_printf(&out, "[%#" PRIx64 "]",
				   location->binary ? location->offset : frame->ip);
		out_printf(&out, " (%s)\n",
			   location->is_inlined ? "inlined"
			   : location->binary	? location->binary->is.path->text
						: "[unknown]");
	}
	return xstrdup(out_text(&out));
}

struct sighting sighting_of(const struct hit *hit, enum sighting_kind kind,
			    const struct trace_options *options)
{
	const struct sample *sample = &hit->sample;
	struct sighting sighting = {kind,	  sample->pid,
				    sample->tid,  hit->event->index,
				    sample->time, hit->context.scene->comm};
	struct cursor raw = cursor_over(sample->raw, sample->raw_size);
	scoped(out) struct out text = {};
	scoped(out) struct out safe = {};

	if (hit->event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN && kind != SIGHTING_EXIT)
		sighting.stack =
			print_stack(hit, kind != SIGHTING_ENTRY || options->has_kernel_frames,
				    options->samples.max_stack);
	if (kind >= SIGHTING_ENTRY) {
		cursor_take(&raw, NUMBER_AT);
		sighting.code = (uint32_t)cursor_u64(&raw);
		array_each(value, sighting.values)
			*value = cursor_u64(&raw);
		return sighting;
	}
	if (kind == SIGHTING_FAULT)
		print_fault(&text, hit);
	else if (options->uses_formats && hit->event->attr.is.type == PERF_TYPE_TRACEPOINT)
		out_str(&text, hit_trace_text(hit));
	else
		print_fields(&text, hit);
	out_safe_str(&safe, out_text(&text));
	sighting.text = xstrdup(out_text(&safe));
	return sighting;
}

void sighting_destroy(struct sighting *sighting)
{
	free(take(sighting->text));
	free(take(sighting->stack));
}
