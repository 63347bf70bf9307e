#include "replay/selection.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/reader.h"

static void add_names(struct table *set, const char *list, struct names *names)
{
	scoped(strings) string_vec words = {};

	if (!list)
		return;
	/* A C++ name may have commas of its own. */
	table_put(set, names_intern(names, list)->id, 0);
	split(list, ",", &words);
	vec_each(word, &words)
		table_put(set, names_intern(names, *word)->id, 0);
}

static struct sift_error *add_numbers(struct table *set, const char *list, const char *what,
				      uint32_t limit)
{
	scoped(memory) u32_vec numbers = {};

	if (list && (!parse_ranges(list, limit, &numbers) || !numbers.count))
		return error_usage("'%s' is not a list of %s, such as 1,3-4", list, what);
	vec_each(number, &numbers)
		table_put(set, *number, 0);
	return NULL;
}

/* Seconds with up to nine decimals, as script prints them. */
static bool scan_seconds(const char **text, uint64_t *ns)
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

static struct sift_error *measure(const char *path, struct time_range *whole)
{
	scoped(reader) struct reader reader = {};
	const struct record *record;

	if (equal(path, "-"))
		return error_usage(
			"a --time in percent needs a file, not a pipe. Give seconds instead");
	TRY(reader_open(&reader, path, &(struct reader_options){}));
	*whole = (struct time_range){UINT64_MAX, 0};
	for (;;) {
		TRY(reader_next(&reader, &record));
		if (!record)
			break;
		if (record->header->type == RECORD_SAMPLE && record->sample.time != NO_TIME)
			*whole = (struct time_range){MIN(whole->first, record->sample.time),
						     MAX(whole->last, record->sample.time)};
	}
	whole->first = MIN(whole->first, whole->last);
	return NULL;
}

static struct sift_error *add_times(struct selection *selection, const char *text, const char *path)
{
	scoped(strings) string_vec words = {};
	struct time_range whole = {}, range;
	bool is_share = strchr(text, '%') != NULL;

	if (is_share)
		TRY(measure(path, &whole));
	split(text, is_share ? " ," : " ", &words);
	vec_each(word, &words) {
		if (!(is_share ? parse_share(*word, whole, &range) : parse_absolute(*word, &range)))
			return error_usage(
				"'%s' is not a time range. Give START,END in seconds, or a "
				"share such as 10%%/2 or 20%%-50%%",
				*word);
		vec_push(&selection->times, range);
	}
	return NULL;
}

struct sift_error *selection_open(struct selection *selection,
				  const struct selection_options *options, struct names *names,
				  const char *path)
{
	const uint32_t max_pid = 1 << 22;

	add_names(&selection->comms, options->comms, names);
	add_names(&selection->dsos, options->dsos, names);
	add_names(&selection->symbols, options->symbols, names);
	TRY(add_numbers(&selection->pids, options->pids, "process ids", max_pid));
	TRY(add_numbers(&selection->tids, options->tids, "thread ids", max_pid));
	TRY(add_numbers(&selection->cpus, options->cpus, "CPUs", UINT16_MAX));
	selection->by_moment = options->cpus || options->time;
	selection->by_task = options->comms || options->pids || options->tids;
	selection->by_place = options->dsos || options->symbols;
	return options->time ? add_times(selection, options->time, path) : NULL;
}

/* An empty set asks for nothing, and so has everything. */
static bool has(const struct table *set, uint64_t member)
{
	return !set->count || table_get(set, member) != TABLE_NONE;
}

bool selection_has_moment(const struct selection *selection, const struct sample *sample)
{
	bool in_time = !selection->times.count || !sample->time || sample->time == NO_TIME;

	vec_each(range, &selection->times)
		in_time |= sample->time >= range->first && sample->time <= range->last;
	return in_time && (sample->cpu == ANY_CPU || has(&selection->cpus, sample->cpu));
}

bool selection_has_task(const struct selection *selection, const struct sample *sample,
			const struct name *comm)
{
	return has(&selection->comms, comm->id) && has(&selection->pids, sample->pid) &&
	       has(&selection->tids, sample->tid);
}

bool selection_has_place(const struct selection *selection, const struct binary *binary,
			 const struct name *function)
{
	return has(&selection->symbols, function ? function->id : UINT64_MAX) &&
	       (has(&selection->dsos, binary ? binary->short_name->id : UINT64_MAX) ||
		(binary && has(&selection->dsos, binary->is.path->id)));
}

void selection_destroy(struct selection *selection)
{
	table_destroy(&selection->comms);
	table_destroy(&selection->pids);
	table_destroy(&selection->tids);
	table_destroy(&selection->dsos);
	table_destroy(&selection->symbols);
	table_destroy(&selection->cpus);
	vec_free(&selection->times);
}
