#include "base/cleanup.h"
#include "record/events/spec.h"
#include "tests/fuzz/targets.h"

void fuzz_events(const uint8_t *data, size_t size)
{
	scoped(memory) char *text = xstrndup((const char *)data, size);
	scoped(event_specs) event_specs specs = {};
	struct call_graph call_graph = {};
	uint64_t branches = 0;

	/* A probe would be defined in this machine's kernel. */
	if (strstr(text, "probe:") || strstr(text, "usdt:"))
		event_list_item_length(text);
	else
		sift_error_free(event_specs_parse(&specs, text));
	sift_error_free(call_graph_parse(&call_graph, text));
	sift_error_free(branch_filter_parse(&branches, text));
}
