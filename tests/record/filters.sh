# shellcheck shell=bash

# Sets `expression`. It runs in this shell, so that RANDOM goes on from its seed.
random_expression() {
	local operators=('==' '!=' '<' '<=' '>' '>=') left
	case $(($1 ? RANDOM % 6 : RANDOM % 3 + 3)) in
	0 | 1)
		random_expression $(($1 - 1))
		left=$expression
		random_expression $(($1 - 1))
		if ((RANDOM % 2)); then expression="($left || $expression)"; else expression="($left && $expression)"; fi
		;;
	2) random_expression $(($1 - 1)) && expression="!($expression)" ;;
	3) expression="addr & $((RANDOM % 64 << 12))" ;;
	4) expression="addr ${operators[RANDOM % 6]} $((0x200000000000 + (RANDOM % 300 << 12)))" ;;
	5) expression="period ${operators[RANDOM % 6]} $((RANDOM % 3))" ;;
	esac
}

test_the_two_engines_agree_on_random_expressions() {
	needs_bpf
	local round engine filter kept=0
	RANDOM=1
	for round in {1..25}; do
		random_expression 4 && filter="$OWN_PAGES, $expression"
		random_expression 2 && filter+=", $expression"
		for engine in bpf user; do
			perfsift record -q -e page-faults -c 1 -d --filter-engine $engine --filter "$filter" -- perfsift test -w faults 300
			perfsift script -F addr >$engine
			kept=$((kept + $(wc -l <$engine)))
			perfsift report --summary --json | jq -c '.events[0].clauses[2:]' >>$engine
		done
		cmp -s bpf user || fail "round $round: $filter"
	done
	((kept > 1000))
}

test_no_kept_sample_violates_its_filter() {
	needs_root
	build nest
	perfsift record -e cpu-clock --filter "ip < $KERNEL_START" -e page-faults --filter 'period < 100000' \
		-o- sh -c './nest; perfsift test -w faults 20000' 2>err | perfsift script -i- --json >lines.json
	holds lines.json 'map(select(.event == "cpu-clock")) | length > 10 and all(.ip | test("^0xffff.{12}$") | not)'
	holds lines.json 'map(select(.event == "page-faults")) | length > 0 and all(.period < 100000)'
	has err 'cpu-clock: [0-9]+ kept, [1-9][0-9]* filtered'
}

# Each pair must part the samples between them: one keeps them all, and the other none.
test_every_term_works_in_the_kernel() {
	needs_bpf
	needs_cgroups
	local truth
	for truth in 'comm == perfsift' 'uid == 0' 'gid == 0' 'pid > 1' 'tid > 1' 'cpu == 0' 'time > 1' 'id > 0' \
		'ip > 0' 'period == 1' 'weight == 0' 'weight2 == 0' 'txn == 0' 'code_pgsz >= 4096' 'data_pgsz == 0' \
		'phys_addr == 0' 'mem_op == na' 'mem_lvl != l1' 'mem_snoop != hit' 'mem_dtlb != walk' "cgroup == /$TOP"; do
		in_cgroup '' taskset -c 0 perfsift record -c 1 -e page-faults --filter "$OWN_PAGES, $truth" \
			-e minor-faults --filter "$OWN_PAGES, addr & 0x1000" -- perfsift test -w faults 50 2>err
		ledger '[.events[].samples] == [50, 25]'
		# Kernels before 6.3 don't show BPF the whole sample.
		if grep -q bpf_cast_to_kern_ctx /sys/kernel/btf/vmlinux; then
			holds summary.json '.events[0].engine == "bpf"'
		fi
		in_cgroup '' taskset -c 0 perfsift record -q -c 1 -e page-faults --filter "$OWN_PAGES, !($truth)" \
			-- perfsift test -w faults 50
		ledger '.events[0] | .samples == 0 and .clauses[2].filtered == 50'
	done
}

# takes_a_thousand_comparisons ENGINE
takes_a_thousand_comparisons() {
	local filter='addr == 0' i
	for ((i = 0; i < 1000; i++)); do filter+="||addr==$((0x200000000000 + i * 8192))"; done
	perfsift record -q -e page-faults -c 1 --filter-engine "$1" --filter "$filter" -- perfsift test -w faults 3000
	ledger '.events[0].samples == 1000'
}

test_the_kernel_takes_a_thousand_comparisons() {
	needs_bpf
	takes_a_thousand_comparisons bpf
}

test_the_recorder_takes_a_thousand_comparisons() {
	needs_events
	takes_a_thousand_comparisons user
}

test_a_mistake_is_shown_before_anything_runs() {
	refuses 2 "period" record -e page-faults --filter 'perod > 1' -- touch ran
	has err '\^'
	[ ! -e ran ]
	[ ! -e perf.data ]
}

test_without_privilege_the_recorder_filters_and_says_so_once() {
	needs_events
	local user=()
	if [ "$(id -u)" = 0 ]; then needs_users && user=(as_user 60001); fi
	"${user[@]}" perfsift record -c 1 -e page-faults --filter "$OWN_PAGES" -e minor-faults --filter "$OWN_PAGES" \
		-- perfsift test -w faults 100 2>err
	same "$(grep -c 'filtering in user space' err)" 1
	has err 'kernel'
	balances
	ledger '.events | length == 2 and all(.samples == 100 and .engine == "user")'
	exits 1 "${user[@]}" perfsift record -e page-faults --filter-engine bpf --filter 'ip > 0' true
	has err 'setup-filter|without BPF'
}
