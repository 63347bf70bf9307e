/* Whole reads and writes on descriptors. Those that return int give 0 or an errno. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/vec.h"

/* To open a folder, and not a link to one. */
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

MUST_USE int write_all(int fd, const void *data, size_t size);
MUST_USE int pwrite_all(int fd, const void *data, size_t size, uint64_t offset);
/* False unless all `size` bytes were there. */
MUST_USE bool pread_all(int fd, void *data, size_t size, uint64_t offset);
/* Copies from the current position of `from` to its end. */
MUST_USE int copy_all(int from, int to);

/*
 * For a path that came from a recording. Opening a device or a FIFO can block or act, so anything
 * but a regular file is refused before it is opened. Returns a descriptor, or -1 with errno.
 */
int open_regular(const char *path, struct stat *status);

/* An unnamed file in $TMPDIR, or -1 with errno. */
int open_temporary(void);

/* The rest of a file with a NUL after it, to be freed; NULL with errno. `size` may be NULL. */
char *read_fd(int fd, size_t *size);
char *read_file(const char *path, size_t *size);
/* A one-line file of /proc or /sys, without its newline. */
PRINTF(1, 2) char *read_setting(const char *path_format, ...);
int64_t read_setting_number(const char *path, int64_t fallback);

/* Appends the sorted names in a folder, but for those that start with a dot. */
void list_folder(int parent_fd, const char *path, string_vec *names);
