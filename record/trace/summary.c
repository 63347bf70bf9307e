#include "record/trace/summary.h"

#include <math.h>

#include "base/text.h"

static struct call_group *group_of(struct call_summary *summary, uint64_t id)
{
	if (table_get(&summary->by_id, id) == TABLE_NONE) {
		table_add(&summary->by_id, id, (uint32_t)summary->groups.count);
		vec_push(&summary->groups, (struct call_group){.id = id});
	}
	return &summary->groups.items[table_get(&summary->by_id, id)];
}

/* By name, so that a call has one row whichever interface it came through. */
static struct call_sum *sum_of(struct call_group *group, const char *name)
{
	vec_each(sum, &group->sums)
		if (equal(sum->name, name))
			return sum;
	vec_push(&group->sums, (struct call_sum){.min_ns = UINT64_MAX});
	snprintf(vec_last(&group->sums).name, sizeof(vec_last(&group->sums).name), "%s", name);
	return &vec_last(&group->sums);
}

static void add_detail(struct call_sum *sum, struct detail more)
{
	vec_each(known, &sum->details) {
		if (known->detail == more.detail) {
			known->calls += more.calls;
			return;
		}
	}
	vec_push(&sum->details, more);
}

void call_summary_add(struct call_summary *summary, const struct tally_key *key,
		      const struct call_tally *tally)
{
	if (!tally->calls)
		return;

	struct call_group *group = group_of(summary, key->group);
	struct call_sum *sum = sum_of(group, syscalls_name(summary->syscalls, key->code));

	if (tally->last_ns > group->named_ns) {
		group->named_ns = tally->last_ns;
		memcpy(group->comm, tally->comm, sizeof(tally->comm));
	}
	if (key->detail) {
		add_detail(sum, (struct detail){key->detail, tally->calls});
		return;
	}
	summary->calls += tally->calls;
	group->calls += tally->calls;
	sum->calls += tally->calls;
	sum->errors += tally->errors;
	sum->total_ns += tally->total_ns;
	sum->min_ns = MIN(sum->min_ns, tally->min_ns);
	sum->max_ns = MAX(sum->max_ns, tally->max_ns);
	sum->squares +=
		ldexpl((long double)tally->squares_high, 64) + (long double)tally->squares_low;
}

double call_sum_deviation(const struct call_sum *sum)
{
	long double calls = (long double)sum->calls, mean = (long double)sum->total_ns / calls;

	if (sum->calls < 2 || !sum->total_ns)
		return 0;
	return (double)(100 *
			sqrtl(fmaxl(sum->squares - calls * mean * mean, 0) / (calls - 1) / calls) /
			mean);
}

uint64_t call_sum_percentile_ns(const struct call_sum *sum, uint32_t percent)
{
	uint64_t rank = (sum->calls * percent + 99) / 100, seen = 0;

	vec_each(detail, &sum->details) {
		seen += detail->detail & DETAIL_BUCKET ? detail->calls : 0;
		if (seen < rank)
			continue;

		uint32_t bucket = detail->detail - DETAIL_BUCKET,
			 shift = MAX(bucket >> BUCKET_BITS, 1) - 1;
		uint64_t middle =
			((uint64_t)(bucket - (shift << BUCKET_BITS)) << shift) + BIT(shift) / 2;

		return MIN(MAX(middle, sum->min_ns), sum->max_ns);
	}
	return sum->max_ns;
}

COMPARISON(by_detail, struct detail)
{
	return COMPARE(a->detail, b->detail);
}

COMPARISON(longest_first, struct call_sum)
{
	return COMPARE(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

/* As in perf, the busiest comes last, where a terminal still shows it. */
COMPARISON(busiest_last, struct call_group)
{
	return COMPARE(a->calls, b->calls) ?: COMPARE(a->id, b->id);
}

void call_summary_sort(struct call_summary *summary)
{
	table_destroy(&summary->by_id);
	vec_sort(&summary->groups, busiest_last);
	vec_each(group, &summary->groups) {
		vec_sort(&group->sums, longest_first);
		vec_each(sum, &group->sums)
			vec_sort(&sum->details, by_detail);
	}
}

void call_summary_destroy(struct call_summary *summary)
{
	vec_each(group, &summary->groups) {
		vec_each(sum, &group->sums)
			vec_free(&sum->details);
		vec_free(&group->sums);
	}
	vec_free(&summary->groups);
	table_destroy(&summary->by_id);
	*summary = (struct call_summary){summary->options, summary->syscalls};
}
