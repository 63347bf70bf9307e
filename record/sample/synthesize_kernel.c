/* The maps of the kernel, its modules and its BPF programs, as they are at the start. */
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "bpf/programs.h"
#include "format/identity.h"
#include "record/sample/modules.h"

#define KSYMBOL_BPF 1
/* When /proc/iomem is closed to us. It is more than any kernel has, and stops short of modules. */
#define ASSUMED_TEXT_BYTES (64 * MIB)

static void add_kernel_map(const struct synthesis *synthesis, const char *name, uint64_t start,
			   uint64_t length, uint64_t offset)
{
	struct mmap_record record = {
		{RECORD_MMAP, MODE_KERNEL, 0}, NO_PID, 0, start, length, offset};

	synthesize_record(synthesis, &record.header, sizeof(record), name);
}

/* The whole of kallsyms takes the kernel 50 ms to print, but these symbols are near its start. */
static uint64_t find_symbol(const char *const *names, const char **found)
{
	scoped(file) FILE *kallsyms = fopen("/proc/kallsyms", "re");
	char line[512];

	while (kallsyms && fgets(line, sizeof(line), kallsyms)) {
		*strchrnul(line, '\n') = '\0';
		for (const char *const *name = names; *name; name++) {
			if (!equal(strrchr(line, ' ') ? strrchr(line, ' ') + 1 : "", *name))
				continue;
			*found = *name;
			return strtoull(line, NULL, 16);
		}
	}
	return 0;
}

uint64_t kernel_symbol_address(const char *name)
{
	return find_symbol((const char *[]){name, NULL}, &name);
}

static uint64_t find_text_size(void)
{
	scoped(memory) char *memory = read_file("/proc/iomem", NULL);
	const char *line = memory ? strstr(memory, " : Kernel code") : NULL;
	uint64_t first, last;

	while (line && line > memory && line[-1] != ' ' && line[-1] != '\n')
		line--;
	if (line && scan_hex(&line, &first) && *line++ == '-' && scan_hex(&line, &last) &&
	    last > first)
		return last + 1 - first;
	return ASSUMED_TEXT_BYTES;
}

static void add_modules(const struct synthesis *synthesis)
{
	scoped(memory) module_vec modules = {};

	modules_list(&modules);
	vec_each(module, &modules) {
		add_kernel_map(synthesis, module->name, module->address, module->size, 0);
		objects_note_id(synthesis->objects, module->name, &module->id, MODE_KERNEL);
	}
}

static void add_bpf_programs(const struct synthesis *synthesis)
{
	scoped(memory) bpf_function_vec functions = {};

	bpf_functions_list(&functions);
	vec_each(function, &functions) {
		struct ksymbol_record record = {{.type = RECORD_KSYMBOL},
						function->address,
						function->size,
						KSYMBOL_BPF,
						0};

		synthesize_record(synthesis, &record.header, sizeof(record), function->name);
	}
}

void synthesize_kernel(const struct synthesis *synthesis, bool with_bpf)
{
	const char *symbol = "_text";
	uint64_t start = find_symbol((const char *[]){"_text", "_stext", NULL}, &symbol);
	scoped(memory) char *name = xformat(KERNEL_NAME "%s", symbol);
	struct build_id id = build_id_of_kernel(NULL);

	objects_note_id(synthesis->objects, KERNEL_NAME, &id, MODE_KERNEL);
	/* With its addresses hidden, the kernel is everything, from an unknown start. */
	add_kernel_map(synthesis, name, start, start ? find_text_size() : UINT64_MAX, start);
	add_modules(synthesis);
	if (with_bpf)
		add_bpf_programs(synthesis);
}
