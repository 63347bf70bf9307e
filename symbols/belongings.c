#include "symbols/belongings.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/locate.h"

static struct sift_error *offer_path(const struct collector *collector, const char *name,
				     const char *path)
{
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);

	if (fd < 0)
		return NULL;

	/* What is in /proc has no size until it has been read. */
	struct belonging belonging = {name, NULL, (size_t)status.st_size, fd, status.st_mtim};
	scoped(memory) char *text = status.st_size ? NULL : read_fd(fd, &belonging.size);

	if (text) {
		belonging.bytes = text;
		belonging.fd = -1;
	}
	return collector->add(collector->context, &belonging);
}

static struct sift_error *offer_elf(const struct collector *collector, const char *name,
				    const char *suffix, const struct elf_file *file)
{
	scoped(memory) char *whole = xformat("%s%s", name, suffix);
	struct belonging belonging = {.name = whole, .fd = -1, .modified = file->status.st_mtim};

	belonging.bytes = file->elf ? elf_rawfile(file->elf, &belonging.size) : NULL;
	return belonging.bytes ? collector->add(collector->context, &belonging) : NULL;
}

/* Whatever else is looked for beside an opened binary belongs here, as `name` and its suffix. */
static struct sift_error *offer_debug_files(const struct collector *collector,
					    const struct binary *binary, const char *name)
{
	const struct image *image = binary->image;
	char id[BUILD_ID_TEXT_BYTES];

	hold(&binary->image->lock);
	image_dwarf(binary);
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
	const struct kallsyms *kallsyms = kernel->image->kallsyms;
	char id[BUILD_ID_TEXT_BYTES];
	scoped(memory) char *name = xformat("kallsyms-%s", build_id_text(&kernel->is.id, id));

	if (!kallsyms)
		return offer_file(collector, kernel);
	return offer_path(collector, name, kallsyms->path);
}

/* Anyone may write in /tmp, and in an archive a file's owner no longer shows. */
static bool is_believable(const struct binary *jit, const char *path)
{
	scoped(memory) char *process = xformat("/proc/%u", jit->pid);
	struct stat file, owner;

	return lstat(path, &file) == 0 && S_ISREG(file.st_mode) &&
	       (jit->owner->options.force || !file.st_uid || file.st_uid == geteuid() ||
		file.st_uid == jit->origin->owner ||
		(stat(process, &owner) == 0 && owner.st_uid == file.st_uid));
}

/* `inner_path` is the process's own name for `path`. */
static struct sift_error *offer_jit_file(const struct collector *collector,
					 const struct binary *jit, const char *name,
					 const char *path, const char *inner_path)
{
	scoped(memory) char *saved =
		xformat("%s" SAVED_OBJECTS_SUFFIX "/%s", jit->origin->path ?: "", name);
	scoped(memory) char *rooted = xformat("/proc/%u/root%s", jit->pid, inner_path);
	scoped(memory) char *here = xformat("%s%s", jit->owner->options.symfs ?: "", path);
	const char *const places[] = {saved, rooted, here};

	array_each(place, places)
		if (is_believable(jit, *place))
			return offer_path(collector, name, *place);
	return NULL;
}

static struct sift_error *offer_jit(const struct collector *collector, const struct binary *jit)
{
	scoped(memory) char *status = read_setting("/proc/%u/status", jit->pid);
	char *pids = status ? strstr(status, "\nNStgid:") : NULL;
	long inner_pid = jit->pid;

	if (pids) {
		*strchrnul(pids + 1, '\n') = '\0';
		inner_pid = strtol(strrchr(pids, '\t') ?: pids, NULL, 10);
	}

	scoped(memory) char *map = xformat("/tmp/perf-%u.map", jit->pid);
	scoped(memory) char *inner_map = xformat("/tmp/perf-%ld.map", inner_pid);
	scoped(memory) char *dump_name = xformat("jit-%u.dump", jit->pid);
	const struct name *dump = jit->is.jit.dump;

	TRY(offer_jit_file(collector, jit, base_name(map), map, inner_map));
	return dump ? offer_jit_file(collector, jit, dump_name, dump->raw, dump->raw) : NULL;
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
		/* A map that was refused here must not come to be believed there. */
		return image->jit.code.count ? offer_jit(collector, binary) : NULL;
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
