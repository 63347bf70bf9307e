# shellcheck shell=bash

# The memory in KB and the descriptors of a process.
footprint() {
	local descriptors=("/proc/$1/fd"/*)
	echo "$(awk '/^RssAnon/ { print $2 }' "/proc/$1/status") ${#descriptors[@]}"
}

test_memory_and_descriptors_stay_flat_and_the_ledger_balances() {
	needs_bpf
	mkfifo stream copy
	start sh -c 'exec perfsift report --summary --json -i- <copy >summary.json'
	local counter=$! recorder reader early late i
	start sh -c 'exec perfsift record -z -g -e page-faults -c 1 --filter "addr & 0x1000" -o- -- sh -c "
		until [ -e stop ]; do perfsift test -w forks 50 20; ls / >/dev/null; done" >stream'
	recorder=$!
	mkfifo lines
	start sh -c 'exec tee copy <stream >lines'
	start sh -c 'exec perfsift script -i- <lines >/dev/null'
	reader=$!
	sleep $((SOAK_SECONDS / 5))
	read -ra early <<<"$(footprint $recorder) $(footprint $reader)"
	sleep $((SOAK_SECONDS * 4 / 5))
	read -ra late <<<"$(footprint $recorder) $(footprint $reader)"
	touch stop
	wait $recorder && wait $reader && wait $counter
	echo "KB and descriptors of the recorder and the reader: ${early[*]}, and at the end ${late[*]}"
	jq -c '.events[0] | {samples, filtered, lost, count}' summary.json
	for i in 0 2; do ((late[i] <= early[i] * 5 / 4 + 4096 && late[i + 1] == early[i + 1])); done
	holds summary.json '.complete and .events[0].unaccounted == 0'
}

test_runs_that_are_killed_at_random_leave_a_file_and_nothing_else() {
	needs_bpf
	needs_users
	perfsift record --setup-filter pin --user 60001 --slots 1 >/dev/null 2>&1
	bpf_programs | cut -d' ' -f1 >before
	local run as opened=0 status
	RANDOM=1
	for ((run = 1; run <= 200 || opened < 100; run++)); do
		as=()
		((run % 2)) || as=(setpriv --reuid 60001 --regid 60001 --clear-groups)
		start "${as[@]}" perfsift record -q -z -e page-faults -c 1 --filter-engine bpf --filter 'addr & 0x1000' \
			-o "$run.data" -- perfsift test -w forks 100 500
		sleep "$(printf '0.%04d' $((RANDOM % (run % 4 < 2 ? 300 : 3000))))"
		kill -9 $! 2>/dev/null || true
		wait $! 2>/dev/null || true
		wait_for group_is_gone $!
		[ -e "$run.data" ] || continue
		status=0
		perfsift script -q -i "$run.data" >/dev/null 2>err || status=$?
		[[ $status == [03] ]] || fail "run $run: $(cat err)"
		opened=$((opened + 1))
	done
	echo "$opened of $((run - 1)) runs lived to make a file, and each file opens"
	same "$(find . -name '*.data?*')" ''
	perfsift record --setup-filter status >out
	has out ' 0 in use'
	wait_for programs_are_as_before
}

group_is_gone() {
	! pgrep -g "$1" -r R,S,D,T,t
}

programs_are_as_before() {
	bpf_programs | cut -d' ' -f1 | cmp - before
}

# Its memory rises and falls, so the peaks of the first and the second half are compared.
# It watches one cgroup, or it would load the names of whatever else starts on the machine.
test_top_stays_flat_under_forks_and_jit_churn() {
	needs_cgroups
	needs_x86
	build jit
	# shellcheck source=tests/support/terminal
	. "$SOURCE/tests/support/terminal"
	start in_cgroup '' ./jit map churn=1000000000
	local mapper=$! top early late
	start in_cgroup '' ./jit dump churn=1000000000
	start in_cgroup '' sh -c 'while :; do perfsift test -w forks 50 20; ls / >/dev/null; done'
	open_terminal 100 30 "sh -c 'echo \$\$ >top.pid; exec perfsift top -g -a -e cpu-clock -G $TOP'"
	sees live
	top=$(<top.pid)
	sleep $((SOAK_SECONDS / 2))
	sees live
	read -ra early <<<"$(awk '/^VmHWM/ { print $2 }' "/proc/$top/status") $(footprint "$top")"
	sleep $((SOAK_SECONDS / 2))
	read -ra late <<<"$(awk '/^VmHWM/ { print $2 }' "/proc/$top/status") $(footprint "$top")"
	press / round_ Enter
	sees 'made_in_round_[0-9]{4}'
	echo "The peak KB of top, its own KB and descriptors: ${early[*]}, and at the end ${late[*]}"
	echo "The JITs made $(wc -l <"/tmp/perf-$mapper.map") functions each"
	rm "/tmp/perf-$mapper.map"
	((late[0] <= early[0] * 9 / 8 && late[2] <= early[2] + 2))
}

# stays_flat OPTION...: records tasks that come and go, and two that switch as fast as they can.
stays_flat() {
	needs_bpf
	build waiter
	local early late recorder i
	start perfsift record --off-cpu -F 99 "$@" -- sh -c 'until [ -e stop ]; do
		perfsift test -w forks 50 20; ls / >/dev/null; ./waiter ping-pong 5000 50 >/dev/null; sleep 0.1; done' 2>err
	recorder=$!
	sleep $((SOAK_SECONDS / 2))
	read -ra early <<<"$(awk '/^VmHWM/ { print $2 }' "/proc/$recorder/status") $(footprint $recorder)"
	sleep $((SOAK_SECONDS / 2))
	read -ra late <<<"$(awk '/^VmHWM/ { print $2 }' "/proc/$recorder/status") $(footprint $recorder)"
	touch stop
	wait $recorder
	echo "The peak KB of the recorder, its own KB and descriptors: ${early[*]}, and at the end ${late[*]}"
	((late[0] <= early[0] * 9 / 8 && late[2] <= early[2] + 4))
	for i in perf.data*; do ledger '.complete and all(.events[]; .lost == 0)' "$i"; done
}

test_recording_waits_stays_flat() {
	stays_flat --switch-output=20s --switch-max-files 2 --on-output true
}

test_the_flight_recorder_stays_flat() {
	stays_flat --keep-last 10s --switch-output-event offcpu-time --filter 'period > 50000000' --switch-max-files 2
}
