#include "report/export/target.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/text.h"

struct sift_error *export_target_open(struct export_target *target, const char *path,
				      const struct out *usual)
{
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
