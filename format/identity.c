#include "format/identity.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "format/cursor.h"

/* Ends `elf`, which may be NULL. */
static struct build_id build_id_of_elf(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	struct build_id id = size > 0 ? build_id_from(bytes, (size_t)size) : (struct build_id){};

	elf_end(elf);
	return id;
}

struct build_id build_id_of_file(int fd)
{
	elf_version(EV_CURRENT);
	return build_id_of_elf(elf_begin(fd, ELF_C_READ, NULL));
}

const uint8_t *vdso_image(size_t *size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);

	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return (const uint8_t *)header;
}

struct build_id build_id_of_vdso(void)
{
	size_t size;
	const uint8_t *image = vdso_image(&size);
	scoped(memory) char *copy = image ? malloc(size) : NULL;

	elf_version(EV_CURRENT);
	return build_id_of_elf(copy ? elf_memory(memcpy(copy, image, size), size) : NULL);
}

struct build_id build_id_of_kernel(const char *module)
{
	char path[128] = "/sys/kernel/notes";
	size_t size = 0;

	if (module && !strchr(module, '/'))
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);

	scoped(memory) char *notes = read_file(path, &size);

	for (struct cursor cursor = cursor_over(notes, size); cursor_left(&cursor);) {
		uint32_t name_size = cursor_u32(&cursor), id_size = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		const char *name = cursor_take(&cursor, align_up(name_size, 4));
		const uint8_t *bytes = cursor_take(&cursor, align_up(id_size, 4));

		if (name && bytes && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    memcmp(name, "GNU", name_size) == 0)
			return build_id_from(bytes, id_size);
	}
	return (struct build_id){};
}

bool path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
					       "[heap]", "[stack",    "[anon:",		"/memfd:"};

	array_each(prefix, prefixes)
		if (starts_with(path, *prefix))
			return true;
	return false;
}

bool path_is_jitdump(const char *path)
{
	return starts_with(base_name(path), "jit-") && ends_with(path, ".dump");
}

bool path_is_memfd(const char *path)
{
	return starts_with(path, "/memfd:");
}

size_t path_plain_length(const char *path)
{
	return strlen(path) - (ends_with(path, " (deleted)") ? strlen(" (deleted)") : 0);
}

struct saved_name saved_content_name(const struct build_id *id,
				     const struct fingerprint *fingerprint)
{
	struct saved_name name;

	if (id->size)
		build_id_text(id, name.text);
	else
		snprintf(name.text, sizeof(name.text), "file-%016" PRIx64 "-%" PRIx64 "-%" PRIx64,
			 fingerprint->digest, fingerprint->size, fingerprint->modified_ns);
	return name;
}

struct saved_name saved_object_name(const char *path, const struct build_id *id, uint32_t pid)
{
	struct saved_name name;

	if (id->size)
		build_id_text(id, name.text);
	else if (path_is_jitdump(path))
		snprintf(name.text, sizeof(name.text), "jit-%u.dump", pid);
	else
		snprintf(name.text, sizeof(name.text), "path-%016" PRIx64,
			 hash_bytes(path, strlen(path)));
	return name;
}
