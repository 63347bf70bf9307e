# shellcheck shell=bash
# How stat gathers and shows its counts, beside the peer.

ON_CPU_1=(taskset -c 1 perfsift test -w faults 3000)
# perf prints no interval for a command that has ended before it looks, so this waits until it sleeps.
BRIEF=(-- sh -c 'until grep -q "^State:.S" /proc/$PPID/status; do :; done')

# The layout without its figures.
shape() {
	sed -E '/^# started|^$|^perfsift: /d; s/ \[software\]//; s/ *[0-9]+\.[0-9]+/ F/g; s/ +[0-9]+ +(cs|page-faults)/ N \1/; s/(^|,)[0-9]+,(,[a-z-]+),[0-9]+/\1N,\2,N/
		s/("event-runtime" :) [0-9]+/\1 N/; s/\(null\)//; s/ +$//; s/ +#.*sec$//' "$@"
}

# alike OPTION...
alike() {
	perfsift stat -o ours "$@"
	"$PERF" stat -o theirs "$@"
	shape ours >ours.shape
	shape theirs >theirs.shape
	same_files ours.shape theirs.shape
}

test_each_part_of_the_machine_is_labelled_as_the_peer_does() {
	needs_root
	needs_peer
	local level layout
	for level in core cluster cache die socket node; do
		for layout in --big-num '-x,' -j '-I 10000'; do
			# shellcheck disable=SC2086
			alike -a --per-$level $layout -e cs,page-faults "${BRIEF[@]}"
		done
	done
}

test_threads_intervals_and_runs_are_laid_out_as_the_peer_does() {
	needs_root
	needs_peer
	local layout
	start perfsift test -w thloop 100 3
	wait_for has_threads $! 3
	for layout in --big-num '-x,' -j '-I 10000'; do
		# shellcheck disable=SC2086
		alike --per-thread -p $! $layout -e cs -- perfsift test -w noploop 0.1
	done
	alike -I 10000 --summary -x, -e cs "${BRIEF[@]}"
	alike -I 10000 --summary --no-csv-summary -x, -e cs "${BRIEF[@]}"
	alike -I 10000 --summary -j -e cs "${BRIEF[@]}"
	alike -a --no-merge -x, -e cs true
}

has_threads() {
	[ "$(find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l)" = "$2" ]
}

test_a_part_has_the_counts_of_its_own_cpus() {
	needs_root
	needs_two_cpus
	local events=page-faults cpu
	[ "$WITH_BPF" = no ] || events+=,page-faults:b
	mkdir -p sys/devices/system/cpu
	echo 0-1 | tee sys/devices/system/cpu/{online,present} >/dev/null
	for cpu in 0 1; do
		mkdir -p sys/devices/system/cpu/cpu$cpu/topology
		echo $cpu | tee sys/devices/system/cpu/cpu$cpu/topology/{thread_siblings_list,core_siblings_list} >/dev/null
		echo 5 >sys/devices/system/cpu/cpu$cpu/topology/core_id
		echo $((cpu + 2)) >sys/devices/system/cpu/cpu$cpu/topology/physical_package_id
	done
	SYSFS_PATH=$PWD/sys perfsift stat -C 0,1 --per-core -j -o counts -e "$events" -- "${ON_CPU_1[@]}"
	holds counts '(map(.core) | unique) == ["S2-D0-C5", "S3-D0-C5"] and all(.["aggregate-number"] == 1)'
	holds counts 'all(select(.core == "S3-D0-C5")["counter-value"] | tonumber >= 3000)'
	refuses 2 'needs -a or -C' stat --per-socket true
	SYSFS_PATH=$PWD/sys refuses 1 'no such cache' stat -a --per-cache=L2 true
}

test_each_thread_has_its_own_count() {
	needs_events
	local events=page-faults first
	if [ "$(id -u)" = 0 ] && [ "$WITH_BPF" = yes ]; then events+=,page-faults:b; fi
	mkfifo one two
	start sh -c 'read -r _ <one; exec perfsift test -w faults 5000'
	first=$!
	start sh -c 'read -r _ <two; exec perfsift test -w faults 25000'
	perfsift stat --per-thread -j -o counts -e $events -p $first,$! -- sh -c 'echo >one; echo >two; exec sleep 100'
	holds counts "all(.[]; (.[\"counter-value\"] | tonumber) - (if .thread == \"sh-$first\" then 5000 else 25000 end) | . >= 0 and . < 10000)"
	holds counts "map(.thread) | unique | length == 2"
	refuses 2 'record -s' stat --per-thread true
}

test_the_tools_events_are_the_times_at_the_end() {
	needs_events
	perfsift stat -o out -e duration_time,user_time,system_time -- perfsift test -w faults 50000
	near "$(awk '/duration_time/ { print $1 }' out)" "$(awk '/elapsed/ { print $1 * 1e9 }' out)" 20
	same "$(awk '/user_time|system_time/ { printf "%.6f\n", $1 / 1e9 }' out)" "$(awk '/seconds (user|sys)/ { printf "%.6f\n", $1 }' out)"
	refuses 2 "can't be sampled" record -e duration_time true
}

test_the_time_of_a_child_counts_before_it_is_waited_for() {
	needs_events
	mkfifo control gate
	exec 7<>gate
	perfsift stat --control fifo:control -x, -o out -e user_time,system_time,task-clock -- \
		sh -c 'sh -c "perfsift test -w noploop 0.3; echo stop >control; read -r _ <&7"; true' || true
	echo >&7
	near "$(awk -F, '/_time/ { sum += $1 } END { print sum }' out)" "$(awk -F, '/task-clock/ { printf "%d", $1 * 1e6 }' out)" 30
}

test_many_threads_have_counters_of_their_own() {
	needs_bpf
	start perfsift test -w thloop 100 9
	wait_for has_threads $! 9
	exits 0 perfsift stat --per-thread --bpf-counters -x, -e cs -p $! true
	has err 'these 9 have their own'
}

test_commands_run_around_each_run_and_are_not_counted() {
	needs_events
	perfsift stat -r 2 --table -S -o out -e page-faults --pre 'echo pre; perfsift test -w faults 50000' --post 'echo post' echo run >said
	same "$(xargs <said)" 'pre run post pre run post'
	(($(awk '/page-faults/ { print $1 }' out) < 5000))
	same "$(grep -cE '^ +[0-9.]+ \([-+][0-9.]+\) #+$' out)" 2
	refuses 1 'command of --pre ended with status 3' stat --pre 'exit 3' touch ran
	[ ! -e ran ]
	exits 0 perfsift stat --quiet true
	same "$(cat out err)" ''
	exits 0 perfsift stat -I 10000 --interval-clear -e cs true
	has err $'^\033\\[H\033\\[2J# +time'
}

test_the_summary_is_the_sum_of_the_intervals() {
	needs_events
	perfsift stat -I 10 --summary -x, -o out -e page-faults -- perfsift test -w faults 100000
	same "$(awk -F, '/^[0-9]/ { sum += $2 } END { print sum }' out)" "$(awk -F, '/^summary/ { print $2 }' out)"
}

test_only_what_happens_while_it_is_enabled_counts() {
	needs_events
	local events=page-faults
	if [ "$(id -u)" = 0 ] && [ "$WITH_BPF" = yes ]; then events+=,page-faults:b; fi
	mkfifo control ack
	perfsift stat -D -1 --control fifo:control,ack -j -o counts -e $events -- sh -c 'say() { echo $1 >control; read -r _ <ack; }
		perfsift test -w faults 40000; say enable; perfsift test -w faults 10000; say disable; perfsift test -w faults 40000' 2>err
	holds counts '[.] | flatten | all(.["counter-value"] | tonumber | . >= 10000 and . < 20000)'
	has err 'Events enabled'
}

# Without the title, which says what was counted, and without the command's own times.
counts_in() {
	grep -vE '^$|^# started|Performance|seconds (user|sys)' "$1"
}

test_a_recording_gives_the_same_counts_again() {
	needs_events
	perfsift stat -o live record -e page-faults,task-clock,user_time -- perfsift test -w faults 1000
	perfsift stat report -o again
	same "$(counts_in again)" "$(counts_in live)"
	perfsift stat record -o- -e page-faults echo hello 2>said | perfsift stat report -j -i- 2>out
	holds out '.["counter-value"] | tonumber > 10'
	refuses 2 'must be of whole CPUs' stat report --per-core
	refuses 1 "no counts of 'stat record'" stat report -i "$SOURCE/tests/recordings/bare.data"
	needs_root
	perfsift stat -o live record -a -A -I 10 -e cs,cpu-clock -- perfsift test -w noploop 0.05
	perfsift stat report -o again
	same "$(counts_in again)" "$(counts_in live)"
}

test_we_and_the_peer_read_each_others_counts() {
	needs_root
	needs_peer
	local writer level
	for writer in perfsift "$PERF"; do
		"$writer" stat record -a -e cs,page-faults true 2>/dev/null
		for level in '' --per-socket --per-core -A; do
			perfsift stat report $level 2>&1 | sed 's/ *$//' >ours
			"$PERF" stat report $level 2>&1 | sed 's/ \[software\]//; s/ *$//' >theirs
			same_files ours theirs
		done
	done
}
