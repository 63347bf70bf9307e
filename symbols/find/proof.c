#include "symbols/find/proof.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "format/elf_layout.h"
#include "symbols/find/snapshot.h"
#include "symbols/image.h"

static bool refuse(int errnum)
{
	errno = errnum;
	return false;
}

/* A file system counts how often an inode's number has been given out. */
static bool is_inode_reused(int fd, uint64_t generation)
{
	union {
		uint32_t is;
		long room; /* as the request is declared */
	} now = {.room = 0};

	return generation && ioctl(fd, FS_IOC_GETVERSION, &now) == 0 &&
	       now.is != (uint32_t)generation;
}

/* With nothing known of its contents, it must at least look untouched and be this machine's. */
static bool seems_the_same(const struct binary *binary, int fd, const struct stat *status)
{
	const struct provenance *provenance = &binary->is.provenance;
	/* Unlike the time of modification, this one can't be copied from an older file. */
	const uint64_t changed_ns = MAX(timespec_ns(status->st_ctim), timespec_ns(status->st_mtim));
	struct utsname here = {};

	uname(&here);
	if (provenance->not_after_ns && changed_ns > provenance->not_after_ns)
		return false;
	if (!binary->is.inode)
		return equal(binary->origin->hostname, here.nodename);
	return status->st_ino == binary->is.inode && !is_inode_reused(fd, provenance->generation);
}

static bool has_fingerprint(const struct fingerprint *wanted, int fd, struct extent extent,
			    enum standing standing)
{
	const struct fingerprint found = fingerprint_of(fd, extent);

	return standing == STANDING_FOUND ? fingerprint_equal(wanted, &found)
					  : fingerprint_fits_copy(wanted, &found);
}

bool proof_open(const struct binary *binary, const char *path, enum standing standing)
{
	const struct provenance *provenance = &binary->is.provenance;
	struct elf_file *file = &binary->image->file;
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);

	if (fd < 0)
		return false;

	struct extent extent = {0, (uint64_t)status.st_size};

	if (provenance->is_sought && !elf_layout_find(fd, provenance->elf_offset, true, &extent))
		return refuse(ENOEXEC);
	if (!provenance->is_sought && provenance->elf_offset && standing != STANDING_COPY) {
		if (provenance->fingerprint.size > excess(extent.size, provenance->elf_offset))
			return refuse(ESTALE);
		extent = (struct extent){provenance->elf_offset, provenance->fingerprint.size};
	}
	if (provenance->fingerprint.size &&
	    !has_fingerprint(&provenance->fingerprint, fd, extent, standing))
		return refuse(ESTALE);
	if (!(extent.start ? elf_file_open_part(file, path, fd, extent)
			   : snapshot_or_map(binary->owner, file, path, &binary->is.id)))
		return false;
	elf_file_place(file, provenance->is_sought ? extent.start : provenance->elf_offset);

	int errnum = 0;

	/* The path was opened twice, and the file may have been replaced in between. */
	if (binary->is.id.size
		    ? !build_id_equal(&binary->is.id, &file->id)
		    : file->status.st_ino != status.st_ino ||
			      timespec_ns(file->status.st_mtim) != timespec_ns(status.st_mtim))
		errnum = ESTALE;
	else if (!binary->is.id.size && !provenance->fingerprint.size &&
		 standing == STANDING_FOUND && !seems_the_same(binary, fd, &status))
		errnum = EPERM;
	if (!errnum)
		return true;
	elf_file_destroy(file);
	return refuse(errnum);
}
