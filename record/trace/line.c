#include "record/trace/line.h"

#include "base/json.h"

#define MAX_ERRNO 4095
#define RESULT_COLUMN 70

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

static int errno_of(const struct call *call)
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
	} else if (errno_of(call)) {
		out_str(out, "-1 ");
		out_str(out, errno_name(errno_of(call), buffer));
		out_str(out, " (");
		out_str(out, strerrordesc_np(errno_of(call)) ?: "Interrupted, or unknown");
		out_char(out, ')');
	} else if (syscall->returns_address) {
		out_str(out, "0x");
		out_hex(out, (uint64_t)call->result, 0);
	} else {
		out_i64(out, call->result, 0);
	}
}

/* A line is built apart, since the padding depends on its length. */
static void print_text(struct line_printer *printer, const struct syscall *syscall,
		       const struct call *call)
{
	struct out *line = &printer->scratch;
	const char *comma = "";

	line->size = 0;
	print_ms(line,
		 printer->latest_ns - (printer->options->absolute_time ? 0 : printer->start_ns),
		 10);
	out_str(line, " (");
	if (is_timed(call))
		print_ms(line, call->end_ns - call->start_ns, 6);
	out_str(line, is_timed(call) ? " ms): " : "         ): ");
	out_safe(line, call->comm, strnlen(call->comm, sizeof(call->comm)));
	out_char(line, '/');
	out_u64(line, call->tid, 0);
	out_char(line, ' ');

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
}

static void print_json(struct line_printer *printer, const struct syscall *syscall,
		       const struct call *call)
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
	if (errno_of(call))
		json_string(&json, "errno", errno_name(errno_of(call), buffer));
	json_end_object(&json);
	json_end_line(&json);
}

void line_print(struct line_printer *printer, const struct call *call)
{
	if (printer->options->max_calls && printer->shown == printer->options->max_calls) {
		printer->beyond_max++;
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
		printer, syscalls_describe(printer->syscalls, call->code), call);
}
