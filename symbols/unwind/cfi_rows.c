#include "symbols/unwind/cfi_rows.h"

#include <dwarf.h>

#include "base/cleanup.h"
#include "symbols/elf/encoding.h"

#define MAX_REMEMBERED 32
#define OPERAND_MASK 0x3f /* of the three instructions that have one in their first byte */
#define FDES_AHEAD 8	  /* their programs are not in the order of their code */
#define PLT_STUB_BYTES 16

struct places {
	struct whereabouts cfa, sp, fp, ra;
	uint8_t plt_push_end; /* if not 0: from this byte of each stub, the CFA is a word further */
};

struct interpreter {
	const struct eh_frame *frames;
	const struct architecture *architecture;
	struct row_sink sink;
	bool is_stopped;

	const struct cie *cie;
	struct address_range wanted; /* of this FDE */
	uint64_t address;
	struct places now, initial, remembered[MAX_REMEMBERED];
	uint32_t depth;
	struct whereabouts ignored;
};

static const struct whereabouts other = {PLACE_OTHER};

static struct whereabouts *place_of(struct interpreter *interpreter, struct places *places,
				    uint64_t number)
{
	const struct architecture *architecture = interpreter->architecture;

	return number == architecture->frame_pointer	? &places->fp
	       : number == architecture->return_address ? &places->ra
	       : number == architecture->stack_pointer	? &places->sp
							: &interpreter->ignored;
}

static enum anchor anchor_of(const struct interpreter *interpreter, uint64_t number)
{
	return number == interpreter->architecture->stack_pointer   ? ANCHOR_SP
	       : number == interpreter->architecture->frame_pointer ? ANCHOR_FP
								    : ANCHOR_OTHER;
}

static struct whereabouts make_place(enum place_kind kind, enum anchor anchor, uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset
		       ? (struct whereabouts){kind, anchor, .offset = (int32_t)offset}
		       : other;
}

static bool take_operation(struct cursor *expression, uint8_t operation)
{
	return cursor_left(expression) && *expression->at == operation &&
	       cursor_take(expression, 1);
}

/* The start of an expression, if that is a register plus an offset. */
static struct whereabouts take_sum(const struct interpreter *interpreter, struct cursor *expression)
{
	const uint8_t operation = cursor_u8(expression);

	if (operation < DW_OP_breg0 || operation > DW_OP_breg31)
		return other;
	return make_place(PLACE_SUM, anchor_of(interpreter, operation - DW_OP_breg0),
			  cursor_signed_varint(expression));
}

static bool is_done(const struct cursor *expression)
{
	return !cursor_left(expression) && !expression->overrun;
}

static struct whereabouts place_by_expression(const struct interpreter *interpreter,
					      struct cursor expression)
{
	struct whereabouts place = take_sum(interpreter, &expression);

	if (place.kind != PLACE_SUM || !is_done(&expression))
		return other;
	place.kind = PLACE_SAVED;
	return place;
}

/* The N of x86's "+ (((rip & 15) >= N) << 3)"; or 0. */
static uint8_t plt_push_end(struct cursor expression)
{
	static const uint8_t before[] = {DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and};
	static const uint8_t after[] = {DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus};
	const uint8_t *start = cursor_take(&expression, sizeof(before));
	const uint8_t literal = cursor_u8(&expression);
	const uint8_t *end = cursor_take(&expression, sizeof(after));

	if (!is_done(&expression) || memcmp(start, before, sizeof(before)) != 0 ||
	    memcmp(end, after, sizeof(after)) != 0 || literal < DW_OP_lit0 || literal > DW_OP_lit15)
		return 0;
	return literal - DW_OP_lit0;
}

static void define_cfa(struct interpreter *interpreter, struct whereabouts cfa)
{
	interpreter->now.cfa = cfa;
	interpreter->now.plt_push_end = 0;
}

/* It is loaded from the stack where code has realigned that, and in a signal's trampoline. */
static void define_cfa_by_expression(struct interpreter *interpreter, struct cursor expression)
{
	struct whereabouts cfa = take_sum(interpreter, &expression);

	define_cfa(interpreter, other);
	if (cfa.kind != PLACE_SUM)
		return;
	if (take_operation(&expression, DW_OP_deref)) {
		const uint64_t addend = take_operation(&expression, DW_OP_plus_uconst)
						? cursor_varint(&expression)
						: 0;

		if (is_done(&expression) && addend <= UINT16_MAX)
			interpreter->now.cfa = (struct whereabouts){PLACE_SAVED, cfa.anchor,
								    (uint16_t)addend, cfa.offset};
	} else if (interpreter->architecture->elf_machine == EM_X86_64 && cfa.offset < INT16_MAX) {
		interpreter->now.plt_push_end = plt_push_end(expression);
		if (interpreter->now.plt_push_end)
			interpreter->now.cfa = cfa;
	}
}

/* Only a CFA that is a plain sum has a register or an offset to change. */
static bool change_cfa(struct interpreter *interpreter, enum anchor anchor, uint64_t offset)
{
	if (interpreter->now.cfa.kind != PLACE_SUM || interpreter->now.plt_push_end)
		return false;
	interpreter->now.cfa = make_place(PLACE_SUM, anchor, offset);
	return true;
}

static inline bool leaves_sp_at_cfa(const struct places *now)
{
	return now->sp.kind == PLACE_UNCHANGED || now->sp.kind == PLACE_UNDEFINED ||
	       (now->sp.kind == PLACE_SUM && !now->sp.offset) ||
	       (now->sp.kind == PLACE_SAVED && !memcmp(&now->sp, &now->cfa, sizeof(now->sp)));
}

static void hand_out_stubs(struct interpreter *interpreter, struct address_range range,
			   struct brief_rule *rule)
{
	const uint8_t push_end = interpreter->now.plt_push_end;

	while (!range_is_empty(range) && !interpreter->is_stopped) {
		const uint64_t into = range.start % PLT_STUB_BYTES;
		const bool has_pushed = into >= push_end;
		const uint64_t size = MIN((has_pushed ? PLT_STUB_BYTES : push_end) - into,
					  range.end - range.start);

		rule->cfa.offset = interpreter->now.cfa.offset + (has_pushed ? 8 : 0);
		interpreter->is_stopped = !interpreter->sink.take_row(
			interpreter->sink.context,
			(struct address_range){range.start, range.start + size}, rule);
		range.start += size;
	}
}

/* Ends a row. */
static inline __attribute__((always_inline)) void advance(struct interpreter *interpreter,
							  uint64_t bytes)
{
	const struct places *now = &interpreter->now;
	const uint64_t end = interpreter->address + MIN(bytes, UINT64_MAX - interpreter->address);
	const struct address_range range = range_overlap(
		(struct address_range){interpreter->address, end}, interpreter->wanted);
	struct brief_rule rule = {.cfa = leaves_sp_at_cfa(now) ? now->cfa : other,
				  .fp = now->fp,
				  .ra = now->ra,
				  .is_outermost = now->ra.kind == PLACE_UNDEFINED,
				  .is_signal_frame = interpreter->cie->is_signal_frame};

	interpreter->address = end;
	if (range_is_empty(range) || interpreter->is_stopped)
		return;
	if (unlikely(now->plt_push_end))
		hand_out_stubs(interpreter, range, &rule);
	else
		interpreter->is_stopped =
			!interpreter->sink.take_row(interpreter->sink.context, range, &rule);
}

static void restore(struct interpreter *interpreter, uint64_t number)
{
	*place_of(interpreter, &interpreter->now, number) =
		*place_of(interpreter, &interpreter->initial, number);
}

static struct cursor take_expression(struct cursor *program)
{
	return cursor_part(program, cursor_varint(program));
}

/* The instructions whose first operand is a register, for which they give a new rule. */
static bool set_register(struct interpreter *interpreter, uint8_t instruction,
			 struct cursor *program)
{
	struct whereabouts *place =
		place_of(interpreter, &interpreter->now, cursor_varint(program));
	const uint64_t unit = interpreter->cie->data_unit;

	switch (instruction) {
	case DW_CFA_offset_extended:
		*place = make_place(PLACE_SAVED, ANCHOR_CFA, cursor_varint(program) * unit);
		return true;
	case DW_CFA_offset_extended_sf:
		*place = make_place(PLACE_SAVED, ANCHOR_CFA, cursor_signed_varint(program) * unit);
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		*place = make_place(PLACE_SAVED, ANCHOR_CFA, -cursor_varint(program) * unit);
		return true;
	case DW_CFA_val_offset:
		*place = make_place(PLACE_SUM, ANCHOR_CFA, cursor_varint(program) * unit);
		return true;
	case DW_CFA_val_offset_sf:
		*place = make_place(PLACE_SUM, ANCHOR_CFA, cursor_signed_varint(program) * unit);
		return true;
	case DW_CFA_undefined:
		*place = (struct whereabouts){PLACE_UNDEFINED};
		return true;
	case DW_CFA_same_value:
		*place = (struct whereabouts){PLACE_UNCHANGED};
		return true;
	case DW_CFA_register:
		cursor_varint(program);
		*place = other;
		return true;
	case DW_CFA_expression:
		*place = place_by_expression(interpreter, take_expression(program));
		return true;
	case DW_CFA_val_expression:
		take_expression(program);
		*place = other;
		return true;
	default:
		return false;
	}
}

static bool set_address(struct interpreter *interpreter, struct cursor *program)
{
	const uint64_t address = eh_frame_take_address(interpreter->frames, program,
						       interpreter->cie->address_encoding);

	if (address < interpreter->address)
		return false;
	advance(interpreter, address - interpreter->address);
	return true;
}

static bool execute_rare(struct interpreter *interpreter, uint8_t instruction,
			 struct cursor *program)
{
	const struct cie *cie = interpreter->cie;
	const struct whereabouts cfa = interpreter->now.cfa;
	enum anchor anchor;

	switch (instruction) {
	case DW_CFA_advance_loc1:
		advance(interpreter, cursor_u8(program) * cie->code_unit);
		return true;
	case DW_CFA_advance_loc2:
		advance(interpreter, cursor_u16(program) * cie->code_unit);
		return true;
	case DW_CFA_advance_loc4:
		advance(interpreter, cursor_u32(program) * cie->code_unit);
		return true;
	case DW_CFA_set_loc:
		return set_address(interpreter, program);
	case DW_CFA_def_cfa:
		anchor = anchor_of(interpreter, cursor_varint(program));
		define_cfa(interpreter, make_place(PLACE_SUM, anchor, cursor_varint(program)));
		return true;
	case DW_CFA_def_cfa_sf:
		anchor = anchor_of(interpreter, cursor_varint(program));
		define_cfa(interpreter, make_place(PLACE_SUM, anchor,
						   cursor_signed_varint(program) * cie->data_unit));
		return true;
	case DW_CFA_def_cfa_register:
		return change_cfa(interpreter, anchor_of(interpreter, cursor_varint(program)),
				  (uint64_t)cfa.offset);
	case DW_CFA_def_cfa_offset_sf:
		return change_cfa(interpreter, cfa.anchor,
				  cursor_signed_varint(program) * cie->data_unit);
	case DW_CFA_def_cfa_expression:
		define_cfa_by_expression(interpreter, take_expression(program));
		return true;
	case DW_CFA_restore_extended:
		restore(interpreter, cursor_varint(program));
		return true;
	case DW_CFA_remember_state:
		if (interpreter->depth == MAX_REMEMBERED)
			return false;
		interpreter->remembered[interpreter->depth++] = interpreter->now;
		return true;
	case DW_CFA_restore_state:
		if (!interpreter->depth)
			return false;
		interpreter->now = interpreter->remembered[--interpreter->depth];
		return true;
	case DW_CFA_GNU_args_size:
		cursor_varint(program);
		return true;
	case DW_CFA_AARCH64_negate_ra_state: /* an unwinder strips any signature */
		return interpreter->architecture->elf_machine == EM_AARCH64;
	default:
		return set_register(interpreter, instruction, program);
	}
}

/* False if the program makes no sense. */
static bool execute(struct interpreter *interpreter, struct cursor program)
{
	const struct cie *cie = interpreter->cie;

	interpreter->depth = 0;
	while (cursor_left(&program)) {
		const uint8_t instruction = cursor_u8(&program),
			      operand = instruction & OPERAND_MASK;

		if (instruction >= DW_CFA_restore) {
			restore(interpreter, operand);
		} else if (instruction >= DW_CFA_offset) {
			*place_of(interpreter, &interpreter->now, operand) = make_place(
				PLACE_SAVED, ANCHOR_CFA, cursor_varint(&program) * cie->data_unit);
		} else if (instruction >= DW_CFA_advance_loc) {
			advance(interpreter, operand * cie->code_unit);
		} else if (instruction == DW_CFA_def_cfa_offset) {
			if (!change_cfa(interpreter, interpreter->now.cfa.anchor,
					cursor_varint(&program)))
				return false;
		} else if (instruction != DW_CFA_nop) {
			/* A copy, so that the cursor itself can stay in registers. */
			struct cursor rest = program;

			if (!execute_rare(interpreter, instruction, &rest))
				return false;
			program = rest;
		}
	}
	return !program.overrun;
}

/* What each FDE of a CIE starts from. */
struct start {
	struct places places;
	bool is_sound;
};

static struct start run_cie(struct interpreter *interpreter, const struct cie *cie)
{
	interpreter->cie = cie;
	interpreter->wanted = (struct address_range){};
	interpreter->address = 0;
	interpreter->now = interpreter->initial = (struct places){.cfa = other};

	const bool is_sound = cie->is_sound &&
			      cie->return_register == interpreter->architecture->return_address &&
			      execute(interpreter, cie->program) && !interpreter->address;

	return (struct start){interpreter->now, is_sound};
}

static void run_fde(struct interpreter *interpreter, const struct fde *fde,
		    const struct start *start)
{
	const struct eh_frame *frames = interpreter->frames;

	interpreter->cie = &frames->cies.items[fde->cie];
	interpreter->address = fde->start;
	interpreter->now = interpreter->initial = start->places;
	if (!start->is_sound ||
	    !execute(interpreter,
		     cursor_over(frames->bytes.at + fde->program_offset, fde->program_size)))
		interpreter->now = (struct places){.cfa = other};
	advance(interpreter, UINT64_MAX);
}

void cfi_rows(const struct eh_frame *frames, const struct architecture *architecture,
	      struct address_range wanted, struct row_sink sink)
{
	struct interpreter interpreter = {frames, architecture, sink};
	scoped(memory) struct start *starts = xcalloc(frames->cies.count + 1, sizeof(*starts));
	const struct fde *fdes = frames->fdes.items;
	const size_t count = frames->fdes.count;

	for (size_t i = 0; i < frames->cies.count; i++)
		starts[i] = run_cie(&interpreter, &frames->cies.items[i]);
	for (size_t i = excess(vec_count_up_to(&frames->fdes, start, wanted.start), 1);
	     i < count && fdes[i].start < wanted.end && !interpreter.is_stopped; i++) {
		/* Every unwinder takes the last that starts at or before an address. */
		const uint64_t end = MIN(fdes[i].start + fdes[i].size,
					 i + 1 < count ? fdes[i + 1].start : UINT64_MAX);

		interpreter.wanted =
			range_overlap((struct address_range){fdes[i].start, end}, wanted);
		if (i + FDES_AHEAD < count)
			__builtin_prefetch(frames->bytes.at + fdes[i + FDES_AHEAD].program_offset);
		run_fde(&interpreter, &fdes[i], &starts[fdes[i].cie]);
	}
}
