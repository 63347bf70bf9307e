#include "symbols/find/locate.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/links.h"
#include "base/text.h"
#include "format/object_cache.h"
#include "symbols/find/explain.h"
#include "symbols/find/proof.h"
#include "symbols/find/snapshot.h"

#define DEBUG_ROOT "/usr/lib/debug"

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
	struct binaries *binaries;
	struct elf_file *file;
	struct build_id id;
	const struct binary *binary; /* if it is the binary itself that is sought */
	enum standing standing;	     /* of the places that are tried next */
	struct sightings findings;
	bool wants_symbols; /* so one without is not worth a copy */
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

static bool file_has_symbols(const char *path)
{
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);
	scoped(elf_file) struct elf_file file = {};

	/* One that can't be looked into so gets the benefit of the doubt. */
	return fd >= 0 && (!elf_file_open_unmapped(&file, fd) || elf_file_has(&file, ".symtab"));
}

/* False with errno, which is ESTALE for another file, and EPERM for one that may be another. */
static bool open_candidate(const struct search *search, const char *path)
{
	if (search->binary)
		return proof_open(search->binary, path, search->standing);
	if (search->wants_symbols && search->binaries->options.is_live && !file_has_symbols(path)) {
		errno = ENOENT;
		return false;
	}
	if (!snapshot_or_map(search->binaries, search->file, path, &search->id))
		return false;
	/* With no id to look for, any ELF file passes, and the caller must judge it. */
	if (!search->id.size || build_id_equal(&search->id, &search->file->id))
		return true;
	elf_file_destroy(search->file);
	errno = ESTALE;
	return false;
}

PRINTF(2, 3) static bool try_path(struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	check_memory();
	if (open_candidate(search, path))
		return true;
	check_memory();

	const int errnum = errno;

	if (errnum == EMFILE || errnum == ENFILE)
		remark(&search->binaries->remarks,
		       "can't open %s, as too many files are open, so names may be "
		       "missing. Raise the limit (ulimit -n), or give --jobs 1",
		       path);
	search->findings.saw_unreadable |= errnum == EMFILE || errnum == ENFILE || errnum == EACCES;
	search->findings.saw_no_elf |= errnum == ENOEXEC;
	search->findings.saw_other |= errnum == ESTALE;
	search->findings.saw_unproven |= errnum == EPERM;
	return false;
}

static bool try_debuginfod(struct binaries *binaries, struct search *search, bool debug_file)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	scoped(memory) char *path = NULL;

	if (!urls || !*urls || !search->id.size || binaries->options.is_live)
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

static bool try_own_vdso(const struct binary *binary)
{
	const char *release = binary->origin->release;
	struct utsname here = {};
	size_t size;
	const uint8_t *image = vdso_image(&size);

	uname(&here);
	if (!image ||
	    !elf_file_adopt(&binary->image->file, memcpy(xcalloc(size, 1), image, size), size))
		return false;
	if (binary->is.id.size ? build_id_equal(&binary->is.id, &binary->image->file.id)
	    : *release	       ? equal(release, here.release)
			       : binary->owner->options.symfs != NULL)
		return true;
	elf_file_destroy(&binary->image->file);
	return false;
}

static bool is_identified(const struct binary *binary)
{
	return binary->is.id.size || binary->is.provenance.fingerprint.size;
}

struct saved_name locate_saved_name(const struct binary *binary)
{
	const struct provenance *provenance = &binary->is.provenance;
	const uint64_t place = hash_mix(hash_bytes(binary->is.path->raw, binary->is.path->length),
					provenance->is_sought ? 0 : provenance->mapped_at);
	struct saved_name name;

	if (is_identified(binary))
		return saved_content_name(&binary->is.id, &provenance->fingerprint);
	/* No other recording is likely to have this name for a file. */
	snprintf(name.text, sizeof(name.text), "map-%016" PRIx64,
		 hash_mix(place, binary->is.inode));
	return name;
}

static bool try_saved_beside(struct search *search, const char *recording, const char *name,
			     const char *suffix)
{
	return recording && *recording &&
	       try_path(search, "%s" SAVED_OBJECTS_SUFFIX "/%s%s", recording, name, suffix);
}

/* What is named after its contents is the same whichever recording saved it. */
static bool try_saved_anywhere(struct search *search, struct binaries *binaries, const char *name,
			       const char *suffix)
{
	const char *recording;

	for (size_t i = 0; (recording = binaries_recording(binaries, i)); i++)
		if (try_saved_beside(search, recording, name, suffix))
			return true;
	return false;
}

static bool try_saved(struct search *search, const struct binary *binary, const char *suffix)
{
	const struct saved_name name = locate_saved_name(binary);

	return is_identified(binary)
		       ? try_saved_anywhere(search, binary->owner, name.text, suffix)
		       : try_saved_beside(search, binary->origin->path, name.text, suffix);
}

/* The first release named copies after their paths, and left them for the next recording to find.
 */
static bool try_saved_by_path(struct search *search, const struct binary *binary)
{
	const struct saved_name name =
		saved_object_name(binary->is.path->raw, &binary->is.id, binary->pid);

	return !is_identified(binary) && !binary->is.provenance.was_missed &&
	       binary->is.provenance.saving != SAVING_NOT_ASKED &&
	       try_saved_beside(search, binary->origin->path, name.text, "");
}

static bool try_own_cache(struct search *search, const struct binary *binary)
{
	char path[PATH_MAX];

	if (!is_identified(binary) || !object_cache_path(locate_saved_name(binary).text, path) ||
	    !try_path(search, "%s", path))
		return false;
	object_cache_touch(AT_FDCWD, path);
	return true;
}

/* A file with no name lasts for as long as its process has it mapped or open. */
static bool try_process(struct search *search, const struct binary *binary, const char *path)
{
	const uint32_t pid = binary->image->pid;
	scoped(memory) char *maps = xformat("/proc/%u/map_files", pid);
	scoped(memory) char *descriptors = xformat("/proc/%u/fd", pid);
	scoped(strings) string_vec links = {};

	if (try_path(search, "/proc/%u/root%s", pid, path) ||
	    (is_identified(binary) && try_path(search, "/proc/%u/exe", pid)))
		return true;
	links_to_file(maps, path, &links);
	links_to_file(descriptors, path, &links);
	vec_each(link, &links)
		if (try_path(search, "%s", *link))
			return true;
	return false;
}

static bool locate_vdso(const struct binary *binary)
{
	struct search search = {binary->owner, &binary->image->file, binary->is.id};

	if (!binary->is.address &&
	    (try_own_vdso(binary) || try_saved(&search, binary, "") ||
	     try_own_cache(&search, binary) || try_perf_cache(&search, "vdso")))
		return true;
	binary->image->trouble = explain_absent_vdso(binary);
	return false;
}

bool locate_binary(const struct binary *binary)
{
	if (binary->is.kind == BINARY_VDSO)
		return locate_vdso(binary);

	struct binaries *binaries = binary->owner;
	const struct search fresh = {binaries, &binary->image->file, binary->is.id, binary};
	struct search copies = fresh, at_path = fresh, in_process = fresh;
	scoped(memory) char *path =
		xstrndup(binary->is.path->raw, path_plain_length(binary->is.path->raw));

	copies.standing = STANDING_COPY;
	at_path.standing = binaries->options.symfs ? STANDING_VOUCHED : STANDING_FOUND;
	in_process.standing = STANDING_FOUND;
	if (try_saved(&copies, binary, "") || try_saved_by_path(&copies, binary) ||
	    try_path(&at_path, "%s%s", symfs(binaries), path) ||
	    try_process(&in_process, binary, path) || try_own_cache(&copies, binary) ||
	    try_perf_cache(&copies, "elf") || try_debuginfod(binaries, &copies, false))
		return true;
	binary->image->trouble = explain_absent_file(binary, &at_path.findings);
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

static bool keep_if_unstripped(const struct search *search)
{
	if (elf_file_has(search->file, ".symtab"))
		return true;
	elf_file_destroy(search->file);
	return false;
}

/* Stripping keeps the build id, so another copy of the binary may serve as its debug file. */
static bool try_unstripped(struct search *search, const struct binary *binary)
{
	const char *path = binary->is.path->raw;

	search->wants_symbols = true;

	const bool is_found = binary->is.kind == BINARY_FILE && binary->is.id.size &&
			      !elf_file_has(&binary->image->file, ".symtab") &&
			      ((try_path(search, "%s%.*s", symfs(binary->owner),
					 (int)path_plain_length(path), path) &&
				keep_if_unstripped(search)) ||
			       (try_own_cache(search, binary) && keep_if_unstripped(search)) ||
			       (try_perf_cache(search, "elf") && keep_if_unstripped(search)));

	search->wants_symbols = false;
	return is_found;
}

void locate_debug_file(const struct binary *binary)
{
	struct binaries *binaries = binary->owner;
	struct search search = {binaries, &binary->image->debug_file, binary->image->file.id};

	if (!try_saved(&search, binary, SAVED_DEBUG_SUFFIX) &&
	    !try_debug_id(binaries, &search, binary->image->pid) &&
	    !try_debug_link(binaries, binary, &search) &&
	    !(search.id.size && try_path(&search, "%s" DEBUG_ROOT "%s.debug", symfs(binaries),
					 binary->is.path->raw)) &&
	    !try_perf_cache(&search, "debug") && !try_unstripped(&search, binary))
		try_debuginfod(binaries, &search, true);
}

bool locate_shared_file(const struct binary *binary, const struct elf_file *from, const char *path,
			struct build_id id)
{
	struct binaries *binaries = binary->owner;
	struct search search = {binaries, &binary->image->shared_file, id};
	scoped(memory) char *real = realpath(from->path, NULL);
	const char *beside = real ?: from->path;
	char name[BUILD_ID_TEXT_BYTES];

	return try_saved_anywhere(&search, binaries, build_id_text(&id, name),
				  SAVED_DEBUG_SUFFIX) ||
	       (*path == '/' ? try_path(&search, "%s%s", symfs(binaries), path)
			     : try_path(&search, "%.*s%s", (int)(base_name(beside) - beside),
					beside, path)) ||
	       try_debug_id(binaries, &search, binary->image->pid) ||
	       try_debuginfod(binaries, &search, true);
}

bool locate_vmlinux(const struct binary *kernel)
{
	struct binaries *binaries = kernel->owner;
	struct search search = {binaries, &kernel->image->file, kernel->is.id};
	const char *root = symfs(binaries), *release = kernel->origin->release;

	if (binaries->options.vmlinux)
		return try_path(&search, "%s", binaries->options.vmlinux);
	return search.id.size &&
	       (try_saved(&search, kernel, "") || try_debug_id(binaries, &search, 0) ||
		try_path(&search, "%s" DEBUG_ROOT "/boot/vmlinux-%s", root, release) ||
		try_path(&search, "%s" DEBUG_ROOT "/lib/modules/%s/vmlinux", root, release) ||
		try_path(&search, "%s/boot/vmlinux-%s", root, release) ||
		try_path(&search, "%s/lib/modules/%s/build/vmlinux", root, release) ||
		try_perf_cache(&search, "elf") || try_debuginfod(binaries, &search, true));
}
