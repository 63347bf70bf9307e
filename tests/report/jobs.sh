# shellcheck shell=bash disable=SC2086
# No byte of any view depends on the number of workers.

# shellcheck source=tests/report/views/commands
. "$SOURCE/tests/report/views/commands"

# Of 600 samples each. A batch has 2,048.
ROUNDS=${JOB_ROUNDS:-90}

# Each prints to stdout.
MAIN_VIEWS=('report' 'script' 'report --folded' 'page' 'pprof')
OTHER_VIEWS=(
	'report --no-children -g none -n --show-total-period'
	'report --no-children -g fractal,0,callee --sort dso'
	'report --no-children -g folded,0,caller,count --sort comm'
	'report --no-children -g none --sort pid,tgid,cgroup'
	'report --no-children -g none --sort time,cpu,srcline,srcfile'
	'report --group -g none --sort sym --json'
	'report --summary --interval 100 --json'
	'report --stats'
	'script -G'
	'script -F +srcline --no-inline'
	'script --json'
	'script -G --show-task-events --show-mmap-events --show-bpf-events --show-round-events --show-lost-events'
)

page() {
	report --flamegraph page.html "$@" && cat page.html
}

pprof() {
	report --pprof profile.pb.gz "$@" && cat profile.pb.gz
}

# piped FILE COMMAND...
piped() {
	# shellcheck disable=SC2002
	cat "$1" | "${@:2}" -i-
}

# alike COMMAND...: it prints something, and the same output, messages and status for any --jobs.
# The status must be among $STATUSES. $JOB_COUNTS are the numbers to compare with 1.
alike() {
	local count status
	for count in 1 ${JOB_COUNTS:-2 3 16}; do
		JOBS=(--jobs "$count") status=0
		"$@" >"out$count" 2>"err$count" || status=$?
		[[ ${STATUSES:-0} == *$status* ]] || fail "status $status from $* --jobs $count: $(head -n 5 "err$count")"
		echo "status $status" >>"err$count"
		cmp -s out1 "out$count" || fail "$* --jobs $count: $(diff -a out1 "out$count" | head -n 12 | cut -c -200)"
		cmp -s err1 "err$count" || fail "$* --jobs $count: $(diff err1 "err$count" | head -n 12)"
	done
	[[ -s out1 || -n ${STATUSES:-} ]] || fail "$* printed nothing"
}

# For real recordings, whose binaries are this machine's.
leave_the_world() {
	# shellcheck disable=SC2317
	report() { perfsift report "${JOBS[@]}" "$@"; }
	# shellcheck disable=SC2317
	script() { perfsift script "${JOBS[@]}" "$@"; }
}

make_busy() {
	make_world
	scripted busy rounds="$ROUNDS" >perf.data
	ledger "[.events[].samples] | add == 600 * $ROUNDS"
}

test_the_transcripts_hold_for_any_number() {
	local count name
	make_builds
	for count in 1 3 16; do
		JOBS=(--jobs "$count")
		for name in "$VIEWS"/*.transcript; do
			name=$(basename "$name" .transcript)
			case $name:$count in
			pprof:* | ordering_limit:[13] | moment:1*) ;;
			unwound:*) [ ! -e root/opt/unwound ] || REWRITE='' follows unwound ;;
			*) REWRITE='' follows "$name" ;;
			esac
		done
	done
}

test_a_file_is_read_alike() {
	local view
	make_busy
	for view in "${MAIN_VIEWS[@]}" "${OTHER_VIEWS[@]}" 'script -D' 'buildid_list --with-hits'; do
		alike $view
	done
}

test_selections_are_made_alike() {
	local view
	make_busy
	for view in 'report -g none' 'script -G' 'report --folded'; do
		alike $view --time 10%-30%,90%-100% --cpu 1,2
		alike $view --comms app,job1 --dsos app,plugin.so
		alike $view --filter 'cpu < 3, period > 1'
	done
}

test_names_are_filtered_alike() {
	local view
	make_world
	sed '/as=loads/s/USUAL/&+CALLCHAIN/' "$VIEWS/busy.script" >chains.script
	./scripted "$VIEWS/world.script" chains.script rounds="$ROUNDS" >perf.data
	for view in 'report -g none' 'script -G --show-task-events' 'report --summary --interval 100 --json'; do
		alike $view --filter 'stack ~ "ma*" || dso == [nic], cpu < 3, sym != evla, comm ~ *[0-8p]'
	done
	script -q -G --symbols eval,compress >selected
	alike script -q -G --filter 'sym == eval || sym == compress'
	same_files selected out1
}

test_a_pipe_is_read_alike() {
	local view
	make_world
	scripted busy --pipe rounds="$ROUNDS" >pipe.data
	for view in "${MAIN_VIEWS[@]}" "${OTHER_VIEWS[@]}"; do
		alike piped pipe.data $view
	done
}

test_conversions_are_alike_and_read_as_their_source() {
	local view
	make_busy
	scripted many_events count=500 >events.data
	alike convert -o- -i events.data --filter 'period > 1'
	alike convert -o-
	alike convert -o- -z
	convert -q -z -o small.data
	for view in report script; do
		$view -q >plain
		alike $view -q -i small.data
		same_files plain out1
	done
}

test_several_inputs_are_read_alike() {
	local view
	make_world
	scripted busy rounds=$((ROUNDS / 2)) >a.data
	scripted busy rounds=$((ROUNDS / 3)) seed=2 | convert -q -i- -z -o b.data
	scripted busy rounds=10 seed=3 >c.data
	scripted stacks >d.data
	for view in "${MAIN_VIEWS[@]}" "${OTHER_VIEWS[@]}"; do
		alike $view -i a.data -i b.data -i c.data -i d.data
	done
}

test_a_recording_that_was_cut_short_is_read_alike() {
	local view
	make_world
	scripted busy --pipe rounds=30 >whole.data
	head -c 2000001 whole.data >perf.data
	for view in report script; do
		STATUSES=3 alike $view
		has out1 plugin_run
	done
}

test_real_stack_dumps_are_unwound_alike() {
	local view
	build nest -O2 -fomit-frame-pointer
	profile -F 4000 --call-graph dwarf -- sh -c './nest & ./nest; wait'
	leave_the_world
	mostly 'outer;.*leaf'
	for view in "${MAIN_VIEWS[@]}" 'script -F +srcline' 'script --no-inline' 'report --sort srcline'; do
		alike $view
	done
}

test_the_corpus_is_read_alike() {
	needs_corpus
	local file view
	leave_the_world
	for file in "$CORPUS"/*.data*; do
		for view in report script 'report --folded'; do
			STATUSES='0 1 3' alike $view -i "$file"
			cat out1 >>all
		done
	done
	[ "$(wc -l <all)" -gt 10000 ] || fail 'the corpus gave too little to compare'
}
