# make check, and the longer checks. docs/testing.md explains each.
tests = $(srcdir)/tests
test_folders = $(addprefix tests/,base format filter record report cli contrib)
fuzz_targets = reader filter events jit unwind go simpleperf lines cfi probes settings
scenarios := $(call files_in,$(test_folders),*.sh)
fuzz_objects = $(fuzz_targets:%=obj/tests/fuzz/%.o)
test_objects := $(patsubst %.c,obj/%.o,$(call files_in,$(test_folders) tests/support,*.c)) \
	obj/tests/fuzz/replay.o $(fuzz_objects) obj/tests/scenarios.o \
	obj/format/library/reading.o obj/format/library/writing.o
tested_objects = $(filter-out obj/cli/main.o obj/cli/help.o,$(objects))
# .ci/run puts the tools of npm there.
export NODE_PATH ?= $(abspath $(srcdir))/obj/builds/node/node_modules
test_environment = PERFSIFT='$(CURDIR)/perfsift' BUILD='$(CURDIR)' WITH_BPF=$(with_bpf)

# Each test_NAME function of a scenario file is a Criterion test.
obj/tests/scenarios.c: $(scenarios:%=$(srcdir)/%) $(tests)/support/list_scenarios
	$(call say,GEN) sh $(tests)/support/list_scenarios $(srcdir) $(scenarios) >$@

obj/tests/scenarios.o: obj/tests/scenarios.c
	$(call say,CC) $(compile) -c -o $@ $<

obj/tests/check: $(test_objects) $(tested_objects)
	$(call say,LD) $(link) -o $@ $^ $(libraries) -lcriterion

# One at a time: the tests that count samples need the CPUs. The argument is a glob on SUITE/NAME.
run_tests = $(test_environment) obj/tests/check -j1 --verbose $(if $1,--filter '$1') 2>&1 | \
	awk -f $(tests)/support/progress.awk
recorder_suites = $(shell echo $(basename $(notdir $(filter tests/record/%,$(scenarios)))) | tr ' ' '|')
run_tests_as_user = echo 'As an ordinary user:' && export AS_USER=60000 && \
	$(call run_tests,$(or $(TESTS),@($(recorder_suites))/*))

check: all obj/tests/check
	@$(call run_tests,$(TESTS))
	@if [ -z '$(TESTS)' ] && [ "$$(id -u)" = 0 ] && unshare -m true 2>/dev/null; then $(run_tests_as_user); fi

.PHONY: check-user
check-user: all obj/tests/check
	@$(run_tests_as_user)

obj/fuzz_%: $(tests)/fuzz/entry.c obj/tests/fuzz/%.o $(tested_objects)
	$(call say,LD) $(compile) -DTARGET=fuzz_$* -fsanitize=fuzzer $(LDFLAGS) -o $@ \
		$(filter %.c %.o,$^) $(libraries)

fuzz:
	@bash $(tests)/fuzz/run $(or $(FUZZ_SECONDS),600) $(or $(FUZZ_TARGETS),$(fuzz_targets))

bench: perfsift
	@$(test_environment) bash $(tests)/bench/run $(BENCH)

check-vm: perfsift
	@$(test_environment) bash $(tests)/machines/vm $(VM_KERNELS)

check-cross:
	@bash $(tests)/machines/cross

check-fresh:
	@bash $(tests)/machines/fresh

soak: perfsift
	@$(test_environment) bash $(tests)/soak/run

c_files = $(call files_in,base format filter symbols replay bpf record report cli tests contrib,*.[ch])
shell_files = $(srcdir)/configure $(srcdir)/.ci/run $(srcdir)/contrib/completion/perfsift.bash \
	$(shell grep -rlE '^(#!.*sh$$|# shellcheck shell=)' $(addprefix $(srcdir)/,record tests contrib))
tidy_stamps = $(patsubst %,obj/tidy/%.ok,$(filter %.c,$(c_files)))
tidy_flags = $(language) $(warnings) -DSOURCE_FOLDER='""' -DTARGET=fuzz_reader \
	-I$(srcdir)/format/library
# The analyzer spends its whole budget on any function with a few loops. Its default is 225000.
tidy_budget = -Xclang -analyzer-config -Xclang max-nodes=$(or $(TIDY_NODES),40000)

obj/tidy/%.bpf.c.ok: tidy_flags = $(bpf_language) $(bpf_warnings)
obj/tidy/%.ok: $(srcdir)/% $(srcdir)/.clang-tidy obj/syscall_names.h
	$(call say,TIDY) { clang-tidy --quiet $< -- $(tidy_flags) $(tidy_budget) >$@ 2>&1 || ! cat $@; }

lint: $(tidy_stamps)
	@cd $(srcdir) && clang-format --dry-run -Werror $(c_files) && sh tests/support/check_includes
	@cd $(srcdir) && eslint report tests && tsc --allowJs --checkJs --noEmit --strict --target es2022 \
		--lib es2022,dom,dom.iterable --typeRoots none $(call files_in,report,*.js)
	@shellcheck -x -P $(srcdir) $(shell_files)
