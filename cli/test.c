#include "base/text.h"
#include "cli/commands.h"
#include "cli/workloads.h"

struct settings {
	const char *workload;
};

#define SETTINGS struct settings

static const struct option options[] = {
	{'w', "workload", "NAME", "the workload to run", TEXT(workload)},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	struct settings settings = {};

	TRY(options_parse(invocation, &settings));
	for (const struct test_workload *workload = test_workloads; workload->name; workload++) {
		double arguments[WORKLOAD_ARGUMENTS] = {workload->defaults[0],
							workload->defaults[1]};

		if (!settings.workload || !equal(workload->name, settings.workload))
			continue;
		for (size_t i = 0; invocation->words[i]; i++) {
			char *end = NULL;

			if (i < WORKLOAD_ARGUMENTS && workload->defaults[i] > 0)
				arguments[i] = strtod(invocation->words[i], &end);
			if (!end || *end || !(arguments[i] >= 0 && arguments[i] <= UINT32_MAX))
				return error_usage("the workload is: %s %s", workload->name,
						   workload->operands);
		}
		return workload->run(arguments);
	}
	return error_usage("give -w and one of noploop, thloop, faults, forks and syscalls");
}

const struct command test_command = {
	.name = "test",
	.summary = "run a small workload whose behaviour is known",
	.operands = "[ARGUMENT...]",
	.description =
		"noploop [SECONDS] spins, and thloop [SECONDS [THREADS]] does so in 2 threads. "
		"faults [PAGES [THREADS]] touches 100000 fresh pages at 0x200000000000, once each. "
		"forks [CHILDREN [PAGES]] has each of 20 children touch 500 such pages. "
		"syscalls [COUNT] calls getsid 100000 times, and an openat that fails after every "
		"tenth.",
	.groups = {{options, 0}},
	.examples = {{"Cause exactly 1000 page faults, besides those of starting",
		      "perfsift test -w faults 1000"}},
	.run = run,
};
