/* What people type: a .perfconfig, sort keys, build ids, and a tracepoint's filter with its format.
 */
#include "base/cleanup.h"
#include "cli/config.h"
#include "filter/filter.h"
#include "report/export/stamps.h"
#include "report/views/table/table.h"
#include "tests/fuzz/targets.h"

void fuzz_settings(const uint8_t *data, size_t size)
{
	scoped(memory) char *text = xstrndup((const char *)data, size);
	const struct layout_request request = {text, size % 2 ? text + strlen(text) / 2 : NULL,
					       "sym"};
	scoped(layout) struct table_layout layout = {};
	scoped(memory) sort_key_vec keys = {};
	scoped(config) struct config config = {};
	scoped(known_ids) known_id_vec ids = {};
	struct graph_options graph = {};

	config_add_text(&config, text, "file");
	sift_error_free(layout_parse(&layout, &keys, &request, NULL));
	sift_error_free(layout_check_spelling(&layout));
	sift_error_free(graph_options_parse(&graph, text));
	sift_error_free(known_ids_parse(&ids, text));
	sift_error_free(filter_explain_refusal(text, text));
}
