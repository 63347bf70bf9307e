# shellcheck shell=bash
# Samples have their names whatever happened outside the target, and none is there twice.

# own_samples_are_named COMM FUNCTION [FILE]: every one in the program's own code.
own_samples_are_named() {
	perfsift script -q -i "${3:-perf.data}" --comms "$1" -F ip,sym,dso | grep -vE 'kernel|libc|ld-|vdso' >own || true
	(($(grep -c " $2 " own) > 20)) || fail "too few samples in $2: $(sort -k 2 own | uniq -cf 1 | head)"
	lacks own unknown
}

# A program that has started, and touches its pages once there is a file "go".
STARTED='./threads 1 0 2000 & until [ -e ready ]; do sleep 0.01; done'

test_an_exec_on_a_cpu_that_is_not_sampled() {
	needs_root
	needs_two_cpus
	build threads
	perfsift record -q -C 1 -e page-faults -c 1 -- taskset -c 0 sh -c "$STARTED"'; taskset -apc 1 $! >/dev/null; touch go; wait'
	own_samples_are_named threads touch
}

test_a_process_that_is_moved_into_the_cgroup() {
	needs_cgroups
	build threads
	perfsift record -q -G "$TOP" -e page-faults -c 1 -- sh -c "$STARTED; echo \$! >$CGROUP_ROOT/$TOP/cgroup.procs; touch go; wait"
	own_samples_are_named threads touch
}

test_a_library_that_another_thread_loads() {
	needs_events
	OUTPUT=plugin.so build nest -shared -fPIC
	build loader -ldl
	mkfifo gate
	start sh -c 'exec ./loader ./plugin.so <>gate >thread'
	wait_for test -s thread
	start perfsift record -q -e cpu-clock:u --no-inherit -t "$(cat thread)"
	wait_for test -s perf.data
	open_gate
	wait $!
	own_samples_are_named loader leaf
	same "$(perfsift script -q -F tid | sort -u | tr -d ' ')" "$(cat thread)"
}

test_an_orphan_in_a_later_file() {
	needs_events
	build threads
	perfsift record -q -e page-faults -c 1 --switch-output -- sh -c '
		( (./threads 1 0 2000; touch done) & ); until [ -e ready ]; do sleep 0.01; done
		kill -USR2 $PPID; until [ -e perf.data.2* ] && [ -e perf.data ]; do sleep 0.01; done
		touch go; until [ -e done ]; do sleep 0.01; done'
	local files=(perf.data.2*)
	own_samples_are_named threads touch "${files[1]}"
}

test_context_switches_are_only_those_of_the_target() {
	needs_root
	needs_two_cpus
	perfsift record -q -C 1 -e cpu-clock --switch-events -- sh -c 'taskset -c 0 sleep 0.01; taskset -c 1 sleep 0.01'
	perfsift script -q --json --show-switch-events >lines.json
	holds lines.json 'map(select(.type | test("switch")).cpu) | unique == [1]'
}

test_nested_cgroups_record_a_sample_once() {
	needs_cgroups
	make_cgroups a a/b c
	perfsift record -q -e page-faults -c 1 --filter "$OWN_PAGES" -G "$TOP/a/b,$TOP/a,$TOP/a/b/../b,$TOP/c" -- sh -c \
		'in_cgroup a perfsift test -w faults 100; in_cgroup a/b perfsift test -w faults 20; in_cgroup c perfsift test -w faults 3'
	ledger '.events[0].samples == 123'
}

test_a_users_new_processes_are_recorded_and_no_one_elses() {
	needs_users
	local engine
	for engine in auto user; do
		perfsift record -q -u 60001 -e page-faults -c 1 --filter-engine $engine --filter "$OWN_PAGES, addr & 0x1000" -- sh -c \
			'perfsift test -w faults 100; setpriv --reuid 60001 perfsift test -w faults 800; true'
		ledger ".events[0] | .filter == \"$OWN_PAGES, addr & 0x1000\" and (.clauses | length) == 3 and .clauses[2].filtered == 400"
		same "$(perfsift script -q --filter 'comm == perfsift' -F addr | wc -l)" 400
	done
	perfsift record -q -u 60001 -e page-faults -c 1 -- setpriv --reuid 60001 perfsift test -w faults 800
	ledger '.events[0] | .samples > 800 and .filtered == 0 and .filter == null and .engine == null'
}

test_the_engines_agree_on_the_owner_of_a_short_lived_process() {
	needs_bpf
	needs_users
	[ -d /sys/kernel/tracing/events/syscalls ] || skip 'needs the syscalls tracepoints'
	local engine filter
	for filter in 'uid == 60001' 'uid != 60001' 'gid == 60002' 'uid == 0 || gid == 60002'; do
		for engine in bpf user; do
			perfsift record -q -e page-faults -c 1 --filter-engine $engine --filter "$OWN_PAGES, $filter" -- sh -c \
				'perfsift test -w faults 1; setpriv --reuid 60001 perfsift test -w forks 2 10
				setpriv --regid 60002 --keep-groups perfsift test -w faults 300; true'
			perfsift report --summary --json | jq -c '[.events[0] | .samples, .clauses[2].filtered], .verdict' >$engine
		done
		same_files bpf user
	done
}

test_the_engines_agree_on_the_name_of_the_idle_task() {
	needs_bpf
	local engine
	for engine in bpf user; do
		perfsift record -q -a -e cs -c 1 --filter-engine $engine --filter 'comm != swapper' \
			-e context-switches/name=idle/ --filter 'comm == swapper' -- sh -c 'echo $$ >pid; sleep 0.01; sleep 0.01'
		perfsift script -q --json >lines.json
		# Of a stranger that ends just as the recording starts, the user engine can't know the name.
		holds lines.json "map(select(.pid == 0 or .pid == $(cat pid))) | length > 0 and all((.event == \"idle\") == (.pid == 0))"
	done
}

test_a_sample_that_cant_be_judged_is_kept_and_counted() {
	needs_bpf
	needs_users
	# Without the tracepoints, nothing tells when a process that has gone changed its owner.
	mkdir -p bare/events
	local record=(env TRACEFS_PATH=bare perfsift record -q -e page-faults -c 1 --filter "$OWN_PAGES, uid == 60001, addr & 0x1000")
	local workload=(-- "${UNDRAINED[@]}" setpriv --reuid 60001 perfsift test -w faults 200)
	"${record[@]}" --filter-engine user "${workload[@]}"
	warns undecided '.share == 1'
	holds summary.json '.events[0] | .samples == 100 and .clauses[2].filtered == 0 and .clauses[3].filtered == 100'
	"${record[@]}" --filter-engine "$(advised undecided 'bpf')" "${workload[@]}"
	spared undecided
}

test_the_weight_of_a_dropped_sample_never_goes_to_the_next() {
	needs_events
	refuses 2 ':S and a filter.*report' record -e '{page-faults,minor-faults}:S' --filter 'ip > 0' true
	perfsift record -q -d -e '{page-faults/period=1/,minor-faults}:S' -- perfsift test -w faults 1000
	perfsift script -q --json --filter "$OWN_PAGES, addr & 0x1000" >lines.json
	holds lines.json 'map(select(.event | test("page")).period) | length == 500 and add == 500'
	ledger '.events[1].coverage == null'
	refuses 2 ':S' convert --filter 'addr & 0x1000' -o half
	[ ! -e half ]
}

# has_frames KIND OPTION...: the kinds of frame in the call chains of page faults in the kernel.
has_frames() {
	perfsift record -q -e page-faults:k -c 1 "${@:2}" -- dd if=/dev/zero of=/dev/null bs=1M count=1 status=none
	perfsift script -q -F ip | awk 'NF { print /ffff[0-9a-f]{12}/ || length($1) == 16 ? "kernel" : "user" }' | sort -u | paste -sd' ' >kinds
	same "$(cat kinds)" "$1"
}

test_either_half_of_a_call_chain_can_be_left_out() {
	needs_root
	has_frames 'kernel user' -g
	has_frames user -g --user-callchains
	has_frames kernel -g --kernel-callchains
	has_frames kernel --call-graph dwarf --kernel-callchains
	refuses 2 'no frames' record -g --user-callchains --kernel-callchains true
}

test_an_ordinary_user_records_call_graphs() {
	needs_users
	build nest
	local mode
	for mode in fp dwarf; do
		as_user 60001 perfsift record -q --call-graph $mode ./nest
		mostly ';main;outer;middle;(helper;)?leaf '
	done
}
