/* `record --setup-filter`: the pools of filter slots, by user. */
#include <grp.h>
#include <pwd.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "bpf/filter.h"
#include "cli/commands.h"
#include "record/advice.h"
#include "record/target/proc.h"

/* Members of a group that shared slots could read each other's filters, so each gets their own. */
static struct sift_error *add_members(const char *name, u32_vec *users)
{
	uint64_t number = UINT32_MAX;
	const struct group *group =
		parse_u64(name, &number) ? getgrgid((gid_t)number) : getgrnam(name);
	gid_t gid = group ? group->gr_gid : (gid_t)number;
	uid_t user;

	for (char *const *member = group ? group->gr_mem : NULL; member && *member; member++)
		if (succeeded(user_find(*member, &user)))
			vec_push(users, user);
	setpwent();
	for (const struct passwd *entry; (entry = getpwent());)
		if (entry->pw_gid == gid)
			vec_push(users, entry->pw_uid);
	endpwent();
	return users->count
		       ? NULL
		       : error_new("there is no group '%s' with members. Name each with --user",
				   name);
}

static const char *name_of(uid_t user)
{
	const struct passwd *entry = getpwuid(user);

	return entry ? entry->pw_name : "no name";
}

static struct sift_error *print_status(void)
{
	scoped(memory) pool_status_vec pools = {};

	TRY(filter_pool_status(&pools));
	if (!pools.count)
		printf("No filter slots are pinned. To pin some: %s\n", ADVICE_PIN);
	vec_each(pool, &pools) {
		printf("user %u (%s): %u slots", pool->user, name_of(pool->user), pool->slots);
		if (pool->other_version)
			printf(", pinned by another version of perfsift. Unpin them, and pin them "
			       "again\n");
		else if (pool->readable)
			printf(", %u in use, %u free\n", pool->busy, pool->slots - pool->busy);
		else
			printf("\n");
	}
	return NULL;
}

static struct sift_error *pin(const u32_vec *users, uint32_t slots)
{
	if (!users->count)
		return error_usage("say whose slots to pin, with --user or --group");
	if (!slots)
		return error_usage("--slots must be 1 or more");
	vec_each(user, users) {
		TRY(filter_pool_pin(*user, slots));
		printf("Pinned %u filter slots for user %u (%s).\n", slots, *user, name_of(*user));
	}
	return NULL;
}

static struct sift_error *unpin(const u32_vec *users)
{
	uint32_t removed = 0;

	if (!users->count)
		TRY(filter_pool_unpin(ALL_USERS, &removed));
	vec_each(user, users)
		TRY(filter_pool_unpin(*user, &removed));
	printf("Unpinned %u filter slots.\n", removed);
	return NULL;
}

struct sift_error *setup_filter(const char *action, const char *user, const char *group,
				uint32_t slots)
{
	scoped(memory) u32_vec users = {};
	uid_t id;

	if (equal(action, "status"))
		return print_status();
	if (!equal(action, "pin") && !equal(action, "unpin"))
		return error_usage("--setup-filter takes pin, unpin or status, not '%s'", action);
	if (geteuid())
		return error_new("only root can %s filter slots. Run this with sudo", action);
	if (!user && !group && equal(action, "pin"))
		user = getenv("SUDO_UID");
	if (group)
		TRY(add_members(group, &users));
	if (user) {
		TRY(user_find(user, &id));
		vec_push(&users, id);
	}
	return equal(action, "pin") ? pin(&users, slots) : unpin(&users);
}
