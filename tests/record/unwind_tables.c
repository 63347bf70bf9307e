/* From the same registers, a table and the recorder's unwinder must find the same caller. */
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "format/identity.h"
#include "record/sample/stacks/table_compiler.h"
#include "symbols/image.h"
#include "symbols/match.h"
#include "symbols/unwind/stubs.h"
#include "symbols/unwind/unwind_rule.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

TestSuite(unwind_tables, .timeout = 120);

#define STACK_START UINT64_C(0x7f0000000000)
#define STACK_BYTES MIB
#define SP (STACK_START + 64 * KIB)
#define FP (SP + 64 * KIB)
#define LINK_REGISTER 0x123454
#define X86_LIBRARIES "/usr/lib/x86_64-linux-gnu/"
#define ARM64_LIBRARIES "/usr/aarch64-linux-gnu/lib/"

struct subject {
	int fd;
	struct binaries *binaries;
	const struct binary *binary;
	const struct elf_file *file;
	const struct architecture *architecture;
	unwind_table table;
	uint64_t *stack; /* each word is an address in its upper half */
	uint64_t compared, left_to_recorder;
};

static void subject_destroy(struct subject *subject)
{
	fd_destroy(&subject->fd);
	binaries_free(subject->binaries);
	vec_free(&subject->table);
	free(subject->stack);
}

/* Takes the descriptor. */
static struct subject subject_of(int fd)
{
	struct subject subject = {
		fd, binaries_new(&(struct symbol_options){}, NULL, &(struct remarks){}),
		.stack = xcalloc(STACK_BYTES, 1)};
	struct utsname here;
	uint64_t seed = 1;

	uname(&here);
	subject.binary = binaries_get(
		subject.binaries,
		&(struct binary_identity){
			BINARY_FILE,
			names_intern(binaries_names(subject.binaries), fd_path(fd).text)},
		binaries_add_origin(subject.binaries,
				    &(struct origin){.hostname = here.nodename, .release = ""}),
		0);
	image_load(subject.binary, 0);
	subject.file = &subject.binary->image->file;
	cr_assert_not_null(subject.file->elf);
	subject.architecture = architecture_of_elf(elf_file_machine(subject.file));
	subject.table = table_compile_for(subject.architecture->name, fd, SIZE_MAX);
	for (size_t i = 0; i < STACK_BYTES / 8; i++)
		subject.stack[i] =
			STACK_START + STACK_BYTES / 2 + 8 * random_below(&seed, STACK_BYTES / 32);
	return subject;
}

static int open_installed(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		cr_skip_test("needs %s", path);
	return fd;
}

static int file_with(const void *bytes, size_t size)
{
	const int fd = open_temporary();

	cr_assert_eq(write_all(fd, bytes, size), 0);
	return fd;
}

/* The file that a shell command writes to "$out". */
static int made_by(const char *tool, const char *command)
{
	scoped(memory) char *probe = xformat("command -v %s >/dev/null", tool);

	if (system(probe))
		cr_skip_test("needs %s", tool);

	const int fd = open_temporary();
	scoped(memory) char *script = xformat(
		"cd '" SOURCE_FOLDER
		"tests/programs' && work=$(mktemp -d) && out=$work/out && trap 'rm -r $work' "
		"EXIT && %s && cat $out >/proc/%d/fd/%d",
		command, getpid(), fd);

	cr_assert_eq(system(script), 0, "%s", command);
	return fd;
}

static int assembled(const char *machine, const char *linker, const char *flags)
{
	scoped(memory) char *command = xformat("clang --target=%s-linux-gnu -shared -nostdlib "
					       "--ld-path=$(command -v %s) %s -o $out frames_%s.s",
					       machine, linker, flags, machine);

	if (system("command -v clang >/dev/null"))
		cr_skip_test("needs clang");
	return made_by(linker, command);
}

static const union table_cell *read_cell(void *cells, __u32 cell)
{
	const unwind_table *table = cells;

	return cell < table->count ? &table->items[cell] : NULL;
}

static struct table_rule rule_at(const unwind_table *table, uint64_t offset)
{
	const struct table_rule *rule = table_find_rule((void *)table, read_cell, offset);

	if (!rule)
		cr_assert_fail("the table is unsound at %#" PRIx64, offset);
	return *rule;
}

static bool same_rule(struct table_rule a, struct table_rule b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static struct table_row row_of(const unwind_table *table, uint32_t row)
{
	return table_row((void *)table, read_cell, table->items->head.first_row_cell, row);
}

static uint32_t count_rows(const unwind_table *table)
{
	return table_row_at_span((void *)table, read_cell, table->items->head.spans) + 1;
}

static struct unwind_state state_at(const struct subject *subject, uint64_t address)
{
	const struct architecture *architecture = subject->architecture;
	struct unwind_state state = {architecture,
				     .known = BIT(architecture->registers) - 1,
				     .pc = address,
				     .stack = (const uint8_t *)subject->stack,
				     .stack_start = STACK_START,
				     .stack_size = STACK_BYTES};

	state.registers[architecture->stack_pointer] = SP;
	state.registers[architecture->frame_pointer] = FP;
	state.registers[architecture->return_address] =
		architecture->has_link_register ? LINK_REGISTER : address;
	return state;
}

struct caller {
	uint64_t pc, sp, fp, link; /* the last only after a signal on arm64 */
	uint64_t result, pc_is_exact;
};

static struct caller by_unwinder(const struct subject *subject, uint64_t address)
{
	const struct architecture *architecture = subject->architecture;
	struct unwind_state state = state_at(subject, address);
	const enum unwind_result result =
		unwind_step(&state, unwind_rule_for(subject->binary, address));

	if (result != UNWIND_STEPPED)
		return (struct caller){.result = result};
	return (struct caller){state.pc,
			       state.registers[architecture->stack_pointer],
			       state.registers[architecture->frame_pointer],
			       state.pc_is_exact && architecture->has_link_register
				       ? state.registers[architecture->return_address]
				       : 0,
			       result,
			       state.pc_is_exact};
}

/* As bpf/unwind_table.h says that a rule is to be followed. */
static struct caller by_table(const struct subject *subject, struct table_rule rule)
{
	const struct caller stuck = {.result = UNWIND_STUCK};
	const uint64_t base = rule.flags & RULE_FROM_SP ? SP : FP;
	struct unwind_state memory = state_at(subject, 0);
	struct caller caller = {LINK_REGISTER, base + (uint64_t)rule.cfa_offset, FP,
				.pc_is_exact = !!(rule.flags & RULE_SIGNAL)};

	if (rule.flags & RULE_OUTERMOST)
		return (struct caller){.result = UNWIND_OUTERMOST};
	if (rule.flags & RULE_LOADS_CFA && !unwind_read(&memory, caller.sp, &caller.sp))
		return stuck;
	caller.sp += rule.cfa_addend;

	const uint64_t fp_at =
		(rule.flags & RULE_FP_BY_BASE ? base : caller.sp) + (uint64_t)rule.fp_offset;
	const uint64_t ra_at =
		(rule.flags & RULE_RA_BY_BASE ? base : caller.sp) + (uint64_t)rule.ra_offset;

	if (rule.flags & RULE_FP_IS_SUM)
		caller.fp = fp_at;
	else if (rule.flags & RULE_SAVES_FP && !unwind_read(&memory, fp_at, &caller.fp))
		return stuck;
	if (rule.flags & RULE_SAVES_RA && !unwind_read(&memory, ra_at, &caller.pc))
		return stuck;
	if (caller.pc_is_exact && subject->architecture->has_link_register &&
	    !unwind_read(&memory, fp_at + 8, &caller.link))
		return stuck;
	return caller.sp < SP ? stuck : caller;
}

static void compare_at(struct subject *subject, uint64_t offset)
{
	const struct table_rule rule = rule_at(&subject->table, offset);
	uint64_t address;

	if (!rule.flags) {
		subject->left_to_recorder++;
		return;
	}
	if (!elf_file_address(subject->file, offset, &address))
		cr_assert_fail("a rule for %#" PRIx64 ", which is not loaded", offset);
	/* There the unwinder is stuck, as the dump is of another stack, and ends by the name. */
	if (rule.flags == RULE_OUTERMOST &&
	    go_table_frame(subject->binary->image->go, address).leaves_goroutine)
		return;

	const struct caller ours = by_table(subject, rule), theirs = by_unwinder(subject, address);
	const bool is_guess = !unwind_rule_for(subject->binary, address);

	subject->compared++;
	if (memcmp(&ours, &theirs, sizeof(ours)) != 0 || is_guess != !!(rule.flags & RULE_GUESS))
		cr_assert_fail("at %#" PRIx64
			       ": flags %#x, CFA %d, fp %d, ra %d, but the unwinder %s",
			       address, rule.flags, rule.cfa_offset, rule.fp_offset, rule.ra_offset,
			       is_guess ? "guesses" : "has another rule");
}

/* Both ends of each row and of each span, and every so many bytes of the code. */
static void compare(struct subject *subject, uint64_t stride)
{
	const unwind_table *table = &subject->table;

	for (uint32_t row = 1; row < count_rows(table); row++) {
		if (row_of(table, row).offset <= row_of(table, row - 1).offset)
			cr_assert_fail("row %u is out of order", row);
		compare_at(subject, row_of(table, row).offset - 1);
		compare_at(subject, row_of(table, row).offset);
	}
	vec_each(segment, &subject->file->segments) {
		const uint64_t end = segment->is_code ? segment->offset + segment->file_size : 0;

		for (uint64_t offset = segment->offset; offset < end; offset += stride)
			compare_at(subject, offset);
		for (uint64_t offset = align_up(segment->offset + 1, BIT(TABLE_SPAN_BITS));
		     offset < end; offset += BIT(TABLE_SPAN_BITS)) {
			compare_at(subject, offset - 1);
			compare_at(subject, offset);
		}
	}
}

/* Those that any row has. */
static uint32_t flags_in(const unwind_table *table)
{
	uint32_t flags = 0;

	for (uint32_t row = 0; row < count_rows(table); row++)
		flags |= table->items[row_of(table, row).rule_cell].rule.flags;
	return flags;
}

/* Returns the table's flags. */
static uint32_t agrees_nearly_everywhere(int fd, uint64_t stride)
{
	scoped(subject) struct subject subject = subject_of(fd);

	compare(&subject, stride);
	cr_expect_lt(subject.left_to_recorder, subject.compared / 10);
	return flags_in(&subject.table);
}

Test(unwind_tables, agree_on_the_libraries_of_x86)
{
	const uint32_t wanted = RULE_SIGNAL | RULE_OUTERMOST | RULE_LOADS_CFA | RULE_GUESS;

	cr_expect_eq(agrees_nearly_everywhere(open_installed(X86_LIBRARIES "libc.so.6"), 97) &
			     wanted,
		     wanted);
	cr_expect(
		agrees_nearly_everywhere(open_installed(X86_LIBRARIES "ld-linux-x86-64.so.2"), 13) &
		RULE_OUTERMOST);
	agrees_nearly_everywhere(open_installed(X86_LIBRARIES "libstdc++.so.6"), 97);
	cr_expect(agrees_nearly_everywhere(open_installed(X86_LIBRARIES "libcrypto.so.3"), 997) &
		  RULE_LOADS_CFA);
}

Test(unwind_tables, agree_on_the_libraries_of_arm64)
{
	cr_expect(agrees_nearly_everywhere(open_installed(ARM64_LIBRARIES "libc.so.6"), 97) &
		  RULE_OUTERMOST);
	agrees_nearly_everywhere(open_installed(ARM64_LIBRARIES "ld-linux-aarch64.so.1"), 13);
}

Test(unwind_tables, agree_on_a_go_program)
{
	const int fd = made_by("go", "cat \"$(go env GOROOT)/bin/gofmt\" >$out");

	cr_expect(agrees_nearly_everywhere(fd, 97) & RULE_OUTERMOST);
}

Test(unwind_tables, agree_on_a_go_program_for_arm64)
{
	const int fd = made_by(
		"go",
		"echo 'package main; func main() {}' >$out.go && GOARCH=arm64 GOCACHE=$out.cache "
		"GOFLAGS= go build -o $out.elf $out.go && mv $out.elf $out");

	cr_expect(agrees_nearly_everywhere(fd, 97) & RULE_FP_IS_SUM);
}

static bool same_table(const unwind_table *a, const unwind_table *b)
{
	return a->count == b->count && !memcmp(a->items, b->items, a->count * sizeof(*a->items));
}

Test(unwind_tables, agree_on_the_vdso)
{
	size_t size;
	const uint8_t *image = vdso_image(&size);

	if (!image)
		cr_skip_test("needs a vDSO");

	scoped(subject) struct subject subject = subject_of(file_with(image, size));
	scoped(memory) unwind_table own = table_compile_own_vdso();

	compare(&subject, 1);
	cr_expect_gt(count_rows(&own), 4);
	cr_expect(same_table(&own, &subject.table));
}

static uint64_t offset_of(const struct subject *subject, uint64_t address)
{
	vec_each(segment, &subject->file->segments)
		if (address - segment->address < segment->file_size)
			return address - segment->address + segment->offset;
	cr_assert_fail("nothing is at %#" PRIx64, address);
	return 0;
}

static uint64_t address_of(const struct subject *subject, const char *label)
{
	vec_each(symbol, &subject->binary->image->symbols.all)
		if (equal(symbol->mangled, label))
			return symbol->start;
	cr_assert_fail("no %s", label);
	return 0;
}

static struct table_rule rule_of(const struct subject *subject, const char *label)
{
	return rule_at(&subject->table, offset_of(subject, address_of(subject, label)));
}

Test(unwind_tables, hold_what_they_can_and_leave_the_rest_to_the_recorder)
{
	const uint16_t saves = RULE_SAVES_FP | RULE_SAVES_RA;
	const struct {
		const char *label;
		struct table_rule rule;
	} cases[] = {
		{"in__start", {.flags = RULE_OUTERMOST}},
		{"in_plain", {4000, -24, -8, 0, RULE_FROM_SP | saves}},
		{"in_realigned",
		 {-8, 0, -8, 0, RULE_FROM_FP | RULE_LOADS_CFA | RULE_FP_BY_BASE | saves}},
		{"in_stashed", {40, -16, -8, 8, RULE_FROM_SP | RULE_LOADS_CFA | saves}},
		{"in_bare", RULE_OF_FRAME_POINTER(RULE_GUESS)},
		{"in_other_base"},
		{"in_moved_fp"},
		{"in_moved_ra"},
		{"in_computed"},
		{"in_senseless"},
	};
	scoped(subject) struct subject subject =
		subject_of(assembled("x86_64", "ld.lld", "-Wl,-e,_start"));

	array_each(each, cases)
		cr_expect(same_rule(rule_of(&subject, each->label), each->rule), "%s", each->label);
	compare(&subject, 1);
}

Test(unwind_tables, find_no_caller_for_an_entry_whose_cfi_knows_it_late)
{
	scoped(subject) struct subject subject =
		subject_of(assembled("x86_64", "ld.lld", "-Wl,-e,landing"));

	cr_expect_eq(rule_of(&subject, "landing").flags, 0);
	cr_expect_eq(rule_of(&subject, "in_landing").flags, RULE_OUTERMOST);
	compare(&subject, 1);
}

Test(unwind_tables, follow_a_stack_that_gcc_realigns)
{
	const int fd = made_by("x86_64-linux-gnu-gcc",
			       "echo 'void use(void *, void *); void f(int n) { _Alignas(64) char "
			       "a[64]; char b[n]; use(a, b); }' | "
			       "x86_64-linux-gnu-gcc -O2 -shared -fPIC -xc -o $out -");
	scoped(subject) struct subject subject = subject_of(fd);

	compare(&subject, 1);
	cr_expect(flags_in(&subject.table) & RULE_FP_BY_BASE);
}

Test(unwind_tables, make_no_guess_in_a_file_with_debug_frame)
{
	scoped(subject) struct subject subject = subject_of(
		made_by("cc", "cc -D_GNU_SOURCE -g -O2 -pthread -fno-asynchronous-unwind-tables "
			      "-fno-unwind-tables -o $out nest.c"));

	cr_expect_eq(rule_of(&subject, "main").flags, 0);
	cr_expect_neq(rule_of(&subject, "_start").flags, 0);
	compare(&subject, 1);
}

/* `sizes` has a digit for each byte from `from` on: by how many words the stack has grown. */
static void expect_plt(int fd, const char *section, uint64_t from, const char *sizes)
{
	scoped(subject) struct subject subject = subject_of(fd);
	GElf_Shdr plt;

	cr_assert_not_null(elf_file_section(subject.file, section, &plt));
	for (uint64_t i = 0; sizes[i]; i++) {
		const struct table_rule rule = rule_at(&subject.table, plt.sh_offset + from + i);
		const bool has_link = subject.architecture->has_link_register;
		const int32_t size = 8 * (sizes[i] - '0');

		cr_expect(sizes[i] == '-' ||
				  same_rule(rule,
					    has_link ? (struct table_rule){size,
									   .flags = RULE_FROM_SP}
						     : (struct table_rule){size + 8, 0, -8, 0,
									   RULE_FROM_SP |
										   RULE_SAVES_RA}),
			  "%s+%" PRIu64 ": flags %#x, CFA %d", section, from + i, rule.flags,
			  rule.cfa_offset);
	}
	compare(&subject, 1);
}

Test(unwind_tables, know_a_plt_that_has_no_cfi)
{
	expect_plt(assembled("x86_64", "ld.lld", ""), ".plt", 0,
		   "111111222222----"
		   "0000000000011111");
	expect_plt(assembled("x86_64", "ld.lld", "-Wl,-z,force-ibt 2>/dev/null"), ".plt", 16,
		   "00000000011111");
	expect_plt(assembled("x86_64", "mold", ""), ".plt", 0, "0000001111112222");
	expect_plt(assembled("aarch64", "ld.lld", ""), ".plt", 0,
		   "00002222222222222222------------"
		   "0000000000000000");
}

struct plt_check {
	struct subject *subject;
	uint64_t bytes;
};

static bool check_plt_row(void *context, struct address_range range, const struct brief_rule *rule)
{
	struct plt_check *check = context;

	cr_assert_eq(by_unwinder(check->subject, range.start).sp, SP + (uint64_t)rule->cfa.offset);
	check->bytes += range.end - range.start;
	return true;
}

Test(unwind_tables, read_from_a_plt_what_gnu_ld_says_of_it)
{
	scoped(subject) struct subject subject =
		subject_of(open_installed(X86_LIBRARIES "libstdc++.so.6"));
	struct plt_check check = {&subject};
	GElf_Shdr plt;

	stubs_plt_rows(subject.file, subject.architecture, (struct address_range){0, UINT64_MAX},
		       (struct row_sink){check_plt_row, &check});
	cr_assert_not_null(elf_file_section(subject.file, ".plt", &plt));
	cr_expect_gt(check.bytes, plt.sh_size * 3 / 4);
}

Test(unwind_tables, find_the_interrupted_registers_at_the_trampoline_of_arm64)
{
	scoped(subject) struct subject subject =
		subject_of(assembled("aarch64", "ld.lld", "-Wl,-N"));
	/* After a siginfo, the start of a ucontext, and the address of a fault. */
	const uint64_t *registers = &subject.stack[(SP - STACK_START + 128 + 176 + 8) / 8];
	const struct caller wanted = {registers[32], registers[31],  registers[29],
				      registers[30], UNWIND_STEPPED, true};
	const uint64_t trampoline = address_of(&subject, "in_sigreturn");

	for (uint64_t address = trampoline - 1; address < trampoline + 8; address++) {
		const struct caller found = by_unwinder(&subject, address);

		cr_expect_arr_eq(&found, &wanted, sizeof(wanted));
	}
	cr_expect(same_rule(rule_of(&subject, "in_signs"),
			    (struct table_rule){32, -32, -24, 0,
						RULE_FROM_SP | RULE_SAVES_FP | RULE_SAVES_RA}));
	cr_expect(rule_of(&subject, "in_sigreturn").flags & RULE_SIGNAL);
	compare(&subject, 1);
}

static bool has_only(unwind_table table, struct table_rule rule)
{
	const bool is_so = count_rows(&table) == 1 && same_rule(rule_at(&table, 0), rule) &&
			   same_rule(rule_at(&table, UINT64_MAX), rule);

	vec_free(&table);
	return is_so;
}

Test(unwind_tables, guess_only_in_what_is_no_elf_file_of_the_machine)
{
	const struct table_rule guess = RULE_OF_FRAME_POINTER(RULE_GUESS);
	scoped(fd) int code = file_with("\x55\x48\x89\xe5", 4);
	scoped(fd) int libc = open_installed(X86_LIBRARIES "libc.so.6");

	cr_expect(has_only(table_compile(code, SIZE_MAX), guess));
	cr_expect(has_only(table_compile_for("aarch64", libc, SIZE_MAX), guess));
	cr_expect(has_only(table_compile(-1, SIZE_MAX), (struct table_rule){}));
}

Test(unwind_tables, take_no_more_cells_than_they_may)
{
	scoped(fd) int fd = open_installed(X86_LIBRARIES "libc.so.6");
	scoped(memory) unwind_table whole = table_compile_for("x86_64", fd, SIZE_MAX);
	scoped(memory) unwind_table fitting = table_compile_for("x86_64", fd, whole.count);

	cr_expect(same_table(&whole, &fitting));
	cr_expect(
		has_only(table_compile_for("x86_64", fd, whole.count - 1), (struct table_rule){}));
	cr_expect(has_only(table_compile_for("x86_64", fd, 0), (struct table_rule){}));
}

Test(unwind_tables, need_no_section_headers)
{
	size_t size;
	scoped(fd) int fd = open_installed(X86_LIBRARIES "libstdc++.so.6");
	scoped(memory) Elf64_Ehdr *header = (Elf64_Ehdr *)read_fd(fd, &size);

	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;

	scoped(fd) int stripped = file_with(header, size);
	scoped(memory) unwind_table with = table_compile_for("x86_64", fd, SIZE_MAX);
	scoped(memory) unwind_table without = table_compile_for("x86_64", stripped, SIZE_MAX);

	cr_expect_gt(count_rows(&with), 1000);
	cr_expect(same_table(&with, &without));
}

Test(unwind_tables, leave_a_truncated_file_to_the_recorder)
{
	scoped(fd) int fd = assembled("x86_64", "ld.lld", "");

	for (off_t size = lseek(fd, 0, SEEK_END) - 1; size >= (off_t)sizeof(Elf64_Ehdr);
	     size -= 31) {
		cr_assert_eq(ftruncate(fd, size), 0);
		cr_assert(
			has_only(table_compile_for("x86_64", fd, SIZE_MAX), (struct table_rule){}),
			"%jd bytes", (intmax_t)size);
	}
}

Test(unwind_tables, make_no_guess_where_cfi_may_be_lost)
{
	scoped(subject) struct subject subject = subject_of(assembled("x86_64", "ld.lld", ""));
	const uint32_t endless = INT32_MAX;
	GElf_Shdr frames;

	cr_assert_not_null(elf_file_section(subject.file, ".eh_frame", &frames));
	cr_assert_eq(pwrite_all(subject.fd, &endless, sizeof(endless), frames.sh_offset), 0);
	vec_free(&subject.table);
	subject.table = table_compile_for("x86_64", subject.fd, SIZE_MAX);
	cr_expect_eq(rule_of(&subject, "in_plain").flags, 0);
}

Test(unwind_tables, are_sound_whichever_byte_is_damaged)
{
	scoped(fd) int fd = assembled("x86_64", "ld.lld", "-Wl,-e,_start");
	uint64_t seed = 1;
	size_t size;
	scoped(memory) char *bytes = read_fd(fd, &size);

	cr_assert_gt(size, 0);
	for (size_t at = 0; at < size; at++) {
		const uint8_t damaged = (uint8_t)random_next(&seed);

		cr_assert_eq(pwrite_all(fd, &damaged, 1, at), 0);

		scoped(memory) unwind_table table = table_compile_for("x86_64", fd, 1000);

		for (uint64_t offset = 0; offset < size; offset += 61)
			rule_at(&table, offset);
		cr_assert_eq(pwrite_all(fd, &bytes[at], 1, at), 0);
	}
}
