/* The options that choose whom record, top, stat and trace measure. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/commands.h"

#define SETTINGS struct target_options

const struct option target_option_table[] = {
	{'a', "all-cpus", NULL, "every task on every CPU; the default without a command",
	 SETS(all_cpus)},
	{'C', "cpu", "LIST", "only these CPUs, such as 0,2-3", TEXT(cpus)},
	{'p', "pid", "LIST", "these running processes", TEXT(pids)},
	{'t', "tid", "LIST", "these running threads", TEXT(tids)},
	{'u', "uid", "USER", "the tasks of this user", TEXT(user)},
	{'G', "cgroup", "LIST", "the tasks in these cgroups and below them", TEXT(cgroups)},
	{'i', "no-inherit", NULL, "don't follow new threads and children", SETS(no_inherit)},
	{0, "timeout", "MS", "stop after this long", NUMBER(timeout_ms, MAX_MS)},
	{'v', "verbose", NULL, "tell what is opened, and each fallback", SETS(remarks.is_verbose),
	 .age = WITH_THE_ALIAS},
	{},
};

OPTION_HANDLER(set_delay)
{
	settings->delay_ms = ENDLESS_DELAY_MS;
	if (equal(value, "-1") ||
	    (parse_u64(value, &settings->delay_ms) && settings->delay_ms <= MAX_MS))
		return NULL;
	return error_usage("--delay takes a number from 0 to %" PRIu64 ", or -1, not '%s'", MAX_MS,
			   value);
}

const struct option start_option_table[] = {
	{0, "children", NULL, "with -p, also the children that already run, and theirs",
	 SETS(children)},
	{'D', "delay", "MS",
	 "start measuring after this long; in record and stat, -1 waits for --control",
	 CALLS(set_delay)},
	{},
};
