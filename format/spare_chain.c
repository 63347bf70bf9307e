#include "format/spare_chain.h"

void spare_chain_stow(struct record_header *header, const struct perf_event_attr *attr)
{
	(void)header, (void)attr;
}
