#include "report/export/target.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

struct sift_error *export_target_open(struct export_target *target, const char *path,
				      struct recordings recordings, const struct out *usual)
{
	struct stat existing, input;

	vec_each(recording, &recordings)
		if ((*recording)->path && stat(path, &existing) == 0 &&
		    stat((*recording)->path, &input) == 0 && existing.st_ino == input.st_ino &&
		    existing.st_dev == input.st_dev)
			return error_usage(
				"'%s' is the recording itself. Name another file to write", path);
	target->fd = equal(path, "-") ? dup(usual->fd)
				      : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (target->fd < 0)
		return error_os(errno, "can't write to '%s'", path);
	out_open(&target->out, target->fd);
	return NULL;
}

void export_target_destroy(struct export_target *target)
{
	out_destroy(&target->out);
	fd_destroy(&target->fd);
}
