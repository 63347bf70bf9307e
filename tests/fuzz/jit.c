#include "report/symbols/jit.h"

#include "base/cleanup.h"
#include "tests/fuzz/targets.h"

static void look_up_all(struct jit *jit)
{
	vec_each(code, &jit->code) {
		const struct jit_code *found = jit_find(jit, code->symbol.start);

		if (found && !strlen(found->symbol.mangled))
			abort();
	}
}

void fuzz_jit(const uint8_t *data, size_t size)
{
	scoped(memory) char *text = xstrndup((const char *)data, size);
	scoped(jit) struct jit jit = {.time = size};

	jit_parse_map(&jit, text);
	look_up_all(&jit);
	jit_parse_dump(&jit, data, size);
	look_up_all(&jit);
}
