#include "record/sample/modules.h"

#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "format/identity.h"

#define KSYMBOL_OUT_OF_LINE 2

/* Lines of "NAME SIZE USES USERS STATE ADDRESS". */
void modules_list(module_vec *modules)
{
	scoped(memory) char *text = read_file("/proc/modules", NULL);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		scoped(strings) string_vec words = {};
		struct module module = {};

		split(line, " ", &words);
		if (words.count < 6 || !parse_u64(words.items[1], &module.size) ||
		    !parse_u64(words.items[5], &module.address) || !module.address)
			continue;
		snprintf(module.name, sizeof(module.name), "[%s]", words.items[0]);
		module.id = build_id_of_kernel(words.items[0]);
		vec_push(modules, module);
	}
}

static int64_t count_device_events(void)
{
	return read_setting_number("/sys/kernel/uevent_seqnum", 0);
}

void modules_begin(struct modules *modules, uint64_t now)
{
	modules->is_followed = access("/proc/modules", R_OK) == 0;
	modules->device_events = count_device_events();
	modules->looked_ns = now;
	modules->loaded.count = 0;
	modules_list(&modules->loaded);
}

static bool is_among(const struct module *module, const module_vec *others)
{
	vec_each(other, others)
		if (other->address == module->address && equal(other->name, module->name) &&
		    build_id_equal(&other->id, &module->id))
			return true;
	return false;
}

static void add_timed(const struct synthesis *synthesis, const struct record_header *fixed,
		      size_t size, const char *name, uint64_t time)
{
	const size_t start = bytes_begin_record(synthesis->out, fixed, size);

	bytes_text(synthesis->out, name);
	trailer_end_record(
		synthesis->out, start, &synthesis->side_band->attr.is,
		&(struct sample){.id = event_first_id(synthesis->side_band), .time = time});
}

static void add_unload(const struct synthesis *synthesis, const struct module *module,
		       uint64_t time)
{
	const struct ksymbol_record record = {{.type = RECORD_KSYMBOL},
					      module->address,
					      (uint32_t)module->size,
					      KSYMBOL_OUT_OF_LINE,
					      KSYMBOL_UNREGISTER};

	add_timed(synthesis, &record.header, sizeof(record), module->name, time);
}

/* With its build id in the record, as an earlier module of that name may have had another. */
static void add_load(const struct synthesis *synthesis, const struct module *module, uint64_t time)
{
	struct mmap2_record record = {.header = {RECORD_MMAP2, MODE_KERNEL, 0},
				      .pid = NO_PID,
				      .start = module->address,
				      .length = module->size,
				      .protection = PROT_READ | PROT_EXEC};

	if (module->id.size) {
		record.header.misc |= MISC_MMAP_BUILD_ID;
		record.build_id_size = module->id.size;
		memcpy(record.build_id, module->id.bytes, sizeof(module->id.bytes));
	}
	add_timed(synthesis, &record.header, sizeof(record), module->name, time);
	objects_note_id(synthesis->objects, module->name, &module->id, MODE_KERNEL);
}

/* A module counts as gone since it was last seen, and as there only since it was first seen. */
static void add_changes(struct modules *modules, const struct synthesis *synthesis, clockid_t clock)
{
	module_vec loaded = {};

	modules_list(&loaded);
	vec_each(module, &modules->loaded)
		if (!is_among(module, &loaded))
			add_unload(synthesis, module, modules->looked_ns);
	vec_each(module, &loaded)
		if (!is_among(module, &modules->loaded))
			add_load(synthesis, module, clock_ns(clock));
	vec_free(&modules->loaded);
	modules->loaded = loaded;
}

void modules_follow(struct modules *modules, const struct synthesis *synthesis, clockid_t clock)
{
	if (!modules->is_followed)
		return;

	const uint64_t now = clock_ns(clock);
	const int64_t device_events = count_device_events();

	if (device_events != modules->device_events)
		add_changes(modules, synthesis, clock);
	modules->device_events = device_events;
	modules->looked_ns = now;
}

void modules_destroy(struct modules *modules)
{
	vec_free(&modules->loaded);
}
