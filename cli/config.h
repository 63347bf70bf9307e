/*
 * perf's settings: those of /etc/perfconfig and then of ~/.perfconfig, or those of $PERF_CONFIG.
 * An option names its key in its own row: see options.h.
 */
#pragma once

#include "base/vec.h"

struct config_entry {
	char *key; /* "section.name" */
	char *value, *path;
};

struct config {
	VEC(struct config_entry) entries;
	bool is_read;
};

void config_read(struct config *config);
/* Adds the entries in a file's text. */
void config_add_text(struct config *config, char *text, const char *path);
/* The last with this key; or NULL. */
const struct config_entry *config_find(const struct config *config, const char *key);
MUST_USE bool config_parse_truth(const char *value, bool *is_true);
void config_destroy(struct config *config);
