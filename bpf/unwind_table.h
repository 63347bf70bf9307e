/*
 * An unwind table says, for each instruction of one file, how to get from its frame to the
 * caller's. It knows only the three registers that nearly all rules need: the stack pointer, the
 * frame pointer and the return address. The BPF program and the tests both read it with the
 * function here.
 *
 * It is an array of cells: a head, an index, the rows, and the distinct rules.
 */
#pragma once

#include <linux/types.h>

enum table_rule_flags {
	/* With none of these three, the rule can't be put in a table, and the recorder must unwind.
	 */
	RULE_FROM_SP = 1 << 0, /* the base is the stack pointer */
	RULE_FROM_FP = 1 << 1, /* or the frame pointer */
	RULE_OUTERMOST = 1 << 2,

	RULE_LOADS_CFA = 1 << 3,  /* the CFA is the word at base + cfa_offset, plus cfa_addend */
	RULE_SAVES_FP = 1 << 4,	  /* at CFA + fp_offset; without this it is unchanged */
	RULE_SAVES_RA = 1 << 5,	  /* at CFA + ra_offset; without this it is in the link register */
	RULE_FP_BY_BASE = 1 << 6, /* these two offsets are from the base instead */
	RULE_RA_BY_BASE = 1 << 7,
	RULE_FP_IS_SUM = 1 << 8, /* that address is the frame pointer itself, as in Go on arm64 */
	/* The "return address" is where a signal came. arm64 has the link register after the frame
	 * pointer. */
	RULE_SIGNAL = 1 << 9,
	RULE_GUESS = 1 << 10, /* nothing says that the code keeps a frame pointer */
};

/* The CFA, which becomes the caller's stack pointer, is base + cfa_offset. */
struct table_rule {
	__s32 cfa_offset, fp_offset, ra_offset;
	__u16 cfa_addend, flags;
};

/* On every architecture it points at the caller's frame pointer, with the return address after. */
#define RULE_OF_FRAME_POINTER(more_flags)                                                          \
	((struct table_rule){.cfa_offset = 16,                                                     \
			     .fp_offset = -16,                                                     \
			     .ra_offset = -8,                                                      \
			     .flags =                                                              \
				     RULE_FROM_FP | RULE_SAVES_FP | RULE_SAVES_RA | (more_flags)})

/* It holds up to the next. The first has offset 0, and no two have the same. */
struct table_row {
	__u32 offset; /* in the file */
	__u32 rule_cell;
};

#define TABLE_SPAN_BITS 10

struct table_head {
	/* The index starts in cell 1. It has an entry for each span of the file and one more: the
	 * row that holds at its start. The last row holds for all that lies beyond the spans. */
	__u32 spans;
	__u32 first_row_cell;
};

union table_cell {
	struct table_head head;
	__u32 index[4];
	struct table_row rows[2];
	struct table_rule rule;
};

#define TABLE_INLINED static inline __attribute__((always_inline))

/* NULL beyond the table. */
typedef const union table_cell *table_reader(void *table, __u32 cell);

TABLE_INLINED __u32 table_row_at_span(void *table, table_reader *read, __u32 span)
{
	const union table_cell *cell = read(table, 1 + span / 4);

	return cell ? cell->index[span % 4] : 0;
}

TABLE_INLINED struct table_row table_row(void *table, table_reader *read, __u32 first_cell,
					 __u32 row)
{
	const union table_cell *cell = read(table, first_cell + row / 2);

	return cell ? cell->rows[row % 2] : (struct table_row){0, ~0U};
}

/* NULL only if the table is unsound. */
TABLE_INLINED const struct table_rule *table_find_rule(void *table, table_reader *read,
						       __u64 offset)
{
	const union table_cell *cell = read(table, 0);

	if (!cell)
		return 0;

	const struct table_head head = cell->head;
	const __u64 span = offset >> TABLE_SPAN_BITS;
	__u32 low = table_row_at_span(table, read, span < head.spans ? (__u32)span : head.spans);
	__u32 high = span < head.spans ? table_row_at_span(table, read, (__u32)span + 1) : low;

	for (int step = 0; step <= TABLE_SPAN_BITS && low < high; step++) {
		const __u32 middle = (low + high + 1) / 2;

		if (table_row(table, read, head.first_row_cell, middle).offset <= offset)
			low = middle;
		else
			high = middle - 1;
	}
	cell = read(table, table_row(table, read, head.first_row_cell, low).rule_cell);
	return cell ? &cell->rule : 0;
}
