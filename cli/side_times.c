#include "cli/side_times.h"

#include "base/cleanup.h"
#include "replay/wall_ranges.h"

/* Every colon parts two sides. False if that leaves anything but seconds and shares. */
static bool split_at_all(string_vec *parts, const char *typed)
{
	scoped(memory) char *copy = xstrdup(typed);
	scoped(memory) time_range_vec ranges = {};
	bool are_ranges = true;

	for (char *rest = copy; rest;) {
		vec_push(parts, xstrdup(strsep(&rest, ":")));
		are_ranges &= succeeded(
			time_ranges_parse(&ranges, vec_last(parts), (struct time_range){}));
	}
	return are_ranges;
}

/* In how many ways, up to 2, it is at most so many ranges by the wall clock. If in just one,
 * `parts` gains those, the last first. */
static unsigned int split_by_wall(string_vec *parts, const char *text, size_t most)
{
	unsigned int ways = 0;

	for (size_t length = 0; most && ways < 2; length++) {
		length += strcspn(text + length, ":");

		scoped(memory) char *part = xstrndup(text, length);
		const unsigned int more =
			!succeeded(wall_ranges_check(part)) ? 0
			: text[length] ? split_by_wall(parts, text + length + 1, most - 1)
				       : 1;

		if (more)
			vec_push(parts, take(part));
		ways += more;
		if (!text[length])
			break;
	}
	return ways;
}

struct sift_error *side_times_split(string_vec *times, const char *typed, size_t sides)
{
	scoped(strings) string_vec plain = {};
	scoped(strings) string_vec by_wall = {};
	const bool is_plain = split_at_all(&plain, typed);
	const bool fits = plain.count <= sides;

	if (plain.count == 1 || (!(is_plain && fits) && succeeded(wall_ranges_check(typed)))) {
		while (times->count < sides)
			vec_push(times, xstrdup(typed));
		return NULL;
	}

	const unsigned int ways = is_plain && fits ? 0 : split_by_wall(&by_wall, typed, sides);

	if (ways > 1)
		return error_usage("--time '%s' can be parted among the sides in several ways. "
				   "Give --before-time and --after-time",
				   typed);
	if (!ways && !fits)
		return error_usage("--time '%s' has more parts than there are sides. Give one for "
				   "each, with ':' between them, or --before-time and --after-time",
				   typed);
	for (size_t i = 0; i < sides; i++)
		vec_push(times,
			 xstrdup(ways ? (i < by_wall.count ? by_wall.items[by_wall.count - 1 - i]
							   : "")
				      : (i < plain.count ? plain.items[i] : "")));
	return NULL;
}
