/* The cgroups that perf events know: those of the hierarchy with the perf_event controller. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct cgroup_root {
	char *path;
	bool is_v1;
};

MUST_USE struct sift_error *cgroup_root_find(struct cgroup_root *root);
void cgroup_root_destroy(struct cgroup_root *root);
bool cgroups_are_v1(void);

struct cgroup {
	char *name; /* as the user gave it, or from the root with a leading slash */
	uint64_t id;
};

typedef VEC(struct cgroup) cgroup_vec;

/* To be freed. */
char *cgroup_path(const struct cgroup_root *root, const char *name);
/* `fd` may be NULL. */
MUST_USE struct sift_error *cgroup_find(const struct cgroup_root *root, const char *name,
					uint64_t *id, int *fd);
/* A cgroup_resolver. */
MUST_USE struct sift_error *cgroup_resolve(const char *name, uint64_t *id);
/* Appends every cgroup there is. */
void cgroup_list(const struct cgroup_root *root, cgroup_vec *cgroups);
/* Appends the cgroups of a list of names and, if `patterns_too`, regular expressions. */
MUST_USE struct sift_error *cgroup_select(const struct cgroup_root *root, const char *list,
					  bool patterns_too, cgroup_vec *cgroups);
/* Removes those that lie below another, which takes them in. */
void cgroups_drop_nested(const struct cgroup_root *root, cgroup_vec *cgroups);
void cgroups_destroy(cgroup_vec *cgroups);
