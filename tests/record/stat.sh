# shellcheck shell=bash

# count ARGUMENT...: prints the first count.
count() {
	perfsift stat -x, -o counts "$@"
	grep -v '^#\|^$' counts | head -n 1 | cut -d, -f1
}

# column FILE REGEX: the count in the line that matches.
column() {
	grep -E -e "$2" "$1" | cut -d, -f1
}

test_the_layout_is_perfs() {
	needs_events
	needs_peer
	local options workload
	for options in '' '-x,' -j '-r 3' '-r 3 -x;' '-I 100' '-I 100 -x,' '-I 100 -j' '-a -A' '-a -A -x,' '-a -A -j' \
		'-e cs,cycles'; do
		[[ $options != -a* ]] || [ "$(id -u)" = 0 ] || continue
		# perf may print no interval for a command that has ended before it looks.
		if [[ $options == -I* ]]; then workload='perfsift test -w noploop 0.3'; else workload=true; fi
		# shellcheck disable=SC2086
		"$PERF" stat -e task-clock,page-faults $options -- $workload 2>&1 | shape >theirs
		# shellcheck disable=SC2086
		perfsift stat -e task-clock,page-faults $options -- $workload 2>&1 | shape >ours
		same_files ours theirs
	done
}

shape() {
	sed -E 's/[0-9]+(\.[0-9]+)?/N/g; s/[KMG]\/sec/\/sec/; s/ +/ /g; s/ ?\( \+- N% \)//; s/ $//' | sed 's/ \[software\]//' | grep -v 'not counted' | sort -u
}

test_what_cant_be_counted_is_never_zero() {
	needs_events
	perfsift stat -- true 2>out
	has out 'CPUs utilized'
	has out '(<not supported>|[1-9][0-9]*) +[a-z_/]*cycles'
	perfsift stat -e page-faults -D 3600000 -- true 2>out
	has out '<not counted> +page-faults'
	exits 5 perfsift stat -e cs -- sh -c 'exit 5'
}

test_bpf_counts_threads_and_children_like_a_plain_counter() {
	needs_bpf
	local workload
	for workload in 'faults 20000 4' 'forks 40 500'; do
		# shellcheck disable=SC2086
		near "$(count --bpf-counters -e page-faults -- perfsift test -w $workload)" \
			"$(count -e page-faults -- perfsift test -w $workload)" 1
	done
	perfsift stat -x, -o counts -e page-faults:b,page-faults -- perfsift test -w forks 3000 100
	near "$(column counts page-faults:b)" "$(column counts 'page-faults,')" 0.1
	perfsift stat -x, -o counts -e task-clock:b,task-clock -- perfsift test -w thloop 0.5
	near "$(column counts task-clock:b)" "$(column counts 'task-clock,')" 10
}

# Some kernels show BPF a little more of a task's exit, in which a slow machine often preempts it.
test_bpf_counts_no_extra_switch_for_each_child() {
	needs_bpf
	needs_usual_speed
	perfsift stat -x, -o counts -e cs:b,cs -- chrt -b 0 perfsift test -w forks 3000 100
	local extra=$(($(column counts cs:b) - $(column counts 'cs,')))
	((extra > -300 && extra < 2000)) || fail "BPF counted $extra more switches"
}

test_bpf_counts_running_tasks_and_cpus() {
	needs_bpf
	local flag
	for flag in -p -t; do
		gated perfsift test -w forks 40 500
		rm -f counts
		start perfsift stat -x, -o counts -I 50 -e page-faults:b,page-faults $flag "$GATED"
		wait_for grep -q page-faults counts
		open_gate
		wait $!
		near "$(total_of page-faults:b)" "$(total_of page-faults)" 1
		(($(total_of page-faults) > 20000))
	done
	for flag in -a '-C 0'; do
		# shellcheck disable=SC2086
		perfsift stat -x, -o outer -e page-faults $flag -- \
			perfsift stat -x, -o counts -e page-faults:b,page-faults $flag -- taskset -c 0 perfsift test -w faults 50000
		# Whatever else the machine does, each of these spans lies within the next.
		printf '%s\n' 50000 "$(column counts 'page-faults,')" "$(column counts page-faults:b)" \
			"$(column outer page-faults)" | sort -nc
	done
}

total_of() {
	awk -F, -v event="$1" '$4 == event { sum += $2 } END { print sum }' counts
}

test_a_task_on_other_cpus_is_not_multiplexed() {
	needs_events
	taskset -c 0 taskset -c 1 true || skip 'needs CPUs 0 and 1'
	local cpus work='taskset -c 0 perfsift test -w faults 4000; taskset -c 1 perfsift test -w faults 6000'
	local -A pages=([0]=4000 [1]=6000 [0,1]=10000)
	# What the shell and the two programs take to start, on whichever CPU.
	local margin=$(($(count -e page-faults -- sh -c "$work") - 10000 + 100))
	mkfifo finished
	for cpus in "${!pages[@]}"; do
		gated sh -c "$work; echo >finished"
		local got
		got=$(count -e page-faults -C "$cpus" -p "$GATED" -- sh -c 'echo >gate; read -r _ <finished')
		((got >= pages[$cpus] && got <= pages[$cpus] + 2 * margin))
		has counts ',100.00,'
	done
}

test_each_run_of_a_command_gets_our_own_limits() {
	needs_events
	ulimit -n 500
	ulimit -Sn 200
	cat /proc/self/limits{,,} >given
	perfsift stat -r 3 -e cs -- cat /proc/self/limits >got 2>err
	same_files got given
}

# programs_of PID...: the ids of the BPF programs that they hold. Others' come and go as they please.
programs_of() {
	local pid
	for pid; do cat "/proc/$pid"/fdinfo/* 2>/dev/null || true; done | awk '$1 == "prog_id:" { print $2 }' | sort -u
}

# are_unloaded FILE: of such ids.
are_unloaded() {
	bpf_programs | cut -d' ' -f1 >loaded
	! grep -qxFf "$1" loaded
}

test_the_config_chooses_bpf_however_it_was_saved() {
	needs_bpf
	local census=(sh -c 'cat /proc/$PPID/fdinfo/*; true')
	printf '\xef\xbb\xbf# mine\r\n[stat]\r\n\r\n\tbpf-counter-events = cs,page-faults' >.perfconfig
	exits 0 perfsift stat -e page-faults -- "${census[@]}"
	has out prog_id
	PERF_CONFIG=/dev/null exits 0 perfsift stat -e page-faults -- "${census[@]}"
	has out mnt_id
	lacks out prog_id
}

test_thirty_two_processes_share_and_survive_each_other() {
	needs_bpf
	local i runs=() expected work='touch "up$0"; read -r _ <"gate$0"; exec perfsift test -w faults 20000'
	echo >gate_open
	expected=$(count -e page-faults -- sh -c "$work" _open)
	for i in {0..31}; do
		mkfifo "gate$i"
		start perfsift stat --bpf-counters -x, -o "counts$i" -e page-faults -- sh -c "$work" "$i"
		runs+=($!)
	done
	for i in {0..31}; do wait_for test -e "up$i"; done
	programs_of "${runs[0]}" >of_one
	programs_of "${runs[@]}" >of_all
	same_files of_one of_all
	if are_unloaded of_all; then fail 'the programs are not listed'; fi
	kill -9 "${runs[0]}" "${runs[9]}"
	for i in {0..31}; do
		i=$((i * 13 % 32))
		echo >"gate$i"
		if ((i == 0 || i == 9)); then continue; fi
		wait "${runs[i]}"
		near "$(column "counts$i" page-faults)" "$expected" 1
	done
	wait_for are_unloaded of_all
}

test_sixty_four_events_fit_and_a_full_leader_is_reported() {
	needs_bpf
	local events
	events=$(perfsift list --raw-dump 'syscalls:sys_enter_*' | tr ' ' '\n' | sed -n 1,63p | paste -sd,)
	[ -n "$events" ] || skip 'needs the syscalls tracepoints'
	same "$(count --bpf-counters -e "syscalls:sys_enter_getsid,$events" -- perfsift test -w syscalls 500)" 500
	refuses 1 '64' stat --bpf-counters -e "cs$(printf ',cs%.0s' {1..64})" true
}

test_a_pinned_map_of_another_layout_is_left_alone() {
	needs_bpf
	perfsift record --setup-filter pin --user 0 --slots 1 >/dev/null 2>&1
	local pin
	for pin in /sys/fs/bpf/perfsift/0/0/*; do
		refuses 1 "$pin" stat --bpf-counters --bpf-attr-map "$pin" -e cs true
		[ -e "$pin" ]
	done
}

test_each_cgroup_counts_with_its_descendants() {
	needs_bpf
	needs_cgroups
	make_cgroups a a/below b idle
	local mode one
	one=$(count -e page-faults -- in_cgroup b perfsift test -w faults 20000)
	for mode in --bpf-counters -a; do
		perfsift stat $mode -x, -o counts -e page-faults --for-each-cgroup "$TOP/a,$TOP/a/below,$TOP/(b|idle)" -- sh -c \
			'for c in a a/below b; do in_cgroup $c perfsift test -w faults 20000; done'
		near "$(column counts "$TOP/a,")" $((2 * one)) 1
		near "$(column counts "$TOP/a/below,")" "$one" 1
		near "$(column counts "$TOP/b,")" "$one" 1
		has counts "^(0|<not counted>),.*$TOP/idle,"
	done
	near "$(count -a -e page-faults -G "$TOP/b" -- in_cgroup b perfsift test -w faults 20000)" "$one" 1
	# On one CPU, the shell can't go on without a switch from its child.
	(($(count -a -e cgroup-switches -- taskset -c 0 sh -c 'in_cgroup b true; true') > 0))
}

# The kernel may date the time of a cgroup that is running from boot, or give it none.
test_a_busy_cgroup_is_counted_and_timed_from_outside_and_from_within() {
	needs_a_busy_cgroup
	local stat=(perfsift stat -j -a -e cpu-clock -G "$TOP" --timeout 300) counts
	taskset -c 0 "${stat[@]}" 2>outside
	in_cgroup '' "${stat[@]}" 2>within
	for counts in outside within; do
		holds $counts '(."counter-value" | tonumber * 1e6) as $ns | $ns > 0 and (."event-runtime" - $ns | fabs) < $ns / 10'
	done
}

test_a_thousand_cgroups_take_no_more_counters() {
	needs_bpf
	needs_cgroups
	make_cgroups c{1..1000}
	local census=(sh -c 'ls -l /proc/$PPID/fd | grep -c perf_event; in_cgroup c777 perfsift test -w faults 20000')
	perfsift stat --bpf-counters -x, -o counts -e page-faults --for-each-cgroup "$TOP/c777" -- "${census[@]}" >few
	perfsift stat --bpf-counters -x, -o counts -e page-faults --for-each-cgroup "$TOP/c.*" -- "${census[@]}" >many
	same_files few many
	same "$(grep -c "$TOP/c" counts)" 1000
	near "$(column counts /c777,)" "$(count -e page-faults -- perfsift test -w faults 20000)" 1
}

test_a_bpf_program_is_counted_or_the_refusal_is_plain() {
	needs_bpf
	refuses 1 2000000000 stat -b 2000000000 -e cpu-clock true
	mkfifo gate finished
	start perfsift record -q -e page-faults -c 1 --filter 'addr == 1' -- \
		sh -c 'touch up; read -r _ <gate; perfsift test -w faults 1000; echo >finished'
	local recorder=$! ids status=0 work=(sh -c 'echo >gate; read -r _ <finished; touch worked')
	wait_for test -e up
	ids=$(programs_of $recorder | paste -sd,)
	perfsift stat -b "$ids" -x, -o counts -e cpu-clock -- "${work[@]}" 2>err || status=$?
	[ -e worked ] || "${work[@]}"
	wait $recorder
	if [ $status != 0 ] && [ -z "${EMULATED:-}" ]; then
		has err 'fentry and fexit'
	else
		same "$status $(cat err)" '0 '
		awk -F, '/cpu-clock/ && $1 > 0 && $1 < 2000 { found = 1 } END { exit !found }' counts
	fi
}
