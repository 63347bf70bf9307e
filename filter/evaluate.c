/* The user-space engine. */
#include "filter/filter.h"

void filter_comm_words(const char *comm, __u64 words[2])
{
	words[0] = words[1] = 0;
	memcpy(words, comm, strnlen(comm, 2 * sizeof(*words) - 1));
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

	uint32_t verdict = filter_run(filter->steps.items, (uint32_t)filter->steps.count, fields);

	return verdict == VERDICT_KEEP ? FILTER_KEPT : verdict - VERDICT_DROP;
}
