#include "base/cleanup.h"
#include "filter/findings.h"
#include "tests/fuzz/targets.h"

static struct sift_error *resolve(const char *path, uint64_t *id)
{
	*id = strlen(path);
	return *id % 2 ? NULL : error_new("there is no cgroup '%s'", path);
}

static void run_filter(const struct filter *filter, size_t size)
{
	const struct sample sample = {.ip = size, .period = 1};
	const struct filter_task task = {.comm = "sh"};
	scoped(memory) bool *matched = xcalloc(filter->patterns.count + 1, sizeof(*matched));
	scoped(findings) struct findings findings = {};

	for (uint32_t i = 0; i < filter->patterns.count; i++)
		matched[i] = findings_try(&findings, filter, i, &(struct spellings){{"main"}});
	findings_tell(&findings, filter, NULL, &(struct remarks){});

	const uint32_t early = filter_judge(filter, &sample, &task);
	const uint32_t late = filter_judge_late(filter, &sample, &task, matched, 0);

	if (early != FILTER_KEPT &&
	    (early >= filter->clauses.count || filter->is_late.items[early]))
		abort();
	if (late != FILTER_KEPT && (late >= filter->clauses.count || !filter->is_late.items[late]))
		abort();
}

void fuzz_filter(const uint8_t *data, size_t size)
{
	scoped(memory) char *text = xstrndup((const char *)data, size);
	scoped(filter) struct filter filter = {};
	scoped(filter) struct filter of_tracepoint = {};

	if (succeeded(filter_parse(&filter, text, resolve)))
		run_filter(&filter, size);
	if (succeeded(filter_parse_for_tracepoint(&of_tracepoint, text, "field:char dso[8];")))
		run_filter(&of_tracepoint, size);
}
