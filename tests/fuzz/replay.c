/* inputs/TARGET/ holds the seeds of each fuzzer, and all that it ever found. */
#include <fcntl.h>

#include "base/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/check.h"

static void replay(const char *name, fuzz_target *target)
{
	scoped(memory) char *folder = xformat(SOURCE_FOLDER "tests/fuzz/inputs/%s", name);
	scoped(strings) string_vec files = {};
	scoped(fd) int nowhere = open("/dev/null", O_WRONLY);

	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	list_folder(AT_FDCWD, folder, &files);
	cr_assert_gt(files.count, 0);
	vec_each(file, &files) {
		scoped(memory) char *path = xformat("%s/%s", folder, *file);
		size_t size;
		scoped(memory) char *data = read_file(path, &size);

		cr_assert_not_null(data);
		target((const uint8_t *)data, size);
	}
}

#define REPLAY(name)                                                                               \
	Test(fuzz, name##_survives_every_finding, .timeout = 60)                                   \
	{                                                                                          \
		replay(#name, fuzz_##name);                                                        \
	}

REPLAY(reader)
REPLAY(filter)
REPLAY(events)
REPLAY(jit)
REPLAY(unwind)
REPLAY(go)
REPLAY(simpleperf)
REPLAY(lines)
REPLAY(cfi)
REPLAY(probes)
REPLAY(settings)
