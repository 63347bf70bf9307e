#include "replay/selection.h"

#include "base/cleanup.h"
#include "base/text.h"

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

struct sift_error *selection_open(struct selection *selection,
				  const struct selection_options *options, struct names *names)
{
	const uint32_t max_pid = 1 << 22;

	add_names(&selection->comms, options->comms, names);
	add_names(&selection->dsos, options->dsos, names);
	add_names(&selection->symbols, options->symbols, names);
	TRY(add_numbers(&selection->pids, options->pids, "process ids", max_pid));
	TRY(add_numbers(&selection->tids, options->tids, "thread ids", max_pid));
	TRY(add_numbers(&selection->cpus, options->cpus, "CPUs", UINT16_MAX));
	selection->by_moment = options->cpus || options->time || options->switch_on ||
			       options->switch_off || selection->repeats.count ||
			       selection->repeated_accounts.count;
	selection->by_task = options->comms || options->pids || options->tids;
	selection->symbol_part = options->symbol_part;
	selection->by_place = options->dsos || options->symbols || options->symbol_part;
	return NULL;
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
	return (!selection->symbol_part ||
		(function && strstr(function->raw, selection->symbol_part))) &&
	       has(&selection->symbols, function ? function->id : UINT64_MAX) &&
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
	vec_free(&selection->repeats);
	vec_free(&selection->repeated_accounts);
}
