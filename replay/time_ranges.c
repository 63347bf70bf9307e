#include "replay/time_ranges.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"

bool scan_seconds(const char **text, uint64_t *ns)
{
	uint64_t seconds = 0, unit = NS_PER_S;

	for (; isdigit((uint8_t) * *text) && seconds < UINT64_MAX / NS_PER_S / 10; ++*text)
		seconds = seconds * 10 + (uint64_t)(**text - '0');
	*ns = seconds * NS_PER_S;
	if (**text == '.')
		for (++*text; isdigit((uint8_t) * *text) && (unit /= 10); ++*text)
			*ns += unit * (uint64_t)(**text - '0');
	return !isdigit((uint8_t) * *text);
}

static bool parse_absolute(const char *text, struct time_range *range)
{
	if (!scan_seconds(&text, &range->first) || (*text && *text != ','))
		return false;
	text += *text == ',';
	range->last = UINT64_MAX;
	return (!*text || scan_seconds(&text, &range->last)) && !*text &&
	       range->first <= range->last;
}

/* "10%/2" is the second tenth, "10%" the first, and "20%-50%" what it says. */
static bool parse_share(const char *text, struct time_range whole, struct time_range *range)
{
	char *end;
	double from = strtod(text, &end), to = from, span = (double)(whole.last - whole.first);

	if (starts_with(end, "%-")) {
		to = strtod(end + 2, &end);
		if (*end++ != '%')
			return false;
	} else if (*end++ == '%') {
		double slice = *end == '/' ? (double)strtol(end + 1, &end, 10) : 1;

		to = from * slice;
		from = from * (slice - 1);
	} else {
		return false;
	}
	if (*end || !(from >= 0 && from < to && to <= 100))
		return false;
	range->first = whole.first + (uint64_t)(span * from / 100);
	range->last = to < 100 ? whole.first + (uint64_t)(span * to / 100) - 1 : whole.last;
	return true;
}

struct sift_error *time_ranges_parse(time_range_vec *ranges, const char *text,
				     struct time_range whole)
{
	scoped(strings) string_vec words = {};
	const bool is_share = time_is_share(text);
	struct time_range range;

	split(text, is_share ? " ," : " ", &words);
	vec_each(word, &words) {
		if (!(is_share ? parse_share(*word, whole, &range) : parse_absolute(*word, &range)))
			return error_usage(
				"'%s' is not a time range. Give START,END in seconds or as "
				"17:28:00,17:28:05, or a share such as 10%%/2 or 20%%-50%%",
				*word);
		vec_push(ranges, range);
	}
	return NULL;
}

void time_ranges_add(time_range_vec *ranges, struct time_range more)
{
	size_t apart = 0;

	vec_each(range, ranges) {
		if (time_range_meets(*range, more))
			time_range_widen(&more, *range);
		else
			ranges->items[apart++] = *range;
	}
	ranges->count = apart;
	vec_push(ranges, more);
}
