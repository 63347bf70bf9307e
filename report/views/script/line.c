/* A sample's line. Its layout is perf's, to the byte. */
#include <inttypes.h>

#include "base/text.h"
#include "replay/data_source.h"
#include "report/profile/sources.h"
#include "report/views/script/printer.h"

#define RARE_BEFORE_IP (BIT(PRINT_IP) - BIT(PRINT_FLAGS))
#define RARE_AFTER_IP (BIT(PRINT_FIELD_COUNT) - BIT(PRINT_IREGS))
#define FLAGS_WIDTH 24

static void print_misc(struct out *out, const struct record_header *header)
{
	static const char *const modes[] = {"", "K", "U", "H", "G", "g", "", ""};
	bool is_switch = header->type == RECORD_SWITCH || header->type == RECORD_SWITCH_CPU_WIDE;
	bool is_map = header->type == RECORD_MMAP || header->type == RECORD_MMAP2;
	char text[8];
	int length =
		snprintf(text, sizeof(text), "%s%s%s%s%s", modes[record_mode(header)],
			 is_map && header->misc & MISC_MMAP_DATA ? "M" : "",
			 header->type == RECORD_COMM && header->misc & MISC_COMM_EXEC ? "E" : "",
			 is_switch && header->misc & MISC_SWITCH_OUT ? "S" : "",
			 is_switch && header->misc & MISC_SWITCH_PREEMPT ? "p" : "");

	out_padded(out, text, (size_t)length, -6);
}

static void print_ids(struct out *out, uint64_t fields, const struct sample *sample)
{
	bool both = PRINTS(fields, PID) && PRINTS(fields, TID);

	if (PRINTS(fields, PID)) {
		out_i64(out, (int32_t)sample->pid, 7);
		out_char(out, both ? '/' : ' ');
	}
	if (PRINTS(fields, TID)) {
		out_i64(out, (int32_t)sample->tid, both ? -7 : 7);
		out_char(out, ' ');
	}
	if (PRINTS(fields, CPU) && sample->cpu == ANY_CPU) {
		out_str(out, "[-01] ");
	} else if (PRINTS(fields, CPU)) {
		out_char(out, '[');
		out_zero_padded(out, sample->cpu, 3);
		out_str(out, "] ");
	}
}

static inline void print_task(struct printer *printer, const struct line_plan *plan,
			      const struct sample *sample, const struct name *comm)
{
	struct task_text *known =
		&printer->tasks[hash_mix(sample->tid, sample->cpu) % ARRAY_SIZE(printer->tasks)];
	struct out *out = &printer->out;

	if (likely(known->comm == comm && known->label == plan->label &&
		   known->tid == sample->tid && known->pid == sample->pid &&
		   known->cpu == sample->cpu && known->fields == plan->fields)) {
		memcpy(out_reserve(out, sizeof(known->text)), known->text, sizeof(known->text));
		out->size += known->length;
		return;
	}

	struct out *text = &printer->scratch;

	text->size = 0;
	if (PRINTS(plan->fields, COMM)) {
		out_padded(text, comm->text, comm->length,
			   plan->with_stack && PRINTS(plan->fields, IP) ? 0 : 16);
		out_char(text, ' ');
	}
	print_ids(text, plan->fields, sample);
	out_bytes(out, out_text(text), text->size);
	if (text->size > sizeof(known->text))
		return;
	*known = (struct task_text){comm,	 plan->label, plan->fields,	   sample->pid,
				    sample->tid, sample->cpu, (uint32_t)text->size};
	memcpy(known->text, text->data, text->size);
}

void script_print_tod(struct printer *printer, struct out *out, uint64_t wall_ns, bool in_ns)
{
	/* localtime_r() takes a lock that all the workers share. */
	if (printer->wall_second != wall_ns / NS_PER_S + 1) {
		printer->wall_second = wall_ns / NS_PER_S + 1;
		printer->wall_text = wall_text(wall_ns, 0);
	}
	out_str(out, printer->wall_text.date);
	out_char(out, ' ');
	out_str(out, printer->wall_text.time);
	out_char(out, '.');
	out_zero_padded(out, wall_ns % NS_PER_S / (in_ns ? 1 : NS_PER_US), in_ns ? 9 : 6);
}

void script_print_time(struct out *out, uint64_t time, bool in_ns)
{
	out_u64(out, time / NS_PER_S, 5);
	out_char(out, '.');
	if (in_ns)
		out_zero_padded(out, time % NS_PER_S, 9);
	else
		out_zero_padded(out, time % NS_PER_S / NS_PER_US, 6);
}

void script_print_start(struct printer *printer, const struct line_plan *plan,
			const struct record_header *header, const struct sample *sample,
			const struct name *comm)
{
	struct out *out = &printer->out;
	uint64_t fields = plan->fields;

	print_task(printer, plan, sample, comm);
	if (unlikely(PRINTS(fields, MISC)))
		print_misc(out, header);
	if (unlikely(PRINTS(fields, TOD))) {
		script_print_tod(printer, out, anchor_to_wall(&plan->clock, sample->time),
				 printer->options->nanoseconds);
		out_char(out, ' ');
	}
	if (!PRINTS(fields, TIME))
		return;
	if (unlikely(printer->options->time_base))
		vec_push(&printer->insertions,
			 (struct insertion){out->size, INSERT_TIME, .time = sample->time});
	else
		script_print_time(out, sample->time, printer->options->nanoseconds);
	out_str(out, ": ");
}

static void print_symbol(struct out *out, const struct location *location, bool with_offset)
{
	if (!location->function) {
		out_str(out, "[unknown]");
		return;
	}
	out_name(out, location->function);
	if (with_offset) {
		out_str(out, "+0x");
		out_hex(out, location->function_offset, 0);
	}
}

static void print_binary(struct out *out, const struct location *location)
{
	out_str(out, " (");
	if (location->binary)
		out_name(out, location->binary->is.path);
	else
		out_str(out, "[unknown]");
	out_char(out, ')');
}

static void print_location(struct out *out, const struct location *location, uint64_t fields)
{
	if (PRINTS(fields, SYM)) {
		out_char(out, ' ');
		print_symbol(out, location, PRINTS(fields, SYMOFF));
	}
	if (PRINTS(fields, DSO) && !location->is_inlined)
		print_binary(out, location);
}

static inline void print_frame(struct out *out, const struct hit *hit, const struct frame *frame,
			       const struct location *location, uint64_t fields)
{
	out_hex(out, frame->ip, 16);
	print_location(out, location, fields);
	if (unlikely(PRINTS(fields, SRCLINE)) && location->binary) {
		out_str(out, "\n  ");
		source_line_print(out, frame_line(frame, &hit->context, location), location->binary,
				  location->address);
	}
	if (unlikely(location->is_inlined))
		out_str(out, " (inlined)");
}

static bool is_last_frame(const string_vec *names, const struct frame *frame, const struct hit *hit)
{
	struct location room;
	const struct name *function = frame_locate(frame, &hit->context, &room)->function;

	vec_each(name, names)
		if (function && equal(*name, function->raw))
			return true;
	return false;
}

static void print_stack(struct printer *printer, const struct hit *hit, uint64_t fields)
{
	const string_vec *last_frames = &printer->options->last_frames;
	struct out *out = &printer->out;
	const struct stack *stack = hit_stack(hit);
	const bool wants_names = fields & NAMING_FIELDS;
	const struct location nowhere = {};
	struct location room;

	out_char(out, '\n');
	vec_each(frame, &stack->frames) {
		out_char(out, '\t');
		print_frame(out, hit, frame,
			    wants_names || frame->level ? frame_locate(frame, &hit->context, &room)
							: &nowhere,
			    fields);
		out_char(out, '\n');
		if (unlikely(last_frames->count) && is_last_frame(last_frames, frame, hit))
			break;
	}
}

/* Only a page fault's address is known to be one that a map covers. */
static void print_address(struct printer *printer, const struct hit *hit, uint64_t fields)
{
	const struct perf_event_attr *attr = &hit->event->attr.is;

	out_hex(&printer->out, hit->sample.addr, 16);
	if (attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
	    attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	    attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ)) {
		struct location location = context_locate_anywhere(&hit->context, hit->sample.addr);

		print_location(&printer->out, &location, fields);
	}
}

static void print_before_ip(struct printer *printer, const struct hit *hit, uint64_t fields)
{
	const struct sample *sample = &hit->sample;
	struct out *out = &printer->out;

	if (PRINTS(fields, FLAGS))
		out_repeat(out, ' ', FLAGS_WIDTH);
	if (PRINTS(fields, TRACE) && sample->raw_size)
		out_safe_str(out, hit_trace_text(hit));
	if (PRINTS(fields, ADDR))
		print_address(printer, hit, fields);
	if (PRINTS(fields, DATA_SRC)) {
		const size_t start = out->size;

		script_print_data_src(out, sample->data_src);
		vec_push(&printer->insertions,
			 (struct insertion){out->size, INSERT_PADDING,
					    .width = (int)(out->size - start)});
	}
	if (PRINTS(fields, WEIGHT))
		out_u64(out, sample->weight, 16);
	if (PRINTS(fields, INS_LAT))
		out_u64(out, sample->weight2, 16);
	if (PRINTS(fields, RETIRE_LAT))
		out_u64(out, sample->weight3, 16);
	if (PRINTS(fields, STATE))
		out_printf(out, " %s",
			   thread_state_kinds[attr_is_of_waits(sample->decoded_for)
						      ? wait_state(sample)
						      : STATE_RUNNING]
				   .key);
	if (PRINTS(fields, CGROUP)) {
		const struct name *cgroup = hit->context.scene->cgroup;

		out_printf(out, " %s", cgroup ? cgroup->text : "unknown");
	}
}

static void print_branch_end(struct printer *printer, const struct hit *hit, uint64_t address,
			     uint64_t fields)
{
	const struct location location = context_locate_anywhere(&hit->context, address);

	if (PRINTS(fields, BRSTACK))
		out_printf(&printer->out, "0x%" PRIx64, address);
	else
		print_symbol(&printer->out, &location, true);
	if (PRINTS(fields, DSO))
		print_binary(&printer->out, &location);
}

static void print_page_size(struct out *out, uint64_t bytes)
{
	out_char(out, ' ');
	page_size_print(out, bytes);
}

static void print_instruction(struct out *out, const struct sampled_instruction *instruction,
			      uint64_t fields)
{
	if (PRINTS(fields, INSNLEN)) {
		out_str(out, " ilen: ");
		out_u64(out, instruction->size_bytes, 0);
	}
	if (PRINTS(fields, INSN) && instruction->size_bytes) {
		out_str(out, " insn: ");
		script_print_bytes(out, instruction);
	}
	if (PRINTS(fields, DISASM) && instruction->size_bytes) {
		out_str(out, "\t\t");
		out_bytes(out, instruction->text.data, instruction->text.size);
	}
}

static void print_after_ip(struct printer *printer, const struct hit *hit,
			   const struct location *location, uint64_t fields)
{
	const struct sample *sample = &hit->sample;
	const char *architecture = hit->recording->architecture;
	struct out *out = &printer->out;

	if (PRINTS(fields, IREGS))
		script_print_registers(out, architecture, &sample->interrupt_registers);
	if (PRINTS(fields, UREGS))
		script_print_registers(out, architecture, &sample->user_registers);
	for (uint32_t i = 0;
	     (PRINTS(fields, BRSTACK) || PRINTS(fields, BRSTACKSYM)) && i < sample->branch_count;
	     i++) {
		out_str(out, PRINTS(fields, BRSTACK) ? " " : "");
		print_branch_end(printer, hit, sample->branches[i].from, fields);
		out_char(out, '/');
		print_branch_end(printer, hit, sample->branches[i].to, fields);
		script_print_branch_flags(out, &sample->branches[i]);
	}
	if (fields & INSTRUCTION_FIELDS)
		print_instruction(out, script_instruction(printer, hit, location, fields), fields);
	if (PRINTS(fields, PHYS_ADDR))
		out_hex(out, sample->phys_addr, 16);
	if (PRINTS(fields, DATA_PAGE_SIZE))
		print_page_size(out, sample->data_page_size);
	if (PRINTS(fields, CODE_PAGE_SIZE))
		print_page_size(out, sample->code_page_size);
}

void script_print_sample(struct printer *printer, const struct line_plan *plan,
			 const struct hit *hit, const struct location *location)
{
	const struct frame own = hit_frame(hit);
	struct out *out = &printer->out;
	uint64_t fields = plan->fields;

	script_print_start(printer, plan, hit->header, &hit->sample, hit->context.scene->comm);
	if (PRINTS(fields, PERIOD)) {
		out_u64(out, hit->period, 10);
		out_char(out, ' ');
	}
	if (PRINTS(fields, EVENT))
		out_name(out, plan->label);
	if (unlikely(fields & RARE_BEFORE_IP))
		print_before_ip(printer, hit, fields);
	if (PRINTS(fields, IP) && plan->with_stack) {
		print_stack(printer, hit, fields);
	} else if (PRINTS(fields, IP)) {
		out_char(out, ' ');
		print_frame(out, hit, &own, location, fields);
	}
	if (unlikely(fields & RARE_AFTER_IP))
		print_after_ip(printer, hit, location, fields);
	out_char(out, '\n');
}
