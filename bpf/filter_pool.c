/*
 * Pools of pinned filter programs, for users who may not load one.
 *
 *     /sys/fs/bpf/perfsift/UID/SLOT/{program,state,counters}
 *
 * Root owns the folders down to UID, so a user can't add or replace anything. A slot and what is
 * in it belong to its user alone. A recorder claims a slot with flock on its folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "bpf/filesystem.h"
#include "bpf/filter_instance.h"

#define POOLS_PATH BPFFS_PATH "/perfsift"
/* How long a slot whose user was killed is watched for events that still run its program. */
#define QUARANTINE_US 30000

static const char *const pins[] = {"program", "state", "counters"};

enum {
	PIN_PROGRAM,
	PIN_STATE,
	PIN_COUNTERS
};

struct path {
	char text[96];
};

static struct path pool_path(uid_t user)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), POOLS_PATH "/%u", user);
	return path;
}

/* With no `pin`, the slot's folder. */
static struct path slot_path(uid_t user, uint32_t slot, const char *pin)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), POOLS_PATH "/%u/%u/%s", user, slot, pin ?: "");
	return path;
}

static uint32_t count_slots(uid_t user)
{
	uint32_t count = 0;

	while (access(slot_path(user, count, NULL).text, F_OK) == 0)
		count++;
	return count;
}

/* Anyone may make a folder at the top of a BPF filesystem, so ours must prove to be root's. */
static struct sift_error *check_trusted(const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0)
		return error_os(errno, "can't reach the pinned filter slots in %s", path);
	if (!S_ISDIR(status.st_mode) || status.st_uid || status.st_mode & (S_IWGRP | S_IWOTH))
		return error_new("%s is not a folder that only root can change. Remove it", path);
	return NULL;
}

static struct sift_error *make_trusted(const char *path)
{
	if (mkdir(path, 0755) == 0 ? chmod(path, 0755) < 0 : errno != EEXIST)
		return error_os(errno, "can't make %s", path);
	return check_trusted(path);
}

static struct sift_error *other_version(uid_t user)
{
	return error_new("the filter slots in %s were pinned by another version of perfsift. Run "
			 "'sudo perfsift record --setup-filter unpin', and pin them again",
			 pool_path(user).text);
}

static struct sift_error *open_slot(struct kernel_filter *instance, uid_t user, uint32_t slot)
{
	scoped(fd) int state = bpf_obj_get(slot_path(user, slot, pins[PIN_STATE]).text);
	scoped(fd) int counters = bpf_obj_get(slot_path(user, slot, pins[PIN_COUNTERS]).text);

	instance->program_fd = bpf_obj_get(slot_path(user, slot, pins[PIN_PROGRAM]).text);
	if ((state < 0 || counters < 0 || instance->program_fd < 0) && errno != ENOENT)
		return error_os(errno, "can't open %s", slot_path(user, slot, NULL).text);
	if (instance->program_fd < 0 ||
	    !succeeded(filter_instance_map(instance, state, counters)) ||
	    instance->state->version != FILTER_LAYOUT_VERSION) {
		instance->state = NULL;
		return other_version(user);
	}
	return NULL;
}

static bool lock_slot(struct kernel_filter *instance, uid_t user, uint32_t slot)
{
	instance->slot_fd =
		open(slot_path(user, slot, NULL).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return instance->slot_fd >= 0 && flock(instance->slot_fd, LOCK_EX | LOCK_NB) == 0;
}

/* A killed recorder's lock may go a moment before its events do, or someone may hold them open. */
static bool is_quiet(struct filter_state *state)
{
	__atomic_store_n(&state->armed, 0, __ATOMIC_SEQ_CST);

	uint64_t before = __atomic_load_n(&state->stray_runs, __ATOMIC_SEQ_CST);

	usleep(QUARANTINE_US);
	return __atomic_load_n(&state->stray_runs, __ATOMIC_SEQ_CST) == before;
}

struct sift_error *kernel_filter_claim(struct kernel_filter **result, const struct filter *filter,
				       const struct kernel_filter_options *options)
{
	uid_t user = geteuid();

	TRY(check_trusted(POOLS_PATH));
	TRY(check_trusted(pool_path(user).text));

	uint32_t slots = count_slots(user);

	/* First the slots that were given back cleanly, then the others. */
	for (uint32_t attempt = 0; slots && attempt < 2 * slots; attempt++) {
		scoped(filter_instance) struct kernel_filter *instance = filter_instance_new();

		if (!lock_slot(instance, user, attempt % slots))
			continue;
		TRY(open_slot(instance, user, attempt % slots));
		if (instance->state->in_use && (attempt < slots || !is_quiet(instance->state)))
			continue;
		instance->state->armed = 0;
		instance->state->in_use = (uint32_t)getpid();
		TRY(filter_instance_set(instance, filter, options));
		*result = take(instance);
		return NULL;
	}
	return error_new(
		"all %u of your pinned filter slots are in use. Wait for a recording to end, "
		"or have more pinned: sudo perfsift record --setup-filter pin --user %u "
		"--slots %u",
		slots, user, MAX(2 * slots, 1));
}

static void remove_slot(uid_t user, uint32_t slot)
{
	array_each(pin, pins)
		unlink(slot_path(user, slot, *pin).text);
	rmdir(slot_path(user, slot, NULL).text);
}

/* The folder stays root's until it is full, so that its user can't slip a link into it. */
static struct sift_error *pin_slot(uid_t user, uint32_t slot)
{
	const struct filter_constants constants = {UINT32_MAX, FILTER_MAX_STEPS, FILTER_MAX_STEPS,
						   1};
	scoped(filter_instance) struct kernel_filter *instance = filter_instance_new();
	struct path folder = slot_path(user, slot, NULL);

	TRY(filter_instance_load(instance, &constants));

	const int fds[] = {instance->program_fd, object_map_fd(&instance->object, pins[PIN_STATE]),
			   object_map_fd(&instance->object, pins[PIN_COUNTERS])};
	bool fine = mkdir(folder.text, 0700) == 0;

	for (size_t i = 0; fine && i < ARRAY_SIZE(pins); i++) {
		struct path pin = slot_path(user, slot, pins[i]);

		fine = bpf_obj_pin(fds[i], pin.text) == 0 && chmod(pin.text, 0600) == 0 &&
		       chown(pin.text, user, 0) == 0;
	}
	if (fine && chmod(folder.text, 0500) == 0 && chown(folder.text, user, 0) == 0)
		return NULL;

	struct sift_error *error = error_os(errno, "can't pin a filter slot in %s", folder.text);

	remove_slot(user, slot);
	return error;
}

struct sift_error *filter_pool_pin(uid_t user, uint32_t slots)
{
	struct stat status;

	TRY(require_bpffs(BPFFS_PATH));
	if (stat(BPFFS_PATH, &status) == 0 && !(status.st_mode & S_IXOTH))
		return error_new("users can't pass through " BPFFS_PATH
				 ". Let them, without letting "
				 "them list it: sudo chmod o+x " BPFFS_PATH);
	TRY(make_trusted(POOLS_PATH));
	TRY(make_trusted(pool_path(user).text));

	uint32_t present = count_slots(user);

	if (present) {
		scoped(filter_instance) struct kernel_filter *first = filter_instance_new();

		TRY(open_slot(first, user, 0));
	}
	for (uint32_t slot = present; slot < slots; slot++)
		TRY(pin_slot(user, slot));
	return NULL;
}

static struct sift_error *list_users(u32_vec *users)
{
	scoped(dir) DIR *pools = opendir(POOLS_PATH);
	uint64_t user;

	if (!pools)
		return errno == ENOENT ? NULL : error_os(errno, "can't list " POOLS_PATH);
	TRY(check_trusted(POOLS_PATH));
	for (const struct dirent *entry; (entry = readdir(pools));)
		if (parse_u64(entry->d_name, &user))
			vec_push(users, (uint32_t)user);
	return NULL;
}

/* Whatever is in it, since another version may have pinned other things. Links are not followed. */
static int remove_tree(int parent, const char *name)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return unlinkat(parent, name, 0);

	scoped(dir) DIR *folder = fdopendir(fd);

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
			remove_tree(fd, entry->d_name);
	return unlinkat(parent, name, AT_REMOVEDIR);
}

struct sift_error *filter_pool_unpin(uid_t user, uint32_t *removed_slots)
{
	scoped(memory) u32_vec users = {};

	TRY(list_users(&users));
	vec_each(owner, &users) {
		if (user != ALL_USERS && user != *owner)
			continue;
		*removed_slots += count_slots(*owner);
		if (remove_tree(AT_FDCWD, pool_path(*owner).text) < 0)
			return error_os(errno, "can't remove %s", pool_path(*owner).text);
	}
	rmdir(POOLS_PATH);
	return NULL;
}

struct sift_error *filter_pool_status(pool_status_vec *pools)
{
	scoped(memory) u32_vec users = {};

	TRY(list_users(&users));
	vec_each(user, &users) {
		struct pool_status pool = {.user = *user, .slots = count_slots(*user)};

		pool.readable = access(slot_path(*user, 0, NULL).text, R_OK) == 0;
		for (uint32_t slot = 0; pool.readable && slot < pool.slots; slot++) {
			scoped(filter_instance) struct kernel_filter *instance =
				filter_instance_new();

			/* Only a slot that says it is in use is locked, so a free one is never
			 * withheld. */
			if (!succeeded(open_slot(instance, *user, slot)))
				pool.other_version = true;
			else if (instance->state->in_use)
				pool.busy += !lock_slot(instance, *user, slot);
			instance->state = NULL;
		}
		vec_push(pools, pool);
	}
	return NULL;
}
