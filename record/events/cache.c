#include "record/events/cache.h"

#include <strings.h>

#include "base/text.h"
#include "format/attr.h"

#define SPELLINGS 5

static const char *const kinds[CACHE_KINDS][SPELLINGS] = {
	{"L1-dcache", "l1-data", "l1-d", "l1d"},
	{"L1-icache", "l1-instruction", "l1-i", "l1i"},
	{"LLC", "L2"},
	{"dTLB", "d-tlb", "data-tlb"},
	{"iTLB", "i-tlb", "instruction-tlb"},
	{"branch", "bpu", "btb", "bpc"},
	{"node"},
};

static const char *const operations[CACHE_OPERATIONS][SPELLINGS] = {
	{"load", "loads", "read"},
	{"store", "stores", "write"},
	{"prefetch", "prefetches", "speculative-read", "speculative-load"},
};

static const char *const results[][SPELLINGS] = {
	{"refs", "reference", "ops", "access"},
	{"misses", "miss"},
};

/* The row that has the word at *text, which is advanced past it and its dash; or -1. */
static int take_word(const char **text, const char *const (*rows)[SPELLINGS], int row_count)
{
	for (int row = 0; row < row_count; row++) {
		for (int i = 0; i < SPELLINGS && rows[row][i]; i++) {
			size_t length = strlen(rows[row][i]);

			if (strncasecmp(*text, rows[row][i], length) != 0 ||
			    ((*text)[length] && (*text)[length] != '-'))
				continue;
			*text += length + ((*text)[length] == '-');
			return row;
		}
	}
	return -1;
}

bool cache_event_parse(const char *name, uint64_t *config)
{
	int kind = take_word(&name, kinds, CACHE_KINDS);
	int operation = take_word(&name, operations, CACHE_OPERATIONS);
	int result = take_word(&name, results, ARRAY_SIZE(results));

	operation = MAX(operation, 0);
	*config = (uint64_t)(kind | operation << 8 | MAX(result, 0) << 16);
	return kind >= 0 && !*name && cache_kinds[kind].operations & BIT(operation);
}
