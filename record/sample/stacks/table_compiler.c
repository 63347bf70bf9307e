/*
 * The sources of rules have the ranks that find_rule() in symbols/unwind/unwind_rule.c gives them.
 * The CFI has by far the most rows, so they go straight into the table. Those of the other sources
 * are collected first, as patches that lie over the CFI or under it.
 */
#include "record/sample/stacks/table_compiler.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "format/identity.h"
#include "record/sample/stacks/table_builder.h"
#include "symbols/elf/encoding.h"
#include "symbols/unwind/cfi_rows.h"
#include "symbols/unwind/entry_code.h"
#include "symbols/unwind/stubs.h"

#define MAX_CODE_SEGMENTS 16
#define MAX_GO_RUNS BIT(23)
#define RECENT_BITS 10
#define CFI_BYTES_PER_ROW 5 /* a little under what compilers average */
#define LANDING_PAD_BYTES 4 /* endbr64, or bti */

#ifdef __aarch64__
#define OWN_ARCHITECTURE "aarch64"
#else
#define OWN_ARCHITECTURE "x86_64"
#endif

#define FOR_THE_RECORDER ((struct table_rule){})
#define OUTERMOST ((struct table_rule){.flags = RULE_OUTERMOST})
#define EVERYWHERE ((struct address_range){0, UINT64_MAX})

struct patch {
	struct address_range range;
	struct table_rule rule;
};

struct layer {
	VEC(struct patch) patches;
	size_t next; /* the first that may not be behind us */
};

/* A million rows have a few thousand rules, so most need not be translated and looked up again. */
struct recent_rule {
	uint64_t cfa, fp, ra; /* the bits of each place; no CFA has none set */
	struct rule_id id;
};

struct compiler {
	const struct elf_file *file;
	const struct architecture *architecture;
	struct eh_frame frames;
	struct go_table *go; /* or NULL */
	struct layer over, under;
	struct table_rule elsewhere;

	struct table_builder builder;
	struct rule_id elsewhere_id;
	struct recent_rule recent[BIT(RECENT_BITS)];
	uint64_t address;	    /* the table has rows up to here */
	uint64_t address_to_offset; /* of the segment that it is in */
};

/* A place on the stack, as an offset from the CFA or from the same register as that. */
static bool is_within_reach(struct whereabouts place, const struct brief_rule *rule)
{
	return place.anchor == ANCHOR_CFA || place.anchor == rule->cfa.anchor;
}

static struct table_rule translate(const struct compiler *compiler, const struct brief_rule *brief)
{
	const struct whereabouts cfa = brief->cfa, fp = brief->fp, ra = brief->ra;
	struct table_rule rule = {.cfa_offset = cfa.offset, .cfa_addend = cfa.addend};

	if (brief->is_outermost)
		return OUTERMOST;
	if (brief->switches_stack)
		return RULE_OF_FRAME_POINTER(0);
	if (cfa.kind == PLACE_OTHER || cfa.anchor == ANCHOR_OTHER || fp.kind == PLACE_OTHER)
		return FOR_THE_RECORDER;
	rule.flags = (cfa.anchor == ANCHOR_SP ? RULE_FROM_SP : RULE_FROM_FP) |
		     (cfa.kind == PLACE_SAVED ? RULE_LOADS_CFA : 0) |
		     (brief->is_signal_frame ? RULE_SIGNAL : 0);
	if (ra.kind == PLACE_SAVED && is_within_reach(ra, brief)) {
		rule.ra_offset = ra.offset;
		rule.flags |= RULE_SAVES_RA | (ra.anchor == ANCHOR_CFA ? 0 : RULE_RA_BY_BASE);
	} else if (ra.kind != PLACE_UNCHANGED || !compiler->architecture->has_link_register) {
		return FOR_THE_RECORDER;
	}
	if (fp.kind == PLACE_UNCHANGED || fp.kind == PLACE_UNDEFINED)
		return rule;
	if (!is_within_reach(fp, brief))
		return FOR_THE_RECORDER;
	rule.fp_offset = fp.offset;
	rule.flags |= RULE_SAVES_FP | (fp.anchor == ANCHOR_CFA ? 0 : RULE_FP_BY_BASE) |
		      (fp.kind == PLACE_SUM ? RULE_FP_IS_SUM : 0);
	return rule;
}

static void add_patch(struct layer *layer, struct address_range range, struct table_rule rule)
{
	if (!range_is_empty(range))
		vec_push(&layer->patches, (struct patch){range, rule});
}

static bool take_plt_row(void *context, struct address_range range, const struct brief_rule *rule)
{
	struct compiler *compiler = context;

	add_patch(&compiler->under, range, translate(compiler, rule));
	return true;
}

static void take_go_run(void *context, uint64_t start, uint64_t end, struct go_frame frame)
{
	struct compiler *compiler = context;
	const struct brief_rule rule = brief_rule_of_go(compiler->architecture, frame);

	/* The goroutine that such code has left may be running elsewhere by now. */
	add_patch(&compiler->over, (struct address_range){start, end},
		  frame.leaves_goroutine ? OUTERMOST : translate(compiler, &rule));
}

static bool note_outermost(void *found, struct address_range range, const struct brief_rule *rule)
{
	if (rule->is_outermost)
		*(struct address_range *)found = range;
	return !rule->is_outermost;
}

/* Whether the CFI calls the entry outermost. It may say so only after a landing pad. */
static bool add_entry_by_cfi(struct compiler *compiler, uint64_t entry)
{
	struct address_range outermost = {};

	cfi_rows(&compiler->frames, compiler->architecture,
		 (struct address_range){entry, entry + LANDING_PAD_BYTES + 1},
		 (struct row_sink){note_outermost, &outermost});
	add_patch(&compiler->over, (struct address_range){entry, outermost.start},
		  FOR_THE_RECORDER);
	return !range_is_empty(outermost);
}

/* Returns the part of `near` that is still in doubt. */
static struct address_range add_entry_by_symbols(struct compiler *compiler,
						 struct address_range near)
{
	struct entry_code code;

	if (!entry_code_read(&code, compiler->file)) {
		add_patch(&compiler->over, near, FOR_THE_RECORDER);
		return near;
	}
	add_patch(&compiler->over, code.start_function, OUTERMOST);
	/* A rule in .debug_frame would count. */
	if (!compiler->elsewhere.flags)
		return near;
	add_patch(&compiler->under, range_overlap(near, code.nameless), OUTERMOST);
	return (struct address_range){MAX(near.start, code.nameless.end), near.end};
}

/*
 * What else is near the entry depends on the symbols. Mostly Go's table or the CFI knows the
 * entry, and the rest runs too seldom to be worth reading them for.
 */
static void add_entry(struct compiler *compiler)
{
	struct address_range near = entry_code_vicinity(compiler->file);

	if (range_is_empty(near))
		return;
	vec_each(stub, &compiler->under.patches)
		if (stub->range.end > near.start)
			near.end = MIN(near.end, stub->range.start);
	if (!go_table_frame(compiler->go, near.start).is_known &&
	    !add_entry_by_cfi(compiler, near.start))
		near = add_entry_by_symbols(compiler, near);
	add_patch(&compiler->under, near, FOR_THE_RECORDER);
}

COMPARISON(by_start, struct patch)
{
	return COMPARE(a->range.start, b->range.start);
}

static void sort_layer(struct layer *layer)
{
	for (size_t i = 1; i < layer->patches.count; i++) {
		if (layer->patches.items[i].range.start < layer->patches.items[i - 1].range.start) {
			vec_sort(&layer->patches, by_start);
			return;
		}
	}
}

static bool collect_patches(struct compiler *compiler)
{
	const struct architecture *architecture = compiler->architecture;
	const struct brief_rule sigreturn = stubs_sigreturn_rule(architecture);

	stubs_plt_rows(compiler->file, architecture, EVERYWHERE,
		       (struct row_sink){take_plt_row, compiler});
	add_entry(compiler);
	add_patch(&compiler->over, stubs_find_sigreturn(compiler->file, architecture),
		  translate(compiler, &sigreturn));
	if (compiler->go && !go_table_each_run(compiler->go, MAX_GO_RUNS, take_go_run, compiler))
		return false;
	sort_layer(&compiler->over);
	sort_layer(&compiler->under);
	return true;
}

/* Puts the layer's rule for the address in *rule, if it has one. Returns how far that stays so. */
static inline uint64_t consult(struct compiler *compiler, struct layer *layer, uint64_t end,
			       struct rule_id *rule)
{
	for (; layer->next < layer->patches.count; layer->next++) {
		const struct patch *patch = &layer->patches.items[layer->next];

		if (patch->range.start > compiler->address)
			return MIN(end, patch->range.start);
		if (patch->range.end > compiler->address) {
			*rule = table_builder_rule(&compiler->builder, patch->rule);
			return MIN(end, patch->range.end);
		}
	}
	return end;
}

static inline void fill(struct compiler *compiler, uint64_t end, struct rule_id beneath)
{
	while (compiler->address < end) {
		const uint32_t offset = (uint32_t)(compiler->address + compiler->address_to_offset);
		struct rule_id rule = beneath;

		compiler->address = consult(compiler, &compiler->over, end, &rule);
		table_builder_add(&compiler->builder, offset, rule);
	}
}

static void fill_gap(struct compiler *compiler, uint64_t end)
{
	while (compiler->address < end) {
		struct rule_id rule = compiler->elsewhere_id;
		const uint64_t reach = consult(compiler, &compiler->under, end, &rule);

		fill(compiler, reach, rule);
	}
}

static uint64_t bits_of(const struct whereabouts *place)
{
	uint64_t bits;

	_Static_assert(sizeof(*place) == sizeof(bits), "a place is one word");
	memcpy(&bits, place, sizeof(bits));
	return bits;
}

static __attribute__((noinline)) void
remember(struct compiler *compiler, struct recent_rule *recent, const struct brief_rule *rule)
{
	*recent = (struct recent_rule){
		bits_of(&rule->cfa), bits_of(&rule->fp), bits_of(&rule->ra),
		table_builder_rule(&compiler->builder, translate(compiler, rule))};
}

/* But for a signal's frame, the three places are all that the CFI says. */
static struct rule_id id_of_cfi_rule(struct compiler *compiler, const struct brief_rule *rule)
{
	/* RULE_SIGNAL also says where the link register is, which holds only for the kernel's. */
	if (unlikely(rule->is_signal_frame))
		return table_builder_rule(&compiler->builder,
					  compiler->architecture->has_link_register
						  ? FOR_THE_RECORDER
						  : translate(compiler, rule));

	const uint64_t cfa = bits_of(&rule->cfa), fp = bits_of(&rule->fp), ra = bits_of(&rule->ra);
	struct recent_rule *recent =
		&compiler->recent[hash_mix(fp + ra, cfa) >> (64 - RECENT_BITS)];

	if (unlikely(recent->cfa != cfa || recent->fp != fp || recent->ra != ra))
		remember(compiler, recent, rule);
	return recent->id;
}

static bool take_cfi_row(void *context, struct address_range range, const struct brief_rule *rule)
{
	struct compiler *compiler = context;

	if (compiler->address < range.start)
		fill_gap(compiler, range.start);
	fill(compiler, range.end, id_of_cfi_rule(compiler, rule));
	return !table_builder_is_full(&compiler->builder);
}

typedef VEC(struct segment) segment_vec;

/* False unless they are few, and in order both in memory and in the file. */
static bool list_code(const struct elf_file *file, segment_vec *code)
{
	uint64_t offset = 0, address = 0;

	vec_each(segment, &file->segments) {
		if (!segment->is_code || !segment->file_size)
			continue;
		if (segment->offset < offset || segment->address < address ||
		    segment->file_size > excess(UINT32_MAX, segment->offset) ||
		    segment->file_size > UINT64_MAX - segment->address)
			return false;
		offset = segment->offset + segment->file_size;
		address = segment->address + segment->file_size;
		vec_push(code, *segment);
	}
	return code->count && code->count <= MAX_CODE_SEGMENTS;
}

static unwind_table lay_out(struct compiler *compiler, const segment_vec *code, size_t most_cells)
{
	struct table_builder *builder = &compiler->builder;
	uint32_t offset = 0;

	table_builder_begin(builder, (uint32_t)(vec_last(code).offset + vec_last(code).file_size),
			    cursor_left(&compiler->frames.bytes) / CFI_BYTES_PER_ROW, most_cells);

	const struct rule_id no_code = table_builder_rule(builder, FOR_THE_RECORDER);

	compiler->elsewhere_id = table_builder_rule(builder, compiler->elsewhere);
	vec_each(segment, code) {
		const struct address_range range = {segment->address,
						    segment->address + segment->file_size};

		if (offset < segment->offset)
			table_builder_add(builder, offset, no_code);
		compiler->address = segment->address;
		compiler->address_to_offset = segment->offset - segment->address;
		cfi_rows(&compiler->frames, compiler->architecture, range,
			 (struct row_sink){take_cfi_row, compiler});
		fill_gap(compiler, range.end);
		offset = (uint32_t)(segment->offset + segment->file_size);
	}
	table_builder_add(builder, offset, no_code);
	return table_builder_finish(builder);
}

static void compiler_destroy(struct compiler *compiler)
{
	eh_frame_destroy(&compiler->frames);
	go_table_free(compiler->go);
	vec_free(&compiler->over.patches);
	vec_free(&compiler->under.patches);
}

static unwind_table compile(const struct elf_file *file, const struct architecture *architecture,
			    size_t most_cells)
{
	scoped(compiler) struct compiler compiler = {file, architecture};
	scoped(memory) segment_vec code = {};

	if (!list_code(file, &code))
		return table_of_one_rule(FOR_THE_RECORDER);
	eh_frame_read(&compiler.frames, file);
	compiler.go = go_table_open(file);
	if (!compiler.frames.is_damaged && !elf_file_has(file, ".debug_frame"))
		compiler.elsewhere = RULE_OF_FRAME_POINTER(RULE_GUESS);
	/* If a part could not be read, Go code or a PLT would pass for code without rules. */
	if (!collect_patches(&compiler) || elf_file_is_cut_short(file))
		return table_of_one_rule(FOR_THE_RECORDER);
	return lay_out(&compiler, &code, most_cells);
}

unwind_table table_compile_for(const char *machine, int fd, size_t most_cells)
{
	const struct architecture *architecture = architecture_find(machine);
	scoped(elf_file) struct elf_file file = {};
	Elf64_Ehdr header = {};

	if (!architecture || pread(fd, &header, sizeof(header), 0) < 0)
		return table_of_one_rule(FOR_THE_RECORDER);
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELF_NATIVE_ORDER ||
	    header.e_machine != architecture->elf_machine)
		return table_of_one_rule(RULE_OF_FRAME_POINTER(RULE_GUESS));
	if (!elf_file_open_unmapped(&file, fd))
		return table_of_one_rule(FOR_THE_RECORDER);
	return compile(&file, architecture, most_cells);
}

unwind_table table_compile(int fd, size_t most_cells)
{
	return table_compile_for(OWN_ARCHITECTURE, fd, most_cells);
}

unwind_table table_compile_own_vdso(void)
{
	scoped(fd) int copy = memfd_create("vdso", MFD_CLOEXEC);
	size_t size;
	const uint8_t *image = vdso_image(&size);

	if (!image || copy < 0 || write_all(copy, image, size))
		return table_of_one_rule(FOR_THE_RECORDER);
	return table_compile(copy, SIZE_MAX);
}
