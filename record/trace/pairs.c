#include "record/trace/pairs.h"

static void add_tally(struct trace *trace, const struct call *call, uint16_t detail)
{
	const uint64_t duration_ns = call->end_ns - call->start_ns;
	const unsigned __int128 square = (unsigned __int128)duration_ns * duration_ns;
	const struct tally_key key = {trace->options->grouping == GROUP_BY_THREAD ? call->tid : 0,
				      call->code, .detail = detail};
	struct call_tally tally = {1,
				   call_errno(call) != 0,
				   duration_ns,
				   duration_ns,
				   duration_ns,
				   (uint64_t)square,
				   (uint64_t)(square >> 64),
				   call->end_ns};

	memcpy(tally.comm, call->comm, sizeof(tally.comm));
	call_summary_add(&trace->summary, &key, &tally);
}

static bool is_wanted(const struct trace *trace, const struct call *call)
{
	const struct trace_options *options = trace->options;

	return trace->syscalls->rules[rule_index(call->code)].wanted &&
	       (!options->failures_only || call_errno(call)) &&
	       call->end_ns - call->start_ns >= options->min_duration_ns;
}

void pair_take(struct trace *trace, const struct sighting *entry, const struct sighting *exit)
{
	const struct trace_options *options = trace->options;
	const struct sighting *last = exit ?: entry;
	struct call call = {entry->code,
			    entry->time,
			    MAX(last->time, entry->time),
			    .result = exit ? (int64_t)exit->values[0] : 0,
			    .pid = entry->pid,
			    .tid = entry->tid,
			    .returned = exit != NULL};

	memcpy(call.arguments, entry->values, sizeof(call.arguments));
	memcpy(call.comm, last->comm->raw, strnlen(last->comm->raw, sizeof(call.comm)));
	if (!is_wanted(trace, &call)) {
		trace->besides.filtered++;
		return;
	}
	if (options->lines)
		line_print(&trace->lines, &call, entry->stack);
	if (!options->summary || !exit)
		return;
	add_tally(trace, &call, 0);
	if (options->errno_summary && call_errno(&call))
		add_tally(trace, &call, (uint16_t)call_errno(&call));
	if (options->percentiles)
		add_tally(trace, &call, DETAIL_BUCKET | bucket_of(call.end_ns - call.start_ns));
}
