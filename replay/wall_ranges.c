#include "replay/wall_ranges.h"

#include <ctype.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/wall_clock.h"

#define HALF_DAY_NS (NS_PER_S * 12 * 3600)
#define LAST_SECOND (UINT64_MAX / NS_PER_S - 1)
/* A recording that goes on for longer has every time of day twice by then. */
#define DAYS_TRIED 2

/* One end of a range, as it was typed. */
struct typed_time {
	bool is_given, has_date;
	struct tm local;
	uint64_t fraction_ns;
};

struct typed_range {
	struct typed_time start, end;
};

typedef VEC(struct typed_range) typed_range_vec;

/* strptime() takes the 30th of February. */
static bool is_in_calendar(struct tm date)
{
	const int day = date.tm_mday;

	return timegm(&date) >= 0 && date.tm_mday == day;
}

static bool scan_time(const char **text, struct typed_time *time)
{
	struct tm date = {}, clock = {};

	if (!isdigit((uint8_t) * *text))
		return true;

	const char *rest = strptime(*text, "%Y-%m-%d", &date);

	if (rest && (!is_in_calendar(date) || (*rest != 'T' && *rest != ' ')))
		return false;
	time->is_given = true;
	time->has_date = rest != NULL;
	rest = strptime(rest ? rest + 1 : *text, "%H:%M", &clock);
	if (rest && *rest == ':') {
		rest = strptime(rest, ":%S", &clock);
		if (rest && *rest == '.' && !scan_seconds(&rest, &time->fraction_ns))
			return false;
	}
	time->local = (struct tm){.tm_year = date.tm_year,
				  .tm_mon = date.tm_mon,
				  .tm_mday = date.tm_mday,
				  .tm_hour = clock.tm_hour,
				  .tm_min = clock.tm_min,
				  .tm_sec = clock.tm_sec};
	*text = rest;
	return rest && clock.tm_sec < 60;
}

static bool scan_range(const char **text, struct typed_range *range)
{
	if (!scan_time(text, &range->start))
		return false;
	if (**text == ',') {
		*text += 1 + strspn(*text + 1, " ");
		if (!scan_time(text, &range->end))
			return false;
	}
	return (range->start.is_given || range->end.is_given) && (!**text || **text == ' ');
}

static struct sift_error *parse(typed_range_vec *typed, const char *text)
{
	for (const char *rest = text; *(rest += strspn(rest, " "));) {
		vec_push(typed, (struct typed_range){});
		if (!scan_range(&rest, &vec_last(typed)))
			return error_usage(
				"'%s' is not a time range. By the wall clock, give START,END "
				"such as 17:28,17:29:30.5 or 2026-12-29T23:50,00:10",
				text);
	}
	return NULL;
}

struct sift_error *wall_ranges_check(const char *text)
{
	scoped(memory) typed_range_vec typed = {};

	return parse(&typed, text);
}

/* Only its date counts. */
static struct tm day_of(uint64_t wall_ns, int days_later)
{
	const time_t seconds = (time_t)(wall_ns / NS_PER_S);
	struct tm day = {};

	localtime_r(&seconds, &day);
	day.tm_mday += days_later;
	return day;
}

static bool is_in_one_day(struct time_range span)
{
	return equal(wall_text(span.first, 0).date, wall_text(span.last, 0).date);
}

/* Appends when the clock showed this time: never, once or twice. Its own date overrules `day`. */
static void add_instants(u64_vec *instants, const struct typed_time *time, struct tm day)
{
	const struct tm *date = time->has_date ? &time->local : &day;

	for (int is_summer = 0; is_summer < 2; is_summer++) {
		struct tm local = time->local;

		local.tm_year = date->tm_year;
		local.tm_mon = date->tm_mon;
		local.tm_mday = date->tm_mday;
		local.tm_isdst = is_summer;

		const time_t seconds = mktime(&local);

		if (seconds >= 0 && (uint64_t)seconds <= LAST_SECOND &&
		    local.tm_hour == time->local.tm_hour && local.tm_min == time->local.tm_min)
			vec_push(instants, (uint64_t)seconds * NS_PER_S + time->fraction_ns);
	}
}

/* Appends those on the days around an instant. */
static void add_instants_near(u64_vec *instants, const struct typed_time *time, uint64_t wall_ns)
{
	for (int later = -1; later <= DAYS_TRIED; later++)
		add_instants(instants, time, day_of(wall_ns, later));
}

/* The range from this start to the next time that the clock shows its end. */
static bool range_from(const struct typed_time *end, uint64_t start_ns, struct time_range *range)
{
	scoped(memory) u64_vec ends = {};

	*range = (struct time_range){start_ns, UINT64_MAX};
	add_instants_near(&ends, end, start_ns);
	vec_each(end_ns, &ends)
		if (*end_ns >= start_ns)
			range->last = MIN(range->last, *end_ns);
	return range->last != UINT64_MAX;
}

/* The other way round. */
static bool range_until(const struct typed_time *start, uint64_t end_ns, struct time_range *range)
{
	scoped(memory) u64_vec starts = {};

	*range = (struct time_range){0, end_ns};
	add_instants_near(&starts, start, end_ns);
	vec_each(start_ns, &starts)
		if (*start_ns <= end_ns)
			range->first = MAX(range->first, *start_ns);
	return range->first;
}

/* Of one typed range. */
struct search {
	const char *text;
	const time_range_vec *covered;
	struct time_range whole;
	bool goes_on;
	struct time_range in_gap; /* a reading that falls between two recordings; or it ends at 0 */
	time_range_vec readings;  /* the first two that differ */
};

static void search_destroy(struct search *search)
{
	vec_free(&search->readings);
}

static void add_reading(struct search *search, struct time_range range)
{
	struct time_range *known = search->readings.items;

	if (search->readings.count && search->goes_on)
		*known = range.first < known->first ? range : *known;
	else if (!search->readings.count ||
		 (search->readings.count == 1 &&
		  (known->first != range.first || known->last != range.last)))
		vec_push(&search->readings, range);
}

static struct sift_error *reversed(const struct search *search)
{
	return error_usage("--time '%s' ends before it starts. Swap its ends, or give their dates",
			   search->text);
}

static struct sift_error *read_closed(struct search *search, const struct typed_range *typed)
{
	const bool is_dated = typed->start.has_date || typed->end.has_date;
	const bool by_end = typed->end.has_date && !typed->start.has_date;
	struct time_range range;

	vec_each(span, search->covered) {
		const struct time_range reach = {span->first,
						 search->goes_on ? UINT64_MAX : span->last};
		scoped(memory) u64_vec instants = {};
		bool has_any = false;

		add_instants_near(&instants, by_end ? &typed->end : &typed->start, span->first);
		vec_each(instant, &instants) {
			if (!(by_end ? range_until(&typed->start, *instant, &range)
				     : range_from(&typed->end, *instant, &range)))
				continue;
			has_any = true;
			/* 17:29,17:28 is a slip, and not a day less a minute. */
			if (!is_dated && !search->goes_on && is_in_one_day(search->whole) &&
			    !is_in_one_day(range) && range.last - range.first > HALF_DAY_NS)
				return reversed(search);
			if (time_range_meets(range, reach))
				add_reading(search, range);
			else if (time_range_meets(range, search->whole))
				search->in_gap = range;
		}
		if (instants.count && !has_any && typed->start.has_date && typed->end.has_date)
			return reversed(search);
	}
	return NULL;
}

static uint64_t distance_ns(struct time_range span, uint64_t wall_ns)
{
	return excess(span.first, wall_ns) + excess(wall_ns, span.last);
}

/* A range with one end meets the recordings on nearly any day, so it goes by where that end is. */
static void read_open(struct search *search, const struct typed_range *typed)
{
	const struct typed_time *time = typed->start.is_given ? &typed->start : &typed->end;
	const struct time_range whole = search->whole;
	const bool knows_day = time->has_date || (is_in_one_day(whole) && !search->goes_on);
	const bool is_short = knows_day || whole.last - whole.first <= HALF_DAY_NS;
	scoped(memory) u64_vec instants = {};
	uint64_t least_ns = UINT64_MAX;

	if (knows_day) {
		add_instants(&instants, time, day_of(whole.first, 0));
	} else if (is_short) {
		add_instants_near(&instants, time, whole.first);
	} else {
		add_instants(&instants, time, day_of(whole.first, 0));
		add_instants(&instants, time, day_of(whole.last, 0));
	}
	vec_each(instant, &instants)
		least_ns = MIN(least_ns, distance_ns(whole, *instant));
	vec_each(instant, &instants)
		if (!is_short || distance_ns(whole, *instant) == least_ns)
			add_reading(search, typed->start.is_given
						    ? (struct time_range){*instant, UINT64_MAX}
						    : (struct time_range){0, *instant});
}

static struct sift_error *ambiguous(const struct search *search)
{
	const struct time_range *readings = search->readings.items;
	const struct wall_text one = wall_text(readings[0].first ?: readings[0].last, 0);
	const struct wall_text other = wall_text(readings[1].first ?: readings[1].last, 0);

	if (equal(one.date, other.date))
		return error_usage("--time '%s' came twice on %s, as the clocks were put back. "
				   "Give it in UTC, with TZ=UTC",
				   search->text, one.date);
	return error_usage("--time '%s' could be on %s or on %s, as the recordings span several "
			   "days. Give a date, as in %sT%s",
			   search->text, one.date, other.date, other.date, other.time);
}

struct sift_error *wall_ranges_resolve(time_range_vec *ranges, const char *text,
				       const time_range_vec *covered, bool goes_on)
{
	scoped(memory) typed_range_vec typed = {};
	struct time_range whole = {};

	TRY(parse(&typed, text));
	vec_each(span, covered)
		time_range_widen(&whole, *span);
	vec_each(range, &typed) {
		scoped(search) struct search search = {text, covered, whole, goes_on};

		if (range->start.is_given && range->end.is_given)
			TRY(read_closed(&search, range));
		else
			read_open(&search, range);
		if (search.readings.count > 1)
			return ambiguous(&search);
		vec_append(ranges, &search.readings);
		if (!search.readings.count && search.in_gap.last)
			vec_push(ranges, search.in_gap);
	}
	return NULL;
}
