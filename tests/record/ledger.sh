# shellcheck shell=bash
# With period-1 page faults, count == kept + filtered + lost, exactly.

record_faults() {
	needs_events
	perfsift record -e page-faults -c 1 -d "$@" 2>err
}

# Overflows the buffer, and goes on once the file tells of that.
BURST_THEN_MORE=(sh -c "${UNDRAINED[2]}"'
	until perfsift report --summary 2>&1 | grep -q "were lost"; do :; done; perfsift test -w faults 10' sh perfsift test -w faults 9000)

test_balances_with_no_loss() {
	needs_bpf
	record_faults --filter-engine bpf --filter "$OWN_PAGES, addr & 0x1000" -- perfsift test -w faults 5000
	balances
	ledger '.events[0] | .samples == 2500 and .lost == 0 and .clauses[2].filtered == 2500 and
		.filtered_period == .filtered and .engine == "bpf"'
	has err 'page-faults: 2500 kept, [0-9]+ filtered, 0 lost'
	perfsift report --summary >out
	has out '^OK'
}

test_balances_when_the_ring_overflows() {
	needs_bpf
	record_faults -m 2 --filter "$OWN_PAGES, addr & 0x1000" -- "${UNDRAINED[@]}" perfsift test -w faults 20000
	balances
	ledger '.events[0] | .lost > 9000 and .samples + .lost == 10000 and .clauses[2].filtered == 10000'
	has err 'Try -m [0-9]+'
	perfsift report --summary >out
	has out '^Warning: .* lost'
}

test_loss_that_the_file_states_twice_counts_once() {
	record_faults -m 2 -- "${BURST_THEN_MORE[@]}"
	balances
	perfsift report --stats --json >stats.json
	holds stats.json '[.records[].name] | index("LOST") and index("LOST_SAMPLES")'
}

test_balances_with_two_events_under_different_filters() {
	record_faults --filter "$OWN_PAGES, addr & 0x1000" -e minor-faults --filter "$OWN_PAGES, !(addr & 0x3000)" \
		-- perfsift test -w faults 4000
	balances
	ledger '[.events[].samples] == [2000, 1000]'
}

test_one_event_twice_keeps_its_samples_apart() {
	record_faults --filter "$OWN_PAGES, addr & 0x1000" -e page-faults --filter "$OWN_PAGES, !(addr & 0x3000)" \
		-- perfsift test -w faults 4000
	balances
	ledger '[.events[].samples] == [2000, 1000]'
}

test_balances_across_threads_and_forked_children() {
	record_faults --filter "$OWN_PAGES, addr & 0x1000" \
		-- sh -c 'perfsift test -w faults 8000 4; perfsift test -w forks 20 100'
	balances
	ledger '.events[0] | .samples == 5000 and .clauses[2].filtered == 5000'
}

test_balances_in_user_space_too() {
	record_faults --filter-engine user --filter "$OWN_PAGES, addr & 0x1000" -- perfsift test -w forks 10 100
	balances
	ledger '.events[0] | .samples == 500 and .clauses[2].filtered == 500 and .engine == "user"'
}

test_every_encoding_reads_back_the_same() {
	local encoding
	for encoding in wrapped bare misc-flag; do
		record_faults --filtered-record $encoding --filter "$OWN_PAGES, addr & 0x1000" -- perfsift test -w faults 1000
		balances
		ledger '.events[0] | .samples == 500 and .lost == 0 and .clauses[2].filtered == 500'
	done
}

test_drops_are_dated_and_named_apart() {
	needs_bpf
	record_faults -m 2 --filter 'addr & 0x1000' -- "${BURST_THEN_MORE[@]}"
	perfsift script --json --show-lost-events --show-filtered-events >lines.json
	holds lines.json '(map(.type) | unique) == ["filtered", "lost", "sample"]'
	holds lines.json 'map(.time | select(. > 0)) | . == sort'
	perfsift script --show-lost-events --show-filtered-events >out
	has out 'PERF_RECORD_LOST lost [0-9]+'
	has out 'PERF_RECORD_FILTERED_SAMPLES'
	perfsift report --summary --json --interval 1 >summary.json
	holds summary.json '.events[0] | (.intervals | length > 4 and any(.blind)) and
		([.intervals[].filtered] | add) == .filtered and ([.intervals[].lost] | add) == .lost and
		([.intervals[].cpus[].samples] | add) == .samples'
}

test_the_blind_time_is_the_same_in_the_summary_and_the_flame_graph() {
	needs_events
	build nest
	perfsift record -q -e cpu-clock:u -m 1 -- "${UNDRAINED[@]}" ./nest
	perfsift report --summary --json --interval 10 >summary.json
	holds summary.json '.events[0].intervals | map(select(.blind)) | length > 10'
	perfsift report -q --flamegraph page.html
	same "$(unpack_page page.html | jq -c '.recordings[0].events[0].losses')" "$(jq -c '.events[0].losses' summary.json)"
}

test_what_a_time_range_leaves_out_is_not_blind() {
	needs_events
	build nest
	perfsift record -q -e cpu-clock:u -m 16 -F 10000 -- sh -c "./nest; ${UNDRAINED[2]}; ./nest" sh sh -c './nest; ./nest'
	perfsift report --summary --json --interval 10 >summary.json
	local from to
	read -r from to < <(jq -r '.events[0].losses | max_by(.lost) | "\(.from) \(.to)"' summary.json)
	perfsift report -q --flamegraph page.html --time "$(jq -rn "\"\(($from + $to) / 2e6 | floor / 1000),\"")"
	unpack_page page.html >page.json
	holds page.json ".recordings[0].events[0] | (.losses | length > 0) and .lost_undated == 0 and
		(.intervals | all(.time > $from and .samples != null) and .[0].blind)"
}

# stops_between_rounds PID: for wait_for. Leaves the recorder stopped only if it was in ppoll.
# arm64 forgets the call of a stopped task, so the stack pointer has to tell.
stops_between_rounds() {
	local polling
	polling=$(awk '/^(271|73) / { print $(NF - 1) }' "/proc/$1/syscall")
	kill -STOP "$1"
	wait_for grep -q '^State:.T' "/proc/$1/status"
	[ "$(awk '{ print $(NF - 1) }' "/proc/$1/syscall")" = "$polling" ] || { kill -CONT "$1" && false; }
}

test_loss_that_the_kernel_had_no_room_to_tell_has_its_cpu_and_its_time() {
	needs_events
	needs_two_cpus
	# The command ends while the recorder is stopped. In the midst of a round, it would give wider bounds.
	mkfifo gate
	start perfsift record -q -e page-faults -c 1 -m 16 -- taskset -c 1 sh -c \
		'echo $$ >pid; read -r _ <gate; exec perfsift test -w faults 9000'
	wait_for test -s pid
	wait_for stops_between_rounds $!
	open_gate
	wait_for grep -q '^State:.Z' "/proc/$(cat pid)/status"
	kill -CONT $!
	wait $!
	perfsift script -q --json --show-task-events >lines.json
	perfsift report --summary --json --interval 1 >summary.json
	holds summary.json ".events[0] | .lost > 7000 and .lost_undated == 0 and
		([.intervals[].cpus[] | select(.lost > 0).cpu] | unique) == [1] and
		(.losses | length == 1 and .[0].from == $(jq -s 'map(select(.type == "sample").time) | max' lines.json) and
			.[0].to == $(jq -s 'map(select(.type == "exit").time) | max' lines.json))"
}

test_loss_is_in_the_file_before_the_kernel_tells_of_it() {
	needs_events
	start perfsift record -q -e page-faults -c 1 -m 2 -- sh -c "${UNDRAINED[2]}; while :; do :; done" sh perfsift test -w faults 9000
	wait_for shows '.events[0].lost > 8000'
}

test_events_that_share_a_buffer_each_have_their_own_loss() {
	needs_events
	local faults
	# The same event twice is never in one buffer, as some kernels give both the first's id.
	for faults in 2 9; do
		perfsift record -q -m 2 -c 1 -e "$(printf 'minor-faults,%.0s' $(seq 2 $faults))page-faults" \
			-e "$(printf 'major-faults,%.0s' $(seq $faults 9))alignment-faults" -- "${UNDRAINED[@]}" perfsift test -w faults 3000
		balances
		perfsift report --summary --json --interval 10 >summary.json
		holds summary.json ".lost_unattributed == 0 and (.events[:$faults] | all(.lost > 2900 and ([.intervals[].lost] | add) == .lost))"
	done
}

test_loss_shows_in_every_output() {
	record_faults -m 2 -- "${UNDRAINED[@]}" perfsift test -w faults 9000
	local view
	for view in report script 'script --json' 'report --json' 'report --folded' 'report --pprof p' 'report --flamegraph f'; do
		# shellcheck disable=SC2086
		exits 0 perfsift $view
		has err 'samples were lost'
	done
	refuses 1 'max-lost' report --summary --max-lost 5
	exits 0 perfsift report --summary --max-lost 100
}

test_a_tracepoint_filter_has_a_filtered_count() {
	needs_root
	perfsift record -q -e raw_syscalls:sys_exit --filter 'ret == -2' -e 'syscalls:sys_enter_getsi*' \
		-- perfsift test -w syscalls 1000
	ledger '(.events[0] | .samples >= 100 and .filtered >= 1000 and .count == .samples + .filtered + .lost)
		and .events[1].samples == 1000'
	perfsift script -F event,trace >out
	has out 'raw_syscalls:sys_exit: NR [0-9]+ = -2'
}
