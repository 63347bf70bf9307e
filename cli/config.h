/* perf's configuration: ~/.perfconfig, or the file that PERF_CONFIG names. */
#pragma once

/* The last value of `name` in `section`, to be freed; or NULL. */
char *config_get(const char *section, const char *name);
