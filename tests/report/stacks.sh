# shellcheck shell=bash

test_frame_pointers_give_the_callers() {
	build nest -O0
	profile -g -- ./nest
	mostly 'main;outer;middle;leaf '
}

test_dwarf_goes_through_a_signal_frame() {
	build nest -O2 -fomit-frame-pointer
	profile --call-graph dwarf,16384 -- ./nest signal
	mostly '_start;.*main;.*handler;outer;middle;helper;leaf '
	mostly 'outer;middle;leaf ' --no-inline
}

test_debug_frame_serves_where_there_is_no_eh_frame() {
	build nest -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables
	profile --call-graph dwarf -- ./nest
	mostly '_start;.*main;outer;middle;helper;leaf '
}

test_frame_pointers_serve_where_there_is_no_unwind_data() {
	build nest -O0 -g0 -fno-asynchronous-unwind-tables
	profile --call-graph dwarf -- ./nest
	mostly 'main;outer;middle;leaf '
}

test_a_static_program_without_an_index_has_full_stacks() {
	build nest -O2 -fomit-frame-pointer -static -Wl,--no-eh-frame-hdr
	profile --call-graph dwarf -- ./nest
	mostly '_start;.*main;outer;middle;helper;leaf '
}

# survives_unwinding [OPTION...]: the stacks that `mostly` saw are those of the converted file.
survives_unwinding() {
	perfsift convert --unwind -o unwound.data "$@"
	perfsift report -q --folded -i unwound.data "$@" >unwound.folded
	same_files folded unwound.folded
}

# ends KEY [OPTION...]: more than 4 in 5 stacks end so.
ends() {
	perfsift report --summary --json "${@:2}" >summary.json
	holds summary.json ".stacks | .$1 > 0.8 * .samples"
}

test_a_truncated_stack_is_marked_counted_and_advised() {
	build nest -fomit-frame-pointer
	profile --call-graph dwarf -- ./nest deep
	mostly '^nest;\[truncated\];outer'
	has err '[0-9]+ of [0-9]+ stacks were truncated.*dwarf,32768'
	ends small_dump
	profile --call-graph dwarf,32768 -- ./nest deep
	mostly '^nest;_start;'
	ends whole
}

test_frame_pointers_lead_on_where_the_dump_ends() {
	local size
	# The last frame is known for the first by its name, which a shared C library may lack.
	build nest -O2 -static
	for size in 512 8192; do
		profile --call-graph dwarf,$size -- ./nest deep
		mostly "^nest;[^[]*main;$(printf 'outer;%.0s' {0..20})middle;helper;leaf "
		ends whole
	done
}

test_perf_sees_each_frame_of_a_dump_once() {
	needs_peer
	build nest -O2
	profile --call-graph dwarf -- ./nest
	"$PERF" script --no-inline -F ip,sym >theirs
	perfsift script --no-inline -F ip,sym >ours
	same "$(grep -c ' outer$' ours)" "$(grep -c ' outer$' theirs)"
	[ "$(grep -c ' outer$' ours)" -gt 50 ]
}

test_code_without_frame_pointers_is_named_and_each_advice_works() {
	build nest -O2 -fomit-frame-pointer
	profile -g -- ./nest
	exits 0 perfsift script
	has err 'stacks stop in code without frame pointers \(nest\).*--call-graph full.*-fno-omit-frame-pointer'
	ends no_frame_pointer
	profile --call-graph dwarf -- ./nest
	ends whole
	build nest -O2 -fno-omit-frame-pointer
	profile -g -- ./nest
	ends whole
	exits 0 perfsift report --summary
	has out '^ *(9[0-9]|100)\.[0-9]% of the stacks are whole'
	has out '^ *(9[0-9]|100)\.[0-9]% of the samples have a name'
}

# Under --symfs, the C library has no debug file.
test_chains_are_whole_that_end_in_a_stripped_c_library() {
	local mode
	build nest
	mkdir root
	cp --parents "$PWD/nest" "$(realpath "$(cc -print-file-name=libc.so.6)")" root
	for mode in plain thread; do
		profile -N -g -- ./nest $mode
		ends whole --symfs root
	done
	# Not so one that the library's own code ends, unless that keeps frame pointers.
	build signals
	cp signals "root$PWD"
	profile -N -g -- ./signals sort
	perfsift script --json --symfs root | jq -s 'map(select(.sym == "spin"))' >samples.json
	holds samples.json 'length > 0 and all(has("stack_end") != any(.callchain[]; .sym == "main"))'
	build nest -static
	profile -g -- ./nest
	ends whole
}

test_code_without_unwind_data_is_marked_and_advised() {
	build nest -O2 -g0 -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
	profile --call-graph dwarf -- ./nest
	mostly '^nest;\[truncated\];leaf '
	has err 'stacks stop in code without unwind data \(nest\).*-fasynchronous-unwind-tables'
	ends no_unwind_data
	perfsift script --json | jq -s 'map(select(.sym == "leaf"))[0]' >sample.json
	holds sample.json '.truncated and .stack_end == "no_unwind_data"'
	build nest -O2 -g0 -fomit-frame-pointer -fasynchronous-unwind-tables
	profile --call-graph dwarf -- ./nest
	ends whole
}

test_a_stack_that_stops_for_want_of_its_binary_says_so() {
	build nest -O2 -fomit-frame-pointer
	profile -N --call-graph dwarf -- ./nest
	mv nest elsewhere
	mostly '^nest;\[truncated\];\[nest\] '
	has err 'stacks stop in a binary that is not at hand \(nest\)'
	ends no_file
	holds summary.json '.names.share < 0.2'
}

test_a_stack_beyond_the_limit_is_counted() {
	local kind
	build nest
	for kind in fp dwarf,32768; do
		profile --call-graph $kind -- ./nest deep
		ends too_deep --max-stack 10
		ends whole
	done
	profile --call-graph fp,10 -- ./nest deep
	ends too_deep
}

test_a_call_that_ends_a_function_is_that_functions() {
	local line
	build last_call -O0
	profile -g -- ./last_call
	mostly 'main;real_caller;serve '
	line=$(grep -n '/\* the call' "$SOURCE/tests/programs/last_call.c" | cut -d: -f1)
	perfsift script -F ip,sym,srcline >out
	has out "^  last_call\.c:$line\$"
	lacks out never_called
}

test_a_signals_trampoline_keeps_its_name() {
	needs_x86
	build last_call -O0 -static
	profile -g -- ./last_call signal
	mostly ';__restore_rt;real_caller;serve '
}

M32=(-m32 -idirafter /usr/include/x86_64-linux-gnu)

needs_32_bits() {
	needs_x86
	{ cc -m32 -o empty -xc - <<<'int main(void) { return 0; }' 2>/dev/null && ./empty; } ||
		skip 'needs a compiler and a kernel for 32-bit x86'
}

test_dwarf_goes_on_past_a_call_through_a_null_pointer() {
	build signals -O2 -fomit-frame-pointer
	profile --call-graph dwarf,16384 -- ./signals null
	mostly '_start;.*main;crash;\[unknown\];[^;]*;handler;spin '
}

test_a_handlers_own_stack_is_given_as_the_cause() {
	build signals -O2 -fomit-frame-pointer
	profile --call-graph dwarf,16384 -- ./signals other
	mostly '^signals;\[truncated\];.*handler;spin '
	ends switched
}

test_a_32_bit_program_has_stacks_through_signals_and_names_for_its_stubs() {
	needs_32_bits
	local layout
	build nest "${M32[@]}" -O2 -fomit-frame-pointer
	profile --save-objects --call-graph dwarf,16384 -- ./nest signal
	mostly '_start;.*main;raise;.*__kernel_vsyscall;[^;]*;handler;outer;middle;helper;leaf '
	survives_unwinding
	for layout in '-fPIE -pie' '-fno-PIE -no-pie'; do
		# shellcheck disable=SC2086
		build cold_code "${M32[@]}" $layout -ldl
		perfsift record -q -e page-faults:u -c 1 -- ./cold_code
		perfsift script -F ip,sym,dso >out
		has out ' clock_gettime@plt \(.*/cold_code\)'
	done
}

test_a_32_bit_program_has_whole_stacks() {
	needs_32_bits
	local flags
	for flags in -pie -static; do
		build nest "${M32[@]}" -O2 -fomit-frame-pointer $flags
		profile --call-graph dwarf -- ./nest
		mostly '^nest;_start;.*main;outer;middle;helper;leaf '
	done
	build nest "${M32[@]}" -O2 -g0 -fno-asynchronous-unwind-tables
	profile --call-graph dwarf -- ./nest
	mostly ';main;outer;middle;leaf '
}

test_source_lines_are_right() {
	build nest
	profile -- ./nest
	perfsift report --sort srcline -q >out
	local line
	line=$(grep -n 'the hot line' "$SOURCE/tests/programs/nest.c" | cut -d: -f1)
	has out "^ *([5-9][0-9]|100)\.[0-9]+%  nest\.c:$line *\$"
	perfsift script -F +srcline >out
	has out "^  nest\.c:$line\$"
	perfsift report --sort srcfile >out
	has out '^ *([89][0-9]|100)\.[0-9]+%  nest\.c *$'
	perfsift report --sort srcline,srcfile --full-source-path >out
	has out "  $SOURCE/tests/programs/nest\.c:$line +$SOURCE/tests/programs/nest\.c *\$"
	perfsift script -F +srcline --full-source-path >out
	has out "^  $SOURCE/tests/programs/nest\.c:$line\$"
	mkdir src && cp "$SOURCE/tests/programs/nest.c" src
	cc -g -pthread src/nest.c -o nest
	profile -- ./nest
	perfsift script -F +srcline --full-source-path >out
	has out "^  $PWD/src/nest\.c:$line\$"
}

test_names_can_be_short_or_mangled() {
	needs c++
	build nest -DLEAF=_ZN5space5thingIiE4workEv
	profile --call-graph dwarf -- ./nest
	mostly 'helper;space::thing<…>::work ' --short-names
	mostly 'helper;_ZN5space5thingIiE4workEv ' --no-demangle
	c++ -O0 -xc++ -o twins - <<<'template <int N> void spin() { for (volatile int i = 0; i < 50000000; i++); }
		int main() { spin<1>(); spin<2>(); }'
	profile -o twins.data -- ./twins
	same "$(perfsift report -q -i twins.data --short-names | grep -c 'spin<')" 1
	perfsift script --short-names -S 'space::thing<…>::work' -G >out
	has out ' space::thing<…>::work\+0x'
}

# selfie KIND FLAG...: the recording is what an arm64 kernel would write for a program stopped in leaf().
selfie() {
	needs aarch64-linux-gnu-gcc qemu-aarch64
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -static -g -O2 "${@:2}" -o selfie "$SOURCE/tests/programs/selfie.c"
	env -i "$(command -v qemu-aarch64)" -cpu max ./selfie "$1" "$PWD/selfie" >perf.data
}

test_an_arm64_recording_unwinds_on_any_host() {
	local signing
	for signing in none pac-ret+leaf; do
		selfie dump -fomit-frame-pointer -mbranch-protection=$signing
		mostly '_start;.*main;outer;middle;leaf ' --symfs /
		survives_unwinding --symfs /
	done
}

test_an_arm64_chain_has_the_caller_of_its_leaf_once() {
	local signing frames
	for signing in none pac-ret+leaf; do
		for frames in -momit-leaf-frame-pointer -mno-omit-leaf-frame-pointer; do
			selfie chain -fno-omit-frame-pointer $frames -mbranch-protection=$signing
			mostly ';main;outer;middle;leaf ' --symfs /
			survives_unwinding --symfs /
		done
	done
}
