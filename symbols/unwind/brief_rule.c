#include "symbols/unwind/brief_rule.h"

static struct whereabouts saved_below_cfa(uint32_t bytes)
{
	return (struct whereabouts){PLACE_SAVED, ANCHOR_CFA, .offset = (int32_t)-bytes};
}

struct brief_rule brief_rule_of_leaf(const struct architecture *architecture, uint32_t size_bytes)
{
	const uint32_t pushed_bytes =
		architecture->has_link_register ? 0 : architecture->word_bytes;

	return (struct brief_rule){
		.cfa = {PLACE_SUM, ANCHOR_SP, .offset = (int32_t)(size_bytes + pushed_bytes)},
		.ra = pushed_bytes ? saved_below_cfa(pushed_bytes) : (struct whereabouts){}};
}

/* Go's own CFI says nothing of its frame pointer, nor where it changes stacks. */
struct brief_rule brief_rule_of_go(const struct architecture *architecture, struct go_frame frame)
{
	const int32_t word = architecture->word_bytes;
	struct brief_rule rule = brief_rule_of_leaf(architecture, frame.size_bytes);

	rule.is_outermost = frame.is_outermost;
	rule.switches_stack = frame.switches_stack;
	if (!frame.size_bytes || word != sizeof(uint64_t))
		return rule;
	if (architecture->has_link_register) {
		rule.ra = saved_below_cfa(frame.size_bytes);
		rule.fp = (struct whereabouts){PLACE_SUM, ANCHOR_CFA, .offset = -word};
	} else {
		rule.fp = saved_below_cfa(2 * (uint32_t)word);
	}
	return rule;
}
