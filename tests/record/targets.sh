# shellcheck shell=bash
# Filters and the ledger hold on every target.

# Records in the background, and returns once the recorder runs.
attach() {
	needs_events
	start perfsift record -e page-faults -c 1 --filter "$OWN_PAGES, addr & 0x1000" "$@" 2>err
	recorder=$!
	wait_for test -s perf.data
}

halves() {
	ledger ".complete and (.events[0] | .samples == $1 / 2 and .clauses[2].filtered == $1 / 2)"
}

test_a_process_with_its_later_children() {
	gated perfsift test -w forks 10 100
	attach -p "$GATED"
	open_gate
	wait $recorder
	halves 1000
	balances
}

test_one_thread_alone() {
	build threads
	start ./threads 4 0 100
	local process=$!
	wait_for test -e ready
	attach -t "$(find "/proc/$process/task" -mindepth 1 -maxdepth 1 ! -name "$process" -printf '%f\n' | sed -n 2p)"
	touch go
	wait $recorder
	halves 100
	perfsift script -F comm,ip,sym,dso >out
	has out 'threads .* touch .*/threads'
}

test_two_thousand_threads_past_the_file_limit() {
	(($(id -u) == 0 || $(ulimit -Hn) > 5000 * $(getconf _NPROCESSORS_ONLN))) || skip 'needs a higher limit on open files'
	build threads
	start ./threads 2000 0 2
	wait_for test -e ready
	ulimit -Sn 1024
	attach -p $!
	touch go
	wait $recorder
	halves 4000
}

test_too_few_files_for_the_threads_is_refused_with_the_fix() {
	needs_events
	build threads
	start ./threads 200 0 2
	wait_for test -e ready
	ulimit -n 150
	local confined=()
	# Root would raise the hard limit.
	(($(id -u))) || confined=(setpriv --bounding-set -sys_resource)
	exits 1 "${confined[@]}" perfsift record -e page-faults -p $! -- true
	has err 'too many files are open. Raise the limit'
}

test_threads_born_during_attach_count_once() {
	build threads
	start ./threads 200 1500 2
	wait_for test -e ready
	attach -p $!
	touch go
	wait $recorder
	halves 3400
}

# while_cloning ORDER ARGUMENTS...: perfsift obeys the order while an orphan of its command makes
# threads. Then that orphan faults 1000 times.
while_cloning() {
	rm -f control ack ready go
	mkfifo control ack
	start perfsift "${@:2}" --control fifo:control,ack -- sh -c '(./spawner 200 1000 &) | cat' 2>err
	wait_for test -e ready
	echo "$1" >control
	read -r _ <ack
	touch go
	wait $!
}

# Without record/target/anchors.h, only some of these runs go wrong.
test_a_task_that_is_cloning_is_enabled_and_disabled_too() {
	needs_events
	build spawner
	local record=(record -e page-faults -c 1 --filter "$OWN_PAGES, addr & 0x1000")
	for _ in 1 2 3 4; do
		while_cloning enable "${record[@]}" -D -1
		halves 1000
		while_cloning disable "${record[@]}"
		halves 0
		while_cloning ping stat -D 40 -j -o counts -e page-faults
		holds counts '.["counter-value"] | tonumber >= 1000'
	done
}

test_a_group_opens_on_a_task_that_is_cloning() {
	needs_events
	build spawner
	for _ in 1 2 3 4; do
		rm -f ready go perf.data
		start ./spawner 20 1000
		wait_for test -e ready
		attach -p $! -e '{minor-faults,major-faults}' --filter "$OWN_PAGES"
		touch go
		wait $recorder
		ledger '[.events[].samples] == [500, 1000, 0]'
	done
}

test_the_whole_machine_and_one_cpu() {
	needs_root
	needs_two_cpus
	local record=(perfsift record -q -e page-faults -c 1 --filter "$OWN_PAGES, addr & 0x1000")
	"${record[@]}" -a -- perfsift test -w faults 1000
	halves 1000
	"${record[@]}" -C 1 -- sh -c 'taskset -c 0 perfsift test -w faults 100; taskset -c 1 perfsift test -w faults 600'
	halves 600
}

test_a_user() {
	needs_users
	mkfifo -m 666 gate
	start setpriv --reuid 60001 --regid 60001 --clear-groups sh -c 'touch up; read -r _ <gate; exec perfsift test -w faults 800'
	local target=$!
	wait_for test -e up
	attach -u 60001
	perfsift test -w faults 100
	open_gate
	wait $target
	kill -INT $recorder 2>/dev/null || true
	wait $recorder
	halves 800
}

test_a_cgroup_and_those_below_it() {
	needs_cgroups
	make_cgroups a a/below b
	perfsift record -q -e page-faults -c 1 --filter "$OWN_PAGES, addr & 0x1000" --all-cgroups -a -G "$TOP/a" -- sh -c \
		'in_cgroup a perfsift test -w faults 200; in_cgroup a/below perfsift test -w faults 400; in_cgroup b perfsift test -w faults 800'
	halves 600
	perfsift report --sort cgroup -n >out
	has out " 200 +/$TOP/a/below"
}

test_no_inherit_and_delay_leave_samples_out() {
	needs_events
	local record=(perfsift record -q -e page-faults -c 1 --filter "$OWN_PAGES, addr & 0x1000")
	"${record[@]}" --no-inherit -- sh -c 'perfsift test -w faults 100; exec perfsift test -w faults 40'
	halves 40
	"${record[@]}" -D 600000 -- perfsift test -w faults 100
	ledger '.complete and (.events[0] | .samples + .filtered == 0)'
	rm perf.data
	start "${record[@]}" -D 100 -- sh -c 'until [ -e go ]; do env true; done; exec perfsift test -w faults 60'
	wait_for shows '.events[0].filtered > 0'
	touch go
	wait $!
	halves 60
	perfsift script -F comm >out
	same "$(sort -u out | tr -d ' ')" perfsift
}

test_a_missing_target_is_named() {
	needs_events
	refuses 1 '4194000' record -e cpu-clock -p 4194000
	refuses 1 'CPU 4000' record -e cpu-clock -C 4000 true
	refuses 1 no-such-user record -u no-such-user true
}

# start_breeder WORKLOAD: makes children, with their pids in `born`, until there is a perf.data. Then they all run.
start_breeder() {
	rm -f gate born perf.data
	mkfifo gate
	start bash -c 'exec 3<>gate
		while [[ ! -s perf.data && $((born += 1)) -lt 100 ]]; do
			{ read -r _; exec perfsift test -w "$0" 1; } <gate 3>&- &
			echo $! >>born; sleep 0.002
		done
		until [ -s perf.data ]; do sleep 0.01; done
		exec 3>&-; wait' "$1"
	wait_for test -s born
}

test_children_that_are_born_while_the_recorder_starts_are_followed_too() {
	needs_bpf # or their other faults would overflow the buffers
	start_breeder faults
	perfsift record -q -e page-faults:u -c 1 -d --filter "$OWN_PAGES" -p $! --children
	ledger ".events[0].samples == $(wc -l <born)"
}

test_children_that_are_born_while_bpf_loads_are_followed_too() {
	needs_bpf
	start_breeder syscalls
	perfsift record -q -e offcpu-time -p $! --children
	perfsift report -q --summary --wall --no-names --json >threads.json
	holds threads.json "$(jq -sc . born) - [.threads[] | select(.comm == \"perfsift\").pid] == []"
	start_breeder syscalls
	perfsift trace -e getsid -o calls -p $! --children -- sh -c "echo >perf.data; tail -s 0.05 --pid $! -f /dev/null"
	same "$(grep -c getsid calls)" "$(wc -l <born)"
}

test_children_that_are_born_while_shared_counters_load_are_counted_too() {
	needs_bpf
	start_breeder syscalls
	perfsift stat --bpf-counters -x, -o counts -e syscalls:sys_enter_getsid -p $! --children -- \
		sh -c "echo >perf.data; tail -s 0.05 --pid $! -f /dev/null"
	has counts "^$(wc -l <born),,syscalls:sys_enter_getsid,"
}
