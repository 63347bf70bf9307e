#include "symbols/kernel.h"

#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/identity.h"
#include "symbols/elf_symbols.h"
#include "symbols/locate.h"

static const char trouble_other_kernel[] =
	"it was recorded on another kernel than the running one. Give "
	"that one's symbols with --kallsyms FILE or -k VMLINUX";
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

static struct kallsyms *running_table(struct binaries *binaries)
{
	kallsyms_start(&binaries->running_kernel, "/proc/kallsyms");
	return &binaries->running_kernel;
}

/* perf's copy is preferred: the kernel takes ten times as long to print its table as we to read it.
 */
static void start_kallsyms(const struct binary *kernel)
{
	scoped(memory) char *cached = locate_in_perf_cache(&kernel->is.id, "kallsyms");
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

	start_kallsyms(kernel);
	if (use_kallsyms(kernel))
		return;
	kernel_forget_kallsyms(kernel);
	if (!vmlinux && is_running(kernel)) {
		image->kallsyms = running_table(kernel->owner);
		if (use_kallsyms(kernel))
			return;
		image->kallsyms = NULL;
	}
	image->trouble = !kernel->is.address || is_running(kernel) ? trouble_hidden_kernel
								   : trouble_other_kernel;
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

/* A module may be anywhere in another boot, but its first symbol is at the start of its text. */
static void load_module(const struct binary *module)
{
	const struct binary *kernel = module->is.kernel;
	const struct name *name = module->short_name;
	scoped(memory) char *bare =
		xstrndup(name->raw + (name->length > 2), MAX(name->length, 2) - 2);
	struct build_id loaded = build_id_of_kernel(bare);
	struct image *image = module->image;

	image_load(kernel, 0);

	struct kallsyms *table = module->owner->options.kallsyms ? kernel->image->kallsyms : NULL;

	image->trouble = trouble_other_kernel;
	if (!table && is_running(kernel) &&
	    (!module->is.id.size || build_id_equal(&module->is.id, &loaded)))
		table = running_table(module->owner);
	if (!table || !kallsyms_wait(table))
		return;
	image->trouble = NULL;
	image->symbols.last_alias_wins = true;
	vec_each(symbol, &table->table.all)
		if (starts_with(kallsyms_module(symbol), name->raw))
			vec_push(&image->symbols.all,
				 (struct symbol){symbol->start, symbol->mangled,
						 .size = symbol->size, .unsized = true});
	if (!image->symbols.all.count)
		return;

	uint64_t text = image->symbols.all.items->start & ~(uint64_t)(4 * KIB - 1);

	image->slide = text - module->is.address;
	if (image->slide && !module->is.id.size)
		image->symbols.all.count = 0;
	symbol_table_seal(&image->symbols);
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
