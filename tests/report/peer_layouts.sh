# shellcheck shell=bash
# The further columns, keys and modes of report and script, and the small commands, beside the peer.

# cells PROGRAM ARGUMENT...: the table's rows, with single blanks.
cells() {
	"$1" report --stdio "${@:2}" 2>err | sed -E '/^#|^$/d; s/\[[H.k]\] //g; s/ +/ /g; s/^ | $//g'
}

# The same rows, in any order.
same_rows() {
	cells perfsift "$@" | sort >ours
	cells "$PERF" "$@" | sort >theirs
	cmp -s ours theirs || fail "$*: $(diff ours theirs | head -n 8 | cut -c -300)"
	has ours '[0-9]'
}

# prints_alike ARGUMENT...: but for blanks at the ends of lines, and comments that are not headings.
prints_alike() {
	local tool
	for tool in perfsift "$PERF"; do
		"$tool" "$@" 2>err | sed -E 's/ +$//; /^#($| (To d|Total L|Ledger|OK|Warn|Note|Tip|\(|  [A-Z][a-z]+ ))|^$/d; /^# [. ]+$/s/\.+$//' >"$(basename "$tool").out"
	done
	cmp -s perfsift.out "$(basename "$PERF").out" || fail "$*: $(diff perfsift.out "$(basename "$PERF").out" | head -n 12 | cut -c -200)"
	[ -s perfsift.out ]
}

# The buffers are larger than a user may lock.
record_faults() {
	needs_peer
	needs_root
	"$PERF" record -q -N --no-bpf-event -m 1024 -g -d --sample-cpu -e page-faults:u -c 1 -- sh -c 'perfsift test -w faults 700; true'
}

test_columns_and_keys_give_the_peers_rows() {
	record_faults
	local options
	for options in '-F sample,period,dso' '-F overhead,comm -s dso' '-F +period -s dso' '-s socket,cpu' '-U -F sample,dso -d perfsift,dash' \
		'-s comm -p ^touch_' '-s comm -p ^touch_ -x' '--show-cpu-utilization -s comm' \
		'--ignore-callees ^(in_threads|touch_pages)$ -s dso' '-H -n -s comm,dso' '-H -s comm,{cpu,dso}' '-s comm,dso -w 10,3,5' \
		'--socket-filter 0 -s comm' '--mem-mode -s mem,snoop,tlb,locked,blocked,local_weight'; do
		set -f
		# shellcheck disable=SC2086
		same_rows --no-children -g none $options
	done
	# The peer also keeps what has no name.
	same "$(cells perfsift -g none --no-children --symbol-filter touch -F sample,sym)" \
		"$(cells "$PERF" -g none --no-children --symbol-filter touch -F sample,sym | grep touch)"
	cells perfsift --no-children -g none -F dso,sample >ours
	cells "$PERF" --no-children -g none -F dso,sample >theirs
	same_files ours theirs
}

test_a_tracepoints_fields_give_the_peers_rows() {
	needs_peer
	needs_root
	"$PERF" record -q -N --no-bpf-event -e sched:sched_switch -- sh -c 'sleep 0.01; sleep 0.01; true'
	local options
	for options in '-s trace' '-s prev_comm,prev_pid' '-s sched_switch.prev_state' '-s prev_state/raw' '-s prev_prio,prev_state --raw-trace'; do
		# shellcheck disable=SC2086
		same_rows -n $options
	done
	refuses 2 "no sort key 'prev_pd'" report -s prev_pd
	has err 'fields of its tracepoints are: prev_comm prev_pid'
	perfsift convert -o- | perfsift report -q -i- -s prev_comm >out
	has out ' sleep$'
	perfsift report --json -s 'sched_switch.*' >out
	holds out '.events[0].entries | all(has("next_prio")) and any(.prev_comm == "sleep" and .prev_state == "S")'
}

test_the_corpus_has_the_peers_branches_and_accesses() {
	needs_peer
	needs_corpus
	local file
	for file in branch-4.14 branch_stack_hw_index callgraph_and_branch-3.4; do
		same_rows -i "$CORPUS/perf.data.$file" -g none -b -n -s comm,mispredict,in_tx,abort
	done
	# The peer prints the cycles of a branch with a sign.
	local cycles=(-i "$CORPUS/perf.data.branch-4.14" -b -F 'sample,cycles')
	same "$(cells perfsift "${cycles[@]}" | sort)" "$(cells "$PERF" "${cycles[@]}" | awk '$2 + 0 < 0 { $2 += 65536 } 1' | sort)"
	same_rows -i "$CORPUS/perf.data.branch-4.14" -b -n -s dso_from,dso_to
	same_rows -i "$CORPUS/perf.data.weight_struct" --mem-mode -n -s mem,snoop,tlb,locked,blocked,local_weight,local_ins_lat
}

test_times_stacks_and_switches_are_the_peers() {
	needs_peer
	needs_root
	"$PERF" record -q -N --no-bpf-event -g -e syscalls:sys_enter_getsid,syscalls:sys_enter_openat,syscalls:sys_exit_openat -- \
		perfsift test -w syscalls 3000
	local options fields=(-F 'tid,time,event')
	for options in --reltime '--deltatime --ns' '--switch-on syscalls:sys_exit_openat --switch-off syscalls:sys_enter_getsid' \
		'--switch-on syscalls:sys_exit_openat --switch-off syscalls:sys_enter_getsid --show-on-off-events'; do
		# shellcheck disable=SC2086
		prints_alike script "${fields[@]}" $options
	done
	prints_alike script -F event,ip,sym --stop-bt syscall,__GI___open64_nocancel --switch-on syscalls:sys_enter_getsid --max-stack 1
	"$PERF" script "${fields[@]}" --per-event-dump 2>err
	mkdir theirs && mv ./*.dump theirs/
	perfsift script "${fields[@]}" --per-event-dump >out 2>err
	same "$(<out)" ''
	for options in theirs/*; do same_files "${options#theirs/}" "$options"; done
}

test_evlist_and_the_full_header_are_the_peers() {
	needs_peer
	needs_corpus
	local file options
	for file in group_desc-4.14 hybrid_topology numatopology-3.2 hw_and_sw-3.4; do
		for options in '' -F -g; do prints_alike evlist $options -i "$CORPUS/perf.data.$file"; done
		for options in perfsift "$PERF"; do
			"$options" report --header-only -I -i "$CORPUS/perf.data.$file" 2>err |
				grep -E '^# (sibling|CPU [0-9c]|Core ID|node[0-9]| L[0-9]|memory nodes| +[0-9]+ \[)' >"$(basename "$options").out"
		done
		same_files perfsift.out "$(basename "$PERF").out"
	done
	needs_root
	"$PERF" record -q -N -e sched:sched_switch,cs true
	for options in -v --trace-fields; do prints_alike evlist $options; done
}

test_the_tree_of_tasks_is_the_peers() {
	record_faults
	prints_alike report --tasks
	perfsift report --mmaps | awk '/ r-x/ { print $1, $3, $4, $5 }' | sort -u >ours
	"$PERF" report --mmaps | awk '/ r-x/ { print $1, $3, $4, $5 }' | sort -u >theirs
	same_files ours theirs
}

ids() {
	"$PERF" buildid-list -i "$1" | grep ' /' | sort
}

test_inject_adds_the_build_ids_that_the_peer_does() {
	needs_peer
	needs_events
	local options
	build nest
	"$PERF" record -q -N -B --no-bpf-event -e cpu-clock:u -F 1000 -o bare.data ./nest
	for options in -b --buildid-all; do
		# A link in its cache would count as a change of the file.
		"$PERF" --buildid-dir /dev/null inject $options -i bare.data -o theirs.data
		perfsift inject $options -i bare.data -o ours.data
		same "$(ids ours.data)" "$(ids theirs.data)"
	done
	perfsift inject -b <bare.data -i- | perfsift inject -o piped.data
	ids piped.data >out
	has out "^[0-9a-f]{40} $PWD/nest"
	perfsift inject -B -i bare.data -o maps.data
	"$PERF" script -i maps.data --show-mmap-events >maps
	has maps "<$(awk '/nest/ { print $1 }' out)>.*nest"
	perfsift inject -b -i bare.data -o known.data --known-build-ids "00112233 $PWD/nest"
	ids known.data >out
	has out '^00112233'
	rm nest && build nest -O2
	exits 0 perfsift inject -b -i bare.data -o stale.data
	has err 'nest gets no build id'
}

test_the_peer_reads_old_recordings_from_injects_pipe() {
	needs_peer
	needs_corpus
	local file
	for file in "$CORPUS"/perf.data.{branch-4.14,singleprocess-3.8,lost_samples-4.4,armv7-3.4}; do
		same "$(perfsift inject -q -i "$file" | "$PERF" script -i- -F tid,time,ip 2>err | awk '{ print $1, $2, $3 }' | sort)" \
			"$("$PERF" script -i "$file" -F tid,time,ip 2>err | awk '{ print $1, $2, $3 }' | sort)"
	done
}

test_inject_decompresses() {
	needs_events
	needs perf
	perfsift record -q -z -e page-faults:u -c 1 true
	perfsift inject -i perf.data -o plain.data
	perf report --stats -i plain.data >out
	lacks out COMPRESSED
	same "$(perfsift script -i plain.data)" "$(perfsift script)"
}

test_list_has_the_peers_json() {
	needs_peer
	needs_root
	perfsift list -j -o ours.json
	"$PERF" list -j >theirs.json
	local tool
	for tool in ours theirs; do
		jq -cS '.[] | select(.EventName // "" | test("^(sched:sched_switch|page-faults|duration_time)$"))' $tool.json | sort >$tool
	done
	same_files ours theirs
	perfsift list --details sched:sched_switch >ours
	"$PERF" list --details sched:sched_switch | head -n 2 >theirs
	same_files ours theirs
}
