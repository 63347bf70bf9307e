#include "record/host/host.h"
#include "tests/support/check.h"

Test(header_features, those_of_this_machine_survive_the_other_byte_order)
{
	scoped(memory) struct meta *meta = xnew(struct meta);

	host_describe(meta, (char *const[]){"perfsift", NULL}, CLOCK_MONOTONIC);
	cr_assert(meta->has_feature[FEATURE_NRCPUS]);
	for (unsigned int feature = 0; feature < FEATURE_END; feature++) {
		const struct bytes *native = &meta->features[feature];
		scoped(bytes) struct bytes copy = {};

		if (!native->size || !feature_kind(feature)->layout)
			continue;

		const struct feature_kind *kind = feature_kind(feature);

		bytes_add(&copy, native->data, native->size);
		cr_expect_eq(layout_walk(kind->layout, copy.data, copy.size, SWAP_TO_FOREIGN),
			     (ssize_t)copy.size, "%s", kind->name);
		cr_expect_eq(layout_walk(kind->layout, copy.data, copy.size, SWAP_TO_NATIVE),
			     (ssize_t)copy.size, "%s", kind->name);
		cr_expect_arr_eq(copy.data, native->data, copy.size, "%s", kind->name);
	}
	meta_destroy(meta);
}
