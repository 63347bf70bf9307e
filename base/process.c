#include "base/process.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* In /proc/PID/stat, counted from the command's name, which may itself hold blanks. */
enum field {
	FIELD_PARENT = 2,
	FIELD_FLAGS = 7,
	FIELD_START_TIME = 20,
	FIELD_STACK_START = 26,
};

#define FORKED_WITHOUT_EXEC 0x40

static bool read_field(pid_t pid, enum field field, uint64_t *value)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	scoped(memory) char *text = read_file(path, NULL);
	const char *at = text ? strrchr(text, ')') : NULL;

	for (unsigned int passed = 0; at && passed < field; passed++)
		at = strchr(at + 1, ' ');
	return at++ && scan_u64(&at, value);
}

bool process_is_reachable(pid_t pid)
{
	char root[32];

	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	return access(root, F_OK) == 0;
}

bool process_age(pid_t pid, uint64_t *age_ns)
{
	uint64_t ticks;

	if (!read_field(pid, FIELD_START_TIME, &ticks))
		return false;
	*age_ns = excess(clock_ns(CLOCK_BOOTTIME),
			 ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)));
	return true;
}

/* An orphan has another parent, and a parent may have made an exec since. Then their stacks differ.
 */
bool process_is_fork_of_parent(pid_t pid)
{
	uint64_t flags, parent, stack, parents_stack;

	return read_field(pid, FIELD_FLAGS, &flags) && flags & FORKED_WITHOUT_EXEC &&
	       read_field(pid, FIELD_STACK_START, &stack) && stack &&
	       read_field(pid, FIELD_PARENT, &parent) &&
	       read_field((pid_t)parent, FIELD_STACK_START, &parents_stack) &&
	       stack == parents_stack;
}
