#include "symbols/locate.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/identity.h"

#define DEBUG_ROOT "/usr/lib/debug"

static const char trouble_missing[] =
	"no regular file is there. Give its root with --symfs, or record with "
	"--save-objects";
static const char trouble_unreadable[] =
	"the file can't be read. Run as a user who may, or copy it under "
	"--symfs";
static const char trouble_changed[] =
	"the file has changed since it was recorded (another build id). Put "
	"the old one under --symfs, or record again with --save-objects";
static const char trouble_unproven[] =
	"the recording has no build id for it, and the file here has changed "
	"or is another machine's. If it is the same, say so with --symfs /";
static const char trouble_other_kernel[] =
	"it was recorded on another kernel than the running one. Give "
	"that one's symbols with --kallsyms FILE or -k VMLINUX";

/* libdebuginfod's interface, spelt out so that building doesn't need the library. */
typedef struct debuginfod_client debuginfod_client;
typedef int debuginfod_finder(debuginfod_client *client, const unsigned char *id, int id_size,
			      char **path);

/* Loaded only when asked for: it brings in an HTTP stack that takes longer to load than we run. */
struct debuginfod {
	debuginfod_client *client;
	debuginfod_finder *find_debug_file, *find_executable;
	void (*end)(debuginfod_client *client);
};

struct search {
	const struct binaries *binaries;
	struct elf_file *file;
	struct build_id id;
	bool saw_other, saw_unreadable;
};

static struct debuginfod *open_debuginfod(const struct remarks *remarks)
{
	struct debuginfod *debuginfod = xnew(struct debuginfod);
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	debuginfod_client *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;

	if (!begin) {
		remark(remarks, "DEBUGINFOD_URLS is set, but libdebuginfod is not installed");
		return debuginfod;
	}
	debuginfod->find_debug_file = dlsym(library, "debuginfod_find_debuginfo");
	debuginfod->find_executable = dlsym(library, "debuginfod_find_executable");
	debuginfod->end = dlsym(library, "debuginfod_end");
	debuginfod->client = begin();
	return debuginfod;
}

void locate_close_debuginfod(struct debuginfod *debuginfod)
{
	if (debuginfod && debuginfod->client)
		debuginfod->end(debuginfod->client);
	free(debuginfod);
}

/* With no id to look for, any ELF file passes, and the caller must judge it. */
PRINTF(2, 3) static bool try_path(struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	check_memory();
	if (!elf_file_open(search->file, path)) {
		check_memory();
		if (errno == EMFILE || errno == ENFILE)
			remark(&search->binaries->remarks,
			       "can't open %s, as too many files are open, so names may be "
			       "missing. Raise the limit (ulimit -n), or give --jobs 1",
			       path);
		search->saw_unreadable |= errno == EMFILE || errno == ENFILE;
		search->saw_unreadable |= errno == EACCES && !starts_with(path, "/proc/");
		search->saw_other |= errno == ENOEXEC;
		return false;
	}
	if (!search->id.size || build_id_equal(&search->id, &search->file->id))
		return true;
	search->saw_other = true;
	elf_file_destroy(search->file);
	return false;
}

static bool try_debuginfod(struct binaries *binaries, struct search *search, bool debug_file)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	scoped(memory) char *path = NULL;

	if (!urls || !*urls || !search->id.size)
		return false;
	hold(&binaries->debuginfod_lock);
	if (!binaries->debuginfod)
		binaries->debuginfod = open_debuginfod(&binaries->remarks);

	const struct debuginfod *server = binaries->debuginfod;
	scoped(fd) int fd =
		!server->client ? -1
				: (debug_file ? server->find_debug_file : server->find_executable)(
					  server->client, search->id.bytes, search->id.size, &path);

	return fd >= 0 && try_path(search, "%s", path);
}

char *locate_in_perf_cache(const struct build_id *id, const char *file)
{
	const char *folder = getenv("PERF_BUILDID_DIR");
	char text[BUILD_ID_TEXT_BYTES] = "";

	build_id_text(id, text);
	return xformat("%s%s/.build-id/%.2s/%s/%s", folder ?: getenv("HOME") ?: "",
		       folder ? "" : "/.debug", text, text + 2, file);
}

static bool try_perf_cache(struct search *search, const char *file)
{
	scoped(memory) char *path = locate_in_perf_cache(&search->id, file);

	return search->id.size && try_path(search, "%s", path);
}

static const char *symfs(const struct binaries *binaries)
{
	return binaries->options.symfs ?: "";
}

static bool try_debug_id(const struct binaries *binaries, struct search *search, uint32_t pid)
{
	char text[BUILD_ID_TEXT_BYTES] = "";

	build_id_text(&search->id, text);
	return search->id.size &&
	       (try_path(search, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", symfs(binaries), text,
			 text + 2) ||
		try_path(search, "/proc/%u/root" DEBUG_ROOT "/.build-id/%.2s/%s.debug", pid, text,
			 text + 2));
}

/* Without a build id, the file must at least look untouched and be this machine's. */
static bool seems_the_same(const struct binary *binary)
{
	const struct stat *status = &binary->image->file.status;
	const struct origin *origin = binary->origin;
	struct utsname here = {};

	uname(&here);
	if (origin->modified && status->st_mtime > origin->modified)
		return false;
	return binary->is.inode ? status->st_ino == binary->is.inode
				: equal(origin->hostname, here.nodename);
}

static bool vouch(const struct binary *binary, bool *saw_unproven)
{
	if (binary->is.id.size || seems_the_same(binary))
		return true;
	*saw_unproven = true;
	elf_file_destroy(&binary->image->file);
	return false;
}

static bool try_own_vdso(const struct binary *binary)
{
	struct utsname here = {};
	size_t size;
	const uint8_t *image = vdso_image(&size);

	uname(&here);
	if (!image ||
	    !elf_file_adopt(&binary->image->file, memcpy(xcalloc(size, 1), image, size), size))
		return false;
	/* The low address marks a 32-bit process, whose vDSO is another. */
	if (!binary->is.address &&
	    (binary->is.id.size ? build_id_equal(&binary->is.id, &binary->image->file.id)
				: equal(binary->origin->release, here.release)))
		return true;
	elf_file_destroy(&binary->image->file);
	return false;
}

static bool try_saved_beside(struct search *search, const struct binary *binary,
			     const char *recording)
{
	return recording && *recording &&
	       try_path(search, "%s" SAVED_OBJECTS_SUFFIX "/%s", recording,
			saved_object_name(binary->is.path->raw, &binary->is.id, binary->pid).text);
}

/* What has a build id is the same whichever recording saved it. */
static bool try_saved(struct search *search, const struct binary *binary)
{
	const char *recording;

	if (!search->id.size)
		return try_saved_beside(search, binary, binary->origin->path);
	for (size_t i = 0; (recording = binaries_recording(binary->owner, i)); i++)
		if (try_saved_beside(search, binary, recording))
			return true;
	return false;
}

bool locate_binary(const struct binary *binary)
{
	struct binaries *binaries = binary->owner;
	struct search search = {binaries, &binary->image->file, binary->is.id, false, false};
	const char *path = binary->is.path->raw;
	scoped(memory) char *plain = xstrndup(
		path, strlen(path) - (ends_with(path, " (deleted)") ? strlen(" (deleted)") : 0));
	scoped(memory) char *rooted = xformat("%s%s", symfs(binaries), plain);
	bool saw_unproven = false;

	if (binary->is.kind == BINARY_VDSO) {
		if (try_own_vdso(binary) ||
		    (!binary->is.address && try_perf_cache(&search, "vdso")))
			return true;
		binary->image->trouble = trouble_other_kernel;
		return false;
	}
	if (try_saved(&search, binary) ||
	    (try_path(&search, "%s", rooted) &&
	     (binaries->options.symfs || vouch(binary, &saw_unproven))) ||
	    (try_path(&search, "/proc/%u/root%s", binary->image->pid, plain) &&
	     vouch(binary, &saw_unproven)) ||
	    (search.id.size && try_path(&search, "/proc/%u/exe", binary->image->pid)) ||
	    try_perf_cache(&search, "elf") || try_debuginfod(binaries, &search, false))
		return true;
	binary->image->trouble = saw_unproven				     ? trouble_unproven
				 : search.saw_unreadable		     ? trouble_unreadable
				 : search.saw_other && !access(rooted, F_OK) ? trouble_changed
									     : trouble_missing;
	return false;
}

/* Where there is no build id, a debug link's checksum is the proof. */
static bool matches_checksum(struct search *search, GElf_Word expected)
{
	size_t size = 0;
	const char *bytes = search->id.size ? NULL : elf_rawfile(search->file->elf, &size);

	if (search->id.size || (bytes && crc32_z(0, (const uint8_t *)bytes, size) == expected))
		return elf_file_has(search->file, ".symtab") ||
		       elf_file_has(search->file, ".debug_info");
	return false;
}

static bool try_debug_link(const struct binaries *binaries, const struct binary *binary,
			   struct search *search)
{
	const char *path = binary->is.path->raw;
	int folder = (int)(base_name(path) - path);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->image->file.elf, &checksum);

	for (int place = 0; link && place < 3; place++) {
		if (!try_path(search, "%s%s%.*s%s%s", symfs(binaries), place == 2 ? DEBUG_ROOT : "",
			      folder, path, place == 1 ? ".debug/" : "", link))
			continue;
		if (search->file->status.st_ino != binary->image->file.status.st_ino &&
		    matches_checksum(search, checksum))
			return true;
		elf_file_destroy(search->file);
	}
	return false;
}

void locate_debug_file(const struct binary *binary)
{
	struct binaries *binaries = binary->owner;
	struct search search = {binaries, &binary->image->debug_file, binary->image->file.id, false,
				false};

	if (!try_debug_id(binaries, &search, binary->image->pid) &&
	    !try_debug_link(binaries, binary, &search) &&
	    !(search.id.size && try_path(&search, "%s" DEBUG_ROOT "%s.debug", symfs(binaries),
					 binary->is.path->raw)) &&
	    !try_perf_cache(&search, "debug"))
		try_debuginfod(binaries, &search, true);
}

bool locate_shared_file(const struct binary *binary, const struct elf_file *from, const char *path,
			struct build_id id)
{
	struct binaries *binaries = binary->owner;
	struct search search = {binaries, &binary->image->shared_file, id, false, false};
	scoped(memory) char *real = realpath(from->path, NULL);
	const char *beside = real ?: from->path;

	return (*path == '/' ? try_path(&search, "%s%s", symfs(binaries), path)
			     : try_path(&search, "%.*s%s", (int)(base_name(beside) - beside),
					beside, path)) ||
	       try_debug_id(binaries, &search, binary->image->pid) ||
	       try_debuginfod(binaries, &search, true);
}

bool locate_vmlinux(const struct binary *kernel)
{
	struct binaries *binaries = kernel->owner;
	struct search search = {binaries, &kernel->image->file, kernel->is.id, false, false};
	const char *root = symfs(binaries), *release = kernel->origin->release;

	if (binaries->options.vmlinux)
		return try_path(&search, "%s", binaries->options.vmlinux);
	return search.id.size &&
	       (try_debug_id(binaries, &search, 0) ||
		try_path(&search, "%s" DEBUG_ROOT "/boot/vmlinux-%s", root, release) ||
		try_path(&search, "%s" DEBUG_ROOT "/lib/modules/%s/vmlinux", root, release) ||
		try_path(&search, "%s/boot/vmlinux-%s", root, release) ||
		try_path(&search, "%s/lib/modules/%s/build/vmlinux", root, release) ||
		try_perf_cache(&search, "elf") || try_debuginfod(binaries, &search, true));
}
