#include "filter/filter.h"
#include "base/cleanup.h"
#include "tests/fuzz/targets.h"

static struct sift_error *resolve(const char *path, uint64_t *id)
{
	*id = strlen(path);
	return *id % 2 ? NULL : error_new("there is no cgroup '%s'", path);
}

void fuzz_filter(const uint8_t *data, size_t size)
{
	scoped(memory) char *text = xstrndup((const char *)data, size);
	scoped(filter) struct filter filter = {};

	if (!succeeded(filter_parse(&filter, text, resolve)))
		return;

	uint32_t clause = filter_judge(&filter, &(struct sample){.ip = size, .period = 1},
				       &(struct filter_task){.comm = "sh"});

	if (clause != FILTER_KEPT && clause >= filter.clauses.count)
		abort();
}
