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

test_a_truncated_stack_is_marked_counted_and_advised() {
	build nest
	profile --call-graph dwarf -- ./nest deep
	mostly '^nest;\[truncated\];outer'
	has err '[0-9]+ of [0-9]+ stacks were truncated.*dwarf,32768'
	profile --call-graph dwarf,32768 -- ./nest deep
	mostly '^nest;_start;'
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
}

# The recording is what an arm64 kernel would write for a program stopped in leaf().
test_an_arm64_recording_unwinds_on_any_host() {
	needs aarch64-linux-gnu-gcc qemu-aarch64
	aarch64-linux-gnu-gcc -static -g -O2 -fomit-frame-pointer -I"$SOURCE" -o selfie "$SOURCE/tests/programs/selfie.c"
	env -i "$(command -v qemu-aarch64)" ./selfie "$PWD/selfie" >perf.data
	mostly '_start;.*main;outer;middle;leaf ' --symfs /
}
