#include "record/sample/sieve.h"

#include <errno.h>
#include <time.h>

#include "base/cleanup.h"
#include "record/advice.h"
#include "record/events/tracefs.h"

static struct sift_error *parse_guarded(struct sieve *sieve, const char *own, const char *guard)
{
	scoped(memory) char *both = own ? xformat("%s, %s", guard, own) : xstrdup(guard);
	const size_t own_clauses = sieve->filter.clauses.count;

	filter_destroy(&sieve->filter);
	sieve->filter = (struct filter){};
	TRY(filter_parse(&sieve->filter, both, cgroup_resolve));
	sieve->guards = (uint32_t)(sieve->filter.clauses.count - own_clauses);
	return NULL;
}

static struct sift_error *parse_for_tracepoint(struct sieve *sieve, const struct event_spec *spec)
{
	scoped(fd) int tracefs = -1;
	scoped(memory) char *format = NULL;

	if (spec->tracepoint && filter_text_names_code(spec->filter)) {
		TRY(tracefs_open(&tracefs));
		format = tracefs_read(tracefs, spec->tracepoint, "format");
	}
	TRY(filter_parse_for_tracepoint(&sieve->filter, spec->filter, format ?: ""));
	sieve->engine = sieve->filter.is_late.items[0] ? 0 : DESC_ENGINE_TRACEPOINT;
	return NULL;
}

struct sift_error *sieve_parse(struct sieve *sieve, const struct event_spec *spec,
			       const char *guard)
{
	if (spec->filter && spec->reads_group)
		return error_usage(
			"'%s' has both :S and a filter. Under :S a sample weighs what was counted "
			"since the one before, so the weight of the dropped ones would go to the "
			"next. Record without the filter, and give it to report or script",
			spec->name);
	if (spec->attr.is.type != PERF_TYPE_TRACEPOINT) {
		if (spec->filter)
			TRY(filter_parse(&sieve->filter, spec->filter, cgroup_resolve));
		return guard ? parse_guarded(sieve, spec->filter, guard) : NULL;
	}
	return spec->filter ? parse_for_tracepoint(sieve, spec) : NULL;
}

bool sieve_has_late_clauses(const struct sieve *sieve)
{
	return filter_has_late_clauses(&sieve->filter);
}

uint32_t sieve_engine_flags(const struct sieve *sieve)
{
	uint32_t flags = 0;

	for (size_t i = sieve->guards; i < sieve->filter.clauses.count; i++)
		flags |= sieve->filter.is_late.items[i] ? DESC_ENGINE_USER : sieve->engine;
	return flags;
}

void sieve_tell_fields(const struct sieve *sieve, const struct event_spec *spec,
		       uint64_t added_sample_type, const struct remarks *remarks)
{
	vec_each(term, &sieve->filter.terms) {
		for (const struct sample_field *field = sample_fields; field->name; field++) {
			if (!(field->bit & added_sample_type & (*term)->sample_type))
				continue;
			added_sample_type &= ~field->bit;
			remark(remarks, "the filter's term '%s' adds %s to the samples of '%s'",
			       (*term)->name, field->name, spec->name);
		}
	}
}

/* In the event's group, the twin starts and stops at the same instant as the event. */
static void add_twin(struct sieve *sieve, event_specs *specs, uint32_t index)
{
	struct event_spec *twin = event_specs_add(specs, 0, 0);
	const struct event_spec *spec = &specs->items[index];

	sieve->twin = (uint32_t)specs->count - 1;
	twin->name = xstrdup(spec->name);
	twin->attr = spec->attr;
	twin->attr.is.freq = twin->attr.is.pinned = twin->attr.is.exclusive = 0;
	twin->attr.is.sample_period = twin->attr.is.sample_type = twin->attr.is.read_format = 0;
	twin->leader = spec->leader == NO_LEADER ? index : spec->leader;
}

static struct sift_error *open_in_kernel(struct sieve *sieve, const struct record_options *options,
					 const struct event_spec *spec)
{
	struct kernel_filter_options kernel_options = {
		.cgroup_on_v1 = sieve->filter.fields & FIELD_BIT(FIELD_CGROUP) && cgroups_are_v1(),
		.clock_is_monotonic = options->clock == CLOCK_MONOTONIC,
		.hands_on = spec->unwound_frames != 0,
	};
	scoped(error) struct sift_error *error =
		kernel_filter_load(&sieve->kernel, &sieve->filter, &kernel_options);

	if (!error || error->errnum != EPERM)
		return take(error);
	sift_error_free(error);
	error = kernel_filter_claim(&sieve->kernel, &sieve->filter, &kernel_options);
	if (error && (error->errnum == ENOENT || error->errnum == EACCES))
		return error_new(
			"you may not load BPF programs, and no filter slots are pinned for "
			"you. To have some: %s",
			ADVICE_PIN);
	return take(error);
}

static struct sift_error *check_late_clauses(const struct sieve *sieve,
					     const struct record_options *options,
					     const struct event_spec *spec)
{
	if (filter_misses_stacks(&sieve->filter, &spec->attr.is))
		return error_usage(
			"the filter's 'stack' needs call chains, which '%s' doesn't have. "
			"Record with --call-graph full, or filter by 'sym'",
			spec->name);
	for (size_t i = 0; i < sieve->filter.clauses.count; i++)
		if (sieve->filter.is_late.items[i] && options->engine == ENGINE_BPF &&
		    !options->quiet)
			remark(&options->target.remarks,
			       "BPF can't compare these names, so the recorder runs the clause "
			       "'%s'",
			       sieve->filter.clauses.items[i]);
	return NULL;
}

struct sift_error *sieve_open(struct sieve *sieve, struct record_options *options, uint32_t index,
			      uint32_t cpu_count, bool *told)
{
	size_t cells = cpu_count * sieve->filter.clauses.count;

	if (!sieve->filter.text)
		return NULL;
	TRY(check_late_clauses(sieve, options, &options->events.items[index]));
	sieve->cpu_count = cpu_count;
	sieve->dropped = xcalloc(cells, sizeof(struct drops));
	sieve->reported = xcalloc(cells, sizeof(struct drops));
	if (sieve->engine == DESC_ENGINE_TRACEPOINT) {
		add_twin(sieve, &options->events, index);
		return NULL;
	}
	if (!sieve->filter.steps.count)
		return NULL;
	sieve->engine = DESC_ENGINE_USER;
	if (options->events.items[index].made)
		return NULL;

	scoped(error) struct sift_error *error =
		options->engine == ENGINE_USER
			? NULL
			: open_in_kernel(sieve, options, &options->events.items[index]);

	sieve->engine = sieve->kernel ? DESC_ENGINE_BPF : DESC_ENGINE_USER;
	if (error && options->engine == ENGINE_BPF)
		return error_context(take(error), "can't filter '%s' in BPF",
				     options->events.items[index].name);
	if (error && !*told && !options->quiet)
		remark(&options->target.remarks, "filtering in user space, which costs more: %s",
		       error->message);
	*told |= error != NULL;
	return NULL;
}

struct sift_error *sieve_attach(struct sieve *sieve, const struct event_spec *spec,
				const struct counter *counter)
{
	if (sieve->kernel)
		return kernel_filter_attach(sieve->kernel, counter->fd, counter->id);
	if (sieve->engine == DESC_ENGINE_TRACEPOINT)
		return event_filter_tracepoint(counter->fd, spec->tracepoint,
					       sieve->filter.clauses.items[0]);
	return NULL;
}

static struct drops *cell(const struct sieve *sieve, struct drops *table, uint32_t cpu,
			  uint32_t clause)
{
	return &table[cpu * sieve->filter.clauses.count + clause];
}

bool sieve_keeps(struct sieve *sieve, const struct perf_event_attr *attr,
		 const struct record_header *header, uint32_t cpu, struct tasks *tasks)
{
	sample_decode(&sieve->sample, attr, header);
	return sieve_judge(sieve, &sieve->sample, (struct weighed){cpu, sieve->sample.period},
			   tasks);
}

bool sieve_judge(struct sieve *sieve, const struct sample *sample, struct weighed as,
		 struct tasks *tasks)
{
	struct filter_task task = sieve->filter.fields & tasks->fields
					  ? tasks_describe(tasks, sample)
					  : (struct filter_task){.cgroup = sample->cgroup};
	uint32_t clause = filter_judge(&sieve->filter, sample, &task);

	sieve->undecided += clause == FILTER_UNDECIDED;
	if (!filter_drops(clause))
		return true;
	cell(sieve, sieve->dropped, as.cpu, clause)->count++;
	cell(sieve, sieve->dropped, as.cpu, clause)->period += as.period;
	return false;
}

static void add_counts(const struct counters *counters, uint32_t spec, int64_t sign,
		       int64_t *by_cpu)
{
	struct reading reading;

	vec_each(counter, &counters->all)
		if (counter->spec == spec && counter_read(counters, counter, &reading))
			by_cpu[counter->cpu] += sign * (int64_t)reading.value;
}

/* The twin is read first, so that while both run the difference errs low, and catches up later. */
static void collect_from_twin(struct sieve *sieve, const struct counters *counters, uint32_t index)
{
	const struct perf_event_attr *attr = &counters->specs->items[index].attr.is;
	scoped(memory) int64_t *hits = xcalloc(sieve->cpu_count, sizeof(*hits));

	add_counts(counters, sieve->twin, 1, hits);
	add_counts(counters, index, -1, hits);
	for (uint32_t cpu = 0; cpu < sieve->cpu_count; cpu++) {
		struct drops *drops = cell(sieve, sieve->dropped, cpu, 0);

		drops->period = MAX(drops->period, (uint64_t)MAX(hits[cpu], 0));
		drops->count = drops->period / (attr->freq ? 1 : MAX(attr->sample_period, 1));
	}
}

void sieve_collect(struct sieve *sieve, const struct counters *counters, uint32_t index)
{
	if (sieve->engine == DESC_ENGINE_TRACEPOINT)
		collect_from_twin(sieve, counters, index);
	for (uint32_t cpu = 0; sieve->kernel && cpu < sieve->cpu_count; cpu++)
		for (uint32_t clause = 0; clause < sieve->filter.clauses.count; clause++)
			*cell(sieve, sieve->dropped, cpu, clause) =
				kernel_filter_drops(sieve->kernel, cpu, clause);
}

void sieve_report(struct sieve *sieve, struct filtered_record record, enum encoding encoding,
		  struct account *account, struct bytes *out)
{
	for (record.cpu = 0; record.cpu < sieve->cpu_count; record.cpu++) {
		for (uint32_t clause = sieve->guards; clause < sieve->filter.clauses.count;
		     clause++) {
			struct drops now = *cell(sieve, sieve->dropped, record.cpu, clause);
			struct drops *before = cell(sieve, sieve->reported, record.cpu, clause);

			if (now.count == before->count)
				continue;
			record.clause = clause - sieve->guards;
			record.count = now.count - before->count;
			record.period = now.period - before->period;
			*before = now;
			extension_add_filtered(out, encoding, &record);
			account_add_filtered(account, &record);
		}
	}
}

void sieve_report_late(struct sieve *sieve, struct filtered_record drops, enum encoding encoding,
		       struct account *account, struct bytes *out)
{
	if (drops.clause == FILTER_UNDECIDED) {
		sieve->undecided += drops.count;
		return;
	}
	drops.clause -= sieve->guards;
	extension_add_filtered(out, encoding, &drops);
	account_add_filtered(account, &drops);
	account->kept -= drops.count;
}

struct drops sieve_foreign(const struct sieve *sieve)
{
	struct drops sum = {};

	for (uint32_t cpu = 0; cpu < sieve->cpu_count; cpu++) {
		for (uint32_t clause = 0; clause < sieve->guards; clause++) {
			sum.count += cell(sieve, sieve->dropped, cpu, clause)->count;
			sum.period += cell(sieve, sieve->dropped, cpu, clause)->period;
		}
	}
	return sum;
}

void sieve_destroy(struct sieve *sieve)
{
	kernel_filter_close(sieve->kernel);
	filter_destroy(&sieve->filter);
	findings_destroy(&sieve->findings);
	free(sieve->dropped);
	free(sieve->reported);
}
