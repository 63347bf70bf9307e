#include "base/process.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* In /proc/PID/stat, counted from the command's name, which may itself hold blanks. */
#define START_TIME_FIELD 20

bool process_age(pid_t pid, uint64_t *age_ns)
{
	char path[32];
	uint64_t ticks;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	scoped(memory) char *text = read_file(path, NULL);
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int field = 0; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at++ || !scan_u64(&at, &ticks))
		return false;
	*age_ns = excess(clock_ns(CLOCK_BOOTTIME),
			 ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)));
	return true;
}
