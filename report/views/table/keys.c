#include "report/views/table/keys.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"

static const char *raw_or_null(const struct name *name)
{
	return name ? name->raw : NULL;
}

static void print_comm(struct out *out, struct key_value value)
{
	out_name(out, value.task->comm);
}

static void json_comm(struct json *json, struct key_value value)
{
	json_string(json, "comm", value.task->comm->raw);
}

static void print_id(struct out *out, uint32_t id, const struct task *task)
{
	out_i64(out, (int32_t)id, 7);
	out_char(out, ':');
	out_name(out, task->comm);
}

static void print_tid(struct out *out, struct key_value value)
{
	print_id(out, value.task->tid, value.task);
}

static void json_tid(struct json *json, struct key_value value)
{
	json_i64(json, "tid", (int32_t)value.task->tid);
}

static void json_pid(struct json *json, struct key_value value)
{
	json_i64(json, "pid", (int32_t)value.task->tid);
}

static void print_tgid(struct out *out, struct key_value value)
{
	print_id(out, value.task->pid, value.task);
}

static void json_tgid(struct json *json, struct key_value value)
{
	json_i64(json, "tgid", (int32_t)value.task->pid);
}

static void print_dso(struct out *out, struct key_value value)
{
	out_str(out, site_binary_text(value.place->site));
}

static void json_dso(struct json *json, struct key_value value)
{
	json_string(json, "dso",
		    value.place->site->binary ? value.place->site->binary->short_name->raw : NULL);
}

void print_symbol_cell(struct out *out, bool is_kernel, const char *name, uint64_t address)
{
	out_bytes(out, is_kernel ? "[k] " : "[.] ", strlen("[.] "));
	if (name) {
		out_str(out, name);
		return;
	}
	/* As "%#.16llx". */
	out_str(out, address ? "0x" : "");
	out_repeat(out, '0', address ? __builtin_clzll(address) / 4 : 15);
	out_hex(out, address, 0);
}

static void print_symbol(struct out *out, struct key_value value)
{
	const struct place *place = value.place;

	print_symbol_cell(out, place->site->is_kernel,
			  place->site->function ? place->site->function->text : NULL,
			  place->address);
	if (place->site->is_inlined)
		out_str(out, " (inlined)");
}

static void json_symbol(struct json *json, struct key_value value)
{
	json_string(json, "sym", raw_or_null(value.place->site->function));
	if (!value.place->site->function)
		json_hex(json, "address", value.place->address);
	if (value.place->site->is_inlined)
		json_bool(json, "inlined", true);
}

static void print_instruction(struct out *out, struct key_value value)
{
	const struct place *place = value.place;

	print_symbol(out, value);
	if (place->site->function && !place->site->is_inlined) {
		out_str(out, "+0x");
		out_hex(out, place->address - place->site->function_start, 0);
	}
}

static void json_instruction(struct json *json, struct key_value value)
{
	const struct place *place = value.place;
	const struct name *function = place->site->function;
	scoped(memory) char *text = function ? xformat("%s+0x%" PRIx64, function->raw,
						       place->address - place->site->function_start)
					     : xformat("0x%" PRIx64, place->address);

	json_string(json, "symoff", text);
}

static void print_cpu(struct out *out, struct key_value value)
{
	out_printf(out, "%.3d", (int32_t)value.task->cpu);
}

static void json_cpu(struct json *json, struct key_value value)
{
	json_u64_or_null(json, "cpu", value.task->cpu != ANY_CPU, value.task->cpu);
}

static void print_cgroup(struct out *out, struct key_value value)
{
	out_str(out, value.task->cgroup ? value.task->cgroup->text : "N/A");
}

static void json_cgroup(struct json *json, struct key_value value)
{
	json_string(json, "cgroup", raw_or_null(value.task->cgroup));
}

static void print_state(struct out *out, struct key_value value)
{
	out_str(out, thread_state_kinds[value.task->state].key);
}

static void json_state(struct json *json, struct key_value value)
{
	json_string(json, "state", thread_state_kinds[value.task->state].key);
}

static void print_waker(struct out *out, struct key_value value)
{
	out_str(out, value.task->waker ? value.task->waker->text : "N/A");
}

static void json_waker(struct json *json, struct key_value value)
{
	json_string(json, "waker", raw_or_null(value.task->waker));
}

static void print_time(struct out *out, struct key_value value)
{
	out_printf(out, "%" PRIu64 ".%06" PRIu64, value.task->time / NS_PER_S,
		   value.task->time % NS_PER_S / NS_PER_US);
}

static void print_time_in_ns(struct out *out, struct key_value value)
{
	out_printf(out, "%" PRIu64 ".%09" PRIu64, value.task->time / NS_PER_S,
		   value.task->time % NS_PER_S);
}

static void json_time(struct json *json, struct key_value value)
{
	json_u64(json, "time", value.task->time);
}

static void print_line(struct out *out, struct key_value value)
{
	out_name(out, value.source->line);
}

static void json_line(struct json *json, struct key_value value)
{
	json_string(json, "srcline", value.source->line->raw);
}

static void print_file(struct out *out, struct key_value value)
{
	out_name(out, value.source->file);
}

static void json_file(struct json *json, struct key_value value)
{
	json_string(json, "srcfile", value.source->file->length ? value.source->file->raw : NULL);
}

const struct sort_key sort_keys[] = {
	{"comm", "command", "Command", DETAIL_COMM, 0, print_comm, json_comm},
	/* As in perf, "pid" is by thread. */
	{"pid", "pid", "    Pid:Command", DETAIL_TID, 0, print_tid, json_pid},
	{"tid", "tid", "    Tid:Command", DETAIL_TID, 0, print_tid, json_tid},
	{"tgid", "tgid", "   Tgid:Command", DETAIL_PID, 0, print_tgid, json_tgid},
	{"dso", "dso", "Shared Object", 0, ASPECT_BINARY, print_dso, json_dso},
	{"sym", "symbol", "Symbol", 0, ASPECT_BINARY | ASPECT_FUNCTION, print_symbol, json_symbol},
	{"symoff", "symoff", "Symbol Offset", 0,
	 ASPECT_BINARY | ASPECT_FUNCTION | ASPECT_INSTRUCTION, print_instruction, json_instruction},
	{"cpu", "cpu", "CPU", DETAIL_CPU, 0, print_cpu, json_cpu},
	{"cgroup", "cgroup", "Cgroup", DETAIL_CGROUP, 0, print_cgroup, json_cgroup},
	{"time", "time", "Time        ", DETAIL_TIME, 0, print_time, json_time},
	{"state", "state", "State", DETAIL_STATE, 0, print_state, json_state},
	{"waker", "waker", "Waker", DETAIL_WAKER, 0, print_waker, json_waker},
	{"srcline", "srcline", "Source:Line", 0, ASPECT_LINE, print_line, json_line},
	{"srcfile", "srcfile", "Source File", 0, ASPECT_FILE, print_file, json_file},
	{},
};

const struct sort_key time_key_in_ns = {"time", "time",		  "Time            ", DETAIL_TIME,
					0,	print_time_in_ns, json_time};

const struct sort_key *sort_key_find(const struct sort_key *keys, const char *name)
{
	for (const struct sort_key *key = keys; key->name; key++)
		if (equal(key->name, name) || (key->alias && equal(key->alias, name)))
			return key;
	return NULL;
}

struct sift_error *sort_keys_parse(sort_key_vec *keys, const char *list)
{
	scoped(strings) string_vec words = {};
	scoped(out) struct out known = {};

	for (const struct sort_key *key = sort_keys; key->name; key++)
		out_printf(&known, " %s", key->name);
	split(list, ", ", &words);
	vec_each(word, &words) {
		const struct sort_key *key = sort_key_find(sort_keys, *word);

		/* The rows are in that order already. */
		if (equal(*word, "overhead"))
			continue;
		if (!key)
			return error_usage("there is no sort key '%s'. They are:%s", *word,
					   out_text(&known));
		vec_push(keys, key);
	}
	return keys->count ? NULL : error_usage("--sort needs a key, such as sym");
}

void sort_key_print(const struct sort_key *key, struct out *out, struct key_value value)
{
	if (!key->facet) {
		key->print(out, value);
		return;
	}

	const char *cell = value.task->facets->raw;

	for (uint32_t i = 0; i < key->slot; i++)
		cell = strchr(cell, '\n') + 1;
	if (key->is_total)
		out_u64(out, strtoull(cell, NULL, 10) * value.self->samples, 0);
	else
		out_bytes(out, cell, strcspn(cell, "\n"));
}

void sort_key_print_json(const struct sort_key *key, struct json *json, struct key_value value)
{
	scoped(out) struct out cell = {};

	if (!key->facet) {
		key->json(json, value);
		return;
	}
	sort_key_print(key, &cell, value);

	const char *text = out_text(&cell) + strspn(out_text(&cell), " ");

	if (key->is_number)
		json_u64_or_null(json, key->name, *text >= '0' && *text <= '9',
				 strtoull(text, NULL, 10));
	else
		json_string(json, key->name,
			    equal(text, "N/A")
				    ? NULL
				    : text + (starts_with(text, "[.] ") || starts_with(text, "[k] ")
						      ? strlen("[.] ")
						      : 0));
}
