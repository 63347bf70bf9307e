/* The summary as perf's tables, or as JSON. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "record/trace/summary.h"

static double in_ms(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static char *name_of(const struct call_summary *summary, const struct call_group *group,
		     const cgroup_vec *cgroups)
{
	if (summary->options->grouping == GROUP_BY_TOTAL)
		return xstrdup("total");
	if (summary->options->grouping == GROUP_BY_THREAD)
		return xformat("%s (%" PRIu64 ")", group->comm, group->id);
	vec_each(cgroup, cgroups)
		if (cgroup->id == group->id)
			return xstrdup(cgroup->name);
	return xformat("id:%" PRIu64, group->id);
}

static void print_table(const struct call_summary *summary, const struct call_group *group,
			const char *name, struct out *out)
{
	bool percentiles = summary->options->percentiles;
	char buffer[16];

	out_str(out, summary->options->grouping == GROUP_BY_CGROUP ? " cgroup " : " ");
	out_safe_str(out, name);
	out_printf(out, ", %" PRIu64 " events", group->calls);
	if (summary->options->grouping == GROUP_BY_THREAD)
		out_printf(out, ", %.1f%%", percent_of(group->calls, summary->calls));
	out_printf(out,
		   "\n\n   syscall            calls  errors  total       min       avg       max   "
		   "    stddev%s\n"
		   "                                     (msec)    (msec)    (msec)    (msec)      "
		   "  (%%)%s\n"
		   "   --------------- --------  ------ -------- --------- --------- ---------     "
		   "------%s\n",
		   percentiles ? "       p50       p99" : "",
		   percentiles ? "    (msec)    (msec)" : "",
		   percentiles ? " --------- ---------" : "");
	vec_each(sum, &group->sums) {
		out_printf(out,
			   "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%",
			   sum->name, sum->calls, sum->errors, in_ms(sum->total_ns),
			   in_ms(sum->min_ns), in_ms(sum->total_ns) / (double)sum->calls,
			   in_ms(sum->max_ns), call_sum_deviation(sum));
		if (percentiles)
			out_printf(out, " %9.3f %9.3f", in_ms(call_sum_percentile_ns(sum, 50)),
				   in_ms(call_sum_percentile_ns(sum, 99)));
		out_char(out, '\n');
		vec_each(detail, &sum->details)
			if (!(detail->detail & DETAIL_BUCKET))
				out_printf(out, "\t\t\t\t%s: %" PRIu64 "\n",
					   errno_name((int)detail->detail, buffer), detail->calls);
	}
	out_str(out, "\n\n");
}

static void print_json_sum(const struct trace_options *options, const struct call_sum *sum,
			   struct json *json)
{
	char buffer[16];

	json_object(json, NULL);
	json_string(json, "name", sum->name);
	json_u64(json, "calls", sum->calls);
	json_u64(json, "errors", sum->errors);
	json_u64(json, "total_ns", sum->total_ns);
	json_u64(json, "min_ns", sum->min_ns);
	json_u64(json, "max_ns", sum->max_ns);
	json_percent(json, "stddev_percent", call_sum_deviation(sum));
	if (options->percentiles) {
		json_u64(json, "p50_ns", call_sum_percentile_ns(sum, 50));
		json_u64(json, "p99_ns", call_sum_percentile_ns(sum, 99));
	}
	if (options->errno_summary) {
		json_object(json, "errnos");
		vec_each(detail, &sum->details)
			if (!(detail->detail & DETAIL_BUCKET))
				json_u64(json, errno_name((int)detail->detail, buffer),
					 detail->calls);
		json_end_object(json);
	}
	json_end_object(json);
}

static void print_json(const struct call_summary *summary, const cgroup_vec *cgroups,
		       struct call_ledger ledger, struct json *json)
{
	json_object(json, NULL);
	json_array(json, "groups");
	vec_each(group, &summary->groups) {
		scoped(memory) char *name = name_of(summary, group, cgroups);

		json_object(json, NULL);
		json_string(json, "name", name);
		if (summary->options->grouping == GROUP_BY_THREAD) {
			json_string(json, "comm", group->comm);
			json_u64(json, "tid", group->id);
		}
		json_array(json, "syscalls");
		vec_each(sum, &group->sums)
			print_json_sum(summary->options, sum, json);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, "filtered", ledger.filtered);
	json_u64(json, "lost", ledger.lost);
	json_end_object(json);
	json_end_line(json);
}

void call_summary_print(struct call_summary *summary, struct call_ledger ledger, struct out *out)
{
	scoped(cgroup_root) struct cgroup_root root = {};
	scoped(cgroups) cgroup_vec cgroups = {};

	if (summary->options->grouping == GROUP_BY_CGROUP && succeeded(cgroup_root_find(&root)))
		cgroup_list(&root, &cgroups);
	call_summary_sort(summary);
	if (summary->options->json) {
		print_json(summary, &cgroups, ledger, &(struct json){out});
		return;
	}
	out_str(out, "\n Summary of events:\n\n");
	vec_each(group, &summary->groups) {
		scoped(memory) char *name = name_of(summary, group, &cgroups);

		print_table(summary, group, name, out);
	}
	if (ledger.lost)
		out_printf(out, " %" PRIu64 " calls were lost, and are in no table.\n\n",
			   ledger.lost);
}
