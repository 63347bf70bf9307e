# shellcheck shell=bash
# With period-1 page faults, count == kept + filtered + lost, exactly.

record_faults() {
	needs_events
	perfsift record -e page-faults -c 1 -d "$@" 2>err
}

# While the recorder is stopped, a small buffer can't but overflow.
UNDRAINED=(sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh)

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
	record_faults -m 2 -- sh -c '"$@"; sleep 0.3; perfsift test -w faults 10' sh \
		sh -c 'p=$(cut -d" " -f4 /proc/$PPID/stat); kill -STOP $p; perfsift test -w faults 9000; kill -CONT $p'
	balances
	perfsift report --stats --json >stats.json
	holds stats.json '[.records[].name] | index("LOST") and index("LOST_SAMPLES")'
}

test_balances_with_two_events_under_different_filters() {
	needs_bpf
	record_faults --filter "$OWN_PAGES, addr & 0x1000" -e minor-faults --filter "$OWN_PAGES, !(addr & 0x3000)" \
		-- perfsift test -w faults 4000
	balances
	ledger '[.events[].samples] == [2000, 1000]'
}

test_balances_across_threads_and_forked_children() {
	needs_bpf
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
	record_faults -m 2 --filter 'addr & 0x1000' -- sh -c '"$@"; sleep 0.3; perfsift test -w faults 9' sh \
		sh -c 'p=$(cut -d" " -f4 /proc/$PPID/stat); kill -STOP $p; perfsift test -w faults 9000; kill -CONT $p'
	perfsift script --json --show-lost-events --show-filtered-events >lines.json
	holds lines.json '(map(.type) | unique) == ["filtered", "lost", "sample"]'
	holds lines.json 'map(.time | select(. > 0)) | . == sort'
	perfsift script --show-lost-events --show-filtered-events >out
	has out 'PERF_RECORD_LOST lost [0-9]+'
	has out 'PERF_RECORD_FILTERED_SAMPLES'
	perfsift report --summary --json --interval 50 >summary.json
	holds summary.json '.events[0] | (.intervals | length > 4 and any(.blind)) and
		([.intervals[].filtered] | add) == .filtered and ([.intervals[].lost] | add) == .lost and
		([.intervals[].cpus[].samples] | add) == .samples'
}

test_the_blind_time_is_the_same_in_the_summary_and_the_flame_graph() {
	needs_events
	perfsift record -q -e cpu-clock -m 1 -- taskset -c 0 sh -c \
		'perfsift test -w noploop 1.2 & sleep 0.2; kill -STOP $PPID; sleep 0.6; kill -CONT $PPID; wait'
	perfsift report --summary --json --interval 20 >summary.json
	holds summary.json '.events[0].intervals | map(select(.blind)) | length > 10'
	perfsift report -q --flamegraph page.html
	(($(grep -o '"blind": true' page.html | wc -l) > 10))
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
