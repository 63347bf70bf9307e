# shellcheck shell=bash

# trace OUTPUT ARGUMENT...
trace() {
	needs_bpf
	perfsift trace -o "$@" 2>err
}

# follow ARGUMENT...: into s.json in the background. Returns once the trace has begun.
follow() {
	rm -f s.json
	start perfsift trace -s --json -I 50 -o s.json "$@"
	tracer=$!
	wait_for test -s s.json
}

# Of the JSON summary: the calls and errors of one name, over all groups.
counted() {
	jq -sr "[.[].groups[]?.syscalls[] | select(.name == \"$2\")] | \"\(map(.calls) | add // 0) \(map(.errors) | add // 0)\"" "$1"
}

test_the_summary_counts_known_calls_and_errors() {
	local mode
	for mode in thread total cgroup; do
		trace s.json -s --json --errno-summary --percentiles --summary-mode $mode -- perfsift test -w syscalls 10000
		same "$(counted s.json getsid)" '10000 0'
		holds s.json '.lost == 0 and (.groups[0].syscalls | (map(.total_ns) | . == (sort | reverse)) and
			all(.min_ns <= .p50_ns and .p50_ns <= .p99_ns and .p99_ns <= .max_ns and .max_ns <= .total_ns))'
		holds s.json '[.groups[].syscalls[] | select(.name == "openat").errnos.ENOENT] | add >= 1000'
	done
}

test_the_summary_agrees_with_strace() {
	needs strace
	local workload=(sh -c 'ls -R "$0" /nonexistent | wc -l; cat /etc/passwd; exit 0' "$SOURCE/tests") name
	trace s.json -s --json -- "${workload[@]}" >/dev/null
	strace -f -c -U name,calls,errors -o strace.txt "${workload[@]}" >/dev/null 2>&1
	has strace.txt '^ *openat +[1-9]'
	for name in openat close getdents64 mmap clone statx; do
		same "$name $(counted s.json $name)" "$name $(awk -v n=$name '$1 == n { c = $2; e = $3 } END { print c + 0, e + 0 }' strace.txt)"
	done
}

test_many_cpus_update_one_total() {
	trace s.json -s --json --summary-mode total -e getsid -- sh -c \
		'for i in 1 2 3 4; do perfsift test -w syscalls 100000 & done; wait'
	same "$(counted s.json getsid)" '400000 0'
}

test_the_table_has_a_section_for_each_cgroup() {
	needs_cgroups
	make_cgroups a
	cgroups+=("$CGROUP_ROOT/$TOP/late")
	trace out -as --bpf-summary --summary-mode=cgroup -e getsid -- sh -c "cd $CGROUP_ROOT/$TOP; mkdir late gone
		for c in a late gone; do in_cgroup \$c perfsift test -w syscalls 500; done; rmdir gone"
	has out "^ *cgroup /$TOP/a, 500 events"
	has out "^ *cgroup /$TOP/late, 500 events"
	has out '^ *cgroup id:[0-9]+, 500 events'
	has out 'syscall +calls +errors +total +min +avg +max +stddev'
}

test_each_target_sees_only_its_own() {
	needs_cgroups
	needs_users
	needs_two_cpus
	make_cgroups a a/below
	local both='taskset -c 0 perfsift test -w syscalls 1000; taskset -c 1 in_cgroup a/below setpriv --reuid 60001 perfsift test -w syscalls 300'
	local target
	for target in "-G $TOP/a" '-u 60001' '-C 1'; do
		# shellcheck disable=SC2086
		trace s.json -s --json $target -e getsid -- taskset -c 0 sh -c "$both"
		holds s.json '[.groups[] | select(.comm == "perfsift").syscalls[].calls] == [300]'
	done
}

test_a_running_process_is_followed_into_its_children() {
	needs_bpf
	local flag
	for flag in -p -t; do
		gated sh -c 'perfsift test -w syscalls 700; true'
		follow $flag "$GATED"
		open_gate
		wait "$tracer"
		holds s.json '[.[].groups[] | select(.comm == "perfsift").syscalls[] | select(.name == "getsid").calls] | add == 700'
	done
}

test_a_user_narrows_a_process_and_the_trace_ends_with_it() {
	needs_bpf
	needs_users
	gated sh -c 'perfsift test -w syscalls 700; exec setpriv --reuid 60001 perfsift test -w syscalls 300'
	follow -u 60001 -p "$GATED"
	as_user 60001 perfsift test -w syscalls 50
	open_gate
	wait "$tracer"
	same "$(counted s.json getsid)" '300 0'
}

test_calls_that_seccomp_denies_are_shown_and_counted() {
	build sandboxed
	trace out -- ./sandboxed family
	same "$(grep -cE 'mkdirat\(dfd: CWD, [a-z]+: "forbidden", mode: .*\) += -1 EACCES' out)" 100
	same "$(grep -c ' clone(' out)" 10
	trace s.json -s --json -- ./sandboxed family
	same "$(counted s.json mkdirat), $(counted s.json clone)" '100 100, 10 0'
	trace calls.json --json -e getpgid,mkdirat -- ./sandboxed trap
	holds calls.json '.[:-1] | map([.name, .args.pid, .result, .duration_ns, .seccomp]) == [["getpgid", "77", null, null, true]]'
}

test_denied_calls_are_seen_on_the_whole_machine_and_filtered_once() {
	build sandboxed
	trace calls.json --json -a -e mkdirat,clone -- ./sandboxed family
	holds calls.json 'map(select(.comm == "sandboxed").name) | group_by(.) | map([.[0], length]) == [["clone", 10], ["mkdirat", 100]]'
	trace all.json --json -- ./sandboxed family
	trace calls.json --json -e clone -- ./sandboxed family
	holds calls.json ".[-1] | .shown == 10 and .filtered == $(jq -s '.[-1].shown' all.json) - 10"
}

# waits PID STATE
waits() {
	[[ -e ready && $(cut -d' ' -f3 "/proc/$1/stat") == "$2" ]]
}

# spins PID: it has taken ticks since it made its last call.
spins() {
	[ -s ready ] && (($(cut -d' ' -f14 "/proc/$1/stat") > 10))
}

test_a_sandboxed_task_is_joined_without_a_call_missed_or_invented() {
	needs_bpf
	build sandboxed
	local mode target
	mkfifo gate
	for mode in blocked stopped spinning; do
		rm -f ready
		start ./sandboxed $mode
		target=$!
		case $mode in
		blocked) wait_for waits $target S && follow -p $target && : >gate ;;
		stopped) wait_for waits $target T && follow -p $target && kill -CONT $target ;;
		spinning) wait_for spins $target && follow -p $target && echo 1<>ready ;;
		esac
		wait "$tracer"
		same "$mode $(jq -sc '[.[].groups[].syscalls[].name] | unique' s.json) $(counted s.json mkdirat)" "$mode [\"mkdirat\"] 100 100"
	done
}

test_arguments_are_shown_by_name() {
	build calls
	trace out -- ./calls arguments
	has out 'openat\(dfd: CWD, filename: "made", flags: [A-Z|]*CREAT[A-Z|]*, mode: .*\) += 3'
	has out 'write\(fd: 3<.*/made>, buf: .*hello'
	has out 'renameat2\(.*"made".*"moved".*NOREPLACE'
	has out 'bind\(.*127\.0\.0\.1'
	has out '\( *[0-9]{2,}\.[0-9]{3} ms\): calls/[0-9]+ nanosleep\(.*30000000'
	has out 'kill\(.*CONT'
	has out 'syscall_1000\(.* = -1 ENOSYS'
	lacks out $'\033'
	same "$(grep -c execve out)" 1
}

test_every_thread_and_grandchild_appears_and_no_bystander() {
	needs_bpf
	build calls
	mkfifo ask answer
	start sh -c 'cat ask /nonexistent/bystander 2>/dev/null; : >answer'
	trace calls.json --json -- sh -c ': >ask; : <answer; exec ./calls family'
	same "$(grep -oE '/nonexistent/(thread|grandchild)-[0-9]+' calls.json | sort -u | wc -l)" 32
	lacks calls.json bystander
	holds calls.json 'map(.time // empty) | length > 32 and . == sort'
}

test_exec_from_a_thread_is_followed() {
	needs_bpf
	build calls
	exits 1 perfsift trace -- ./calls exec
	has err 'execve\(.*"/bin/cat".*"cat", "", "/nonexistent/after-exec".* = 0'
	has err 'cat/[0-9]+ openat\(.*after-exec.* ENOENT'
}

test_pids_are_those_of_our_own_namespace() {
	needs_bpf
	unshare -pf --mount-proc perfsift trace --json -o calls.json -e getpid -- sh -c 'echo $$ >pid' 2>err
	holds calls.json "map(select(.name == \"getpid\")) | length > 0 and all(.pid == $(cat pid) and .result == .pid)"
}

test_a_32_bit_call_never_has_a_64_bit_name() {
	needs_x86
	build calls
	./calls i386 || skip 'needs a kernel that takes i386 calls'
	trace out -S -- ./calls i386
	same "$(grep -c getpid out)" 2
	lacks out writev
}

test_a_string_on_a_cold_page_is_read() {
	build calls
	printf '/nonexistent/cold\0' >path
	trace out -e openat -- ./calls cold
	has out '"/nonexistent/cold"'
}

test_the_ledger_holds_with_options_and_a_small_buffer() {
	# LeakSanitizer ends a program by yielding until its helper has run, which takes any number of calls.
	local workload=(env "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" perfsift test -w syscalls 1000)
	trace all.json -s --json -- "${workload[@]}"
	trace calls.json --json --failure -e '!*access*,newfstatat' -- "${workload[@]}"
	holds calls.json '(.[:-1] | all(.errno) and length >= 100) and .[-1].shown == length - 1'
	near "$(jq -s '.[-1] | .shown + .filtered + .lost' calls.json)" "$(jq '[.groups[].syscalls[].calls] | add' all.json)" 1
	trace calls.json --json -m 16 -e getsid -- sh -c 'kill -STOP $PPID; perfsift test -w syscalls 50000; kill -CONT $PPID'
	holds calls.json '.[-1] | .lost > 0 and .shown + .lost == 50000'
}

test_a_full_map_counts_as_loss() {
	trace s.json -s --json --map-entries 4 -- perfsift test -w forks 20 1
	holds s.json '.lost > 0'
}

test_duration_and_max_events_choose_lines() {
	trace calls.json --json --duration 90 -- sh -c 'perfsift test -w syscalls 1000; exec sleep 0.1'
	holds calls.json '(.[:-1] | any(.name | test("sleep")) and all(.duration_ns // infinite >= 90000000)) and .[-1].filtered > 1000'
	trace out --max-events 5 -T -- perfsift test -w syscalls
	same "$(grep -c ' ms): ' out)" 5
	refuses 2 openat trace -e opnat true
}

test_the_whole_machine_through_a_pipe_is_no_loop() {
	needs_bpf
	touch out
	perfsift trace -a -e write,read -- sh -c 'echo $PPID >tracer; until [ "$(grep -c " grep/.* write" out)" -gt 20 ]; do :; done' 2>&1 |
		sh -c 'echo $$ >reader; exec dd of=out status=none'
	has out 'calls shown'
	lacks out " (dd/$(<reader)|perfsift/$(<tracer)) write"
}

test_a_call_has_its_own_stack_and_its_strings() {
	needs_bpf
	local kind
	for kind in dwarf full; do
		trace out --json --call-graph $kind --failure -e openat -- perfsift test -w syscalls 300
		holds out '[.[] | select(.args.filename == "/nonexistent/perfsift")] | length == 30 and all(.stack | any(test("^run_syscalls")) and all(test("kernel") | not))'
		holds out 'last | .lost == 0 and .lost_stacks == 0'
	done
	trace out --max-stack 1 --kernel-syscall-graph -e getsid -- perfsift test -w syscalls 2
	same "$(grep -cE '^ {39}[^ ]+ \(' out) $(grep -c 'getsid(' out)" '2 2'
	trace out --min-stack 100 -e getsid -- perfsift test -w syscalls 2
	has err ' 0 calls shown'
}

test_tracepoints_and_faults_stand_among_the_calls_in_order() {
	trace out --json -F min -e 'getsid,syscalls:sys_exit_openat' --filter 'ret == -2' -- sh -c 'perfsift test -w syscalls 20; exec perfsift test -w faults 7'
	holds out '.[:-1] | map(.time) | . == sort'
	holds out '[.[] | select(.type == "call" or .type == "event").name[0:3]] | join("") | test("(get){10}sys(get){10}sys")'
	holds out '[.[] | select(.type == "fault" and (.text | test("^.touch_pages.* => .*0x20000000[0-6]000 .d[.].$")))] | length == 7'
	holds out '(last.events | .lost == 0 and .filtered > 0) and last.events.shown == (map(select(.type == "event" or .type == "fault")) | length)'
	holds out 'all(.comm == null or .comm == "sh" or .comm == "perfsift") and (.[0].comm == "sh")'
}

test_no_option_is_dropped_and_a_command_may_end_in_the_delay() {
	needs_bpf
	refuses 2 "takes only -F.*not '-p'" trace -p $$ record true
	exits 3 perfsift trace -F all -D 60000 -- sh -c 'exit 3'
	has err '0 calls shown'
}

test_events_alone_are_shown_as_the_peer_does() {
	needs_root
	needs_peer
	local words=(--libtraceevent_print -e sched:sched_process_exec true) tool
	for tool in perfsift "$PERF"; do "$tool" trace "${words[@]}" 2>&1 | sed -nE 's/^ +[0-9.]+ //; s/[0-9]+/N/gp' | grep -v '^.perfsift\|^. perfsift' >"$(basename "$tool").out"; done
	same_files perfsift.out "$(basename "$PERF").out"
}

test_a_process_can_be_left_out_of_the_whole_machine() {
	needs_bpf
	gated perfsift test -w syscalls 5
	trace out -a --json --filter-pids "$GATED" -e getsid,syscalls:sys_enter_getsid -- sh -c \
		"echo >gate; while grep -qs '^State:.[^Z]' /proc/$GATED/status; do :; done; perfsift test -w syscalls 3"
	holds out "map(select(.comm == \"perfsift\")) | length == 6 and all(.pid != $GATED)"
	refuses 2 'Give -a too' trace --filter-pids 1 true
}

test_a_recording_of_the_calls_reads_as_a_live_trace() {
	needs_bpf
	local options=(-s --json --errno-summary --percentiles)
	perfsift trace record -q -o calls.data -- perfsift test -w syscalls 1000
	trace s.json "${options[@]}" -i calls.data
	same "$(counted s.json getsid)" '1000 0'
	holds s.json '[.groups[].syscalls[] | select(.name == "openat").errnos.ENOENT] | add >= 100'
	trace out -i calls.data -e getsid,exit_group --no-comm
	same "$(grep -cE '^ +[0-9.]+ \( ?[0-9.]+ ms\): [0-9]+ getsid\(\) += [0-9]+$' out)" 1000
	has out 'exit_group\(\) += \?$'
	trace out --input calls.data --failure --max-events 3
	has err ' 3 calls shown'
	trace out -i -e getsid -- sh -c 'perfsift test -w syscalls 3; true'
	has err ' 0 calls shown'
	needs_peer
	"$PERF" trace record -q -o calls.data -- perfsift test -w syscalls 1000
	trace s.json "${options[@]}" -i calls.data
	same "$(counted s.json getsid)" '1000 0'
}
