#include "record/trace/line.h"

#include "base/cleanup.h"
#include "base/json.h"
#include "base/text.h"

#define MAX_ERRNO 4095
#define RESULT_COLUMN 70
#define STACK_COLUMN 39

static struct argument argument_at(const struct syscall *syscall, const struct call *call,
				   uint32_t index)
{
	struct argument argument = {syscall->parameters[index].type, call->arguments[index]};

	for (size_t at = 0; argument.type->capture && at < call->used;) {
		const struct piece *piece = (const struct piece *)(call->pieces + at);

		if (piece->argument == index && piece->size)
			argument.piece = piece;
		at += align_up(sizeof(*piece) + piece->size, sizeof(uint64_t));
	}
	return argument;
}

int call_errno(const struct call *call)
{
	return call->returned && call->result < 0 && call->result >= -MAX_ERRNO ? (int)-call->result
										: 0;
}

static bool is_timed(const struct call *call)
{
	return call->returned && !call->denied;
}

static void print_ms(struct out *out, uint64_t ns, int width)
{
	uint64_t us = (ns + NS_PER_US / 2) / NS_PER_US;

	out_u64(out, us / 1000, width - 4);
	out_char(out, '.');
	out_zero_padded(out, us % 1000, 3);
}

static void print_result(struct out *out, const struct syscall *syscall, const struct call *call)
{
	char buffer[16];

	if (!call->returned) {
		out_char(out, '?');
	} else if (call_errno(call)) {
		out_str(out, "-1 ");
		out_str(out, errno_name(call_errno(call), buffer));
		out_str(out, " (");
		out_str(out, strerrordesc_np(call_errno(call)) ?: "Interrupted, or unknown");
		out_char(out, ')');
	} else if (syscall->returns_address) {
		out_str(out, "0x");
		out_hex(out, (uint64_t)call->result, 0);
	} else {
		out_i64(out, call->result, 0);
	}
}

static void print_time(const struct line_printer *printer, struct out *out)
{
	print_ms(
		out,
		excess(printer->latest_ns, printer->options->absolute_time ? 0 : printer->start_ns),
		10);
	out_char(out, ' ');
}

static void print_task(const struct line_printer *printer, struct out *out, const char *comm,
		       size_t room, uint32_t tid)
{
	if (!printer->options->hides_comm) {
		out_safe(out, comm, strnlen(comm, room));
		out_char(out, '/');
	}
	out_u64(out, tid, 0);
	out_char(out, ' ');
}

static void print_stack(struct out *out, const char *stack)
{
	for (const char *end; stack && (end = strchr(stack, '\n')); stack = end + 1) {
		out_repeat(out, ' ', STACK_COLUMN);
		out_bytes(out, stack, (size_t)(end + 1 - stack));
	}
}

/* Ends the line, too. */
static void print_json_stack(struct json *json, const char *stack)
{
	scoped(strings) string_vec frames = {};

	if (stack) {
		split(stack, "\n", &frames);
		json_array(json, "stack");
		vec_each(frame, &frames)
			json_string(json, NULL, *frame);
		json_end_array(json);
	}
	json_end_object(json);
	json_end_line(json);
}

/* A line is built apart, since the padding depends on its length. */
static void print_text(struct line_printer *printer, const struct syscall *syscall,
		       const struct call *call, const char *stack)
{
	struct out *line = &printer->scratch;
	const char *comma = "";

	line->size = 0;
	print_time(printer, line);
	out_char(line, '(');
	if (is_timed(call))
		print_ms(line, call->end_ns - call->start_ns, 6);
	out_str(line, is_timed(call) ? " ms): " : "         ): ");
	print_task(printer, line, call->comm, sizeof(call->comm), call->tid);

	size_t call_start = line->size;

	out_str(line, syscalls_name(printer->syscalls, call->code));
	out_char(line, '(');
	for (uint32_t i = 0; i < syscall->parameter_count; i++) {
		struct argument argument = argument_at(syscall, call, i);

		if (!argument_is_worth_showing(&argument))
			continue;
		out_str(line, comma);
		out_str(line, syscall->parameters[i].name);
		out_str(line, ": ");
		argument_print(line, &argument);
		comma = ", ";
	}
	out_char(line, ')');
	out_repeat(line, ' ', RESULT_COLUMN - 1 - (ptrdiff_t)(line->size - call_start));
	out_str(line, " = ");
	print_result(line, syscall, call);
	out_char(line, '\n');
	out_bytes(printer->out, line->data, line->size);
	print_stack(printer->out, stack);
}

static void print_json(struct line_printer *printer, const struct syscall *syscall,
		       const struct call *call, const char *stack)
{
	struct json json = {printer->out};
	char buffer[sizeof(call->comm) + 1] = {};

	json_object(&json, NULL);
	json_string(&json, "type", "call");
	json_u64(&json, "time", printer->latest_ns);
	json_u64_or_null(&json, "duration_ns", is_timed(call), call->end_ns - call->start_ns);
	json_string(&json, "comm", memcpy(buffer, call->comm, sizeof(call->comm)));
	json_u64(&json, "pid", call->pid);
	json_u64(&json, "tid", call->tid);
	json_string(&json, "name", syscalls_name(printer->syscalls, call->code));
	if (call->code & CALL_COMPAT)
		json_bool(&json, "compat", true);
	if (call->denied)
		json_bool(&json, "seccomp", true);
	json_object(&json, "args");
	for (uint32_t i = 0; i < syscall->parameter_count; i++) {
		struct argument argument = argument_at(syscall, call, i);

		argument.for_json = true;
		printer->scratch.size = 0;
		argument_print(&printer->scratch, &argument);
		json_string(&json, syscall->parameters[i].name, out_text(&printer->scratch));
	}
	json_end_object(&json);
	if (call->returned)
		json_i64(&json, "result", call->result);
	else
		json_null(&json, "result");
	if (call_errno(call))
		json_string(&json, "errno", errno_name(call_errno(call), buffer));
	print_json_stack(&json, stack);
}

static bool is_withheld(const struct line_printer *printer, const char *stack)
{
	uint64_t frames = 0;

	for (; stack && frames < printer->options->min_frames && (stack = strchr(stack, '\n'));
	     stack++)
		frames++;
	return lines_are_enough(printer) || frames < printer->options->min_frames;
}

static void print_json_sighting(struct line_printer *printer, const struct sighting *sighting,
				const struct name *event)
{
	struct json json = {printer->out};

	json_object(&json, NULL);
	json_string(&json, "type", sighting->kind == SIGHTING_FAULT ? "fault" : "event");
	json_u64(&json, "time", printer->latest_ns);
	json_string(&json, "comm", sighting->comm->raw);
	json_u64(&json, "pid", sighting->pid);
	json_u64(&json, "tid", sighting->tid);
	json_string(&json, "name", event->raw);
	json_string(&json, "text", sighting->text);
	print_json_stack(&json, sighting->stack);
}

void line_print_sighting(struct line_printer *printer, const struct sighting *sighting,
			 const struct name *event)
{
	const bool is_fault = sighting->kind == SIGHTING_FAULT;
	struct out *out = printer->out;

	if (is_withheld(printer, sighting->stack)) {
		printer->sightings_withheld++;
		return;
	}
	printer->sightings_shown++;
	printer->latest_ns = MAX(printer->latest_ns, sighting->time);
	if (printer->options->json) {
		print_json_sighting(printer, sighting, event);
		return;
	}
	print_time(printer, out);
	out_str(out, printer->options->calls ? "(         ): " : "");
	print_task(printer, out, sighting->comm->raw, SIZE_MAX, sighting->tid);
	out_printf(out, "%s%s%s%s\n", event->text, is_fault ? " " : "(", sighting->text,
		   is_fault ? "" : ")");
	print_stack(out, sighting->stack);
}

void line_print(struct line_printer *printer, const struct call *call, const char *stack)
{
	if (is_withheld(printer, stack)) {
		printer->withheld++;
		return;
	}
	printer->shown++;
	printer->unread_arguments += (uint64_t)__builtin_popcount(call->unread);
	/*
	 * A call that read the clock and was then overtaken on its way to the ring had still not
	 * returned at the other's time. So that time is as true, and keeps the order.
	 */
	printer->latest_ns = MAX(printer->latest_ns, call->end_ns);
	(printer->options->json ? print_json : print_text)(
		printer, syscalls_describe(printer->syscalls, call->code), call, stack);
}
