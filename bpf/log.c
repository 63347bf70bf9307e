#include "bpf/log.h"

#include <bpf/libbpf.h>

_Static_assert(LOG_LEVEL_INFO == LIBBPF_INFO, "the levels are libbpf's");

void loader_log_to(int (*hear)(unsigned int level, const char *format, va_list arguments))
{
	libbpf_set_print(hear);
}
