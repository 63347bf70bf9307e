#include "record/target/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <regex.h>

#include "base/cleanup.h"
#include "base/table.h"
#include "base/text.h"

struct sift_error *cgroup_root_find(struct cgroup_root *root)
{
	scoped(file) FILE *mounts = fopen("/proc/self/mounts", "re");

	*root = (struct cgroup_root){};
	for (const struct mntent *mount; mounts && !root->is_v1 && (mount = getmntent(mounts));) {
		root->is_v1 = equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");
		if (root->is_v1 || (equal(mount->mnt_type, "cgroup2") && !root->path)) {
			free(root->path);
			root->path = xstrdup(mount->mnt_dir);
		}
	}
	if (!root->path)
		return error_new(
			"no cgroup hierarchy has the perf_event controller. Mount one: sudo "
			"mount -t cgroup2 none /sys/fs/cgroup");
	return NULL;
}

void cgroup_root_destroy(struct cgroup_root *root)
{
	free(root->path);
	root->path = NULL;
}

bool cgroups_are_v1(void)
{
	scoped(cgroup_root) struct cgroup_root root = {};

	return succeeded(cgroup_root_find(&root)) && root.is_v1;
}

/* A cgroup's id is its file handle. */
static bool id_of(int folder, uint64_t *id)
{
	union {
		struct file_handle handle;
		uint8_t room[sizeof(struct file_handle) + sizeof(*id)];
	} found = {.handle.handle_bytes = sizeof(*id)};
	int mount_id;

	if (name_to_handle_at(folder, "", &found.handle, &mount_id, AT_EMPTY_PATH) < 0)
		return false;
	memcpy(id, found.room + sizeof(found.handle), sizeof(*id));
	return true;
}

char *cgroup_path(const struct cgroup_root *root, const char *name)
{
	return starts_with(name, root->path) ? xstrdup(name) : xformat("%s/%s", root->path, name);
}

struct sift_error *cgroup_find(const struct cgroup_root *root, const char *name, uint64_t *id,
			       int *fd)
{
	scoped(memory) char *path = cgroup_path(root, name);
	scoped(fd) int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 && errno == ENOENT)
		return error_new("there is no cgroup '%s' under %s", name, root->path);
	if (folder < 0 || !id_of(folder, id))
		return error_os(errno, "can't open the cgroup %s", path);
	if (fd)
		*fd = take_fd(&folder);
	return NULL;
}

struct sift_error *cgroup_resolve(const char *name, uint64_t *id)
{
	scoped(cgroup_root) struct cgroup_root root = {};

	TRY(cgroup_root_find(&root));
	return cgroup_find(&root, name, id, NULL);
}

static void walk(int parent, const char *entry, const char *name, cgroup_vec *cgroups)
{
	int fd = openat(parent, entry, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	scoped(dir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	uint64_t id;

	if (!folder || !id_of(fd, &id))
		return;
	vec_push(cgroups, (struct cgroup){xstrdup(*name ? name : "/"), id});
	for (const struct dirent *child; (child = readdir(folder));) {
		if (child->d_type != DT_DIR || equal(child->d_name, ".") ||
		    equal(child->d_name, ".."))
			continue;

		scoped(memory) char *path = xformat("%s/%s", name, child->d_name);

		walk(fd, child->d_name, path, cgroups);
	}
}

void cgroup_list(const struct cgroup_root *root, cgroup_vec *cgroups)
{
	walk(AT_FDCWD, root->path, "", cgroups);
}

static void add_once(cgroup_vec *cgroups, struct table *seen, const char *name, uint64_t id)
{
	if (table_get(seen, id) != TABLE_NONE)
		return;
	table_add(seen, id, 0);
	vec_push(cgroups, (struct cgroup){.name = xstrdup(name), .id = id});
}

COMPARISON(by_name, struct cgroup)
{
	return strverscmp(a->name, b->name);
}

static struct sift_error *select_matching(const struct cgroup_root *root, const char *pattern,
					  struct table *seen, cgroup_vec *cgroups)
{
	scoped(cgroups) cgroup_vec all = {};
	size_t matches = 0;
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB))
		return error_usage("'%s' is neither a cgroup nor a regular expression", pattern);
	cgroup_list(root, &all);
	vec_sort(&all, by_name);
	vec_each(cgroup, &all) {
		const char *name = cgroup->name + (cgroup->name[1] != 0);

		if (regexec(&regex, name, 0, NULL, 0) && regexec(&regex, cgroup->name, 0, NULL, 0))
			continue;
		add_once(cgroups, seen, name, cgroup->id);
		matches++;
	}
	regfree(&regex);
	return matches ? NULL : error_new("no cgroup under %s matches '%s'", root->path, pattern);
}

struct sift_error *cgroup_select(const struct cgroup_root *root, const char *list,
				 bool patterns_too, cgroup_vec *cgroups)
{
	scoped(strings) string_vec names = {};
	scoped(table) struct table seen = {};

	split(list, ",", &names);
	if (!names.count)
		return error_usage("the list of cgroups is empty");
	vec_each(name, &names) {
		uint64_t id = 0;
		scoped(error) struct sift_error *error = cgroup_find(root, *name, &id, NULL);

		if (!error)
			add_once(cgroups, &seen, *name, id);
		else if (patterns_too && strpbrk(*name, "{}[]()|*+?^$."))
			TRY(select_matching(root, *name, &seen, cgroups));
		else
			return take(error);
	}
	return NULL;
}

static bool lies_below(const struct cgroup_root *root, const char *name, const struct table *ids)
{
	scoped(memory) char *path = cgroup_path(root, name);
	scoped(memory) char *real = realpath(path, NULL);
	uint64_t id;

	for (char *slash;
	     real && (slash = strrchr(real, '/')) && slash >= real + strlen(root->path);) {
		*slash = '\0';
		if (succeeded(cgroup_find(root, real, &id, NULL)) &&
		    table_get(ids, id) != TABLE_NONE)
			return true;
	}
	return false;
}

void cgroups_drop_nested(const struct cgroup_root *root, cgroup_vec *cgroups)
{
	scoped(table) struct table ids = {};
	size_t kept = 0;

	vec_each(cgroup, cgroups)
		table_put(&ids, cgroup->id, 0);
	vec_each(cgroup, cgroups) {
		if (lies_below(root, cgroup->name, &ids))
			free(cgroup->name);
		else
			cgroups->items[kept++] = *cgroup;
	}
	cgroups->count = kept;
}

void cgroups_destroy(cgroup_vec *cgroups)
{
	vec_each(cgroup, cgroups)
		free(cgroup->name);
	vec_free(cgroups);
}
