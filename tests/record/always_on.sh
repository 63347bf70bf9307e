# shellcheck shell=bash
# The flight recorder, rotation, and --control.

# shellcheck source=tests/support/steering
. "$SOURCE/tests/support/steering"

files() {
	find . -maxdepth 1 -type f -name 'perf.data.2*' | sort
}

has_files() {
	[ "$(files | wc -l)" -ge "$1" ]
}

# own_faults INPUT...: how many samples are of the workload's pages.
own_faults() {
	perfsift report -q --json --filter "$OWN_PAGES" "$@" | jq '.events[0].samples'
}

balances_with_the_expired() {
	ledger '.complete and (.events[0] | .count == .samples + .filtered + .lost + .expired and .unaccounted == 0)' "$@"
}

# Until the window has moved past all that came before.
let_expire() {
	tell snapshot
	local taken
	taken=$(perfsift report --summary --no-names --json -i "$(files | tail -n 1)" | jq '.events[0] | .samples + .filtered + .lost + .expired')
	wait_for has_expired "$taken"
	files | xargs rm
}

has_expired() {
	tell snapshot
	shows ".events[0].expired >= $1" "$(files | tail -n 1)"
}

FAULTS=(-e page-faults:u -c 1 -d)

test_old_samples_expire_and_the_ledger_balances_in_each_snapshot() {
	steered "${FAULTS[@]}" --filter 'addr & 0x1000' --keep-last 1M -z
	order perfsift test -w faults 100000
	tell snapshot
	balances_with_the_expired "$(files)"
	holds summary.json '.events[0] | .expired > 0 and .samples > 0 and .samples * 48 < 3000000'
	kill -USR2 $RECORDER
	wait_for has_files 2
	balances_with_the_expired "$(files | tail -n 1)"
	finish
	balances_with_the_expired
	holds summary.json '.events[0].count > 100000'
	has err 'kept, .* filtered, .* lost, [0-9]+ expired'
}

test_a_process_from_before_the_window_has_its_names() {
	build waiter
	mkfifo gate
	steered -e cpu-clock:u -F 1000 -g --keep-last 200ms
	order './waiter gate gate >said & printf s >gate'
	wait_for spun 1
	let_expire
	wait_for has_a_spin
	has folded '^waiter;.*main;at_gate;spin'
	order 'printf q >gate'
	finish
}

spun() {
	[ "$(grep -c waiting said)" -gt "$1" ]
}

has_a_spin() {
	local before
	before=$(grep -c waiting said)
	printf s >gate
	wait_for spun "$before"
	tell snapshot
	perfsift report -q --folded -i "$(files | tail -n 1)" >folded
	[ -s folded ]
}

test_loss_from_before_the_window_is_not_held_against_it() {
	steered "${FAULTS[@]}" -m 8 --keep-last 1s
	kill -STOP $RECORDER
	order perfsift test -w faults 5000
	kill -CONT $RECORDER
	tell snapshot
	warns buffer true "$(files)"
	let_expire
	finish
	ledger '.events[0] | .lost == 0 and .expired > 5000'
	balances_with_the_expired
}

test_snapshots_that_overlap_count_a_sample_once() {
	steered "${FAULTS[@]}" --keep-last 1h
	order perfsift test -w faults 300
	tell snapshot
	order perfsift test -w faults 500
	tell snapshot
	finish
	same "$(own_faults "$(files | head -n 1)") $(own_faults perf.data) $(own_faults .)" '300 800 800'
}

test_snapshots_that_overlap_count_what_was_filtered_once() {
	local filter
	for filter in 'addr & 0x1000' 'addr == 1'; do
		rm -f control ack orders finished perf.data*
		steered -e page-faults -c 1 --filter "$filter" --keep-last 1h
		order perfsift test -w faults 300
		tell snapshot
		order perfsift test -w faults 500
		tell snapshot
		finish
		perfsift report --summary --json >last.json
		perfsift script -q --json --show-filtered-events -i . >all.json
		same "$(jq -s 'map(select(.type == "filtered").count) | add' all.json)" "$(jq '.events[0].filtered' last.json)"
	done
}

test_a_kept_sample_triggers_a_snapshot_and_a_filtered_one_does_not() {
	steered -e cpu-clock:u --keep-last 2s --switch-output-event page-faults:u --filter "$OWN_PAGES"
	order ls
	tell ping
	same "$(files)" ''
	order perfsift test -w faults 50
	wait_for has_files 1
	same "$(perfsift script -q -F event -i "$(files | head -n 1)" | grep -c page-faults)" 50
	finish
}

test_a_storm_of_triggers_makes_few_files_and_loses_no_sample() {
	local began=$SECONDS
	steered "${FAULTS[@]}" --switch-output-event page-faults:u
	order 'for i in 1 2 3 4 5 6 7 8 9 10; do perfsift test -w faults 100; sleep 0.03; done'
	wait_for has_files 1
	finish
	(($(files | wc -l) <= SECONDS - began + 3))
	same "$(own_faults .)" 1000
}

test_a_long_wait_is_a_trigger_and_the_other_waits_are_kept() {
	needs_bpf
	build waiter
	steered -F 99 --off-cpu --keep-last 3s --switch-output-event offcpu-time --filter 'period > 100000000, state == sleep'
	order ./waiter sleeps 1
	same "$(files)" ''
	wait_for sleeps_long
	perfsift report -q --wall --folded -i "$(files | head -n 1)" >folded
	has folded 'long_sleep.*\[blocked: sleep\] [0-9]{9}'
	has folded 'short_sleeps.*\[blocked: sleep\]'
	finish
}

sleeps_long() {
	order './waiter sleeps 120; sleep 0.09; sleep 0.09; sleep 0.09; sleep 0.09; sleep 0.09'
	has_files 1
}

test_a_wait_across_files_is_in_each_for_its_part() {
	steered -e offcpu-time --switch-output
	order 'echo $$ >pid'
	wait_for grep -q '^State:.S' "/proc/$(<pid)/status"
	tell snapshot
	tell snapshot
	finish
	local file
	for file in $(files); do
		perfsift report -q --summary --wall --no-names --json -i "$file" >threads.json
		holds threads.json '.events[0].period > 0 and .events[0].period == ([.threads[] | .runnable_ns + .blocked_ns] | add)'
	done
	perfsift script -q --json -G -i "$(files | sed -n 2p)" >waits.json
	holds waits.json '[.] | flatten | any(.began_earlier and .goes_on)'
}

# asleep FILTER: the milliseconds of the sleeps in this folder that pass it.
# A sleep's timer starts before it leaves the CPU, so the wait can be a little shorter than was asked.
asleep() {
	perfsift script -q --json -G -i . --filter "$1" | jq -s 'map(select(.event == "offcpu-time" and .state == "sleep").period) | add // 0 | . / 1e6 | floor'
}

# Files end every 50 ms or so, so the sleep is in several.
test_a_filter_judges_a_wait_in_pieces_by_its_whole_length() {
	needs_bpf
	local filter
	for filter in 'period > 400000000' 'period < 400000000' 'period > 0'; do
		rm -f perf.data*
		perfsift record -q -e offcpu-time --filter "$filter" --switch-output=50ms sleep 0.5
		asleep 'period > 0' >>totals
	done
	holds totals '.[0] >= 490 and .[1] == 0 and .[2] >= 490'
	same "$(asleep 'period > 400000000') $(asleep 'period < 400000000')" "$(tail -n 1 totals) 0"
}

test_a_recorder_that_is_held_up_keeps_what_led_to_the_trigger() {
	needs_bpf
	steered -e offcpu-time --keep-last 200ms --switch-output-event offcpu-time --filter 'period > 100000000, state == sleep'
	kill -STOP $RECORDER
	order 'sleep 0.15; perfsift test -w noploop 0.5'
	kill -CONT $RECORDER
	wait_for has_files 1
	finish
	rm perf.data
	(($(asleep 'period > 100000000, comm == sleep') >= 140))
}

test_wall_time_says_when_one_event_was_disabled() {
	steered -e cpu-clock:u --off-cpu
	tell disable cpu-clock:u
	order sleep 0.01
	finish
	perfsift report --wall --stdio >out 2>&1
	has out 'disabled a single event'
}

test_overwrite_is_a_window_as_large_as_the_buffers() {
	local name
	steered "${FAULTS[@]}" --overwrite --tail-synthesize -m 64
	# Each run fits in a buffer, and together they fill them all more than twice.
	for name in first $(seq $((5 * $(getconf _NPROCESSORS_ONLN)))) last; do
		ln -s "$PERFSIFT" "$name"
		order "./$name" test -w faults 3000
		tell ping
	done
	finish
	balances_with_the_expired
	holds summary.json '.events[0].expired > 0'
	perfsift script -q -F comm >names
	has names last
	lacks names first
}

test_a_burst_that_is_larger_than_the_window_does_not_leave_it_empty() {
	steered "${FAULTS[@]}" --keep-last 64K
	kill -STOP $RECORDER
	order perfsift test -w faults 5000
	kill -CONT $RECORDER
	tell snapshot
	tell snapshot
	finish
	(($(own_faults) > 500))
	balances_with_the_expired
}

test_a_snapshot_that_does_not_fit_the_disk_ends_nothing() {
	needs_root
	mkdir small && mount -t tmpfs -o size=1m none small
	steered "${FAULTS[@]}" --keep-last 1h -o small/perf.data
	head -c 1M /dev/zero >small/filler
	tell snapshot
	has err 'snapshot was not written.*No space left'
	same "$(ls small)" filler
	rm small/filler
	finish
	balances_with_the_expired small/perf.data
	umount small
}

# While the recorder's main thread is held up in the middle of a switch, small rings must be emptied.
test_the_rings_are_drained_while_a_file_is_being_closed() {
	needs_events
	build threads
	touch go
	mkfifo messages
	exec 8<>messages
	mkfifo control orders finished
	exec 6<>orders 7<>finished
	# Its closing lines go into a pipe that is full.
	dd if=/dev/zero of=messages bs=1 oflag=nonblock 2>/dev/null || true
	start perfsift record "${FAULTS[@]}" -m 16 --switch-output --control fifo:control -- sh -c \
		'exec 3<>orders 4<>finished; while read -r line <&3 && [ "$line" ]; do eval "$line"; echo >&4; done' 2>messages
	RECORDER=$!
	order true
	echo snapshot >control
	wait_for grep -q pipe_write "/proc/$RECORDER/wchan"
	local i
	# Twenty times what a ring holds, in steps of which it holds two. A sanitized perfsift would be no
	# such step, as it takes thousands of faults to start.
	for i in {1..80}; do
		order ./threads 1 0 200
		wait_for relief_is_asleep
	done
	start cat messages >/dev/null
	finish
	same "$(own_faults .)" 16000
}

relief_is_asleep() {
	! grep -q '^State:.R' "/proc/$RECORDER"/task/*/status
}

test_only_the_last_files_stay_each_with_its_objects() {
	steered "${FAULTS[@]}" --switch-output --switch-max-files 2 --save-objects
	local i
	for i in 1 2 3 4; do
		order perfsift test -w faults $i
		tell snapshot
	done
	order perfsift test -w faults 50
	finish
	same "$(own_faults .) $(files | wc -l) $(find . -maxdepth 1 -name '*.objects' | wc -l)" '54 2 2'
}

test_the_command_gets_each_path_as_it_is_once_the_objects_are_there() {
	local name='it'\''s $(touch ran); *'
	printf '#!/bin/sh\nls "$1.objects" >/dev/null && echo "$1" >>got\n' >take && chmod +x take
	steered "${FAULTS[@]}" --switch-output --save-objects -o "$name" --on-output ./take
	tell snapshot
	finish
	printf '%s\n' "$name".2*[0-9] >wanted
	same_files got wanted
	same "$(wc -l <got) $(find . -name ran)" '2 '
}

test_a_command_that_hangs_or_fails_costs_no_sample() {
	mkfifo release && exec 8<>release
	steered "${FAULTS[@]}" --switch-output --on-output 'test -e "$1" && { [ -e freed ] || read -r _ <release; } && exit 7'
	local i
	for i in 1 2 3; do
		order perfsift test -w faults 1000
		tell snapshot
	done
	touch freed && echo >&8
	finish
	same "$(own_faults .) $(grep -c 'on-output failed with status 7' err)" '3000 4'
}

test_a_hardware_event_that_is_disabled_by_name_is_not_taken_for_multiplexed() {
	needs_pmu
	build spin
	steered -e instructions:u -c 1000000
	order ./spin 50
	tell disable instructions:u
	order ./spin 200
	tell stop
	wait "$RECORDER"
	ledger '.events | map(.samples) | add > 40'
	spared multiplexed
}

test_only_what_happens_while_it_is_enabled_is_recorded() {
	steered "${FAULTS[@]}" -D -1
	order perfsift test -w faults 100
	tell enable
	order perfsift test -w faults 20
	tell disable page-faults:u
	order perfsift test -w faults 400
	tell enable page-faults:u
	order perfsift test -w faults 3
	tell evlist
	tell nonsense
	tell stop
	wait "$RECORDER"
	same "$(own_faults)" 23
	balances
	has err "'nonsense' is no command"
	has err 'Events enabled'
}

test_waits_are_not_measured_while_it_is_disabled() {
	steered -e offcpu-time -D -1
	order sleep 0.01
	tell enable
	order 'cp "$(command -v sleep)" seen; ./seen 0.01'
	tell disable
	order sleep 0.01
	finish
	perfsift report -q --summary --wall --no-names --json >threads.json
	holds threads.json '[.threads[].comm] | index("seen") and (index("sleep") | not)'
}

test_commands_come_by_descriptors_too() {
	needs_events
	mkfifo control ack
	exec 3<>control 4<>ack
	perfsift record -q "${FAULTS[@]}" -D -1 --control fd:3,4 --timestamp-filename -- sh -c \
		'perfsift test -w faults 10; echo enable >&3; read -r _ <&4; perfsift test -w faults 7'
	same "$(own_faults "$(files)") $(find . -name perf.data)" '7 '
}

test_what_cannot_work_is_refused_at_the_start() {
	refuses 2 'such as 30s or 1500ms, or a size' record --keep-last 30 -- true
	refuses 2 'Give --keep-last the size' record --keep-last 1s --max-size 1M -- true
	refuses 2 'is for --switch-output' record --switch-max-files 2 -- true
	refuses 2 'fifo:CONTROL' record --control control -- true
	refuses 1 'mkfifo' record --control fifo:missing -- true
	refuses 2 'Give --control too' record -D -1 -- true
	needs_events
	refuses 2 'needs a file' record -e cpu-clock:u --keep-last 1s -o /dev/null -- touch ran
	refuses 2 'need a file' record -e cpu-clock:u --on-output ls -o- -- touch ran
	same "$(wc -c <out)" 0
	refuses 1 "can't write" record -e cpu-clock:u --keep-last 1s -o missing/perf.data -- touch ran
	same "$(find . -name ran)" ''
}
