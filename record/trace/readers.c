#include "record/trace/readers.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "record/target/proc.h"

#define PTMX_MINOR 2

static bool is_pseudo_terminal(const struct stat *file)
{
	return S_ISCHR(file->st_mode) && major(file->st_rdev) == UNIX98_PTY_SLAVE_MAJOR;
}

static bool is_far_end(uint32_t pid, const char *fd, const struct stat *output)
{
	scoped(memory) char *path = xformat("/proc/%u/fd/%s", pid, fd);
	scoped(memory) char *info_path = xformat("/proc/%u/fdinfo/%s", pid, fd);
	struct stat file, link;

	if (stat(path, &file) < 0)
		return false;
	/* The link's permissions are the descriptor's. */
	if (S_ISFIFO(output->st_mode))
		return file.st_dev == output->st_dev && file.st_ino == output->st_ino &&
		       lstat(path, &link) == 0 && link.st_mode & S_IRUSR;

	scoped(memory) char *info = file.st_rdev == makedev(TTYAUX_MAJOR, PTMX_MINOR)
					    ? read_file(info_path, NULL)
					    : NULL;
	scoped(memory) char *index = xformat("tty-index:\t%u\n", minor(output->st_rdev));

	return info && strstr(info, index);
}

static bool reads(uint32_t pid, const struct stat *output)
{
	scoped(memory) char *folder = xformat("/proc/%u/fd", pid);
	scoped(strings) string_vec fds = {};

	list_folder(AT_FDCWD, folder, &fds);
	vec_each(fd, &fds)
		if (is_far_end(pid, *fd, output))
			return true;
	return false;
}

void readers_find(int fd, u32_vec *pids)
{
	scoped(memory) VEC(struct stat) outputs = {};
	scoped(memory) u32_vec unknown = {};
	struct stat output;

	if (fstat(fd, &output) == 0)
		vec_push(&outputs, output);
	proc_processes(&unknown);
	for (size_t i = 0; i < outputs.count; i++) {
		vec_each(pid, &unknown) {
			if (!*pid ||
			    !(S_ISFIFO(outputs.items[i].st_mode) ||
			      is_pseudo_terminal(&outputs.items[i])) ||
			    !reads(*pid, &outputs.items[i]))
				continue;

			scoped(memory) char *own_output = xformat("/proc/%u/fd/1", *pid);

			if (stat(own_output, &output) == 0)
				vec_push(&outputs, output);
			vec_push(pids, *pid);
			*pid = 0;
		}
	}
}
