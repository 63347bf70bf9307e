# shellcheck shell=bash
# The terms sym, dso and stack while recording. Each of ramble's faults has its own address and, in
# every run, the same stack. So two recordings of it can be compared sample by sample.

PAGES=400
FAULTS=(-e page-faults:u -c 1 -d)
RAMBLE=(-- ./ramble "$PAGES")
# Each buffer holds a whole run, so that no sample can be lost.
DUMPS=(--call-graph 'dwarf,2048' -m 2M)
WHOLE_STACKS=(--call-graph full -m 64M)
RECORDER=(perfsift record -q)
# It has a clause that holds in the kernel, and one of each term that is judged later.
MIXED="$OWN_PAGES, stack ~ handle_*, addr & 0x10000, dso != libc.so.6, sym != store, comm ~ *mble"

# Sets `expression`. It runs in this shell, so that RANDOM goes on from its seed.
random_expression() {
	local functions=(handle_request handle_reply parse store scribble main nothing) left
	local globs=('handle_*' '*r?' '[ps]*' '*mem*') binaries=(ramble libc.so.6) equalities=('==' '!=')
	local terms=(sym stack) commands=('ram*' '*ble' 'r?m' 'sh*')
	case $(($1 ? RANDOM % 9 : RANDOM % 6 + 3)) in
	0 | 1)
		random_expression $(($1 - 1))
		left=$expression
		random_expression $(($1 - 1))
		if ((RANDOM % 3)); then expression="($left || $expression)"; else expression="($left && $expression)"; fi
		;;
	2) random_expression $(($1 - 1)) && expression="!($expression)" ;;
	3 | 4) expression="${terms[RANDOM % 2]} ${equalities[RANDOM % 2]} ${functions[RANDOM % 7]}" ;;
	5) expression="${terms[RANDOM % 2]} ~ '${globs[RANDOM % 4]}'" ;;
	6) expression="dso ${equalities[RANDOM % 2]} ${binaries[RANDOM % 2]}" ;;
	7) expression="comm ~ '${commands[RANDOM % 4]}'" ;;
	8) expression="addr & $((RANDOM % 16 << 16))" ;;
	esac
}

# outcome FILE [OPTION...]: the kept addresses, and the drops of each clause after $OWN_PAGES.
outcome() {
	perfsift script -q -G -F addr -i "$@"
	perfsift report -q --summary --no-names --json -i "$@" | jq -c '.events[0].clauses[2:][]'
}

# as_afterwards FILTER: perf.data, which was recorded with it, is all.data under it.
as_afterwards() {
	balances
	outcome perf.data >during
	outcome all.data --filter "$1" >afterwards
	cmp -s during afterwards || fail "$1: $(diff during afterwards | tail -n 8)"
}

# record_all [OPTION...]
record_all() {
	needs_events
	[ -x ramble ] || build ramble
	"${RECORDER[@]}" -o all.data "${FAULTS[@]}" "$@" "${RAMBLE[@]}"
}

# agrees_on_random_filters SEED OPTION...
agrees_on_random_filters() {
	local round filter engines=(auto user) parted=0
	record_all "${@:2}"
	RANDOM=$1
	for round in {1..8}; do
		random_expression 3 && filter="$OWN_PAGES, $expression"
		random_expression 1 && filter+=", $expression"
		"${RECORDER[@]}" "${FAULTS[@]}" "${@:2}" --filter-engine "${engines[round % 2]}" \
			--filter "$filter" "${RAMBLE[@]}"
		as_afterwards "$filter"
		parted=$((parted + $(jq ".events[0].samples | if . > 0 and . < $PAGES then 1 else 0 end" summary.json)))
	done
	((parted >= 3)) || fail "only $parted filters kept some samples and dropped others"
}

test_filtering_chains_while_recording_equals_filtering_afterwards() {
	agrees_on_random_filters 1 -g
}

test_filtering_dumps_while_recording_equals_filtering_afterwards() {
	agrees_on_random_filters 2 "${DUMPS[@]}"
}

test_filtering_whole_stacks_while_recording_equals_filtering_afterwards() {
	needs_bpf
	agrees_on_random_filters 3 "${WHOLE_STACKS[@]}"
}

# This user may have large buffers, but no BPF.
test_filtering_what_the_recorder_unwinds_equals_filtering_afterwards() {
	needs_users
	RECORDER=(as_user 60001 --inh-caps +ipc_lock --ambient-caps +ipc_lock perfsift record -q -N)
	agrees_on_random_filters 4 "${WHOLE_STACKS[@]}"
}

# The other tests compare the judge with itself. Here the unfiltered stacks are the witness.
test_what_is_kept_is_what_the_stacks_show() {
	record_all "${DUMPS[@]}" --filter "$OWN_PAGES"
	perfsift record -q "${FAULTS[@]}" "${DUMPS[@]}" \
		--filter "$OWN_PAGES, stack == scribble, stack ~ *_request, stack != store" "${RAMBLE[@]}"
	perfsift report -q --folded -i all.data | grep scribble | grep handle_request | grep -v store >expected
	perfsift report -q --folded >kept
	same_files expected kept
}

test_sym_and_dso_need_no_call_graph_and_stack_does() {
	local filter="$OWN_PAGES, dso == ramble, sym != parse"
	record_all
	perfsift record -q "${FAULTS[@]}" --filter "$filter" "${RAMBLE[@]}"
	as_afterwards "$filter"
	holds summary.json '.events[0] | .samples > 0 and all(.clauses[2:][]; .filtered > 0)'
	refuses 2 'call-graph' record "${FAULTS[@]}" --filter 'stack == main' -- touch ran
	[ ! -e ran ]
}

test_names_are_filtered_in_a_compressed_file_a_pipe_and_a_conversion() {
	record_all -g
	perfsift record -q -z -g "${FAULTS[@]}" --filter "$MIXED" "${RAMBLE[@]}"
	as_afterwards "$MIXED"
	holds summary.json '.events[0] | .samples > 0 and all(.clauses[2:6][]; .filtered > 0)'
	perfsift record -q -o- -g "${FAULTS[@]}" --filter "$MIXED" "${RAMBLE[@]}" | cat >perf.data
	as_afterwards "$MIXED"
	perfsift convert -q -i all.data -o perf.data --filter "$MIXED"
	as_afterwards "$MIXED"
}

test_a_running_process_is_filtered_by_name() {
	record_all -g
	gated ./ramble "$PAGES"
	start perfsift record -g "${FAULTS[@]}" --filter "$MIXED" -p "$GATED" 2>err
	wait_for shows '.events | length > 0'
	open_gate
	wait $!
	as_afterwards "$MIXED"
}

test_each_event_has_its_own_names() {
	needs_events
	build ramble
	perfsift record -q -g "${FAULTS[@]}" --filter "$OWN_PAGES, stack == parse" \
		-e minor-faults:u --filter "stack != parse, $OWN_PAGES" -e page-faults:u "${RAMBLE[@]}"
	balances
	holds summary.json ".events | .[0].samples + .[1].samples == $PAGES and .[0].samples == .[1].clauses[0].filtered
		and all(.samples > 0) and .[2].filtered == 0"
}

test_early_clauses_still_run_in_the_kernel() {
	needs_bpf
	build ramble
	perfsift record -q -g "${FAULTS[@]}" --filter "$MIXED" "${RAMBLE[@]}"
	ledger '.events[0].engine == "bpf"'
	perfsift record -q "${FAULTS[@]}" --filter 'comm ~ ramb*' -- sh -c "./ramble $PAGES; true"
	ledger ".events[0] | .engine == \"bpf\" and .samples > $PAGES and .filtered > 0"
}

test_a_tracepoint_takes_names_beside_the_kernels_syntax() {
	needs_root
	build ramble
	perfsift record -q -g -e raw_syscalls:sys_exit --filter 'ret == 0x200000000000, dso == [kernel.kallsyms]' \
		-e raw_syscalls:sys_exit --filter 'stack == nothing' --filter 'ret == 0x200000000000' "${RAMBLE[@]}"
	balances
	holds summary.json '.events | map([.samples, .clauses[1].filtered]) == [[1, 0], [0, 1]] and all(.clauses[0].filtered > 0)'
}

test_a_term_that_is_also_a_tracepoints_field_is_told_apart() {
	needs_root
	perfsift record -q -e raw_syscalls:sys_exit true
	exits 0 perfsift script --filter 'id == 12, pid > 0'
	has err "'id' is that of the sample, and not the field of raw_syscalls:sys_exit"
	lacks err "'pid'"
	ledger '.events[0].samples > 0'
	same "$(perfsift script -G --filter 'dso == vmlinux' | wc -l)" "$(jq '.events[0].samples' summary.json)"
}

test_jit_code_that_is_listed_late_is_kept_undecided() {
	needs_events
	needs_x86
	build jit
	mkfifo input
	start sh -c 'exec "$@" <input' sh perfsift record -e cpu-clock:u -F 1000 --filter 'sym == late' ./jit map run pause name=late 2>said
	exec 3>input
	wait_for shows '.events[0].samples > 20'
	exec 3>&-
	wait $!
	has said 'kept [0-9]+ samples with JIT code that had no name'
	warns undecided
	mostly '^jit;late ' --filter 'sym == late'
	rm "/tmp/perf-$(<pids).map"
}

# libc's memset has no frame, so the chain goes from there to the caller of its caller.
test_a_caller_that_frame_pointers_skip_is_told_of() {
	needs_events
	needs_x86
	build ramble
	perfsift record -g "${FAULTS[@]}" --filter "$OWN_PAGES, stack == parse" "${RAMBLE[@]}" 2>err
	has err 'dropped [0-9]+ samples whose chain skips the caller.*--call-graph full'
	perfsift record --call-graph full "${FAULTS[@]}" --filter "$OWN_PAGES, stack == parse" "${RAMBLE[@]}" 2>err
	lacks err 'skips the caller'
}

test_a_filter_without_an_event_is_the_default_events() {
	needs_events
	perfsift record -q --filter 'dso != perfsift' -- perfsift test -w noploop 0.2
	ledger '.events | length == 1 and (.[0] | .filtered > 0 and .engine == "user" and .filter == "dso != perfsift")'
	refuses 2 "-e page-faults --filter 'sym == f'" record --filter 'sym == f' -e page-faults true
}

test_a_name_that_never_matched_is_told_with_the_nearest() {
	needs_events
	build ramble
	perfsift record -g "${FAULTS[@]}" --filter 'stack == handle_requets || sym == parse' "${RAMBLE[@]}" 2>err
	has err "'handle_requets' never matched any name. The nearest is 'handle_request'"
	lacks err "'parse' never"
	perfsift record -q -g "${FAULTS[@]}" --filter 'stack == handle_requets' "${RAMBLE[@]}" 2>err
	lacks err 'never matched'
	perfsift record "${FAULTS[@]}" --filter 'comm == rambel || comm ~ "ram*"' "${RAMBLE[@]}" 2>err
	has err "'rambel' never matched any name. The nearest is 'ramble'"
	same "$(grep -c 'never matched' err)" 1
}

test_a_term_that_adds_a_field_says_which() {
	needs_events
	perfsift record -e page-faults:u --filter 'cpu < 100000, addr > 0, ip > 0' -d true 2>err
	has err "'cpu' adds PERF_SAMPLE_CPU to the samples of 'page-faults:u'"
	same "$(grep -c PERF_SAMPLE err)" 1
	perfsift record -e page-faults:u --filter 'cpu < 100000' --sample-cpu true 2>err
	lacks err PERF_SAMPLE
}

test_top_filters_by_name() {
	record_all -g
	perfsift top --stdio -d 3600 -g -e page-faults:u -c 1 --filter "$MIXED" "${RAMBLE[@]}" >out 2>err
	has out "^# Ledger: $(perfsift script -q -G -F addr -i all.data --filter "$MIXED" | wc -l) kept, [1-9][0-9]* filtered, 0 lost"
}
