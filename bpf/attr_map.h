/* The pinned map through which processes find the leader of an event. Private to bpf/. */
#pragma once

#include "base/error.h"

enum leader_part {
	PART_EVENTS,
	PART_STATE,
	PART_CPUS,
	PART_WANTED,
	PART_FLUSH, /* the first program */
	PART_MARK,
	PART_SWITCH, /* the first that has a link */
	PART_FORK,
	PART_EXEC,
	PART_EXIT,
	PART_COUNT,
};

/* Ids hold no reference, so a leader ends with its last follower, however that ends. */
struct leader_entry {
	uint32_t ids[PART_COUNT], link_ids[PART_COUNT];
};

/* A perf_event_attr, with only what decides the count. */
struct leader_key {
	uint64_t words[17];
};

struct attr_map {
	const char *path;
	int fd, lock_fd;
};

/* Opens or makes it, and keeps other processes out until it is destroyed. A NULL path: no sharing.
 */
MUST_USE struct sift_error *attr_map_lock(struct attr_map *map, const char *path);
bool attr_map_find(const struct attr_map *map, const struct leader_key *key,
		   struct leader_entry *entry);
MUST_USE struct sift_error *attr_map_put(const struct attr_map *map, const struct leader_key *key,
					 const struct leader_entry *entry);
void attr_map_destroy(struct attr_map *map);
