# shellcheck shell=bash disable=SC2086
# convert --unwind, and the reading of chains that were written unwound.

# shellcheck source=tests/report/views/commands
. "$SOURCE/tests/report/views/commands"

# reads_alike [OPTION...]: each view of unwound.data is that of perf.data.
reads_alike() {
	local view
	for view in script 'script --json' 'script -F +srcline --max-stack 3' report 'report --folded --no-inline'; do
		perfsift $view -q "$@" >before
		perfsift $view -q "$@" -i unwound.data >after
		same_files before after
	done
}

# The ledgers of two files are the same. Of a file of perf's, a filtered period of 0 becomes known.
same_ledgers() {
	local file
	for file; do
		perfsift report --summary --no-names --json -i "$file" | jq 'del(.input, .events[].filtered_period)' >"$file.ledger"
	done
	same_files "$1.ledger" "$2.ledger"
}

make_dumps() {
	needs_x86
	make_world
	scripted "$@" >perf.data
}

test_the_output_reads_as_the_input_in_any_form() {
	local form
	make_dumps unwound
	for form in '' -z --pipe '--filtered-record bare'; do
		convert --unwind --symfs root $form -o unwound.data
		reads_alike --symfs root --kallsyms kallsyms
		same_ledgers perf.data unwound.data
	done
	scripted unwound --pipe | convert --unwind --symfs root -i- -o- | cat >unwound.data
	reads_alike --symfs root --kallsyms kallsyms
	convert --unwind -i unwound.data -o again.data
	mv again.data unwound.data
	reads_alike --symfs root --kallsyms kallsyms
}

test_the_summary_says_who_unwound_and_how_far() {
	make_dumps unwound
	convert --unwind --symfs root -o perf.data
	exits 0 report --summary
	has out '^stacks unwound: 0 in the kernel, 0 in the recorder, 6 afterwards; 1 not to the end: 1 is larger than its dump$'
	has err '1 of 6 stacks were truncated by their dump. Record with --call-graph full$'
	report --summary --json >summary.json
	holds summary.json '.stacks.unwound == {kernel: 0, recorder: 0, afterwards: 6, not_whole: 1, causes: {small_dump: 1}}'
	report --summary --json --filter 'period > 1000' >summary.json
	holds summary.json '.stacks.unwound | .afterwards == 2 and .not_whole == 0'
}

test_neither_stack_memory_nor_a_register_is_left() {
	make_dumps secrets rounds=1
	has perf.data SECRET
	convert --unwind --symfs root -o unwound.data
	lacks unwound.data SECRET
	perfsift report --header-only -i unwound.data >header
	has header CALLCHAIN
	lacks header 'STACK_USER|REGS_'
}

test_many_batches_keep_their_order_with_any_number_of_workers() {
	local count
	make_dumps secrets rounds=5000
	script -q -G -F comm,time,period,ip --show-task-events >before
	for count in 1 3 16; do
		convert --unwind --symfs root --jobs $count -o $count.data
		script -q -G -F comm,time,period,ip --show-task-events -i $count.data >after
		same_files before after
		same_ledgers perf.data $count.data
		same_files 1.data $count.data
	done
}

test_a_missing_binary_is_refused_unless_forced() {
	make_dumps unwound
	cp perf.data original
	refuses 1 "6 stacks can't be unwound through /opt/unwound" convert --unwind -o perf.data
	has err 'frames would be lost.*--symfs.*-f'
	same_files original perf.data
	refuses 1 'frames would be lost' convert --unwind -o-
	same "$(wc -c <out)" 0
	exits 0 convert --unwind -f -o unwound.data
	has err "6 stacks can't be unwound through /opt/unwound"
	same_ledgers perf.data unwound.data
	# The binary that is found later gives names, but no more frames.
	report --summary --json -i unwound.data >summary.json
	holds summary.json '.stacks | .no_file == 6 and .unwound.causes.no_file == 6'
}

test_no_sample_is_dropped_for_want_of_a_binary_unless_forced() {
	local unwinding
	make_dumps unwound
	cp perf.data original
	for unwinding in '' --unwind; do
		refuses 1 'might have matched would be lost.*One is /opt/unwound' convert $unwinding --filter 'stack == middle' -o perf.data
		same_files original perf.data
	done
	exits 0 convert -f --filter 'stack == middle' -o smaller.data
	has err 'dropped 6 samples with code whose binary is not at hand'
}

test_a_filter_drops_the_same_while_unwinding_as_afterwards() {
	local filter
	make_dumps secrets rounds=1500
	convert --unwind --symfs root -o unwound.data
	for filter in 'period > 1' 'stack == middle' 'period != 2, stack != scale'; do
		convert -q --unwind --symfs root --filter "$filter" -o while.data
		convert -q --symfs root --filter "$filter" -i unwound.data -o afterwards.data
		ledger '.events[0] | .samples > 0 and .filtered > 0' while.data
		same_ledgers while.data afterwards.data
		script -q -i while.data >before
		script -q -i afterwards.data >after
		same_files before after
	done
}

# A user's buffer is full of such dumps before the program has started.
test_the_whole_depth_is_shown() {
	local steps=()
	build descent
	needs_root
	while ((${#steps[@]} < 70)); do steps+=(aligned); done
	perfsift record -q --call-graph dwarf,65528 -e page-faults:u -c 1 -d --filter "$OWN_PAGES" \
		./descent "${steps[@]}" faults=5
	perfsift convert --unwind -o unwound.data
	perfsift script --json --no-inline -i unwound.data >samples.json
	holds samples.json 'length > 1 and all(has("stack_end") | not) and all(.callchain | map(select(.sym == "aligned")) | length == 70)'
	reads_alike --max-stack 1000
}

test_a_recording_with_a_group_shrinks_and_reads_alike() {
	build nest -O2 -fomit-frame-pointer
	profile -e '{page-faults,minor-faults}:Su' --call-graph dwarf -- ./nest signal
	perfsift convert --unwind -o unwound.data
	(($(stat -c %s unwound.data) * 5 < $(stat -c %s perf.data)))
	reads_alike
	same_ledgers perf.data unwound.data
	mostly '_start;.*main;.*handler;outer;middle;helper;leaf ' -i unwound.data -e cpu-clock:u
}

test_a_recording_of_perf_goes_back_to_perf() {
	needs_events
	needs_peer
	build nest -O2 -fomit-frame-pointer
	"$PERF" record -q -e cpu-clock:u -F 1000 --call-graph dwarf --user-callchains ./nest
	perfsift convert --unwind -o unwound.data
	reads_alike
	same_ledgers perf.data unwound.data
	"$PERF" script --no-inline -F ip,sym >before
	"$PERF" script --no-inline -F ip,sym -i unwound.data >after 2>err
	same "$(cat err)" ''
	same "$(grep -c ' outer$' after)" "$(grep -c ' outer$' before)"
	has after ' _start$'
}
