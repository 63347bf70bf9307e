# shellcheck shell=bash
# record --call-graph full. Tables take a moment, so a workload runs until the kernel has them.
# An ordinary user's buffers hold only a few dozen dumps, so what must keep each fault needs BPF.

FULL=(perfsift record -q --call-graph full -e cpu-clock -F 500)

# unwound WHERE COUNT [OPTION...]: for wait_for. At least so many stacks were unwound there.
unwound() {
	[ "$(perfsift report --summary --json "${@:3}" | jq ".stacks.unwound.$1 >= $2")" = true ]
}

# until_unwound WHERE COMMAND...: runs the recorder until $UNTIL (50) stacks in bottom() were unwound there.
until_unwound() {
	rm -f perf.data
	start "${@:2}"
	wait_for unwound "$1" "${UNTIL:-50}" --filter 'stack == bottom'
	touch stop
	wait $!
}

# whole_stacks REGEX: 50 stacks are whole and end so, and no whole stack with bottom() ends otherwise.
whole_stacks() {
	perfsift report --folded --no-inline --filter 'stack == bottom' 2>err | grep -v '^[^;]*;\[truncated\]' >folded
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { good += $NF; next } { bad = 1 } END { exit bad || good < 50 }' folded ||
		fail "not all are like '$1': $(cut -c -400 folded | head -n 5)"
}

test_a_stack_of_megabytes_is_whole() {
	needs_bpf
	build descent
	until_unwound kernel "${FULL[@]}" ./descent deep=1500
	whole_stacks '^descent;_start;.*;main;next_step;(descend;)+next_step;bottom'
	same "$(awk '{ print gsub(/descend;/, "") }' folded | sort -u)" 1500
	perfsift report --header-only >header
	lacks header 'STACK_USER|REGS_USER'
}

test_the_kernel_passes_each_kind_of_frame() {
	needs_bpf
	build descent
	until_unwound kernel "${FULL[@]}" ./descent fork aligned sort signal deep=30 aligned
	whole_stacks '^descent;_start;.*;main;(next_step;)+aligned;next_step;.*compare;next_step;.*(raise|gsignal);.*;handler;next_step;(descend;)+next_step;aligned;next_step;bottom'
	until_unwound kernel "${FULL[@]}" ./descent thread deep=30 other
	whole_stacks ';in_thread;next_step;(descend;)+next_step;.*;handler;next_step;bottom'
}

test_the_kernel_passes_the_plt_and_the_vdso() {
	needs_bpf
	build descent
	until_unwound kernel "${FULL[@]}" ./descent deep=30 clock
	whole_stacks '^descent;_start;.*;main;next_step;(descend;)+(next_step;)+bottom'
	unwound kernel 10 --filter 'dso == "[vdso]"'
}

test_a_coroutine_is_whole_from_its_start() {
	needs_bpf
	build descent
	until_unwound kernel "${FULL[@]}" ./descent context deep=5
	whole_stacks '^descent;[^;]*;next_step;(descend;)+next_step;bottom'
	perfsift record -q --call-graph dwarf,32768 -e page-faults/period=1/u -m 4096 ./descent context deep=5 faults=60
	whole_stacks '^descent;[^;]*;next_step;(descend;)+(next_step;)+bottom'
}

test_a_stack_through_code_without_rules_is_not_called_whole() {
	needs_bpf
	build ramble -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
	start perfsift record -q --call-graph full -e page-faults:u -c 1 -m 4096 --filter "$OWN_PAGES" \
		sh -c 'until [ -e stop ]; do ./ramble 20; sleep 0.01; done'
	wait_for unwound kernel 100
	touch stop
	wait $!
	perfsift report --summary --json >summary.json
	holds summary.json '.stacks | .whole == 0 and .unknown > 0 and .unwound.recorder > 0'
}

# Each of these frames has a page of its own.
test_unwinding_that_skews_the_profile_is_warned_of() {
	needs_bpf
	build descent
	UNTIL=200 until_unwound kernel perfsift record -q --call-graph full -e cpu-clock -F 4000 ./descent deep=1900
	warns unwinding
	advised unwinding '-F [0-9]+'
	until_unwound kernel perfsift record -q --call-graph full,5 -e cpu-clock -F 200 ./descent deep=1900
	spared unwinding
}

test_the_limit_on_frames_is_counted() {
	needs_bpf
	build descent
	until_unwound kernel perfsift record -q --call-graph full,20 -e cpu-clock:u -F 500 ./descent deep=30
	perfsift script --json --no-inline --filter 'sym == bottom' >samples.json
	holds samples.json 'length >= 50 and (.[-10:] | all(.stack_end == "too_deep" and (.callchain | length) == 20))'
	refuses 2 'number of frames.*from 1 to 8000' record --call-graph full,8001 true
}

# The two have their code at the same places, but frames of different sizes.
test_a_library_that_is_overwritten_gets_a_new_table() {
	needs_bpf
	build descent
	OUTPUT=first.so build descent -shared -fPIC -DPLUGIN=first -DPADDING=1024
	OUTPUT=later.so build descent -shared -fPIC -DPLUGIN=later -DPADDING=2048
	cp first.so plugin.so
	mkfifo go
	start sh -c 'exec "$@" <>go >said' sh "${FULL[@]}" ./descent deep=30 plugin=./plugin.so plugin=./plugin.so
	wait_for unwound kernel 50 --filter 'sym == first'
	touch stop
	wait_for grep -q unloaded said
	cat later.so >plugin.so
	echo >go
	wait_for unwound kernel 50 --filter 'sym == later'
	touch stop
	wait $!
	perfsift report --folded --filter 'sym == first || sym == later' | grep -v '\[truncated\]' >folded
	same "$(grep -vcE '^descent;_start;.*;run_plugin;run;(first|later) ' folded)" 0
}

test_each_target_is_unwound_in_the_kernel() {
	needs_bpf
	build descent
	local target
	for target in -p -t '-a -z --filter comm==descent' '--filter-engine user --filter period>0 -p'; do
		start ./descent deep=30
		local workload=$! words
		read -ra words <<<"$target"
		[[ $target != *-[pt] ]] || words+=("$workload")
		rm -f perf.data
		start "${FULL[@]}" "${words[@]}"
		wait_for unwound kernel 50 --filter 'stack == bottom'
		kill -INT $!
		wait $!
		touch stop
		wait $workload
		whole_stacks '^descent;_start;.*;main;next_step;(descend;)+next_step;bottom'
	done
}

test_a_pipe_has_whole_stacks() {
	needs_bpf
	build descent
	"${FULL[@]/cpu-clock/page-faults\/period=1\/}" -z -o- ./descent deep=5 faults=60 | cat >perf.data
	whole_stacks '^descent;_start;.*;main;next_step;(descend;)+(next_step;)+bottom'
}

test_without_bpf_the_recorder_unwinds_and_says_so() {
	needs_events
	build descent
	local as=()
	if [ "$(id -u)" = 0 ]; then
		needs_users
		chmod -t . # so that it may remove our "stop"
		as=(setpriv --reuid 60001 --regid 60001 --clear-groups)
	fi
	until_unwound recorder "${as[@]}" sh -c 'exec perfsift record --call-graph full -e cpu-clock:u -F 200 ./descent sort signal deep=10 2>said'
	whole_stacks '^descent;_start;.*;main;next_step;.*compare;.*;handler;next_step;(descend;)+next_step;bottom'
	has said "unwinding 'cpu-clock:u' in the recorder.*(root|disable-bpf)"
	(($(stat -c %s perf.data) < 1000000))
}

test_a_tracepoint_is_unwound_in_the_recorder() {
	needs_root
	build descent
	touch stop
	perfsift record -q --call-graph full -e raw_syscalls:sys_exit ./descent deep=5
	perfsift report --folded --no-inline >folded
	has folded '^descent;_start;.*;main;next_step;(descend;)+next_step;bottom;[^;]*unlink'
	balances
}

test_each_sample_appears_once_whichever_way_it_went() {
	needs_events
	build descent
	# A user's buffer holds few dumps, so a late recorder may lose all that pass.
	for _ in {1..10}; do
		perfsift record -q --call-graph full -e page-faults -c 1 -d --filter "$OWN_PAGES, addr & 0x1000" ./descent faults=20000
		balances
		if shows '.events[0].samples > 0'; then break; fi
	done
	ledger '.events[0] | .samples > 0 and .samples <= 10000 and .samples + .lost >= 10000'
	same "$(perfsift script -G -F addr | sort | uniq -d)" ''
}

test_a_full_buffer_is_loss() {
	needs_events
	build descent
	perfsift record -q --call-graph full -e page-faults -c 1 -m 32 -- "${UNDRAINED[@]}" ./descent deep=5 faults=5000
	balances
	warns buffer
	ledger '.events[0] | .lost > 4000 and .lost_to.buffer == .lost'
}

next_round() {
	echo >go && unwound kernel 500
}

# One event of each kind samples the same faults.
test_frames_agree_with_those_of_a_dump() {
	needs_bpf
	build descent
	mkfifo go
	start sh -c 'exec "$@" <>go' sh perfsift record -q -c 1 -m 4096 -d \
		-e page-faults/name=full,call-graph=full/u -e page-faults/name=dump,call-graph=dwarf,stack-size=32768/u \
		sh -c 'until [ -e enough ]; do ./descent sort signal aligned faults=20; read -r _; done'
	wait_for next_round
	touch enough
	echo >go
	wait $!
	perfsift script --json --no-inline | jq -s 'group_by([.tid, .ip, .addr]) | map(select(length == 2 and .[0].event != .[1].event
		and all(has("stack_end") | not)) | map(.callchain | map([.sym, .dso])))' >pairs.json
	holds pairs.json 'length > 300 and (map(select(.[0] != .[1])) == [])'
}

test_perf_reads_the_chains() {
	needs_bpf
	needs_peer
	build descent
	perfsift record -q --call-graph full -e page-faults:u -c 1 -d --filter "$OWN_PAGES" ./descent deep=5 signal faults=20
	"$PERF" script --no-inline -F ip,sym >theirs 2>err
	same "$(cat err)" ''
	ledger '.events[0].samples > 0'
	same "$(grep -c ' descend$' theirs)" "$(jq '5 * .events[0].samples' summary.json)"
}

test_each_file_of_a_rotation_balances() {
	needs_events
	build descent
	start perfsift record -q --call-graph full -e cpu-clock:u -F 200 --switch-output ./descent deep=5
	local recorder=$! file
	wait_for shows '.events[0].samples > 60'
	kill -USR2 $recorder
	wait_for compgen -G 'perf.data.2*'
	wait_for shows '.events[0].samples > 60'
	touch stop
	wait $recorder
	for file in perf.data.2*; do
		mv "$file" perf.data
		ledger '.complete'
		whole_stacks '^descent;_start;.*;main;next_step;(descend;)+next_step;bottom'
	done
}

test_top_shows_whole_stacks() {
	needs_bpf
	build descent
	perfsift top --stdio -d 3600 --call-graph full -e page-faults:u -c 1 --children -s sym -- ./descent deep=5 faults=300 >out 2>err
	has out '\[\.\] _start'
	has out '\[\.\] descend'
}

test_the_kernel_passes_go_and_its_own_stacks() {
	needs_bpf
	needs go
	cp "$SOURCE/tests/programs/inlined.go" .
	GOCACHE=$PWD/cache GOFLAGS='' go build -o app -ldflags='-s -w' inlined.go
	start "${FULL[@]}" sh -c 'until [ -e stop ]; do ./app; done'
	wait_for unwound kernel 100 --filter 'stack == main.outer'
	touch stop
	wait $!
	local chosen=()
	# In a guest, much of the time goes to starting the program.
	[ -z "${EMULATED:-}" ] || chosen=(--filter 'sym ~ "main.*"')
	mostly '^app;runtime.goexit[^;]*;runtime.main;main.main;main.outer[; ]' "${chosen[@]}"
	has folded 'main.outer;main.middle;main.inner '
}

test_rules_in_a_jitdump_are_left_to_the_recorder() {
	needs_events
	needs_x86
	build jit -fomit-frame-pointer
	profile --call-graph dwarf -- ./jit dump call
	perfsift report --folded | sort -k2 -rn | awk 'NR == 1 { gsub(/\[/, "[[]", $1); print $1 }' >wanted
	profile --call-graph full -- ./jit dump call
	mostly "^$(<wanted) "
	has folded '^jit;_start;'
}
