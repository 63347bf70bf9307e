# shellcheck shell=bash
# record --off-cpu, against a program that waits in known ways.

WAITS='(.events[] | select(.name == "offcpu-time"))'

threads() {
	perfsift report -q --summary --wall --no-names --json >threads.json
}

# explained COMMAND...: it writes perf.data. Where the kernel didn't report a switch, it is run again.
explained() {
	local try
	for try in {1..10}; do
		"$@" >said 2>err
		threads
		[ "$(jq '[.threads[].unexplained_ns] | add < 1000000' threads.json)" = false ] || return 0
	done
	fail "time was unexplained in each of $try runs"
}

# waited REGEX [OPTION...]: the nanoseconds of such folded stacks.
waited() {
	perfsift report -q --wall --folded "${@:2}" >folded
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.0f", sum }' folded
}

# Each nanosecond that the threads' ledger has as waiting is in a sample, or was filtered.
all_waiting_is_in_samples() {
	threads
	holds threads.json "($WAITS | .lost == 0) and ($WAITS | .period + .filtered_period) == ([.threads[] | .runnable_ns + .blocked_ns] | add)"
}

# Their waits lie between the program's two clocks, as the kernel charges part of a wake-up as CPU time.
# The clock's samples are left out, since an emulated CPU can run for long without one.
short_sleeps_are_all_there() {
	local ns
	ns=$(waited ';main;short_sleeps;.*\[(blocked|runnable)')
	holds said "$ns >= 0.85 * (.short_ns - .short_cpu_ns) and $ns <= 1.15 * .short_ns"
}

has_said() {
	[ "$(grep -c waiting said.gate)" -ge "$1" ]
}

# Starts a waiter that is blocked at ./gate, and stays so until it is sent a byte.
start_at_gate() {
	mkfifo -m 666 gate
	start "$@" ./waiter gate gate >said.gate
	WAITER=$!
	wait_for has_said 1
	wait_for is_in_state $WAITER S
}

test_one_long_sleep_outweighs_many_short_ones_with_each_kind_of_stack() {
	needs_usual_speed
	needs_bpf
	build waiter
	local kind
	for kind in fp dwarf full; do
		explained perfsift record --off-cpu --call-graph $kind -- ./waiter sleeps 200
		near "$(waited ';main;long_sleep;')" "$(jq .long_ns said)" 2
		short_sleeps_are_all_there
		has folded 'long_sleep;.*nanosleep;\[blocked: sleep\] '
		has folded 'short_sleeps;.*;\[runnable\] '
		all_waiting_is_in_samples
	done
}

test_each_kind_of_block_is_named_with_who_ended_it() {
	needs_bpf
	build waiter
	explained perfsift record --off-cpu -- ./waiter kinds
	perfsift report -q --wakers --folded >folded
	local kind
	for kind in lock pipe network poll; do
		has folded ";on_$kind;.*;\[blocked: $kind\];\[woken by waiter\];.*;release_all;.*try_to_wake_up "
	done
	has folded ';on_sleep;.*;\[blocked: sleep\];\[woken by an interrupt\];'
	has folded ';on_child;.*;\[blocked: child\];\[woken by waiter\];'
	if grep -q 'with a fault' said; then has folded ';on_fault;.*;\[blocked: page fault\];'; fi
	# A tick of the clock may well land in our programs. The stack of a wait or of a waker has none of them.
	lacks folded 'bpf_(prog|trace_run).*\[(blocked|runnable)|\[woken by .*_sift_'
	perfsift report -q --wall --json --no-children -s sym,state,waker >table.json
	holds table.json "any(.events[0].entries[]; .sym == \"on_lock\" and .state == \"lock\" and .waker == \"$(jq '.threads[0].pid' threads.json):waiter\")"
}

test_a_flush_to_a_disk_is_named_so() {
	needs_bpf
	[[ $(stat -f -c %T .) != @(tmpfs|ramfs) ]] || skip 'needs a disk'
	perfsift record -q -e offcpu-time -g -- dd if=/dev/zero of=file bs=4k count=20 oflag=dsync status=none
	(($(waited '\[blocked: disk\]') > 0))
}

# Of those that this scenario may use.
last_cpu() {
	taskset -cp $$ | grep -oE '[0-9]+$'
}

test_the_ledger_of_time_is_the_schedulers_own_on_busy_cpus() {
	needs_usual_speed
	needs_bpf
	[ -e /proc/self/schedstat ] || skip 'needs a kernel with CONFIG_SCHED_INFO'
	build waiter
	perfsift record -q -e offcpu-time -g -- taskset -c "$(last_cpu)" ./waiter mix 4 30 >own.json
	all_waiting_is_in_samples
	# The scheduler leaves out what the hypervisor took, which is running time to us.
	jq -s --slurpfile ours threads.json 'map(. as $own | $ours[0].threads[] | select(.tid == $own.tid) |
		(.unexplained_ns + 0.02 * $own.wall_ns) as $room |
		{runnable: ((.runnable_ns - $own.runnable_ns | fabs) < $room), ran: (.running_ns > $own.running_ns - $room),
		 wall: (.wall_ns > $own.wall_ns - $room), busy: (.runnable_ns > 0.1 * .wall_ns),
		 slept: ((.blocked_on_ns.sleep - 30 * 5050000 | fabs) < $room)})' own.json >agrees.json
	holds agrees.json 'length == 4 and all(.[][]; .)'
	holds threads.json 'any(.threads[1:][]; .blocked_on_ns.lock > 0)'
}

# The last thread wakes the first, which ends the process while that thread has yet to leave its CPU.
test_a_thread_that_outlasts_its_process_is_in_the_ledger() {
	needs_bpf
	build waiter
	for _ in {1..12}; do
		perfsift record -q -e offcpu-time -- taskset -c "$(last_cpu)" ./waiter mix 4 1 >/dev/null
		all_waiting_is_in_samples
		holds threads.json '.threads | length == 5'
	done
}

test_short_waits_are_added_up_exactly_however_many_stacks_they_have() {
	needs_bpf
	build waiter
	perfsift record -q -e offcpu-time -g --off-cpu-thresh 1000 -- ./waiter ping-pong 20000 100 >/dev/null
	all_waiting_is_in_samples
	perfsift script -q --json -G | jq -s 'map(select(.event == "offcpu-time"))' >waits.json
	holds waits.json '(map(select(.state == "runnable").waits) | add) >= 20000 and any(.waits > 1)'
	perfsift report -q --wall --folded | grep -c 'receive;.*\[' >stacks
	(($(<stacks) >= 100))
}

test_a_threshold_of_0_gives_each_wait_a_sample() {
	needs_bpf
	build waiter
	explained perfsift record -e offcpu-time -g --off-cpu-thresh 0 -- ./waiter sleeps 1
	perfsift script -q --json -G | jq -s 'map(select(.event == "offcpu-time" and .state == "sleep"))' >waits.json
	holds waits.json 'all(.waits == 1) and length > 150 and length <= 201'
}

test_waits_that_find_no_room_are_lost_time_and_the_ledger_stays_whole() {
	needs_bpf
	build waiter
	perfsift record -q -e offcpu-time -g --off-cpu-thresh 0 -m 4 -- "${UNDRAINED[@]}" ./waiter ping-pong 2000 >/dev/null
	warns buffer '.event == "offcpu-time" and (.advice | test("--off-cpu-thresh"))'
	ledger "$WAITS | .lost > 1000 and .coverage < 1"
}

test_a_filter_on_the_length_is_exact_also_below_the_threshold() {
	needs_events
	build waiter
	explained perfsift record --off-cpu --off-cpu-thresh 1000 --filter 'period > 30000000' -- ./waiter sleeps 60
	all_waiting_is_in_samples
	holds threads.json "$WAITS | .samples >= 1 and .filtered_period > 200 * 100000"
	perfsift script -q --json -G | jq -s 'map(select(.event == "offcpu-time"))' >waits.json
	holds waits.json 'all(.period > 30000000 and .waits == 1)'
}

test_a_filter_names_the_state_and_the_code() {
	needs_bpf
	build waiter
	explained perfsift record --off-cpu --filter 'state == pipe || state == lock, stack ~ on_*' -- ./waiter kinds
	all_waiting_is_in_samples
	perfsift report -q --wall --folded --filter 'state != running' >folded
	has folded 'on_pipe.*pipe\]'
	has folded 'on_lock.*lock\]'
	same "$(grep -cvE ';on_[a-z]*;.*(pipe|lock)\]' folded || true)" 0
	refuses 2 "waits have no 'addr'" record --off-cpu --filter 'addr > 1' -- true
}

# Its one wait began before the recording, and outlasts it.
holds_the_whole_wait() {
	threads
	holds threads.json "any(.threads[]; .tid == $WAITER and .wall_ns > 0 and .blocked_ns == .wall_ns)"
	same "$(waited 'at_gate;.*\[blocked: pipe\]' --tid "$WAITER")" "$(jq ".threads[] | select(.tid == $WAITER).wall_ns" threads.json)"
}

test_a_wait_from_before_the_start_to_after_the_end_has_its_stack() {
	needs_events
	build waiter
	start_at_gate
	[[ $(cat "/proc/$WAITER/syscall") ]] || skip 'needs the right to trace its own processes'
	perfsift record -q --off-cpu -p $WAITER --timeout 50
	holds_the_whole_wait
	perfsift record -q --off-cpu -t $WAITER -k boottime --timeout 50
	holds_the_whole_wait
}

test_each_target_of_whole_cpus_has_its_threads_and_no_others() {
	needs_bpf
	needs_users
	needs_cgroups
	build waiter
	make_cgroups own
	start_at_gate in_cgroup own taskset -c 0 setpriv --reuid 60002 --regid 60002 --clear-groups
	local target
	for target in -a '-C 0' '-u 60002' "-G $TOP"; do
		# shellcheck disable=SC2086
		perfsift record -q -e offcpu-time $target --timeout 30
		holds_the_whole_wait
		[[ $target == -[aC]* ]] || holds threads.json '.threads | length == 1'
	done
	needs_two_cpus
	perfsift record -q -e offcpu-time -g -C 1 --timeout 30
	threads
	holds threads.json "(.threads | length > 0) and all(.threads[]; .tid != $WAITER)"
}

test_a_waker_outside_the_target_is_named() {
	needs_bpf
	build waiter
	start_at_gate
	cp "$(command -v sh)" outsider
	# shellcheck disable=SC2016
	explained perfsift record -e offcpu-time -g --off-cpu-thresh 0 -p $WAITER -- ./outsider -c \
		'before=$(grep -c waiting said.gate); printf x >gate; until [ $(grep -c waiting said.gate) -gt $before ]; do :; done'
	perfsift report -q --wakers --folded >folded
	has folded 'pipe\];\[woken by outsider\];.*pipe_write'
}

test_a_thread_that_execs_keeps_its_time_until_then_and_vfork_waits_for_a_child() {
	needs_events
	build waiter
	explained perfsift record -e offcpu-time -g -- sh -c './waiter exec true; sleep 0.3'
	holds threads.json '[.threads[] | select(.pid != .tid)] | length == 1 and (.[0] | .blocked_ns > 5e7)'
	# It ended before the sleep began.
	holds threads.json '(.threads | map(.wall_ns) | max) - (.threads[] | select(.pid != .tid).wall_ns) > 3e8'
	holds threads.json 'all(.threads[]; .blocked_on_ns.stopped == null)'
}

is_in_state() {
	grep -q "^State:.$2" "/proc/$1/status"
}

test_a_call_that_goes_on_after_a_stop_keeps_its_kind() {
	needs_bpf
	build waiter
	local kind
	for kind in sleep poll lock; do
		start ./waiter idle $kind >said.$kind
		wait_for test -s said.$kind
		wait_for is_in_state $! S
		kill -STOP $!
		wait_for is_in_state $! T
		kill -CONT $!
		wait_for is_in_state $! S
		perfsift record -q -e offcpu-time -p $! --timeout 20
		threads
		holds threads.json ".threads[0].blocked_on_ns | keys == [\"$kind\"]"
	done
}

test_without_inheriting_children_have_no_waits() {
	needs_events
	perfsift record -q --off-cpu -i -- sh -c 'sleep 0.01; true'
	threads
	holds threads.json '.threads | length == 1 and .[0].comm == "sh"'
}

test_without_root_the_times_are_there_and_the_rest_is_said_to_be_missing() {
	needs_users
	build waiter -fomit-frame-pointer
	explained as_user 60001 perfsift record --off-cpu -- ./waiter sleeps 300
	has err 'without BPF'
	near "$(waited ';main;long_sleep;.*\[blocked: sleep\]')" "$(jq .long_ns said)" 2
	all_waiting_is_in_samples
	warns without_bpf '.finding | test("no stack. No waker")'
	spared setuid
	exits 1 as_user 60001 perfsift record --off-cpu -C 0 -- true
	has err 'needs BPF'
}

test_who_may_sample_the_kernel_gets_each_stack_without_bpf() {
	needs_usual_speed
	needs_users
	build waiter
	explained as_user 60001 --inh-caps +perfmon --ambient-caps +perfmon perfsift record --off-cpu -g -- ./waiter sleeps 50
	short_sleeps_are_all_there
	spared without_bpf
}

test_switch_records_that_are_lost_leave_time_unexplained() {
	needs_users
	build waiter
	as_user 60001 perfsift record -q -e offcpu-time -m 1 -- "${UNDRAINED[@]}" ./waiter ping-pong 2000 >/dev/null
	warns unaccounted '.finding | test("unexplained")'
	(($(waited '\[unexplained\]') > 0))
}

test_perf_reads_the_same_waits() {
	needs_bpf
	needs_peer
	build waiter
	perfsift record -q --off-cpu -z -- ./waiter kinds >/dev/null
	"$PERF" script -G -F tid,time,period,event --ns 2>err | grep offcpu >theirs
	same "$(cat err)" ''
	perfsift script -q -G -F tid,time,period,event --ns | grep offcpu >ours
	same_files ours theirs
}

test_the_waits_that_perf_records_are_read() {
	needs_bpf
	needs_peer
	build waiter
	explained "$PERF" record -q -N --no-bpf-event -g -e sched:sched_switch -e cpu-clock --switch-events -- ./waiter sleeps 100
	near "$(waited ';long_sleep;.*\[blocked: sleep\]')" "$(jq .long_ns said)" 2
	"$PERF" record -q -N --no-bpf-event -g --off-cpu -- ./waiter sleeps 100 >said
	# perf's own sum is the answer, as it leaves out a wait whose end was not reported.
	same "$(waited '\[blocked\]')" "$("$PERF" script -G -F period,event | awk '/offcpu/ { sum += $1 } END { print sum }')"
	has folded ';main;short_sleeps;.*\[blocked\]'
	threads
	holds threads.json '.threads[0] | .wall_ns == null and .runnable_ns == null and .blocked_ns > 0'
}

test_the_scheduler_s_tracepoints_give_waits_and_wakers() {
	needs_root
	build waiter
	local try
	for try in {1..10}; do
		perfsift record -q -a --call-graph full -e sched:sched_switch,sched:sched_waking -m 4096 -- ./waiter kinds >/dev/null
		perfsift report -q --wakers --folded -c waiter >folded
		grep -qE 'unexplained\] [0-9]{7}' folded || break
	done
	has folded ';on_lock;.*\[blocked: lock\];\[woken by waiter\];.*release_all'
	has folded ';on_pipe;.*\[blocked: pipe\]'
	has folded ';on_sleep;.*\[blocked: sleep\];\[woken by an interrupt\]'
}

test_simpleperf_s_waits_are_read() {
	local file=$CORPUS/../cases/data/perf_with_trace_offcpu_v2.data
	[ -f "$file" ] || skip 'needs the corpus of real recordings: set CORPUS'
	perfsift script -q -i "$file" --show-switch-events --ns -G -F tid,time | awk '$1 == 6557 && /SWITCH/ {
		if (/OUT/) out = $2; else if (out) { sum += $2 - out; out = 0 } } END { printf "%.0f", sum * 1e9 }' >ended
	# The last of its waits is still under way at the end.
	local last
	last=$(perfsift script -q -i "$file" --show-switch-events --ns -G -F tid,time | awk '$1 == 6557 { own = $2 } NF > 1 { all = $2 } END { printf "%.0f", (all - own) * 1e9 }')
	near "$(waited '\[(blocked|runnable)' -i "$file" --tid 6557)" $(($(<ended) + last)) 0.1
	has folded 'workerLoop.*\[blocked'
}

test_top_shows_waits() {
	needs_events
	build waiter
	start_at_gate
	perfsift top --wall --stdio -d 0.1 --timeout 150 --no-children -s tid,state -p $WAITER >out 2>err
	has out "100.00% +$WAITER:waiter +(pipe|blocked)"
}

test_what_has_no_meaning_is_refused() {
	refuses 2 'is for --off-cpu' record --off-cpu-thresh 5 -- true
	refuses 2 'takes milliseconds' record --off-cpu --off-cpu-thresh soon -- true
	refuses 2 "can't be in a group" record -e '{cpu-clock,offcpu-time}' -- true
	refuses 2 'no counter is behind' stat -e offcpu-time -- true
}
