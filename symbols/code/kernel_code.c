#include "symbols/code/kernel_code.h"

#include <fcntl.h>

#include "base/file.h"
#include "symbols/code/file_code.h"
#include "symbols/kernel/kernel.h"

/* The last of the kernel's symbols in some region has nothing after it to end it. */
#define MAX_UNSIZED_BYTES MIB

#define GIVE_IMAGE ". Give the kernel's image with -k VMLINUX, or install its debug package"

/* /proc/kcore, whose segments are the kernel's memory. It can't be mapped. */
struct kcore {
	int fd;
	uint16_t machine;
	VEC(struct segment) segments;
};

static struct kcore *kcore_open(void)
{
	struct kcore *kcore = xnew(struct kcore);
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	kcore->fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	if (kcore->fd < 0 || !pread_all(kcore->fd, &header, sizeof(header), 0) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return kcore;
	kcore->machine = header.e_machine;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread_all(kcore->fd, &segment, sizeof(segment),
			      header.e_phoff + i * sizeof(segment)) &&
		    segment.p_type == PT_LOAD)
			vec_push(&kcore->segments,
				 (struct segment){segment.p_offset, segment.p_vaddr,
						  segment.p_filesz, segment.p_memsz});
	return kcore;
}

size_t kcore_read(const struct kcore *kcore, uint64_t address, uint8_t *into, size_t size)
{
	vec_each(segment, &kcore->segments) {
		const uint64_t skipped = address - segment->address;

		if (skipped >= segment->file_size)
			continue;
		size = MIN(size, segment->file_size - skipped);
		return pread_all(kcore->fd, into, size, segment->offset + skipped) ? size : 0;
	}
	return 0;
}

void kcore_free(struct kcore *kcore)
{
	if (!kcore)
		return;
	fd_destroy(&kcore->fd);
	vec_free(&kcore->segments);
	free(kcore);
}

static const struct kcore *shared_kcore(struct binaries *binaries)
{
	hold(&binaries->lock);
	return binaries->kcore ?: (binaries->kcore = kcore_open());
}

/* Returns why it can't, or NULL. */
static const char *use_memory(struct code *code)
{
	const struct binary *binary = code->at.binary;
	const bool is_image = binary->is.kind == BINARY_KERNEL;
	const struct symbol *live = NULL;

	if (!kernel_is_of_this_boot(binary))
		return is_image ? "it was recorded on another machine, or before this "
				  "boot" GIVE_IMAGE
				: "the code of a module or a BPF program is only in the kernel's "
				  "memory. Annotate on the machine that recorded it, before a "
				  "reboot";

	const struct kcore *kcore = shared_kcore(binary->owner);

	if (!kcore->segments.count)
		return is_image ? "/proc/kcore can't be read, which takes root and a kernel that "
				  "has "
				  "it" GIVE_IMAGE
				: "the code of a module or a BPF program is only in /proc/kcore, "
				  "which can't be read. That takes root, and a kernel that has it";
	live = kernel_symbol_now(binary, code->at.address);
	if (!live)
		return is_image
			       ? "/proc/kallsyms doesn't show it at the recorded address" GIVE_IMAGE
			       : "it has been unloaded since. Annotate while it is loaded";
	code_bound_by(code, &binary->owner->running_kernel.table, live);
	code->start += binary->image->slide;
	code->kcore = kcore;
	code->machine = kcore->machine;
	code->caveat = "this is the kernel's code as it is now. A tracer or a static key may have "
		       "patched it since the recording";
	return NULL;
}

void kernel_code_find(struct code *code)
{
	const struct binary *binary = code->at.binary;
	const struct binary *vmlinux =
		binary->is.kind == BINARY_KERNEL ? kernel_image(binary) : NULL;

	if (vmlinux) {
		code->described_by = vmlinux;
		code->shift = vmlinux->image->slide - binary->image->slide;
	}
	if (!vmlinux || !binary->owner->options.vmlinux)
		code->trouble = use_memory(code);
	if (code->is_unsized)
		code->size_bytes = MIN(code->size_bytes, MAX_UNSIZED_BYTES);
	if (code->kcore || !vmlinux)
		return;
	code->trouble = NULL;
	code->caveat =
		"this is the code of the kernel's image. A running kernel patches some of it: "
		"alternatives, static keys and calls, and the hooks of tracers";
	file_code_find(code);
}
