#include "symbols/kernel/kernel.h"

#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/identity.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/locate.h"

#define LEAST_PAGE_BYTES UINT64_C(4096)

static const char trouble_other_kernel[] =
	"it was recorded on another kernel than the running one. Give "
	"that one's symbols with --kallsyms FILE or -k VMLINUX";
static const char trouble_unknown_kernel[] =
	"the recording doesn't say which kernel it is of, as when its header is cut off. If it is "
	"the running one, give --kallsyms /proc/kallsyms";
static const char trouble_module_unloaded[] =
	"the module is not loaded now. Load it again, or give --kallsyms with a copy of "
	"/proc/kallsyms that has it";
static const char trouble_module_rebuilt[] =
	"another build of the module is loaded now. Load the one that was recorded, or give "
	"--kallsyms with a copy of /proc/kallsyms that has it";
static const char trouble_module_moved[] =
	"the module is at another address now, and the recording has no build id to show that it "
	"is the same. Give --kallsyms with a copy of /proc/kallsyms from the time of the recording";
static const char trouble_module_unlisted[] =
	"the file that --kallsyms names lacks this module. Give a copy of /proc/kallsyms from the "
	"time of the recording";
static const char trouble_module_outside[] =
	"they are past the module's known code, where another may have been loaded during the "
	"recording. Load all modules before you record";
static const char trouble_hidden_kernel[] =
	"the kernel's addresses are restricted. Record and report as "
	"root, or lower kernel.kptr_restrict and perf_event_paranoid";

static bool is_running(const struct binary *kernel)
{
	struct build_id running = build_id_of_kernel(NULL);
	struct utsname here = {};

	uname(&here);
	if (kernel->is.id.size && running.size)
		return build_id_equal(&kernel->is.id, &running);
	return equal(kernel->origin->release, here.release) &&
	       equal(kernel->origin->hostname, here.nodename);
}

static const char *why_not_running(const struct binary *kernel)
{
	return kernel->is.id.size || *kernel->origin->release ? trouble_other_kernel
							      : trouble_unknown_kernel;
}

/* The path of the table that was saved with the recording, to be freed; or NULL. */
static char *saved_kallsyms(const struct binary *kernel)
{
	char id[BUILD_ID_TEXT_BYTES];
	const char *recording;

	/* Recordings of one boot share their kernel, whichever of them is read first. */
	for (size_t i = 0; kernel->is.id.size && (recording = binaries_recording(kernel->owner, i));
	     i++) {
		scoped(memory) char *path = xformat("%s" SAVED_OBJECTS_SUFFIX "/kallsyms-%s",
						    recording, build_id_text(&kernel->is.id, id));

		if (*recording && access(path, R_OK) == 0)
			return take(path);
	}
	return NULL;
}

static struct kallsyms *running_table(struct binaries *binaries)
{
	kallsyms_start(&binaries->running_kernel, "/proc/kallsyms");
	return &binaries->running_kernel;
}

/* A copy is preferred: the kernel takes ten times as long to print its table as we to read it.
 */
static void start_kallsyms(const struct binary *kernel)
{
	scoped(memory) char *cached =
		saved_kallsyms(kernel) ?: locate_in_perf_cache(&kernel->is.id, "kallsyms");
	const struct symbol_options *options = &kernel->owner->options;
	const char *path = options->kallsyms;
	struct image *image = kernel->image;

	if (image->kallsyms || options->vmlinux)
		return;
	if (!path && kernel->is.id.size && kernel->is.address && access(cached, R_OK) == 0)
		path = cached;
	if (path) {
		image->kallsyms = xnew(struct kallsyms);
		pthread_mutex_init(&image->kallsyms->lock, NULL);
		kallsyms_start(image->kallsyms, path);
	} else if (is_running(kernel)) {
		image->kallsyms = running_table(kernel->owner);
	}
}

void binary_prefetch(const struct binary *kernel)
{
	hold(&kernel->image->lock);
	if (!kernel->image->is_loaded)
		start_kallsyms(kernel);
}

/* KASLR moves the whole kernel by one distance, which the reference symbol reveals. */
static bool find_slide(const struct binary *kernel, const struct symbol_table *table)
{
	vec_each(symbol, &table->all) {
		if (equal(symbol->mangled, kernel->is.reference->raw)) {
			kernel->image->slide = symbol->start - kernel->is.address;
			return true;
		}
	}
	return false;
}

static bool use_kallsyms(const struct binary *kernel)
{
	struct kallsyms *kallsyms = kernel->image->kallsyms;

	if (!kallsyms || !kallsyms_wait(kallsyms))
		return false;
	/* With no reference there is no telling where the kernel was, unless the user vouches. */
	return (kernel->is.address && find_slide(kernel, &kallsyms->table)) ||
	       kernel->owner->options.kallsyms;
}

void kernel_forget_kallsyms(const struct binary *kernel)
{
	struct kallsyms *kallsyms = take(kernel->image->kallsyms);

	if (kallsyms && kallsyms != &kernel->owner->running_kernel) {
		kallsyms_destroy(kallsyms);
		free(kallsyms);
	}
}

static void load_kernel(const struct binary *kernel)
{
	const char *vmlinux = kernel->owner->options.vmlinux;
	struct image *image = kernel->image;
	const bool is_image = kernel->is.kernel;

	if (!is_image)
		start_kallsyms(kernel);
	if (use_kallsyms(kernel))
		return;
	kernel_forget_kallsyms(kernel);
	if (!vmlinux && !is_image && is_running(kernel)) {
		image->kallsyms = running_table(kernel->owner);
		if (use_kallsyms(kernel))
			return;
		image->kallsyms = NULL;
	}
	image->trouble = !kernel->is.address || is_running(kernel) ? trouble_hidden_kernel
								   : why_not_running(kernel);
	if (!kernel->is.address || !locate_vmlinux(kernel)) {
		if (vmlinux)
			remark(&kernel->owner->remarks,
			       "%s is not the kernel that was recorded, and is not used", vmlinux);
		return;
	}
	elf_symbols_add(&image->symbols, &image->file, SHT_SYMTAB);
	symbol_table_seal(&image->symbols);
	if (find_slide(kernel, &image->symbols))
		image->trouble = NULL;
	else
		image->symbols.all.count = 0;
}

static bool is_text_of(const struct symbol *symbol, const struct binary *module)
{
	return kallsyms_is_text(symbol) &&
	       starts_with(kallsyms_module(symbol), module->short_name->raw);
}

/*
 * A module may be anywhere after a reload, but its first function is at the start of its text. Its
 * data is placed apart, and says nothing of that. False if the table lacks the module.
 */
static bool take_module_text(const struct binary *module, const struct symbol_table *table)
{
	struct image *image = module->image;

	vec_each(symbol, &table->all)
		if (is_text_of(symbol, module))
			vec_push(&image->symbols.all,
				 (struct symbol){symbol->start, symbol->mangled,
						 .size = symbol->size, .unsized = true});
	if (!image->symbols.all.count)
		return false;

	struct symbol *last = &vec_last(&image->symbols.all);

	/* Where it ends is not listed, and the next page may have been another module's. */
	last->size = (uint32_t)(LEAST_PAGE_BYTES - last->start % LEAST_PAGE_BYTES);
	image->slide =
		(image->symbols.all.items->start & ~(LEAST_PAGE_BYTES - 1)) - module->is.address;
	image->trouble = trouble_module_outside;
	if (image->slide && !module->is.id.size) {
		image->trouble = trouble_module_moved;
		image->symbols.all.count = 0;
	}
	image->symbols.last_alias_wins = true;
	symbol_table_seal(&image->symbols);
	return image->symbols.all.count != 0;
}

/* Of the module of that name that is loaded now. */
static struct build_id id_of_loaded(const struct binary *module)
{
	const struct name *name = module->short_name;
	scoped(memory) char *bare =
		xstrndup(name->raw + (name->length > 2), MAX(name->length, 2) - 2);

	return build_id_of_kernel(bare);
}

static void load_running_module(const struct binary *module)
{
	const struct build_id loaded = id_of_loaded(module);
	struct image *image = module->image;

	if (module->is.id.size && !build_id_equal(&module->is.id, &loaded)) {
		image->trouble = loaded.size ? trouble_module_rebuilt : trouble_module_unloaded;
		return;
	}

	struct kallsyms *running = running_table(module->owner);

	image->trouble = kallsyms_wait(running) ? trouble_module_unloaded : trouble_hidden_kernel;
	take_module_text(module, &running->table);
}

static void load_module(const struct binary *module)
{
	const struct binary *kernel = module->is.kernel;
	const bool is_given = module->owner->options.kallsyms;
	scoped(memory) char *saved = saved_kallsyms(kernel);

	image_load(kernel, 0);

	const struct kallsyms *table = kernel->image->kallsyms;

	module->image->trouble = is_given ? trouble_module_unlisted : why_not_running(kernel);
	if (table && (is_given || (saved && equal(saved, table->path))) &&
	    (take_module_text(module, &table->table) || is_given))
		return;
	if (is_running(kernel))
		load_running_module(module);
}

static void print_symbol(struct out *out, const struct symbol *symbol, const struct binary *module)
{
	out_hex(out, symbol->start, 0);
	out_printf(out, " %c %s%s%s\n", module || kallsyms_is_text(symbol) ? 'T' : 'D',
		   symbol->mangled, module ? "\t" : "", module ? module->short_name->raw : "");
}

void kernel_print_table(const struct binary *kernel, struct out *out)
{
	vec_each(symbol, &kernel->image->kallsyms->table.all)
		if (!*kallsyms_module(symbol))
			print_symbol(out, symbol, NULL);
	vec_each(module, &kernel->owner->all)
		if ((*module)->is.kernel == kernel)
			vec_each(symbol, &(*module)->image->symbols.all)
				print_symbol(out, symbol, *module);
}

void kernel_load(const struct binary *binary)
{
	if (binary->is.kind == BINARY_KERNEL) {
		load_kernel(binary);
	} else if (binary->is.kind == BINARY_KERNEL_SYMBOL) {
		vec_push(&binary->image->symbols.all,
			 (struct symbol){binary->is.address, binary->is.path->raw,
					 .size = UINT32_MAX});
		symbol_table_seal(&binary->image->symbols);
	} else if (binary->is.kernel) {
		load_module(binary);
	}
}

const struct symbol *kernel_symbol(const struct binary *binary, uint64_t address)
{
	const struct image *image = binary->image;
	struct binaries *binaries = binary->owner;

	if (!image->kallsyms)
		return symbol_table_find(&image->symbols, address, &binaries->names);

	const struct symbol *symbol =
		symbol_table_find(&image->kallsyms->table, address, &binaries->names);

	/* What is loaded at such an address now says nothing of what was there then. */
	return symbol && (!*kallsyms_module(symbol) || binaries->options.kallsyms) ? symbol : NULL;
}

const struct binary *kernel_image(const struct binary *kernel)
{
	struct binary_identity identity = kernel->is;

	identity.kernel = kernel;
	if (kernel->image->kallsyms) {
		kernel = binaries_get(kernel->owner, &identity, kernel->origin, 0);
		image_load(kernel, 0);
	}
	return kernel->image->file.elf && !kernel->image->trouble ? kernel : NULL;
}

/* Without its clocks, a recording is known only to be no later than its file. */
bool kernel_is_of_this_boot(const struct binary *binary)
{
	const uint64_t boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	const struct binary *kernel = binary->is.kind == BINARY_KERNEL ? binary : binary->is.kernel;
	const struct origin *origin = binary->origin;
	const uint64_t recorded_ns =
		origin->anchor.wall_ns ?: (uint64_t)origin->modified * NS_PER_S;
	struct utsname here = {};

	uname(&here);
	return (kernel ? is_running(kernel) : equal(origin->release, here.release)) &&
	       equal(origin->hostname, here.nodename) && (!recorded_ns || recorded_ns >= boot_ns);
}

const struct symbol *kernel_symbol_now(const struct binary *binary, uint64_t address)
{
	const struct symbol *then = kernel_symbol(binary, address);
	struct kallsyms *running = running_table(binary->owner);
	const uint64_t slide = binary->image->slide;

	if (!then || !kallsyms_wait(running))
		return NULL;
	if (binary->is.kind == BINARY_MODULE && binary->is.id.size) {
		const struct build_id loaded = id_of_loaded(binary);

		if (!build_id_equal(&binary->is.id, &loaded))
			return NULL;
	}

	/* The two tables may prefer different aliases. */
	const struct symbol *now =
		symbol_table_find(&running->table, address - slide, &binary->owner->names);

	for (const struct symbol *alias = now; alias && alias->start == then->start - slide;
	     alias = alias > running->table.all.items ? alias - 1 : NULL)
		if (equal(alias->mangled, then->mangled))
			return now;
	return NULL;
}
