/* The rule for an address: from CFI, from the table of a Go program, or from a stub's code. */
#include "symbols/unwind/unwind_rule.h"

#include <dwarf.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/image.h"
#include "symbols/unwind/entry_code.h"
#include "symbols/unwind/stubs.h"

static struct formula keep_operations(const Dwarf_Op *operations, size_t count, uint32_t number,
				      struct arena *arena)
{
	size_t size = count * sizeof(*operations);

	return (struct formula){memcpy(arena_alloc(arena, size), operations, size), (uint32_t)count,
				number, 0};
}

static struct formula compile_saved(const Dwarf_Op *operations, size_t count, uint32_t number,
				    struct arena *arena)
{
	if (operations[0].atom == DW_OP_call_frame_cfa && count == 1)
		return (struct formula){.number = number};
	if (operations[0].atom == DW_OP_call_frame_cfa && count == 2 &&
	    operations[1].atom == DW_OP_plus_uconst)
		return (struct formula){.number = number, .offset = operations[1].number};
	return keep_operations(operations, count, number, arena);
}

static const struct unwind_rule *keep_rule(struct unwind_rule rule, const struct formula *saved,
					   const struct architecture *architecture,
					   struct arena *arena)
{
	struct unwind_rule *kept =
		arena_alloc(arena, sizeof(rule) + rule.saved_count * sizeof(*saved));
	uint64_t numbers = 0;

	for (uint32_t i = 0; i < rule.saved_count; i++) {
		kept->saved[i] = saved[i];
		numbers |= BIT(saved[i].number);
	}
	rule.traits.returns_by_register = !rule.traits.is_outermost &&
					  !rule.traits.switches_stack &&
					  !(numbers & BIT(architecture->return_address));
	/* On arm64 the CFA stays based on the stack pointer either way. */
	rule.traits.keeps_frame_pointer |=
		architecture->has_link_register
			? numbers & BIT(architecture->frame_pointer) && !rule.traits.is_signal_frame
			: !rule.cfa.count && rule.cfa.number == architecture->frame_pointer;
	rule.architecture = architecture;
	*kept = rule;
	return kept;
}

const struct unwind_rule *unwind_rule_compile(Dwarf_CFI *cfi, uint64_t address,
					      const struct architecture *architecture,
					      struct arena *arena)
{
	scoped(memory) Dwarf_Frame *frame = NULL;
	struct formula saved[MAX_UNWIND_REGISTERS] = {};
	struct unwind_rule rule = {};
	Dwarf_Op room[3], *operations;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) ||
	    dwarf_frame_info(frame, NULL, NULL, &rule.traits.is_signal_frame) !=
		    architecture->return_address ||
	    dwarf_frame_cfa(frame, &operations, &count) || !count)
		return NULL;
	if (count == 1 && operations->atom == DW_OP_bregx &&
	    operations->number < architecture->registers)
		rule.cfa = (struct formula){.number = (uint32_t)operations->number,
					    .offset = operations->number2};
	else
		rule.cfa = keep_operations(operations, count, 0, arena);
	for (uint32_t number = 0; number < architecture->registers; number++) {
		if (dwarf_frame_register(frame, (int)number, room, &operations, &count))
			continue;
		/* With no operations the register is unchanged, or undefined if there is a pointer.
		 */
		rule.traits.is_outermost |=
			!count && operations && number == architecture->return_address;
		if (count && (number != architecture->stack_pointer ||
			      rule.traits.is_signal_frame || operations != room))
			saved[rule.saved_count++] = compile_saved(operations, count, number, arena);
	}
	return keep_rule(rule, saved, architecture, arena);
}

static struct formula formula_of(struct whereabouts place, uint32_t number)
{
	return (struct formula){.number = number,
				.offset = (uint64_t)place.offset,
				.is_value = place.kind == PLACE_SUM};
}

/* Of one whose CFA is a sum on the stack pointer, with all else placed by the CFA. */
static const struct unwind_rule *
rule_of_brief(struct brief_rule brief, const struct architecture *architecture, struct arena *arena)
{
	struct unwind_rule rule = {
		.traits = {.is_outermost = brief.is_outermost,
			   .keeps_frame_pointer =
				   brief.fp.kind != PLACE_UNCHANGED || brief.switches_stack,
			   .switches_stack = brief.switches_stack},
		.cfa = formula_of(brief.cfa, architecture->stack_pointer)};
	struct formula saved[2];

	if (brief.ra.kind != PLACE_UNCHANGED)
		saved[rule.saved_count++] = formula_of(brief.ra, architecture->return_address);
	if (brief.fp.kind != PLACE_UNCHANGED)
		saved[rule.saved_count++] = formula_of(brief.fp, architecture->frame_pointer);
	return keep_rule(rule, saved, architecture, arena);
}

/* The context has every register. The stack pointer's place there overrides the CFA. */
static const struct unwind_rule *rule_of_sigreturn(const struct architecture *architecture,
						   struct arena *arena)
{
	const struct unwind_rule rule = {.traits.is_signal_frame = true,
					 .pc_register = ARM64_PC,
					 .saved_count = ARM64_PC + 1,
					 .cfa.number = architecture->stack_pointer};
	struct formula saved[ARM64_PC + 1];

	for (uint32_t number = 0; number <= ARM64_PC; number++)
		saved[number] =
			(struct formula){.number = number, .offset = ARM64_SIGNAL_OFFSET(number)};
	return keep_rule(rule, saved, architecture, arena);
}

static bool copy_row(void *copy, struct address_range range, const struct brief_rule *rule)
{
	(void)range;
	*(struct brief_rule *)copy = *rule;
	return false;
}

static const struct unwind_rule *rule_of_plt(struct image *image, uint64_t address,
					     const struct architecture *architecture)
{
	struct brief_rule brief = {.cfa.kind = PLACE_OTHER};

	stubs_plt_rows(&image->file, architecture, (struct address_range){address, address + 1},
		       (struct row_sink){copy_row, &brief});
	return brief.cfa.kind == PLACE_OTHER ? NULL
					     : rule_of_brief(brief, architecture, &image->answers);
}

static const struct symbol *sized_symbol_at(const struct binary *binary, uint64_t address)
{
	const struct symbol *symbol =
		symbol_table_find(&binary->image->symbols, address, &binary->owner->names);

	return symbol && !symbol->unsized ? symbol : NULL;
}

/* Its CFI, if it has any, may not know that nothing called it. */
static bool is_in_entry(const struct binary *binary, uint64_t address, bool has_rule)
{
	const struct image *image = binary->image;
	const struct symbol *first = sized_symbol_at(binary, image->entry);

	if (first && first->start == image->entry && address - first->start < first->size &&
	    equal(first->mangled, ENTRY_FUNCTION))
		return true;
	return !has_rule && binary_is_near_entry(binary, address) &&
	       !sized_symbol_at(binary, address);
}

static const struct unwind_rule *find_rule(const struct binary *binary, uint64_t address,
					   const struct architecture *architecture)
{
	static const struct unwind_rule outermost = {.traits.is_outermost = true};
	struct image *image = binary->image;
	const struct go_frame go = go_table_frame(image->go, address);
	const struct address_range sigreturn = stubs_find_sigreturn(&image->file, architecture);

	if (go.is_known)
		return rule_of_brief(brief_rule_of_go(architecture, go), architecture,
				     &image->answers);
	if (sigreturn.start <= address && address < sigreturn.end)
		return rule_of_sigreturn(architecture, &image->answers);
	if (!image->cfi_opened)
		image->eh_frame = dwarf_getcfi_elf(image->file.elf);
	image->cfi_opened = true;

	const struct unwind_rule *rule =
		unwind_rule_compile(image->eh_frame, address, architecture, &image->answers)
			?: rule_of_plt(image, address, architecture);

	if (!rule && (elf_file_has(&image->file, ".debug_frame") ||
		      elf_file_has(&image->debug_file, ".debug_frame")))
		rule = unwind_rule_compile(dwarf_getcfi(image_dwarf(binary)), address, architecture,
					   &image->answers);
	return is_in_entry(binary, address, rule) ? &outermost : rule;
}

const struct unwind_rule *unwind_rule_for(const struct binary *binary, uint64_t address)
{
	struct image *image = binary->image;

	if (!image->file.elf)
		return NULL;
	hold(&image->lock);

	const struct architecture *architecture =
		architecture_of_elf(elf_file_machine(&image->file));
	const uint32_t index = table_get(&image->rules_by_address, address);

	if (!architecture || index != TABLE_NONE)
		return architecture ? image->rules.items[index] : NULL;
	table_add(&image->rules_by_address, address, (uint32_t)image->rules.count);
	errno = 0;
	vec_push(&image->rules, find_rule(binary, address, architecture));
	check_memory();
	return vec_last(&image->rules);
}

struct unwind_traits unwind_rule_traits(const struct unwind_rule *rule)
{
	return rule->traits;
}
