#include "symbols/go_table.h"

struct go_frame go_table_frame(const struct go_table *table, uint64_t address)
{
	(void)table, (void)address;
	return (struct go_frame){};
}
