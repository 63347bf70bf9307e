/* The user-space engine. */
#include "filter/filter.h"

void filter_comm_words(const char *comm, __u64 words[2])
{
	words[0] = words[1] = 0;
	memcpy(words, comm, strnlen(comm, 2 * sizeof(*words) - 1));
}

/* Takes both ways out of each step that reads an unknown field. Steps only lead forward. */
static uint32_t judge_in_doubt(const struct filter *filter, const __u64 fields[FIELD_COUNT],
			       uint32_t unknown)
{
	bool reached[FILTER_MAX_STEPS] = {true}, may_keep = false, may_drop = false;
	uint32_t clause = 0;

	for (size_t at = 0; at < filter->steps.count; at++) {
		const struct filter_step *step = &filter->steps.items[at];
		const uint16_t ways[] = {step->if_false, step->if_true};

		for (int holds = 0; reached[at] && holds < 2; holds++) {
			if (!(unknown & FIELD_BIT(step->field)) &&
			    filter_step_holds(step, fields[step->field]) != holds)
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

uint32_t filter_judge(const struct filter *filter, const struct sample *sample,
		      const struct filter_task *task)
{
	__u64 fields[FIELD_COUNT] = {
		[FIELD_IP] = sample->ip,
		[FIELD_ID] = sample->id,
		[FIELD_PID] = sample->pid,
		[FIELD_TID] = sample->tid,
		[FIELD_CPU] = sample->cpu,
		[FIELD_TIME] = sample->time,
		[FIELD_ADDR] = sample->addr,
		[FIELD_PERIOD] = sample->period,
		[FIELD_TRANSACTION] = sample->transaction,
		[FIELD_WEIGHT] = sample->weight | (uint64_t)sample->weight2 << 32 |
				 (uint64_t)sample->weight3 << 48,
		[FIELD_PHYS_ADDR] = sample->phys_addr,
		[FIELD_CODE_PAGE_SIZE] = sample->code_page_size,
		[FIELD_DATA_PAGE_SIZE] = sample->data_page_size,
		[FIELD_DATA_SRC] = sample->data_src,
		[FIELD_SNOOP] = filter_snoop(sample->data_src),
		[FIELD_CGROUP] = task->cgroup,
		[FIELD_UID] = task->uid,
		[FIELD_GID] = task->gid,
	};

	if (filter->fields & FIELD_BIT(FIELD_COMM_HEAD))
		filter_comm_words(task->comm ?: "", &fields[FIELD_COMM_HEAD]);
	if (unlikely(filter->fields & task->unknown))
		return judge_in_doubt(filter, fields, task->unknown);

	uint32_t verdict = filter_run(filter->steps.items, (uint32_t)filter->steps.count, fields);

	return verdict == VERDICT_KEEP ? FILTER_KEPT : verdict - VERDICT_DROP;
}
