/*
 * A brief rule is an unwind rule for three registers alone: the stack pointer, the frame pointer
 * and the return address. That is all that nearly any stack needs, and little enough to list for
 * each instruction of a file. The sources here hand out rows: ranges of addresses with one rule.
 */
#pragma once

#include "symbols/go/go_table.h"
#include "symbols/unwind/unwind.h"

enum place_kind {
	PLACE_UNCHANGED,
	PLACE_SUM,   /* it is anchor + offset */
	PLACE_SAVED, /* it is the word there, plus addend */
	PLACE_UNDEFINED,
	PLACE_OTHER, /* a brief rule can't say */
};

enum anchor {
	ANCHOR_CFA,
	ANCHOR_SP,
	ANCHOR_FP,
	ANCHOR_OTHER,
};

/* Where to find a value of the caller's. */
struct whereabouts {
	uint8_t kind, anchor;
	uint16_t addend;
	int32_t offset;
};

struct brief_rule {
	struct whereabouts cfa; /* which is the caller's stack pointer */
	struct whereabouts fp, ra;
	bool is_outermost, is_signal_frame, switches_stack; /* as in struct unwind_traits */
};

struct address_range {
	uint64_t start, end;
};

static inline struct address_range range_overlap(struct address_range a, struct address_range b)
{
	return (struct address_range){MAX(a.start, b.start), MIN(a.end, b.end)};
}

static inline bool range_is_empty(struct address_range range)
{
	return range.start >= range.end;
}

/* It is given no empty row. It returns false to be given no more. */
struct row_sink {
	bool (*take_row)(void *context, struct address_range range, const struct brief_rule *rule);
	void *context;
};

/* Of code that has lowered the stack pointer by so much since its call, and has saved nothing. */
struct brief_rule brief_rule_of_leaf(const struct architecture *architecture, uint32_t size_bytes);
struct brief_rule brief_rule_of_go(const struct architecture *architecture, struct go_frame frame);
