#include "symbols/find/belongings.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/dwarf/split_dwarf.h"
#include "symbols/find/locate.h"
#include "symbols/kernel/kernel.h"

static struct sift_error *offer_path(const struct collector *collector, const char *name,
				     const char *path)
{
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);

	return fd < 0 ? NULL
		      : collector->add(collector->context,
				       &(struct belonging){name, NULL, (size_t)status.st_size, fd,
							   status.st_mtim});
}

static struct sift_error *offer_elf(const struct collector *collector, const char *name,
				    const char *suffix, const struct elf_file *file)
{
	scoped(memory) char *whole = xformat("%s%s", name, suffix);
	struct belonging belonging = {.name = whole, .fd = -1, .modified = file->status.st_mtim};

	belonging.bytes = file->elf ? elf_rawfile(file->elf, &belonging.size) : NULL;
	return belonging.bytes ? collector->add(collector->context, &belonging) : NULL;
}

static struct sift_error *offer_debug_files(const struct collector *collector,
					    const struct binary *binary, const char *name)
{
	const struct image *image = binary->image;
	scoped(split_files) struct split_files split = {};
	char id[BUILD_ID_TEXT_BYTES];

	split_dwarf_list(binary, &split);
	vec_each(file, &split.all) {
		scoped(memory) char *beside = xformat("%s%s", name, file->suffix);

		TRY(offer_path(collector, beside, file->path));
	}
	TRY(offer_elf(collector, name, SAVED_DEBUG_SUFFIX, &image->debug_file));
	return offer_elf(collector, build_id_text(&image->shared_file.id, id), SAVED_DEBUG_SUFFIX,
			 &image->shared_file);
}

static struct sift_error *offer_file(const struct collector *collector, const struct binary *binary)
{
	const struct saved_name name = locate_saved_name(binary);
	const struct elf_file *file = &binary->image->file;

	TRY(binary->is.provenance.is_sought ? offer_path(collector, name.text, file->path)
					    : offer_elf(collector, name.text, "", file));
	return offer_debug_files(collector, binary, name.text);
}

static struct sift_error *offer_kernel(const struct collector *collector,
				       const struct binary *kernel)
{
	char id[BUILD_ID_TEXT_BYTES];
	scoped(memory) char *name = xformat("kallsyms-%s", build_id_text(&kernel->is.id, id));
	scoped(out) struct out table = {};

	if (!kernel->image->kallsyms)
		return offer_file(collector, kernel);
	kernel_print_table(kernel, &table);
	return collector->add(
		collector->context,
		&(struct belonging){name, table.data, table.size, -1, {kernel->origin->modified}});
}

/* Only the file that was believed here: in an archive, its owner no longer shows. */
static struct sift_error *offer_jit(const struct collector *collector, const struct binary *binary)
{
	const struct jit *jit = &binary->image->jit;
	scoped(memory) char *name =
		xformat(jit->is_dump ? "jit-%u.dump" : "perf-%u.map", binary->pid);

	return jit->code.count ? offer_path(collector, name, jit->path->raw) : NULL;
}

static struct sift_error *offer(const struct collector *collector, const struct binary *binary)
{
	const struct image *image = binary->image;

	if (image->trouble && binary->is.kind != BINARY_JIT) {
		collector->miss(collector->context, binary);
		return NULL;
	}
	switch (binary->is.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return offer_file(collector, binary);
	case BINARY_KERNEL:
		return offer_kernel(collector, binary);
	case BINARY_JIT:
		return offer_jit(collector, binary);
	default:
		return NULL;
	}
}

struct sift_error *binaries_collect(struct binaries *binaries, const struct collector *collector)
{
	vec_each(binary, &binaries->all)
		if ((*binary)->image->is_loaded)
			TRY(offer(collector, *binary));
	return NULL;
}
