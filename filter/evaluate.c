/* The user-space engine. */
#include "filter/filter.h"
#include "format/waits.h"

/* A task's name as the two words that the table compares. */
static void filter_comm_words(const char *comm, __u64 words[2])
{
	words[0] = words[1] = 0;
	memcpy(words, comm, strnlen(comm, 2 * sizeof(*words) - 1));
}

/* What the steps read, and what of that could be anything. */
struct evidence {
	__u64 fields[FIELD_COUNT];
	uint32_t unknown_fields;
	const struct pattern *patterns;
	const bool *matched;
	uint32_t open_kinds;
};

static bool may_go(const struct evidence *evidence, const struct filter_step *step, int holds)
{
	if (step->field < FIELD_COUNT)
		return evidence->unknown_fields & FIELD_BIT(step->field) ||
		       filter_step_holds(step, evidence->fields[step->field]) == holds;

	const uint32_t pattern = step->field - FIELD_COUNT;

	return evidence->matched[pattern] == holds ||
	       (holds && evidence->open_kinds & KIND_BIT(evidence->patterns[pattern].term->kind));
}

/* Takes both ways out of each step that reads what is unknown. Steps only lead forward. */
static uint32_t judge_in_doubt(const filter_steps *steps, const struct evidence *evidence)
{
	bool reached[FILTER_MAX_STEPS], may_keep = false, may_drop = false;
	uint32_t clause = 0;

	memset(reached, 0, steps->count);
	reached[0] = true;
	for (size_t at = 0; at < steps->count; at++) {
		const struct filter_step *step = &steps->items[at];
		const uint16_t ways[] = {step->if_false, step->if_true};

		for (int holds = 0; reached[at] && holds < 2; holds++) {
			if (!may_go(evidence, step, holds))
				continue;
			if (ways[holds] < FILTER_MAX_STEPS) {
				reached[ways[holds]] = true;
			} else if (ways[holds] == VERDICT_KEEP) {
				may_keep = true;
			} else {
				may_drop = true;
				clause = MAX(clause, (uint32_t)ways[holds] - VERDICT_DROP);
			}
		}
	}
	return !may_keep ? clause : may_drop ? FILTER_UNDECIDED : FILTER_KEPT;
}

static inline void gather(struct evidence *evidence, uint32_t wanted, const struct sample *sample,
			  const struct filter_task *task)
{
	*evidence = (struct evidence){.unknown_fields = task->unknown,
				      .fields = {
					      [FIELD_IP] = sample->ip,
					      [FIELD_ID] = sample->id,
					      [FIELD_PID] = sample->pid,
					      [FIELD_TID] = sample->tid,
					      [FIELD_CPU] = sample->cpu,
					      [FIELD_TIME] = sample->time,
					      [FIELD_ADDR] = sample->addr,
					      [FIELD_PERIOD] = sample_single_period(sample),
					      [FIELD_TRANSACTION] = sample->transaction,
					      [FIELD_WEIGHT] = sample->weight |
							       (uint64_t)sample->weight2 << 32 |
							       (uint64_t)sample->weight3 << 48,
					      [FIELD_PHYS_ADDR] = sample->phys_addr,
					      [FIELD_CODE_PAGE_SIZE] = sample->code_page_size,
					      [FIELD_DATA_PAGE_SIZE] = sample->data_page_size,
					      [FIELD_DATA_SRC] = sample->data_src,
					      [FIELD_SNOOP] = filter_snoop(sample->data_src),
					      [FIELD_CGROUP] = task->cgroup,
					      [FIELD_UID] = task->uid,
					      [FIELD_GID] = task->gid,
				      }};
	if (wanted & FIELD_BIT(FIELD_COMM_HEAD))
		filter_comm_words(task->comm ?: "", &evidence->fields[FIELD_COMM_HEAD]);
}

uint32_t filter_judge(const struct filter *filter, const struct sample *sample,
		      const struct filter_task *task)
{
	struct evidence evidence;

	if (!filter->steps.count)
		return FILTER_KEPT;
	gather(&evidence, filter->fields, sample, task);
	if (unlikely(filter->fields & task->unknown))
		return judge_in_doubt(&filter->steps, &evidence);

	uint32_t verdict =
		filter_run(filter->steps.items, (uint32_t)filter->steps.count, evidence.fields);

	return verdict == VERDICT_KEEP ? FILTER_KEPT : verdict - VERDICT_DROP;
}

uint32_t filter_judge_late(const struct filter *filter, const struct sample *sample,
			   const struct filter_task *task, const bool *matched, uint32_t open_kinds)
{
	struct evidence evidence;

	if (!filter_has_late_clauses(filter))
		return FILTER_KEPT;
	gather(&evidence, filter->late_fields, sample, task);
	evidence.patterns = filter->patterns.items;
	evidence.matched = matched;
	evidence.open_kinds = open_kinds;
	return judge_in_doubt(&filter->late_steps, &evidence);
}

bool filter_misses_stacks(const struct filter *filter, const struct perf_event_attr *attr)
{
	const uint64_t dump = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER;

	return filter->late_kinds & KIND_BIT(TERM_STACK) &&
	       !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) && (attr->sample_type & dump) != dump;
}
