/* An ELF file, through the search for functions and markers; and a marker's arguments by
 * themselves. */
#include "base/cleanup.h"
#include "base/file.h"
#include "record/events/probes/probe.h"
#include "symbols/elf/entry_points.h"
#include "tests/fuzz/targets.h"

void fuzz_probes(const uint8_t *data, size_t size)
{
	scoped(fd) int fd = open_temporary();
	scoped(memory) char *path = xformat("/proc/self/fd/%d", fd);
	scoped(memory) char *text = xstrndup((const char *)data, size);
	scoped(entry_points) struct entry_points points = {};
	scoped(strings) string_vec fetches = {};

	if (write_all(fd, data, size))
		abort();
	probe_translate_arguments(text, &fetches);
	sift_error_free(entry_points_read(&points, path));
	vec_each(marker, &points.markers)
		probe_translate_arguments(marker->arguments, &fetches);
}
