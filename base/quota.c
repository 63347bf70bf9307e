#include "base/quota.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

/* The process's place in the hierarchy that has the cpu controller. */
struct membership {
	const char *path; /* from the root of its cgroup namespace; NULL if unknown */
	bool is_v1;
};

struct mount_entry {
	const char *root; /* the cgroup at its top, named as a membership's path is */
	const char *point, *type, *options;
};

static bool list_has(const char *list, char separator, const char *word)
{
	for (const char *end; *list; list = end + (*end != '\0')) {
		end = strchrnul(list, separator);
		if ((size_t)(end - list) == strlen(word) && starts_with(list, word))
			return true;
	}
	return false;
}

/* Each line is ID:CONTROLLERS:PATH. Version 2 lists none, and has those that no other has. */
static struct membership find_membership(char *lines)
{
	struct membership found = {};

	for (char *line; !found.is_v1 && (line = strsep(&lines, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (line && (!*controllers || list_has(controllers, ',', "cpu")))
			found = (struct membership){line, *controllers != '\0'};
	}
	return found;
}

/* The kernel writes a blank or a backslash as \ and three octal digits. */
static const char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
				       (from[3] - '0'));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

/* ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS. False unless it is a cgroup's. */
static bool parse_mount(char *line, struct mount_entry *mount)
{
	char *rest = strstr(line, " - cgroup");

	if (!rest)
		return false;
	*rest = '\0';
	rest += strlen(" - ");
	for (uint32_t i = 0; i < 3; i++)
		strsep(&line, " ");

	char *root = strsep(&line, " "), *point = strsep(&line, " ");
	const char *type = strsep(&rest, " ");

	strsep(&rest, " ");
	if (!point || !rest)
		return false;
	*mount = (struct mount_entry){unescape(root), unescape(point), type, rest};
	return true;
}

/* No quota is "max" in version 2, and -1 in version 1. */
static uint32_t quota_of(const char *folder, bool is_v1)
{
	scoped(memory) char *quota =
		read_setting("%s/%s", folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
	char *rest = NULL;
	const int64_t quota_us = quota ? strtoll(quota, &rest, 10) : 0;

	if (quota_us <= 0)
		return NO_QUOTA;

	scoped(memory) char *period = is_v1 ? read_setting("%s/cpu.cfs_period_us", folder) : NULL;
	const int64_t period_us = strtoll(period ?: rest, NULL, 10);

	return period_us > 0 ? (uint32_t)MIN((quota_us - 1) / period_us + 1, (int64_t)NO_QUOTA)
			     : NO_QUOTA;
}

static bool has_this_process(const char *folder)
{
	scoped(memory) char *path = xformat("%s/cgroup.procs", folder);
	scoped(memory) char *members = read_file(path, NULL);
	scoped(memory) char *pid = xformat("%d", (int)getpid());

	return members && list_has(members, '\n', pid);
}

/* Our folder, which is at `path` below some folder that is `depth` below `top`; or NULL. */
static char *search_below(const char *top, uint32_t depth, const char *path)
{
	scoped(strings) string_vec names = {};

	if (!depth) {
		scoped(memory) char *folder = xformat("%s%s", top, path);

		return has_this_process(folder) ? take(folder) : NULL;
	}
	list_folder(AT_FDCWD, top, &names);
	vec_each(name, &names) {
		scoped(memory) char *child = xformat("%s/%s", top, *name);
		char *found = search_below(child, depth - 1, path);

		if (found)
			return found;
	}
	return NULL;
}

/* Where the mount shows the cgroup of that path; or NULL. */
static char *folder_in(const struct mount_entry *mount, const char *path)
{
	const char *root = equal(mount->root, "/") ? "" : mount->root;
	const char *below = starts_with(path, root) ? path + strlen(root) : NULL;
	uint32_t depth = 0;

	/* A path that starts with /.. is outside our namespace, and so beyond the mount's top. */
	if (below && (!*below || *below == '/') && !list_has(below, '/', ".."))
		return xformat("%s%s", mount->point, equal(below, "/") ? "" : below);
	/* A mount that is older than the namespace has its top at /../.., with no names between. */
	for (; starts_with(root, "/.."); root += strlen("/.."))
		depth++;
	return depth && !*root && !list_has(path, '/', "..")
		       ? search_below(mount->point, depth, path)
		       : NULL;
}

static uint32_t quota_in(const struct mount_entry *mount, struct membership member)
{
	const bool has_controller =
		member.is_v1 ? list_has(mount->options, ',', "cpu") : equal(mount->type, "cgroup2");
	scoped(memory) char *folder = has_controller ? folder_in(mount, member.path) : NULL;
	uint32_t least = NO_QUOTA;

	while (folder) {
		const uint32_t quota = quota_of(folder, member.is_v1);
		char *last = strrchr(folder + strlen(mount->point), '/');

		least = MIN(least, quota);
		if (!last)
			break;
		*last = '\0';
	}
	return least;
}

static char *read_in(const char *folder, const char *name)
{
	scoped(memory) char *path = xformat("%s/%s", folder, name);

	return read_file(path, NULL);
}

uint32_t quota_cpus(const char *proc_folder)
{
	scoped(memory) char *cgroups = read_in(proc_folder, "cgroup");
	const struct membership member = find_membership(cgroups);
	scoped(memory) char *mounts = member.path ? read_in(proc_folder, "mountinfo") : NULL;
	uint32_t least = NO_QUOTA;

	for (char *rest = mounts, *line; (line = strsep(&rest, "\n"));) {
		struct mount_entry mount;
		const uint32_t quota =
			parse_mount(line, &mount) ? quota_in(&mount, member) : NO_QUOTA;

		least = MIN(least, quota);
	}
	return least;
}
