#include "replay/refilter.h"

#include "base/cleanup.h"
#include "format/waits.h"

struct sift_error *refilter_open(struct refilter *refilter, const char *text)
{
	const uint32_t owner = FIELD_BIT(FIELD_UID) | FIELD_BIT(FIELD_GID);

	/* A recording has its own ids for cgroups, so here they are told apart by their paths. */
	if (text)
		TRY(filter_parse(&refilter->filter, text, NULL));
	if (refilter->filter.fields & owner)
		return error_usage("a recording doesn't hold '%s'. Filter on it when you record",
				   filter_term_name(refilter->filter.fields & owner, 0));
	return NULL;
}

bool refilter_asks_for_period(const char *text)
{
	scoped(filter) struct filter filter = {};

	return text && succeeded(filter_parse(&filter, text, NULL)) &&
	       filter.fields & FIELD_BIT(FIELD_PERIOD);
}

bool refilter_needs_machine(const struct refilter *refilter)
{
	return refilter->filter.fields & (FIELD_BIT(FIELD_COMM_HEAD) | FIELD_BIT(FIELD_CGROUP));
}

static uint64_t fields_of(const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type;

	fields |= attr->freq ? 0 : PERF_SAMPLE_PERIOD;
	fields |= fields & PERF_SAMPLE_IDENTIFIER ? PERF_SAMPLE_ID : 0;
	return fields | (fields & PERF_SAMPLE_WEIGHT_TYPE ? PERF_SAMPLE_WEIGHT : 0);
}

/* Beside waits, a sample without weights has the `state` of 0, which is running. */
static uint64_t fields_excused(const struct meta *meta)
{
	vec_each(event, &meta->events)
		if (attr_is_of_waits(&(*event)->attr.is))
			return PERF_SAMPLE_WEIGHT_STRUCT;
	return 0;
}

struct sift_error *refilter_check(struct refilter *refilter, const struct meta *meta)
{
	const uint64_t excused =
		refilter->events_checked < meta->events.count ? fields_excused(meta) : 0;

	for (; refilter->events_checked < meta->events.count; refilter->events_checked++) {
		const struct event *event = meta->events.items[refilter->events_checked];
		uint64_t missing =
			refilter->filter.sample_type & ~fields_of(&event->attr.is) & ~excused;

		if (missing && !event_is_dummy(event))
			return error_new(
				"the samples of '%s' don't hold '%s', which the filter asks "
				"about. Record with that filter, or with that field",
				event->name, filter_term_name(0, missing));
		if (filter_misses_stacks(&refilter->filter, &event->attr.is) &&
		    !event_is_dummy(event))
			return error_new(
				"the samples of '%s' have no call chains, which the filter's "
				"'stack' asks about. Record with --call-graph, or filter by 'sym'",
				event->name);
	}
	vec_extend(&refilter->drops, meta->events.count * refilter->filter.clauses.count);
	return NULL;
}

void refilter_count(struct refilter *refilter, uint32_t event, uint32_t clause, uint64_t period)
{
	struct drops *drops =
		&refilter->drops.items[event * refilter->filter.clauses.count + clause];

	drops->count++;
	drops->period += period;
}

uint32_t refilter_judge(struct refilter *refilter, struct machine *machine,
			const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct filter_task task = {};

	if (refilter_needs_machine(refilter)) {
		const struct name *cgroup = machine_cgroup(machine, sample->cgroup);
		const struct name *comm =
			machine_comm(machine, machine_thread(machine, sample->pid, sample->tid));

		task.comm = comm->raw;
		if (table_get(&refilter->comms_tried, comm->id) == TABLE_NONE) {
			table_add(&refilter->comms_tried, comm->id, 0);
			findings_try_early(&refilter->findings, &refilter->filter, comm->raw);
		}
		task.cgroup = cgroup ? filter_cgroup(&refilter->filter, cgroup->raw) : 0;
	}

	struct sample whole;

	if (unlikely(refilter->pieces->count)) {
		whole = *sample;
		whole.period = wait_pieces_whole_ns(refilter->pieces, sample);
	}

	const uint32_t clause =
		filter_judge(&refilter->filter, refilter->pieces->count ? &whole : sample, &task);

	if (clause != FILTER_KEPT)
		refilter_count(refilter, record->event->index, clause, sample->period);
	return clause;
}

void refilter_describe(const struct refilter *refilter, struct account *account)
{
	char *both = account->filter ? xformat("%s, %s", account->filter, refilter->filter.text)
				     : xstrdup(refilter->filter.text);

	free(account->filter);
	account->filter = both;
	account->desc_flags |= DESC_ENGINE_USER;
	vec_each(clause, &refilter->filter.clauses)
		vec_push(&account->clauses, (struct clause){.text = xstrdup(*clause)});
}

void refilter_settle(const struct refilter *refilter, const struct meta *meta,
		     struct ledger *ledger)
{
	size_t clauses = refilter->filter.clauses.count;

	for (size_t event = 0; clauses && event < refilter->events_checked; event++) {
		struct account *account = &ledger->accounts.items[event];
		uint32_t first = (uint32_t)account->clauses.count;

		if (event_is_dummy(meta->events.items[event]))
			continue;
		refilter_describe(refilter, account);
		for (uint32_t i = 0; i < clauses; i++) {
			struct drops drops = refilter->drops.items[event * clauses + i];

			account_add_filtered(account,
					     &(struct filtered_record){.clause = first + i,
								       .count = drops.count,
								       .period = drops.period});
			account->total_filtered.count += drops.count;
			account->total_filtered.period += drops.period;
			/* Under --wall, one switch can make two waits. */
			account->kept = excess(account->kept, drops.count);
			account->period = excess(account->period, drops.period);
		}
	}
}

void refilter_destroy(struct refilter *refilter)
{
	filter_destroy(&refilter->filter);
	vec_free(&refilter->drops);
	findings_destroy(&refilter->findings);
	table_destroy(&refilter->comms_tried);
}
