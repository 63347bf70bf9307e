# shellcheck shell=bash
# Cycles and instructions, on a real PMU or on the one that `make check-vm` emulates.

# A hybrid machine has an event for each kind of core. On one CPU, only one of them counts.
SPIN=(taskset -c 0 ./spin 100)

needs_spin() {
	needs_pmu
	build spin
}

# repeated COUNT EVENT: as a list for -e.
repeated() {
	yes "$2" | head -n "$1" | paste -sd, || true
}

# counts_are COUNT PERCENT FILE: each row of `stat -x,` that counted. Leaves those in `rows`.
counts_are() {
	local count
	grep '^[1-9]' "$3" >rows
	while IFS=, read -r count _; do near "$count" "$1" "$2"; done <rows
}

test_an_arm64_chain_has_the_caller_of_a_leaf() {
	needs_spin
	[ "$(uname -m)" = aarch64 ] || skip 'needs arm64'
	perfsift record -q -g -e instructions:u -c 1000000 -- "${SPIN[@]}"
	mostly ';main;spin '
}

test_the_main_job_keeps_only_what_passes() {
	needs_pmu
	needs_bpf
	local record=(perfsift record -e cycles --filter 'ip < 0xffff000000000000' -e instructions --filter 'period < 100000'
		-o- perfsift test -w noploop)
	"${record[@]}" 2>err | tee perf.data | perfsift script -i- >out
	has out 'cycles.*: +[0-9a-f]+ noploop[.a-z_0-9]*\+0x'
	has err 'cycles.*: [1-9][0-9]* kept, [1-9][0-9]* filtered, 0 lost'
	ledger ".complete and (.events | all(.engine == \"bpf\") and (map(.samples) | add) == $(wc -l <out))"
	perfsift script --json >lines.json
	holds lines.json 'map(select(.event | test("cycles"))) | length > 100 and all(.ip | test("^0xffff.{12}$") | not)'
	holds lines.json 'map(select(.event | test("instructions"))) | length > 0 and all(.period < 100000)'
}

test_cycles_are_the_default() {
	needs_spin
	perfsift record -- "${SPIN[@]}" 2>err
	lacks err cpu-clock
	ledger '.events | all(.name | test("cycles")) and any(.samples > 0)'
}

test_an_ordinary_user_gets_cycles_with_their_callers() {
	needs_pmu
	needs_users
	build nest
	as_user 60001 perfsift record -q -g -F 500 ./nest
	ledger '.events | all(.name | test("cycles"))'
	mostly ';main;outer;middle;leaf '
}

test_a_fixed_period_gives_a_sample_for_each() {
	needs_spin
	perfsift record -q -e instructions:u -c 2000000 -- "${SPIN[@]}"
	ledger '.events | all(.lost == 0) and (map(.samples) | add | . >= 49 and . <= 51)'
	mostly '^spin;spin '
}

parts_the_samples() {
	perfsift record -q --filter-engine "$1" -c 2000000 -e instructions:u --filter "ip < $KERNEL_START" \
		-e instructions:u --filter 'period != 2000000' -- "${SPIN[@]}"
	ledger ".events | all(.engine == \"$1\") and
		(map(select(.filter | test(\"ip\"))) | map(.samples + .filtered) | add | . >= 49 and . <= 51) and
		(map(select(.filter | test(\"period\"))) | all(.samples == 0 and .filtered_period == .filtered * 2000000) and
			(map(.filtered) | add | . >= 49 and . <= 51))"
	mostly '^spin;spin '
}

test_a_filter_in_bpf_accounts_for_every_overflow() {
	needs_spin
	needs_bpf
	parts_the_samples bpf
}

test_a_filter_in_user_space_accounts_for_every_overflow() {
	needs_spin
	parts_the_samples user
}

test_both_kinds_of_call_graph_reach_main() {
	needs_pmu
	build nest
	perfsift record -q -e cycles:u -F 500 --call-graph dwarf ./nest
	mostly ';main;outer;middle;helper;leaf '
	perfsift record -q -e cycles:u -F 500 -g ./nest
	mostly ';main;outer;middle;leaf '
}

test_a_group_reads_instructions_at_each_sample_of_cycles() {
	needs_spin
	taskset -c 0 perfsift record -q -e '{cycles,instructions}:Su' -c 200000 ./spin 100
	perfsift script --json >lines.json
	near "$(jq -s 'map(select(.event | test("instructions")).period) | add' lines.json)" 100000000 3
}

test_throttling_is_counted_and_said() {
	needs_spin
	limit_sample_rate 250
	perfsift record -e cycles -c 20000 -- "${SPIN[@]}" 2>err
	has err 'throttled'
	ledger '.events[0] | .samples > 10 and .throttles > .samples / 2'
	perfsift report --stats >out
	has out " THROTTLE events: +$(jq '.events[0].throttles' summary.json) "
}

test_more_sampled_events_than_counters_take_turns() {
	needs_spin
	perfsift record -q -e "$(repeated 20 instructions:u)" -c 2000000 -- taskset -c 0 ./spin 1000
	ledger '.events | map(select(.samples > 0)) | length == 20 and all(.samples < 490 and .lost == 0)'
}

test_stat_counts_known_instructions() {
	needs_spin
	taskset -c 0 perfsift stat -x, -o counts -e instructions:u ./spin 100
	counts_are 100000000 1 counts
	perfsift stat -- "${SPIN[@]}" 2>out
	has out '[1-9][0-9]* +[a-z_/]*cycles.* GHz'
	has out '[1-9][0-9]* +[a-z_/]*instructions.* insn per cycle'
}

test_multiplexed_counts_are_scaled_and_marked() {
	needs_spin
	taskset -c 0 perfsift stat -x, -o counts -e "$(repeated 20 instructions:u)" ./spin 1000
	counts_are 1000000000 20 counts
	same "$(awk -F, '$5 > 0 && $5 < 100' rows | wc -l)" 20
}

test_a_shared_counter_counts_like_a_plain_one() {
	needs_spin
	needs_bpf
	taskset -c 0 perfsift stat --bpf-counters -x, -o counts -e instructions:u -- sh -c './spin 50; ./spin 50'
	counts_are 100000000 2 counts
}

# More of them than any PMU has counters, and none is multiplexed.
test_twenty_processes_share_one_counter() {
	needs_spin
	needs_bpf
	local i runs=()
	for i in {0..19}; do
		mkfifo "gate$i"
		start taskset -c 0 perfsift stat --bpf-counters -x, -o "counts$i" -e instructions:u -- \
			sh -c ": >up$i; read -r _ <gate$i; exec ./spin $((30 + i))"
		runs+=($!)
		wait_for test -e "up$i"
	done
	for i in {0..19}; do echo >"gate$i"; done
	for i in {0..19}; do
		wait "${runs[i]}"
		counts_are $(((30 + i) * 1000000)) 3 "counts$i"
		has rows ',100\.00,'
	done
}

# Where BPF can't read a counter's times, shared counters are pinned.
test_more_shared_counters_than_the_pmu_has_are_scaled_or_refused() {
	needs_spin
	needs_bpf
	local events=(instructions:u instructions:uh instructions:uH instructions:uhH instructions:uk instructions:ukh
		instructions:ukH instructions:ukhH instructions:uGH instructions:ukGH instructions:uhGH instructions:ukhGH)
	if (IFS=, && taskset -c 0 perfsift stat --bpf-counters -x, -o counts -e "${events[*]}" ./spin 1000 2>err); then
		counts_are 1000000000 20 counts
		same "$(wc -l <rows)" ${#events[@]}
	else
		has err 'count fewer events'
	fi
}

test_each_cgroup_has_its_own_instructions() {
	needs_spin
	needs_bpf
	needs_cgroups
	make_cgroups a b
	perfsift stat --bpf-counters -x, -o counts -e instructions:u --for-each-cgroup "$TOP/a,$TOP/b" -- \
		taskset -c 0 sh -c 'in_cgroup a ./spin 100; in_cgroup b ./spin 50'
	counts_are 100000000 2 <(grep "$TOP/a," counts)
	counts_are 50000000 2 <(grep "$TOP/b," counts)
}

test_a_busy_cgroups_cycles_are_not_taken_for_multiplexed() {
	needs_pmu
	needs_a_busy_cgroup
	in_cgroup '' perfsift record -q -e cycles -c 10000000 -G "$TOP" --timeout 300
	ledger '.events | map(.samples) | add > 0'
	spared multiplexed
}

# The overflow interrupts arrive in the middle of the tracer's programs.
test_trace_misses_no_call_of_a_sampled_command() {
	needs_pmu
	needs_bpf
	perfsift trace -s --json -o s.json -e getsid -- \
		perfsift record -q -e cycles --filter "ip >= $KERNEL_START" -- perfsift test -w syscalls 50000
	holds s.json '.lost == 0 and [.groups[].syscalls[].calls] == [50000]'
	ledger '.complete and any(.events[]; .samples > 0)'
}
