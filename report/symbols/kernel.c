#include "report/symbols/kernel.h"

#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/notice.h"
#include "base/text.h"
#include "format/identity.h"
#include "report/symbols/elf_symbols.h"
#include "report/symbols/locate.h"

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

/* perf's copy comes first: the kernel takes ten times as long to print its table as we to read it.
 */
void kernel_prefetch(struct binaries *binaries, struct binary *kernel)
{
	scoped(memory) char *cached = locate_in_perf_cache(&kernel->is.id, "kallsyms");
	const char *path = binaries->options.kallsyms;

	if (kernel->kallsyms || binaries->options.vmlinux)
		return;
	if (!path && kernel->is.id.size && kernel->is.address && access(cached, R_OK) == 0)
		path = cached;
	if (path) {
		kernel->kallsyms = xnew(struct kallsyms);
		kallsyms_start(kernel->kallsyms, path);
	} else if (is_running(kernel)) {
		kernel->kallsyms = running_table(binaries);
	}
}

/* KASLR moves the whole kernel by one distance, which the reference symbol reveals. */
static bool find_slide(const struct binary *kernel, const struct symbol_table *table,
		       uint64_t *slide)
{
	vec_each(symbol, &table->all) {
		if (equal(symbol->mangled, kernel->is.reference)) {
			*slide = symbol->start - kernel->is.address;
			return true;
		}
	}
	return false;
}

static bool use_kallsyms(const struct binaries *binaries, struct binary *kernel)
{
	if (!kernel->kallsyms || !kallsyms_wait(kernel->kallsyms))
		return false;
	/* With no reference there is no telling where the kernel was, unless the user vouches. */
	return (kernel->is.address &&
		find_slide(kernel, &kernel->kallsyms->table, &kernel->slide)) ||
	       binaries->options.kallsyms;
}

static void forget_kallsyms(struct binaries *binaries, struct binary *kernel)
{
	if (kernel->kallsyms && kernel->kallsyms != &binaries->running_kernel) {
		kallsyms_destroy(kernel->kallsyms);
		free(kernel->kallsyms);
	}
	kernel->kallsyms = NULL;
}

static void load_kernel(struct binaries *binaries, struct binary *kernel)
{
	kernel->loaded = true;
	kernel_prefetch(binaries, kernel);
	if (use_kallsyms(binaries, kernel))
		return;
	forget_kallsyms(binaries, kernel);
	if (!binaries->options.vmlinux && is_running(kernel)) {
		kernel->kallsyms = running_table(binaries);
		if (use_kallsyms(binaries, kernel))
			return;
		kernel->kallsyms = NULL;
	}
	kernel->trouble = !kernel->is.address || is_running(kernel) ? TROUBLE_HIDDEN_KERNEL
								    : TROUBLE_OTHER_KERNEL;
	if (!kernel->is.address || !locate_vmlinux(binaries, kernel)) {
		if (binaries->options.vmlinux)
			notice("%s is not the kernel that was recorded, and is not used",
			       binaries->options.vmlinux);
		return;
	}
	elf_symbols_add(&kernel->symbols, &kernel->file, SHT_SYMTAB);
	symbol_table_sort(&kernel->symbols);
	if (find_slide(kernel, &kernel->symbols, &kernel->slide))
		kernel->trouble = TROUBLE_STRIPPED;
	else
		kernel->symbols.all.count = 0;
}

/* A module may be anywhere in another boot, but its first symbol is at the start of its text. */
static void load_module(struct binaries *binaries, struct binary *module)
{
	const struct name *name = module->short_name;
	scoped(memory) char *bare =
		xstrndup(name->raw + (name->length > 2), MAX(name->length, 2) - 2);
	struct build_id loaded = build_id_of_kernel(bare);
	struct kallsyms *table = binaries->options.kallsyms ? module->kernel->kallsyms : NULL;

	module->trouble = TROUBLE_OTHER_KERNEL;
	if (!table && is_running(module->kernel) &&
	    (!module->is.id.size || build_id_equal(&module->is.id, &loaded)))
		table = running_table(binaries);
	if (!table || !kallsyms_wait(table))
		return;
	module->trouble = TROUBLE_STRIPPED;
	module->symbols.last_alias_wins = true;
	vec_each(symbol, &table->table.all)
		if (starts_with(kallsyms_module(symbol), name->raw))
			vec_push(&module->symbols.all, *symbol);
	if (!module->symbols.all.count)
		return;

	uint64_t text = module->symbols.all.items->start & ~(uint64_t)(4 * KIB - 1);

	module->slide = text - module->is.address;
	if (module->slide && !module->is.id.size)
		module->symbols.all.count = 0;
}

struct symbol *kernel_symbol(struct binaries *binaries, struct binary *binary, uint64_t *address)
{
	struct binary *kernel = binary->is.kind == BINARY_KERNEL ? binary : binary->kernel;

	if (kernel && !kernel->loaded)
		load_kernel(binaries, kernel);
	if (!binary->loaded && binary->is.kind == BINARY_KERNEL_SYMBOL)
		vec_push(&binary->symbols.all, (struct symbol){.start = binary->is.address,
							       .end = UINT64_MAX,
							       .mangled = binary->is.path->raw});
	else if (!binary->loaded && kernel)
		load_module(binaries, binary);
	binary->loaded = true;
	*address += binary->slide;
	if (!binary->kallsyms)
		return symbol_table_find(&binary->symbols, *address, &binaries->names);

	struct symbol *symbol =
		symbol_table_find(&binary->kallsyms->table, *address, &binaries->names);

	/* What is loaded at such an address now says nothing of what was there then. */
	return symbol && (!*kallsyms_module(symbol) || binaries->options.kallsyms) ? symbol : NULL;
}
