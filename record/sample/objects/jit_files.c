#include "record/sample/objects/jit_files.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "record/target/proc.h"

struct jit_file {
	int fd;
	struct saved_name name;
	char *inner_name; /* if `fd` is a folder: the file in it */
	uid_t inner_owner;
};

static bool is_new(struct jit_files *files, uint32_t pid, bool is_dump)
{
	const uint64_t key = (uint64_t)pid << 1 | is_dump;

	if (table_get(&files->seen, key) != TABLE_NONE)
		return false;
	table_add(&files->seen, key, 0);
	return true;
}

/* A JIT writes its map under its own pid and root, at any time until it exits. */
void jit_files_hold_map(struct jit_files *files, uint32_t pid)
{
	struct task_status status;

	if (!is_new(files, pid, false))
		return;

	/* Of a process that is gone already, our own /tmp is the only place left to look. */
	const bool is_alive = proc_status((pid_t)pid, &status) && !status.is_zombie;
	scoped(memory) char *folder =
		is_alive ? xformat("/proc/%u/root/tmp", pid) : xstrdup("/tmp");
	struct jit_file file = {.fd = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
				.inner_owner = is_alive ? status.uid : geteuid()};

	if (file.fd < 0)
		return;
	snprintf(file.name.text, sizeof(file.name.text), "perf-%u.map", pid);
	file.inner_name = xformat("perf-%d.map",
				  is_alive && status.inner_pid ? status.inner_pid : (pid_t)pid);
	vec_push(&files->held, file);
}

void jit_files_hold_dump(struct jit_files *files, const struct code_map *map)
{
	struct stat status;
	scoped(fd) int fd = code_map_open(map, &status);

	if (fd >= 0 && is_new(files, map->pid, true))
		vec_push(&files->held,
			 (struct jit_file){
				 take_fd(&fd),
				 saved_object_name(map->path, &(struct build_id){}, map->pid)});
}

static int open_held(const struct jit_file *file)
{
	struct stat status;

	if (!file->inner_name)
		return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	if (fstatat(file->fd, file->inner_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_uid != file->inner_owner)
		return -1;
	return openat(file->fd, file->inner_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

void jit_files_save(const struct jit_files *files, struct keeper *keeper, const char *recording)
{
	vec_each(file, &files->held) {
		scoped(fd) int fd = open_held(file);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0)
			continue;

		const struct original original = {
			take_fd(&fd), {0, (uint64_t)status.st_size}, status.st_mtim, true};

		keeper_add(keeper,
			   &(struct chore){CHORE_SAVE, original, file->name, xstrdup(recording)});
	}
}

void jit_files_destroy(struct jit_files *files)
{
	vec_each(file, &files->held) {
		close(file->fd);
		free(file->inner_name);
	}
	vec_free(&files->held);
	table_destroy(&files->seen);
}
