#include "report/views/thread_counts.h"

#include "base/cleanup.h"

#define LEAST_WIDTH 12

struct thread_count {
	uint32_t pid, tid, event;
	uint64_t value;
};

/* There is a record for each CPU. One of a group has the count of its members first, the leader's
 * next. */
void thread_counts_add(struct thread_counts *counts, const struct record *record)
{
	if (record->header->type != RECORD_READ || !record->event || event_is_dummy(record->event))
		return;

	const struct thread_record *read = record_as(thread, record->header);
	const uint64_t format = record->event->attr.is.read_format;
	struct cursor values = cursor_over(read + 1, read->header.size - sizeof(*read));

	if (format & PERF_FORMAT_GROUP)
		cursor_array(&values,
			     1 + count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						      PERF_FORMAT_TOTAL_TIME_RUNNING)),
			     sizeof(uint64_t));
	vec_push(&counts->all, (struct thread_count){read->pid, read->tid, record->event->index,
						     cursor_u64(&values)});
}

COMPARISON(by_thread, struct thread_count)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

static int width_of(const struct event *event)
{
	return (int)MAX(strlen(event->name), LEAST_WIDTH);
}

void thread_counts_print(struct thread_counts *counts, const struct meta *meta, struct out *out)
{
	scoped(memory) uint64_t *sums = xcalloc(meta->events.count, sizeof(*sums));

	vec_sort(&counts->all, by_thread);
	out_printf(out, "# %7s  %7s", "PID", "TID");
	vec_each(event, &meta->events) {
		if (event_is_dummy(*event))
			continue;
		out_repeat(out, ' ', 2 + width_of(*event) - (ptrdiff_t)strlen((*event)->name));
		out_safe_str(out, (*event)->name);
	}
	out_char(out, '\n');
	vec_each(count, &counts->all) {
		sums[count->event] += count->value;
		if (count != &vec_last(&counts->all) && by_thread(count, count + 1) == 0)
			continue;
		out_printf(out, "  %7d  %7d", (int32_t)count->pid, (int32_t)count->tid);
		vec_each(event, &meta->events)
			if (!event_is_dummy(*event))
				out_u64(out, sums[(*event)->index], 2 + width_of(*event));
		out_char(out, '\n');
		memset(sums, 0, meta->events.count * sizeof(*sums));
	}
}

void thread_counts_destroy(struct thread_counts *counts)
{
	vec_free(&counts->all);
}
