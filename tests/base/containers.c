#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/sort.h"
#include "base/table.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

#define KEYS 500

Test(containers, the_table_agrees_with_an_array)
{
	scoped(table) struct table table = {};
	uint32_t values[KEYS];
	uint64_t random = 1;

	memset(values, 0xff, sizeof(values));
	for (uint32_t step = 0; step < 100000; step++) {
		uint64_t key = random_below(&random, KEYS);

		if (table_get(&table, key << 32) != values[key])
			cr_assert_fail("step %u", step);
		values[key] = random_below(&random, 2) ? step : TABLE_NONE;
		if (values[key] == TABLE_NONE)
			table_remove(&table, key << 32);
		else
			table_put(&table, key << 32, step);
	}
}

Test(containers, the_radix_sort_is_stable)
{
	struct keyed items[KEYS], spare[KEYS];
	uint64_t random = 2;

	for (uint32_t i = 0; i < KEYS; i++)
		items[i] = (struct keyed){random_next(&random) & UINT64_C(0x8100000300000101), i};
	keyed_sort(items, spare, KEYS);
	for (size_t i = 1; i < KEYS; i++)
		cr_assert_lt(COMPARE(items[i - 1].key, items[i].key)
				     ?: COMPARE(items[i - 1].index, items[i].index),
			     0);
}

Test(containers, small_pairs_mix_to_different_keys)
{
	scoped(table) struct table table = {};

	for (uint32_t pair = 0; pair < KEYS * KEYS; pair++)
		table_put(&table, hash_mix(pair / KEYS, pair % KEYS), pair);
	cr_assert_eq(table.count, (size_t)KEYS * KEYS);
}

static int status_after_enomem(rlim_t most_data)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		close(STDERR_FILENO);
		setrlimit(RLIMIT_DATA, &(struct rlimit){most_data, RLIM_INFINITY});
		errno = ENOMEM;
		check_memory();
		_exit(0);
	}
	cr_assert_eq(waitpid(child, &status, 0), child);
	return WEXITSTATUS(status);
}

Test(alloc, a_stale_enomem_ends_only_a_process_whose_memory_is_limited)
{
	struct rlimit space, data;

	cr_assert_eq(getrlimit(RLIMIT_AS, &space) | getrlimit(RLIMIT_DATA, &data), 0);
	if (space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY ||
	    read_setting_number("/proc/sys/vm/overcommit_memory", 0) == 2)
		cr_skip_test("needs memory without a limit");
	cr_expect_eq(status_after_enomem(RLIM_INFINITY), 0);
	cr_expect_eq(status_after_enomem(RLIM_INFINITY - 1), 1);
}
