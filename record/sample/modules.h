/*
 * The kernel's modules. No record tells of one being loaded or unloaded, though the next may get
 * the same addresses. So the recorder looks, and makes up records that err towards no name.
 */
#pragma once

#include "record/sample/synthesize.h"

struct module {
	char name[64]; /* in brackets */
	uint64_t address, size;
	struct build_id id;
};

typedef VEC(struct module) module_vec;

struct modules {
	bool is_followed;
	module_vec loaded;
	int64_t device_events; /* the kernel counts each load and unload among them */
	uint64_t looked_ns;
};

/* Appends those whose addresses we may see. */
void modules_list(module_vec *modules);
/* Before the kernel's maps are synthesized. `now` is on the clock of the records. */
void modules_begin(struct modules *modules, uint64_t now);
/* At the start of each round: adds records for what has changed. Nothing, if it has not begun. */
void modules_follow(struct modules *modules, const struct synthesis *synthesis, clockid_t clock);
void modules_destroy(struct modules *modules);
