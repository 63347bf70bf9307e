/*
 * The table lists the functions by address, each with a record. A record points at runs of values
 * along the function's code: the depth of its stack, its file, its line, and its place in its tree
 * of inlined calls.
 */
#include "symbols/go/go_table.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/go/go_module.h"

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define RUNS_OF_INLINED_CALLS 2 /* PCDATA_InlTreeIndex */
#define DATA_OF_INLINED_CALLS 3 /* FUNCDATA_InlTree */
#define MAX_FUNCTIONS BIT(23)
#define NO_VALUE (-1)
#define MIDDLE_DOT "\xc2\xb7"

struct listed {
	uint64_t entry, record_offset;
};

struct go_table {
	struct go_module module;
	VEC(struct listed) listed; /* and after the last, its end */
	bool has_flags;
};

struct go_function {
	uint64_t entry, size;
	uint32_t name, stack_runs, file_runs, line_runs, first_file;
	uint32_t run_count;
	uint8_t flags, data_count;
	struct cursor rest; /* the offsets of its other runs, and then its data */
};

/* The strings end within their part, which is checked once. */
static const char *name_at(const struct go_table *table, uint32_t offset)
{
	const struct cursor *names = &table->module.names;

	if (offset >= cursor_left(names) || (offset && names->at[offset - 1]))
		return "";
	return (const char *)names->at + offset;
}

static bool read_function(const struct go_table *table, size_t index, struct go_function *function)
{
	const struct go_module *module = &table->module;
	const struct listed *listed = &table->listed.items[index];
	struct cursor record = cursor_from(module->functions, listed->record_offset);

	function->entry = listed->entry;
	function->size = listed[1].entry - listed->entry;
	cursor_take(&record, module->format == GO_1_16 ? module->memory.word_bytes : 4);
	function->name = cursor_u32(&record);
	cursor_take(&record, 8); /* the size of its arguments, and where it runs deferred calls */
	function->stack_runs = cursor_u32(&record);
	function->file_runs = cursor_u32(&record);
	function->line_runs = cursor_u32(&record);
	function->run_count = cursor_u32(&record);
	function->first_file = cursor_u32(&record);
	if (module->format >= GO_1_20)
		cursor_u32(&record); /* its first line */
	cursor_u8(&record);	     /* which of the runtime's special functions it is */
	function->flags = cursor_u8(&record);
	cursor_u8(&record);
	function->data_count = cursor_u8(&record);
	function->rest = record;
	return !record.overrun;
}

static bool find_function(const struct go_table *table, uint64_t address,
			  struct go_function *function)
{
	const size_t after = table ? vec_count_up_to(&table->listed, entry, address) : 0;

	return after && after < table->listed.count && read_function(table, after - 1, function);
}

struct run {
	struct cursor rest;
	uint32_t value;
	uint64_t end; /* from the function's entry */
};

static struct run before_runs(const struct go_table *table, uint32_t runs)
{
	return (struct run){runs ? cursor_from(table->module.values, runs) : cursor_over(NULL, 0),
			    (uint32_t)NO_VALUE};
}

/* A run is a change of the value, zigzag coded, and the length of code that has the new value. */
static bool next_run(const struct go_table *table, struct run *run)
{
	const uint32_t change = (uint32_t)cursor_varint(&run->rest);

	if (!change && run->end)
		return false;
	run->value += change & 1 ? ~(change >> 1) : change >> 1;
	run->end += cursor_varint(&run->rest) * table->module.instruction_bytes;
	return !run->rest.overrun;
}

static int32_t value_at(const struct go_table *table, uint32_t runs, uint64_t offset)
{
	for (struct run run = before_runs(table, runs); next_run(table, &run);)
		if (offset < run.end)
			return (int32_t)run.value;
	return NO_VALUE;
}

static struct listed read_listed(const struct go_module *module, uint64_t index)
{
	if (module->format == GO_1_16)
		return (struct listed){
			linked_memory_word(&module->memory, module->functions_address, 2 * index),
			linked_memory_word(&module->memory, module->functions_address,
					   2 * index + 1)};

	struct cursor pair = cursor_from(module->functions, index * 8);
	const uint32_t offset = cursor_u32(&pair);
	const struct go_text *text =
		&module->texts
			 .items[MAX(vec_count_up_to(&module->texts, offset, offset), (size_t)1) -
				1];

	return (struct listed){text->address + offset - text->offset, cursor_u32(&pair)};
}

static bool list_functions(struct go_table *table)
{
	const struct go_module *module = &table->module;

	if (!cursor_left(&module->names) || module->names.end[-1] ||
	    module->function_count > MAX_FUNCTIONS ||
	    module->function_count >= cursor_left(&module->functions) / 8)
		return false;
	for (uint64_t i = 0; i <= module->function_count; i++) {
		const struct listed listed = read_listed(module, i);

		if (i && listed.entry < vec_last(&table->listed).entry)
			return false;
		vec_push(&table->listed, listed);
	}
	return true;
}

/* Go 1.17 put them into what was padding, and kept the format's number. */
static bool has_flags(const struct go_table *table)
{
	struct go_function function;

	if (table->module.format != GO_1_16)
		return true;
	for (size_t i = 0; i + 1 < table->listed.count; i++)
		if (read_function(table, i, &function) && function.flags)
			return true;
	return false;
}

struct go_table *go_table_open(const struct elf_file *file)
{
	struct go_table *table = xnew(struct go_table);

	if (!go_module_find(&table->module, file) || !list_functions(table)) {
		go_table_free(table);
		return NULL;
	}
	table->has_flags = has_flags(table);
	return table;
}

void go_table_free(struct go_table *table)
{
	if (!table)
		return;
	go_module_destroy(&table->module);
	vec_free(&table->listed);
	free(table);
}

/* The linker writes a plain dot for each middle dot in a symbol. */
static const char *as_symbol(const char *name, struct names *names)
{
	if (!strstr(name, MIDDLE_DOT))
		return name;

	scoped(memory) char *plain = xstrdup(name);

	for (char *dot = plain; (dot = strstr(dot, MIDDLE_DOT));) {
		*dot++ = '.';
		memmove(dot, dot + 1, strlen(dot));
	}
	return names_intern(names, plain)->raw;
}

void go_table_add_symbols(const struct go_table *table, struct symbol_table *symbols,
			  struct names *names)
{
	scoped(memory) VEC(struct symbol) missing = {};
	struct go_function function;

	for (size_t i = 0; i + 1 < table->listed.count; i++) {
		const uint64_t entry = table->listed.items[i].entry;
		const struct symbol *known = symbol_table_find(symbols, entry, names);

		if ((known && known->start == entry) || !read_function(table, i, &function) ||
		    !function.size || !*name_at(table, function.name))
			continue;
		vec_push(&missing,
			 (struct symbol){entry, as_symbol(name_at(table, function.name), names),
					 .size = symbol_size(function.size),
					 .binding = BINDING_GLOBAL});
	}
	vec_each(symbol, &missing)
		vec_push(&symbols->all, *symbol);
}

static uint8_t flags_by_name(const char *name)
{
	static const struct {
		const char *name;
		uint8_t flags;
	} special[] = {
		{"runtime.goexit", FLAG_TOP_FRAME},	 {"runtime.mstart", FLAG_TOP_FRAME},
		{"runtime.rt0_go", FLAG_TOP_FRAME},	 {"runtime.asmcgocall", FLAG_WRITES_SP},
		{"runtime.cgocallback", FLAG_WRITES_SP}, {"runtime.clone", FLAG_WRITES_SP},
		{"runtime.gogo", FLAG_WRITES_SP},	 {"runtime.jmpdefer", FLAG_WRITES_SP},
		{"runtime.mcall", FLAG_WRITES_SP},	 {"runtime.morestack", FLAG_WRITES_SP},
		{"runtime.nanotime1", FLAG_WRITES_SP},	 {"runtime.systemstack", FLAG_WRITES_SP},
		{"runtime.walltime1", FLAG_WRITES_SP},
	};

	array_each(each, special)
		if (equal(each->name, name))
			return each->flags;
	return 0;
}

static struct go_frame frame_of(const struct go_table *table, const struct go_function *function,
				int32_t size)
{
	const uint8_t flags =
		table->has_flags ? function->flags : flags_by_name(name_at(table, function->name));
	const char *name = flags & FLAG_WRITES_SP ? name_at(table, function->name) : "";

	/* C functions that Go's own linker placed are listed too, but without runs. */
	if (size < 0)
		return (struct go_frame){};
	return (struct go_frame){.is_known = true,
				 .is_outermost = flags & FLAG_TOP_FRAME,
				 .switches_stack = flags & FLAG_WRITES_SP,
				 .leaves_goroutine = equal(name, "runtime.mcall") ||
						     equal(name, "runtime.morestack"),
				 .size_bytes = (uint32_t)size};
}

struct go_frame go_table_frame(const struct go_table *table, uint64_t address)
{
	struct go_function function;

	if (!find_function(table, address, &function))
		return (struct go_frame){};
	return frame_of(table, &function,
			value_at(table, function.stack_runs, address - function.entry));
}

bool go_table_each_run(const struct go_table *table, uint64_t most, go_run_taker *take_run,
		       void *context)
{
	struct go_function function;

	for (size_t i = 0; i + 1 < table->listed.count; i++) {
		if (!read_function(table, i, &function))
			continue;

		struct run run = before_runs(table, function.stack_runs);

		for (uint64_t done = 0; done < function.size && next_run(table, &run);) {
			const struct go_frame frame =
				frame_of(table, &function, (int32_t)run.value);
			const uint64_t end = MIN(run.end, function.size);

			if (!most--)
				return false;
			if (frame.is_known && done < end)
				take_run(context, function.entry + done, function.entry + end,
					 frame);
			done = MAX(done, end);
		}
	}
	return true;
}

static struct source_line line_at(const struct go_table *table, const struct go_function *function,
				  uint64_t offset, struct names *names)
{
	const int32_t file = value_at(table, function->file_runs, offset);
	const int32_t number = value_at(table, function->line_runs, offset);

	if (file < 0 || number < 0)
		return (struct source_line){};

	struct cursor slot = cursor_from(table->module.units,
					 ((uint64_t)function->first_file + (uint32_t)file) * 4);
	struct cursor text = cursor_from(table->module.files, cursor_u32(&slot));
	const char *path = cursor_text(&text);

	if (slot.overrun || !*path)
		return (struct source_line){};
	return (struct source_line){names_intern(names, path), number};
}

struct source_line go_table_line(const struct go_table *table, uint64_t address,
				 struct names *names)
{
	struct go_function function;

	if (!find_function(table, address, &function))
		return (struct source_line){};
	return line_at(table, &function, address - function.entry, names);
}

/* Empty if it has none. */
static struct cursor inlined_calls(const struct go_table *table, const struct go_function *function)
{
	const struct go_module *module = &table->module;
	struct cursor data = cursor_from(function->rest, (uint64_t)function->run_count * 4);

	if (data.overrun || function->data_count <= DATA_OF_INLINED_CALLS)
		return cursor_over(NULL, 0);
	if (module->format == GO_1_16) {
		const uint64_t pointers = align_up(module->functions_address +
							   (size_t)(data.at - module->functions.at),
						   module->memory.word_bytes);
		const uint64_t address =
			linked_memory_word(&module->memory, pointers, DATA_OF_INLINED_CALLS);

		return address ? linked_memory_at(&module->memory, address) : cursor_over(NULL, 0);
	}
	cursor_array(&data, DATA_OF_INLINED_CALLS, 4);

	const uint32_t offset = cursor_u32(&data);

	if (data.overrun || offset == UINT32_MAX || !module->function_data_address)
		return cursor_over(NULL, 0);
	return linked_memory_at(&module->memory, module->function_data_address + offset);
}

/* A call has its callee's name, and then the offset of an instruction that stands for its site. */
static struct cursor call_at(const struct go_table *table, struct cursor calls, int32_t index)
{
	const bool is_short = table->module.format >= GO_1_20;

	return cursor_from(calls, is_short ? (uint64_t)index * 16 + 4 : (uint64_t)index * 20 + 12);
}

bool go_table_inlines(const struct go_table *table, uint64_t address, bool with_lines,
		      struct names *names, inline_level_vec *levels)
{
	struct go_function function;

	if (!find_function(table, address, &function) || !function.line_runs)
		return false;

	const struct cursor calls = inlined_calls(table, &function);
	struct cursor slot = cursor_from(function.rest, RUNS_OF_INLINED_CALLS * sizeof(uint32_t));
	const uint32_t runs = function.run_count > RUNS_OF_INLINED_CALLS ? cursor_u32(&slot) : 0;
	const size_t before = levels->count;
	uint64_t offset = address - function.entry;

	for (int32_t callee = INT32_MAX;;) {
		const int32_t index = value_at(table, runs, offset);

		vec_push(levels, (struct inline_level){});
		if (with_lines)
			vec_last(levels).line = line_at(table, &function, offset, names);
		if (index < 0)
			return true;

		struct cursor call = call_at(table, calls, index);
		const char *name = name_at(table, cursor_u32(&call));

		offset = cursor_u32(&call);
		/* A caller is listed before its callees, so a sound tree has no loop. */
		if (call.overrun || !*name || offset >= function.size || index >= callee)
			break;
		vec_last(levels).linkage = as_symbol(name, names);
		vec_last(levels).function = names_demangle(names, vec_last(levels).linkage);
		callee = index;
	}
	levels->count = before;
	return false;
}
