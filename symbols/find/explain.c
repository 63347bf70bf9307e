#include "symbols/find/explain.h"

#include <elfutils/libdwelf.h>

#include "base/text.h"
#include "format/identity.h"
#include "format/saved.h"
#include "symbols/image.h"

#define SAY(binary, ...) names_format(&(binary)->owner->names, __VA_ARGS__)->raw

static bool has_saved_objects(const struct binary *binary)
{
	scoped(fd) int folder = binary->origin->path ? saved_open(binary->origin->path, false) : -1;

	return folder >= 0;
}

/* What is left to try, after "or". */
static const char *second_fix(const struct binary *binary)
{
	const struct provenance *provenance = &binary->is.provenance;

	if (provenance->saving == SAVING_ASKED && !has_saved_objects(binary))
		return binary->origin->path
			       ? SAY(binary,
				     "put the recording's saved objects at %s" SAVED_OBJECTS_SUFFIX,
				     binary->origin->path)
			       : "name the recording with -i, so that its saved objects are found";
	if (provenance->saving == SAVING_ASKED)
		return "record as root and leave it in place while it runs: the recorder couldn't "
		       "copy it";
	if (provenance->was_missed)
		return "leave it in place while it runs";
	return binary->origin->path ? "record with --save-objects"
				    : "record to a file, with --save-objects";
}

const char *explain_absent_file(const struct binary *binary, const struct sightings *findings)
{
	const struct provenance *provenance = &binary->is.provenance;
	const char *path = binary->is.path->raw;
	const bool is_identified = binary->is.id.size || provenance->fingerprint.size;

	if (findings->saw_unreadable)
		return "the file can't be read. Run as a user who may, or copy it under --symfs";
	if (findings->saw_no_elf && !is_identified)
		return "it is no ELF file, and holds none there. Other kinds of code can't be "
		       "named";
	if ((findings->saw_other || findings->saw_no_elf) && is_identified)
		return SAY(binary,
			   "the file has changed since it was recorded (%s). Put the old one under "
			   "--symfs, or %s",
			   binary->is.id.size ? "another build id" : "other contents",
			   second_fix(binary));
	if (findings->saw_unproven && provenance->was_missed)
		return SAY(binary,
			   "it has no build id, and had changed before the recorder could look at "
			   "it. Put the old one under --symfs, or %s",
			   second_fix(binary));
	if (findings->saw_unproven)
		return "the recording has no build id for it, and the file here has changed or is "
		       "another machine's. If it is the same, say so with --symfs /";
	if (path_is_memfd(path) || path[path_plain_length(path)])
		return SAY(binary, "%s. Put a copy under --symfs as %.*s, or %s",
			   path_is_memfd(path) ? "it was only ever in memory"
					       : "it had been deleted",
			   (int)path_plain_length(path), path, second_fix(binary));
	return SAY(binary, "no regular file is there. Give its root with --symfs, or %s",
		   second_fix(binary));
}

const char *explain_absent_vdso(const struct binary *binary)
{
	if (binary->is.address)
		return "the recording doesn't say which vDSO its 32-bit processes had. Record with "
		       "perfsift, as a user who may trace them, and with --save-objects if they "
		       "are short";
	if (!binary->is.id.size && !*binary->origin->release)
		return "the recording doesn't say which kernel it was made on, as its header is "
		       "cut "
		       "off. If it was the running one, say so with --symfs /";
	if (binary->is.provenance.is_of_32_bits)
		return "it is that of 32-bit processes, and is not in the cache here. Run "
		       "'perfsift "
		       "archive' where the recording was made, or record without -N";
	return "it is another kernel's than the running one's. Run 'perfsift archive' where the "
	       "recording was made, and read that";
}

static bool is_from_distribution(const char *path)
{
	static const char *const folders[] = {"/usr/", "/lib", "/bin/", "/sbin/"};

	array_each(folder, folders)
		if (starts_with(path, *folder))
			return !starts_with(path, "/usr/local/");
	return false;
}

static const char *explain_stripped(const struct binary *binary)
{
	const struct elf_file *file = &binary->image->file;
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);

	if (binary->is.kind == BINARY_VDSO)
		return "it names only its entry points. Install the kernel's debug package, or set "
		       "DEBUGINFOD_URLS";
	if (elf_file_has(file, SALVAGED_SECTION))
		return "it had been deleted, and memory has only its exported names. Record as "
		       "root, "
		       "or leave it in place while it runs";
	if (link && is_from_distribution(binary->is.path->raw))
		return "it is stripped. Install its debug package, or set DEBUGINFOD_URLS";
	if (link)
		return SAY(binary,
			   "it is stripped, and its symbols are in %s. Put that file of the same "
			   "build beside it",
			   link);
	if (file->id.size && !binary->is.provenance.elf_offset)
		return "it is stripped. Put the same build there unstripped, or record one that is";
	return "it is stripped. Record a build that is not";
}

const char *binary_explain(const struct binary *binary)
{
	const struct image *image = binary->image;

	if (image->trouble)
		return image->trouble;
	if (binary->is.kind == BINARY_DATA)
		return "it is memory that no file describes";
	if (binary->is.kind > BINARY_VDSO || !image->file.elf)
		return "its symbols don't cover these addresses";
	if (!elf_file_has(&image->file, ".symtab") && !elf_file_has(&image->debug_file, ".symtab"))
		return explain_stripped(binary);
	return "its symbols don't cover these addresses. Keep local symbols (no -x to ld or "
	       "strip), "
	       "and give assembly its .type and .size";
}
