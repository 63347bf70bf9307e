/* Option values that several commands take. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"

struct sift_error *parse_zstd_level(const char *value, int *level)
{
	uint64_t number = 1;

	if (value && (!parse_u64(value, &number) || number > (uint64_t)ZSTD_maxCLevel()))
		return error_usage("the compression level is from 1 to %d, not '%s'",
				   ZSTD_maxCLevel(), value);
	*level = (int)number;
	return NULL;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		uint64_t ns;
	} units[] = {{"ns", 1},
		     {"us", NS_PER_US},
		     {"ms", NS_PER_MS},
		     {"s", NS_PER_S},
		     {"m", 60 * NS_PER_S},
		     {"h", 3600 * NS_PER_S},
		     {"d", 86400 * NS_PER_S}};
	uint64_t count;

	if (!scan_u64(&text, &count) || !count)
		return false;
	array_each(unit, units)
		if (equal(unit->suffix, text))
			return !__builtin_mul_overflow(count, unit->ns, ns) && *ns <= INT64_MAX;
	return false;
}

struct sift_error *open_output(const char *path, bool append, int *fd)
{
	if (!path || equal(path, "-"))
		return NULL;
	*fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0666);
	return *fd < 0 ? error_os(errno, "can't write to %s", path) : NULL;
}

struct sift_error *parse_pages(const char *value, uint64_t max_bytes, uint64_t *power_of_two)
{
	scoped(memory) char *size = xstrndup(value, strcspn(value, ","));
	uint64_t pages, page_bytes = (uint64_t)getpagesize();

	if (!parse_u64(size, &pages))
		pages = parse_size(size, &pages) && pages <= max_bytes
				? align_up(pages, page_bytes) / page_bytes
				: 0;
	if (!pages || pages > max_bytes / page_bytes)
		return error_usage("-m takes from 1 to %" PRIu64
				   " pages, or a size such as 16M, not '%s'",
				   max_bytes / page_bytes, value);
	for (*power_of_two = 1; *power_of_two < pages;)
		*power_of_two *= 2;
	return NULL;
}
