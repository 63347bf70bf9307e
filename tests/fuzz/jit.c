#include "symbols/jit/jit.h"

#include "base/cleanup.h"
#include "tests/fuzz/targets.h"

static void look_up_all(const struct jit *jit, uint64_t time)
{
	vec_each(code, &jit->code) {
		const struct jit_code *found = jit_find(jit, code->symbol.start, time);

		if (found && !strlen(found->symbol.mangled))
			abort();
		/* It reads the bytes of all the code there. */
		if (found && found->bytes && !jit_is_ambiguous(jit, found, 0) &&
		    jit_is_ambiguous(jit, found, jit_code_tag(found)))
			abort();
	}
}

void fuzz_jit(const uint8_t *data, size_t size)
{
	scoped(memory) char *text = xstrndup((const char *)data, size);
	scoped(jit) struct jit jit = {};

	jit_parse_map(&jit, text);
	look_up_all(&jit, size);
	jit_parse_dump(&jit, data, size);
	look_up_all(&jit, size);
}
