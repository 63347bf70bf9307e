#include "record/events/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/advice.h"

static int mount_privately(void)
{
	scoped(fd) int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

struct sift_error *tracefs_open(int *fd)
{
	const char *const places[] = {getenv("TRACEFS_PATH"), "/sys/kernel/tracing",
				      "/sys/kernel/debug/tracing"};
	bool denied = false;

	array_each(place, places) {
		*fd = *place ? open(*place, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
		if (*fd >= 0 && faccessat(*fd, "events", R_OK | X_OK, AT_EACCESS) == 0)
			return NULL;
		denied |= *fd >= 0 && errno == EACCES;
		fd_destroy(fd);
	}
	*fd = mount_privately();
	if (*fd >= 0)
		return NULL;
	if (denied)
		return error_new(
			"tracepoints need tracefs, which you may not read. Run as root, or: %s",
			ADVICE_TRACEFS_ACCESS);
	return error_new("tracepoints need tracefs, which is not mounted. Run as root, or: %s",
			 ADVICE_TRACEFS_MOUNT);
}

static char *read_at(int tracefs, const char *path, size_t *size)
{
	scoped(fd) int fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : read_fd(fd, size);
}

char *tracefs_read(int tracefs, const char *tracepoint, const char *file)
{
	int system_length = (int)strcspn(tracepoint, ":");
	scoped(memory) char *path = xformat("events/%.*s/%s/%s", system_length, tracepoint,
					    tracepoint + system_length + 1, file);

	return read_at(tracefs, path, NULL);
}

struct sift_error *tracefs_read_id(int tracefs, const char *tracepoint, struct attr *attr)
{
	scoped(memory) char *id = tracefs_read(tracefs, tracepoint, "id");

	if (!id)
		return error_new("can't read the id of the tracepoint '%s'. Run as root",
				 tracepoint);
	attr->is.config = strtoull(id, NULL, 10);
	return NULL;
}

static void match_in(int tracefs, const char *folder, const char *glob, string_vec *found)
{
	scoped(strings) string_vec all = {};

	if (!strpbrk(glob, "*?[")) {
		vec_push(found, xstrdup(glob));
		return;
	}
	list_folder(tracefs, folder, &all);
	vec_each(entry, &all)
		if (fnmatch(glob, *entry, 0) == 0)
			vec_push(found, take(*entry));
}

void tracefs_match(int tracefs, const char *system, const char *name, string_vec *found)
{
	scoped(strings) string_vec systems = {};

	match_in(tracefs, "events", system, &systems);
	vec_each(each, &systems) {
		scoped(memory) char *folder = xformat("events/%s", *each);
		scoped(strings) string_vec names = {};

		match_in(tracefs, folder, name, &names);
		vec_each(event, &names) {
			scoped(memory) char *id = xformat("%s/%s/id", folder, *event);

			if (faccessat(tracefs, id, F_OK, 0) == 0)
				vec_push(found, xformat("%s:%s", *each, *event));
		}
	}
}

/* Takes `text`, which may be NULL. */
static void add_sized(struct bytes *data, char *text, size_t size_of_size)
{
	size_t size = text ? strlen(text) : 0;

	if (size_of_size == sizeof(uint32_t))
		bytes_u32(data, (uint32_t)size);
	else
		bytes_u64(data, size);
	bytes_add(data, text, size);
	free(text);
}

static void add_system(int tracefs, const char *tracepoint, struct bytes *data)
{
	bytes_add(data, tracepoint, strcspn(tracepoint, ":"));
	bytes_zeros(data, 1);
	bytes_u32(data, 1);
	add_sized(data, tracefs_read(tracefs, tracepoint, "format"), sizeof(uint64_t));
}

/* The layout is the start of a trace.dat file of version 6, as trace-cmd.dat(5) gives it. */
struct sift_error *tracefs_describe(const string_vec *tracepoints, struct bytes *data)
{
	const uint8_t machine[] = {__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, sizeof(long)};
	scoped(fd) int tracefs = -1;

	TRY(tracefs_open(&tracefs));
	bytes_text(data, "\027\010\104tracing0.6");
	bytes_add(data, machine, sizeof(machine));
	bytes_u32(data, (uint32_t)getpagesize());
	bytes_text(data, "header_page");
	add_sized(data, read_at(tracefs, "events/header_page", NULL), sizeof(uint64_t));
	bytes_text(data, "header_event");
	add_sized(data, read_at(tracefs, "events/header_event", NULL), sizeof(uint64_t));
	bytes_u32(data, 0); /* ftrace's own events */
	bytes_u32(data, (uint32_t)tracepoints->count);
	vec_each(tracepoint, tracepoints)
		add_system(tracefs, *tracepoint, data);
	bytes_u32(data, 0); /* kallsyms */
	add_sized(data, read_at(tracefs, "printk_formats", NULL), sizeof(uint32_t));
	bytes_u64(data, 0); /* saved command names */
	return bytes_check(data);
}
