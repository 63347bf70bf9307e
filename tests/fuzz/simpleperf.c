/* The bytes are simpleperf's feature of files, in each of its two layouts. */
#include "base/cleanup.h"
#include "symbols/simpleperf/simpleperf_files.h"
#include "tests/fuzz/targets.h"

void fuzz_simpleperf(const uint8_t *data, size_t size)
{
	scoped(names) struct names names = {.lock = PTHREAD_MUTEX_INITIALIZER};
	struct simpleperf_file file;

	for (int is_protobuf = 0; is_protobuf < 2; is_protobuf++)
		for (struct cursor feature = cursor_over(data, size);
		     simpleperf_file_read(&file, &feature, is_protobuf, &names);)
			simpleperf_file_destroy(&file);
}
