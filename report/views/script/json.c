/* --json: one object a line, with whatever the recording has. */
#include <ctype.h>

#include "base/json.h"
#include "base/text.h"
#include "report/views/script/printer.h"

static void add_location(struct json *json, const struct hit *hit, const struct frame *frame,
			 const struct location *location, uint64_t fields)
{
	const struct source_line line = PRINTS(fields, SRCLINE)
						? frame_line(frame, &hit->context, location)
						: (struct source_line){};

	json_hex(json, "ip", frame->ip);
	json_string(json, "sym", location->function ? location->function->raw : NULL);
	json_string(json, "dso", location->binary ? location->binary->is.path->raw : NULL);
	if (location->is_inlined)
		json_bool(json, "inlined", true);
	if (line.file) {
		json_string(json, "srcfile", line.file->raw);
		json_i64(json, "srcline", line.number);
	}
}

static void add_moment(struct json *json, const struct sample *sample)
{
	if (sample->cpu != ANY_CPU)
		json_u64(json, "cpu", sample->cpu);
	if (sample->time != NO_TIME)
		json_u64(json, "time", sample->time);
}

static void add_ids(struct json *json, uint32_t pid, uint32_t tid)
{
	json_i64(json, "pid", (int32_t)pid);
	json_i64(json, "tid", (int32_t)tid);
}

static void add_wait(struct json *json, const struct sample *sample, const struct name *event)
{
	json_string(json, "state", thread_state_kinds[wait_state(sample)].key);
	if (equal(event->raw, WAKERS_EVENT)) {
		json_i64(json, "woken", (int32_t)sample->weight);
		json_bool(json, "interrupt", sample->weight3 & WAKER_IS_INTERRUPT);
		return;
	}
	json_u64(json, "waits", sample->weight);
	json_bool(json, "began_earlier", sample->weight3 & WAIT_BEGAN_EARLIER);
	json_bool(json, "goes_on", sample->weight3 & WAIT_GOES_ON);
}

static void add_rare_fields(struct json *json, const struct hit *hit, const struct name *name)
{
	const struct sample *sample = &hit->sample;
	const struct name *cgroup = hit->context.scene->cgroup;
	uint64_t type = hit->event->attr.is.sample_type;

	if (type & PERF_SAMPLE_ADDR)
		json_hex(json, "addr", sample->addr);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		json_hex(json, "phys_addr", sample->phys_addr);
	if (type & PERF_SAMPLE_DATA_SRC)
		json_hex(json, "data_src", sample->data_src);
	if (attr_is_of_waits(&hit->event->attr.is))
		add_wait(json, sample, name);
	else if (type & PERF_SAMPLE_WEIGHT_TYPE)
		json_u64(json, "weight", sample->weight);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		json_u64(json, "data_page_size", sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		json_u64(json, "code_page_size", sample->code_page_size);
	if (type & PERF_SAMPLE_CGROUP)
		json_string(json, "cgroup", cgroup ? cgroup->raw : NULL);
	if (hit->event->attr.is.type == PERF_TYPE_TRACEPOINT && sample->raw_size)
		json_string(json, "trace", hit_trace_text(hit));
}

static void add_instruction(struct json *json, const struct sampled_instruction *instruction,
			    uint64_t fields, struct out *text)
{
	const bool is_known = instruction->size_bytes;

	if (PRINTS(fields, INSNLEN))
		json_u64_or_null(json, "insnlen", is_known, instruction->size_bytes);
	text->size = 0;
	script_print_bytes(text, instruction);
	if (PRINTS(fields, INSN))
		json_string(json, "insn", is_known ? out_text(text) : NULL);
	text->size = 0;
	if (is_known && instruction->has_text)
		out_bytes(text, instruction->text.data, instruction->text.size);
	if (PRINTS(fields, DISASM))
		json_string(json, "disasm", is_known ? out_text(text) : NULL);
}

void script_json_sample(struct printer *printer, const struct line_plan *plan,
			const struct hit *hit, const struct location *location)
{
	const struct sample *sample = &hit->sample;
	const struct perf_event_attr *attr = &hit->event->attr.is;
	const struct frame own = hit_frame(hit);
	struct json json = {&printer->out, false};

	json_object(&json, NULL);
	json_string(&json, "type", "sample");
	json_string(&json, "event", plan->name->raw);
	if (attr->sample_type & PERF_SAMPLE_TID) {
		json_string(&json, "comm", hit->context.scene->comm->raw);
		add_ids(&json, sample->pid, sample->tid);
	}
	add_moment(&json, sample);
	if (PRINTS(plan->fields, TOD)) {
		printer->scratch.size = 0;
		script_print_tod(printer, &printer->scratch,
				 anchor_to_wall(&plan->clock, sample->time), true);
		json_string(&json, "tod", out_text(&printer->scratch));
	}
	if (attr->sample_type & PERF_SAMPLE_PERIOD || !attr->freq)
		json_u64(&json, "period", hit->period);
	if (attr->sample_type & PERF_SAMPLE_IP)
		add_location(&json, hit, &own, location, plan->fields);
	add_rare_fields(&json, hit, plan->name);
	if (plan->fields & INSTRUCTION_FIELDS)
		add_instruction(&json, script_instruction(printer, hit, location, plan->fields),
				plan->fields, &printer->scratch);
	if (plan->with_stack) {
		const struct stack *stack = hit_stack(hit);

		json_array(&json, "callchain");
		vec_each(frame, &stack->frames) {
			struct location room;

			json_object(&json, NULL);
			add_location(&json, hit, frame, frame_locate(frame, &hit->context, &room),
				     plan->fields);
			json_end_object(&json);
		}
		json_end_array(&json);
		if (stack->truncated)
			json_bool(&json, "truncated", true);
		if (stack->end != STACK_WHOLE)
			json_string(&json, "stack_end", stack_end_kinds[stack->end].key);
	}
	json_end_object(&json);
	json_end_line(&json);
}

static void add_body(struct json *json, const struct record *record)
{
	const struct record_header *header = record->header;
	const struct filtered_record *filtered = record_as(filtered, header);

	switch (header->type) {
	case RECORD_LOST:
		json_u64(json, "count", record_as(lost, header)->count);
		break;
	case RECORD_LOST_SAMPLES:
		json_u64(json, "count", record_as(lost_samples, header)->count);
		break;
	case RECORD_FILTERED_SAMPLES:
		json_u64(json, "count", filtered->count);
		json_u64_or_null(json, "period", filtered->period, filtered->period);
		json_u64_or_null(json, "clause", filtered->clause != UNKNOWN_CLAUSE,
				 filtered->clause);
		break;
	case RECORD_COMM:
		add_ids(json, record_as(comm, header)->pid, record_as(comm, header)->tid);
		json_string(json, "comm", record_as(comm, header)->comm);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		add_ids(json, record_as(task, header)->pid, record_as(task, header)->tid);
		json_i64(json, "ppid", (int32_t)record_as(task, header)->parent_pid);
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		add_ids(json, record_as(mmap, header)->pid, record_as(mmap, header)->tid);
		json_hex(json, "start", record_as(mmap, header)->start);
		json_u64(json, "length", record_as(mmap, header)->length);
		json_string(json, "dso",
			    header->type == RECORD_MMAP ? record_as(mmap, header)->path
							: record_as(mmap2, header)->path);
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		add_ids(json, record->sample.pid, record->sample.tid);
		json_bool(json, "out", header->misc & MISC_SWITCH_OUT);
		break;
	default:
		break;
	}
}

void script_json_record(struct out *out, const struct record *record)
{
	uint32_t type = record->header->type;
	bool is_filtered = type == RECORD_FILTERED_SAMPLES || type == RECORD_LOST_SAMPLES;
	struct json json = {out, false};
	char name[32];

	snprintf(name, sizeof(name), "%s", is_filtered ? "filtered" : record_kind(type)->name);
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower(*letter);
	json_object(&json, NULL);
	json_string(&json, "type", name);
	if (record->event && (is_filtered || type == RECORD_LOST))
		json_string(&json, "event", record->event->name);
	add_moment(&json, &record->sample);
	add_body(&json, record);
	json_end_object(&json);
	json_end_line(&json);
}
