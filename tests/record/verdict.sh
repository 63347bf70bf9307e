# shellcheck shell=bash disable=SC2046,SC2086 # advice is several words
# Each kind of blind profile gets a warning, and following its advice makes the warning go.

# The loop is some milliseconds of user space: dd alone may get no sample there.
IN_THE_KERNEL=(sh -c 'i=0; while [ $((i += 1)) -lt 4000 ]; do :; done
	exec dd if=/dev/zero of=/dev/null bs=1M count=6000 status=none')

test_a_profile_that_misses_nothing_is_ok() {
	needs_events
	perfsift record -e page-faults -c 1 -- perfsift test -w faults 1000 2>err
	ledger '.verdict == "ok" and .reasons == [] and
		(.events[0] | .coverage == 1 and .lost_to == {buffer: 0, kernel: 0} and .throttled_ns == 0 and .expired == 0)'
	has err '^perfsift: OK'
	exits 0 perfsift report --min-coverage 100 --max-lost 0
}

test_a_clocks_coverage_is_of_the_time_that_the_shell_measures() {
	needs_events
	perfsift record -q -e cpu-clock -F 1000 -- bash -c 'perfsift test -w noploop 0.5; times >used'
	ledger '.events[0].coverage + ([.reasons[].share] | add // 0) | . > 0.9999 and . < 1.0001'
	near "$(jq '.events[0] | .samples / .coverage / 1000' summary.json)" \
		"$(tr 'ms' '  ' <used | awk '{ sum += $2 + $4 } END { print sum }')" 10
}

test_user_space_alone_is_no_profile_of_work_in_the_kernel() {
	needs_events
	perfsift record -e cpu-clock:u -- "${IN_THE_KERNEL[@]}" 2>err
	warns excluded '.share > 0.7 and .event == "cpu-clock:u"'
	holds summary.json '.events[0].coverage < 0.3'
	refuses 1 'coverage of .cpu-clock:u. is [0-9.]+%' report --min-coverage 50
	if [ "$(id -u)" != 0 ] && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ]; then
		advised excluded 'as root.*perf_event_paranoid=1'
		return
	fi
	advised excluded 'without :u'
	perfsift record -q -e cpu-clock -- "${IN_THE_KERNEL[@]}"
	spared excluded
	exits 0 perfsift report --min-coverage 50
}

test_the_kernel_alone_is_no_profile_of_work_in_user_space() {
	needs_root
	perfsift record -q -a -e cpu-clock:k -- perfsift test -w noploop 0.5
	warns excluded '.finding | test("in user space")'
}

test_events_that_a_user_may_not_see_in_the_kernel_are_missed() {
	needs_users
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip 'needs kernel.perf_event_paranoid of 2'
	local reader=(dd if=/dev/zero of=/dev/null bs=1M count=1 status=none)
	as_user 60001 perfsift record -q -e page-faults,context-switches -c 1 -- "${reader[@]}"
	warns excluded '.event == "page-faults:u" and .share > 0.3 and (.advice | test("root"))'
	warns excluded '.event == "context-switches:u" and .share == 1'
	as_user 60001 perfsift record -q -e page-faults:u -c 1 -- "${reader[@]}"
	spared excluded
	perfsift record -q -e page-faults,context-switches -c 1 -- "${reader[@]}"
	spared excluded
}

test_every_output_has_the_same_verdict() {
	needs gzip
	needs_events
	perfsift record -e page-faults -c 1 -m 2 -- "${UNDRAINED[@]}" perfsift test -w faults 9000 2>said
	warns buffer
	jq -r '.reasons[] | select(.cause == "buffer") | .finding, .advice' summary.json >sentences
	perfsift report --summary >summary
	perfsift report >table 2>notes
	perfsift report --json >table.json 2>/dev/null
	perfsift script >/dev/null 2>script_notes
	perfsift report --folded >/dev/null 2>folded_notes
	perfsift report -q --flamegraph page.html --pprof profile.gz
	gzip -d profile.gz
	perfsift convert -q --filtered-record bare -z -o- | perfsift report --summary -i- >converted
	local file
	for file in said summary table notes table.json script_notes folded_notes page.html profile converted; do
		same "$file $(grep -aoFf sentences $file | sort -u | wc -l)" "$file 2"
	done
}

test_the_advised_buffer_and_the_advised_period_each_end_the_loss() {
	needs_events
	local burst=(-- "${UNDRAINED[@]}" perfsift test -w faults 2000) larger slower
	perfsift record -q -e page-faults -c 1 -m 2 "${burst[@]}"
	warns buffer '.share > 0.5'
	holds summary.json '.events[0] | .lost_to == {buffer: .lost, kernel: 0}'
	larger=$(advised buffer '-m [0-9]+') slower=$(advised buffer '-c [0-9]+')
	perfsift record -q -e page-faults -c 1 ${larger} "${burst[@]}"
	spared buffer
	perfsift record -q -e page-faults -m 2 ${slower} "${burst[@]}"
	spared buffer
}

test_no_buffer_is_advised_that_the_user_may_not_lock() {
	needs_users
	# A hundred samples are more than a kilobyte.
	local burst=(-- "${UNDRAINED[@]}" perfsift test -w faults $(($(cat /proc/sys/kernel/perf_event_mlock_kb) * 100)))
	ulimit -l 0
	as_user 60001 perfsift record -q -e page-faults -c 1 -m 16 "${burst[@]}"
	warns buffer '.advice | test("-m") | not'
	as_user 60001 perfsift record -q -e page-faults -m 16 $(advised buffer '-c [0-9]+') "${burst[@]}"
	spared buffer
}

test_a_clock_is_advised_a_period_that_its_timer_can_keep() {
	needs_usual_speed
	needs_events
	local burst=(-- "${UNDRAINED[@]}" ./spin 100)
	build spin
	perfsift record -q -e cpu-clock:u -c 1 -m 1 "${burst[@]}"
	warns buffer '.advice | capture("-c (?<ns>[0-9]+)").ns | tonumber >= 40000'
	holds summary.json '.events[0] | .period == .samples * 10000'
	perfsift record -q -e cpu-clock:u -c 1 -e page-faults -m 1 "${burst[@]}"
	warns buffer '.advice | test("/period=[0-9]+/")'
}

test_a_full_output_is_not_blamed_on_the_buffer() {
	needs_events
	[ -z "${EMULATED:-}" ] || skip 'needs a machine that makes 300 MB of samples quickly'
	local record=(perfsift record -q -e page-faults -c 1 --call-graph 'dwarf,32768' -m 512 -o-)
	[ "$(id -u)" = 0 ] || record[-2]=128
	# The spool holds 256 MiB. Faults come slowly, until the recorder is that large and grows no more.
	"${record[@]}" -- sh -c 'size=0 same=0; until [ $size -gt 262144 ] && [ $same -gt 20 ]; do
			now=$(awk "/^VmRSS/ { print \$2 }" /proc/$PPID/status); same=$((now == size ? same + 1 : 0)) size=$now
			done; perfsift test -w faults 200000; touch done' |
		{ PATIENCE=8 wait_for test -e 'done' && perfsift report --summary --json -i- >summary.json; }
	holds summary.json 'any(.reasons[]; .cause == "buffer" and (.finding | test("output")) and (.advice | test("-z")))'
}

test_wakeups_of_a_sleeper_are_explained_and_fail_the_gate() {
	needs_root
	local sleeper=(-- sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 0.01; done')
	perfsift record -q -e sched:sched_wakeup "${sleeper[@]}"
	ledger '.events[0].unaccounted != null'
	# Older kernels sample these too.
	if [ "$(jq '.events[0].unaccounted' summary.json)" != 0 ]; then
		warns unaccounted '.finding | test("sleeper") and (test("BPF") | not)'
		refuses 1 'unaccounted' report --max-lost 0
		perfsift record -q $(advised unaccounted ' -a') -e sched:sched_wakeup "${sleeper[@]}"
	fi
	spared unaccounted
}

test_a_profile_without_samples_is_never_ok() {
	needs_events
	perfsift record -q -e cpu-clock -F 1 -- true
	warns empty
	refuses 1 'no sample' report --min-coverage 1
	perfsift record -q -e page-faults -c 1 --filter 'addr == 1' -- true
	warns empty '.advice | test("filter")'
	refuses 1 'no sample' report --min-coverage 1
	perfsift record -q -e page-faults -c 1 -e dummy,alignment-faults -- true
	spared empty
}

test_tasks_that_are_shorter_than_a_period_are_a_blind_spot() {
	needs_events
	local forks=(-- sh -c 'perfsift test -w faults 5000; perfsift test -w forks 20 500')
	perfsift record -q -e page-faults -c 2000 "${forks[@]}"
	warns short_lived '.share > 0.1'
	# A task has a counter on each CPU, so one that moves needs a shorter period still.
	for _ in {1..3}; do
		perfsift record -q -e page-faults $(advised short_lived '-c [0-9]+') "${forks[@]}"
		if shows '.events[0].coverage > 0.8'; then break; fi
		warns short_lived
	done
	ledger '.events[0].coverage > 0.8'
	perfsift record -q -e page-faults -c 2000 --switch-output "${forks[@]}"
	warns short_lived '.share > 0.1' perf.data.2*
}

make_setuid_program() {
	needs_root
	build nest
	mkdir suid && mount -t tmpfs none suid
	install -o 60002 -m 4755 nest suid/nest
	[ "$(cat /proc/sys/fs/suid_dumpable)" != 1 ] || skip 'needs a kernel that protects setuid programs'
	grep -q '^NoNewPrivs:.0' /proc/self/status || skip 'needs to run setuid programs'
}

test_a_setuid_program_is_a_blind_spot_but_not_on_whole_cpus() {
	needs_usual_speed
	make_setuid_program
	local command
	for command in 'exec suid/nest' 'suid/nest; true' 'suid/nest; ./nest'; do
		perfsift record -q -e cpu-clock -- sh -c "$command"
		warns setuid '.share > 0.3'
	done
	holds summary.json '.events[0].coverage | . > 0.3 and . < 0.7'
	perfsift record -q -e cpu-clock -D 1 -- sh -c './nest; suid/nest; true'
	warns setuid '.share > 0.3'
	perfsift record -q -e cpu-clock suid/nest
	warns setuid '.share > 0.9'
	perfsift record -q -e cpu-clock $(advised setuid ' -a') suid/nest
	spared setuid
	perfsift report --comms nest --sort sym >out 2>err
	has out leaf
}

has_exit_record() {
	perfsift script -q --show-task-events >records || true
	grep -q PERF_RECORD_EXIT records
}

test_a_setuid_child_of_a_running_process_is_a_blind_spot() {
	needs_usual_speed
	make_setuid_program
	build loader -ldl
	OUTPUT=plugin.so build nest -shared -fPIC
	install -o 60002 -m 4755 loader suid/
	mkfifo line
	gated sh -c "suid/loader $PWD/plugin.so <>line >thread & echo \$! >pid; exec sleep 1000"
	start perfsift record -q -e cpu-clock -p "$GATED"
	wait_for test -s perf.data
	open_gate
	wait_for has_exit_record
	echo >line
	wait_for test -s pid
	wait_for grep -q '^State:.Z' "/proc/$(cat pid)/status"
	kill -INT $!
	wait $!
	warns setuid '.share > 0.5'
}

test_an_exec_by_a_second_thread_is_not_taken_for_setuid() {
	needs_events
	build calls
	exits 1 perfsift record -q -e page-faults -c 1 -- ./calls exec
	ledger '.reasons == []'
}

# A parent that waits for a child, which works until there is a file "stop".
start_parent() {
	build nest
	rm -f stop up perf.data
	start sh -c 'sh -c "touch up; until [ -e stop ]; do ./nest; echo >>rounds; done"; true'
	parent=$!
	wait_for test -e up
}

# record_a_round OPTION...: until the child has done a whole round of its work.
record_a_round() {
	start perfsift record -q -e cpu-clock:u "$@"
	wait_for test -s perf.data
	: >rounds
	wait_for awk 'END { exit NR < 2 }' rounds
	kill -INT $!
	wait $!
	touch stop
	wait "$parent"
}

test_children_that_already_run_are_named_and_can_be_followed() {
	needs_events
	start_parent
	record_a_round -p "$parent"
	warns unfollowed '.share > 0.9'
	start_parent
	record_a_round -p "$parent" $(advised unfollowed '--children')
	spared unfollowed
	mostly '^nest;leaf '
	refuses 2 'children' record --children true
}

test_a_users_process_that_no_counter_reached_is_named() {
	needs_users
	build nest
	start setpriv --reuid 60001 --regid 60001 --clear-groups sh -c 'touch up; exec sleep 1000'
	wait_for test -e up
	start setpriv --reuid 60001 --regid 60001 --clear-groups perfsift record -q -e cpu-clock -u 60001
	local recorder=$!
	wait_for test -s perf.data
	start setpriv --reuid 60001 --regid 60001 --clear-groups sh -c './nest; touch done; exec sleep 1000'
	wait_for test -e 'done'
	kill -INT $recorder
	wait $recorder
	warns unfollowed '.share > 0.9 and (.finding | test("user"))'
}

test_the_closing_line_has_what_the_file_holds_after_a_failed_write() {
	needs_events
	(ulimit -f 500 && exits 1 perfsift record -e page-faults -c 1 -d -- perfsift test -w faults 100000)
	mv err said
	exits 3 perfsift report --summary --json
	has said "page-faults[:u]*: $(jq '.events[0].samples' out) kept"
	near "$(sed -n 's/.*wrote \([0-9.]*\) MB.*/\1/p' said)" "$(stat -c %s perf.data | awk '{ print $1 / 2^20 }')" 5
	has said 'Warning: the recording is incomplete'
	holds out '.events[0] | .samples > 1000 and .coverage == null'
}

test_each_switched_file_has_its_own_coverage() {
	needs_events
	perfsift record -q -e cpu-clock:u --switch-output -- sh -c \
		'perfsift test -w noploop 0.3; kill -USR2 $PPID; until [ -e perf.data.2* ]; do sleep 0.01; done; "$@"' sh "${IN_THE_KERNEL[@]}"
	local file
	for file in perf.data.2*; do perfsift report --summary --json -i "$file"; done >all.json
	holds all.json 'map(.events[0].coverage) | length == 2 and .[0] > 2 * .[1]'
}

test_a_throttled_clock_has_its_time() {
	needs_usual_speed
	needs_events
	limit_sample_rate 2000
	build spin
	perfsift record -q -e cpu-clock -c 100000 ./spin 100
	warns throttled '.share > 0.5'
	perfsift record -q -e cpu-clock $(advised throttled '-c [0-9]+') ./spin 100
	spared throttled
}

test_throttled_cycles_have_their_time() {
	needs_pmu
	build spin
	limit_sample_rate 4000
	perfsift record -q -e cycles -c 50000 ./spin 200
	warns throttled '.share > 0.5'
	local seen
	seen=$(jq '.events[0] | .count / .coverage' summary.json)
	holds summary.json '.events[0].throttled_ns > 0'
	perfsift record -q -e cycles $(advised throttled '-c [0-9]+') ./spin 200
	spared throttled
	near "$(jq '.events[0].count' summary.json)" "$seen" 25
}

test_a_limit_that_no_rate_escapes_is_named() {
	needs_pmu
	build spin
	limit_sample_rate 250
	perfsift record -q -e cycles ./spin 200
	warns throttled '.share > 0.3'
	limit_sample_rate "$(advised throttled 'max_sample_rate=[0-9]+' | cut -d= -f2)"
	perfsift record -q -e cycles ./spin 200
	spared throttled
}

test_a_multiplexed_event_has_its_share_and_a_pinned_one_none() {
	needs_pmu
	build spin
	local others
	others=$(printf 'instructions:u,%.0s' {1..19})
	perfsift record -q -c 2000000 -e "${others}instructions/name=mine/u" -- taskset -c 0 ./spin 600
	warns multiplexed '.event == "mine" and .share > 0.2'
	near "$(jq '[.events[] | select(.name == "mine" and .samples > 0) | .samples * 2 / .coverage][0]' summary.json)" 600 20
	perfsift record -q -c 2000000 -e "${others}instructions/name=mine/u$(advised multiplexed ':D' | tr -d :)" -- taskset -c 0 ./spin 600
	ledger 'all(.reasons[]; .event != "mine" or .cause != "multiplexed") and any(.events[]; .name == "mine" and .samples > 290)'
}

test_cycles_in_user_space_are_held_against_all_cpu_time() {
	needs_pmu
	perfsift record -q -e cycles:u -- dd if=/dev/zero of=/dev/null bs=1M count=500 status=none
	warns excluded '.share > 0.6'
}

test_periods_that_a_counter_skips_are_there_with_a_long_fixed_one() {
	needs_pmu
	build spin
	perfsift record -q -e instructions -- sh -c './spin 20; ./spin 20; ./spin 20'
	ledger '.events | any(.samples > 0)'
	if jq -e 'any(.reasons[]; .cause == "unaccounted")' summary.json >/dev/null; then
		perfsift record -q -e instructions -c "$(advised unaccounted '(-c |period=)[0-9]+' | tr -dc 0-9)" -- \
			sh -c './spin 20; ./spin 20; ./spin 20'
	fi
	spared unaccounted
}

test_the_modes_of_one_user_among_others_are_unknown() {
	needs_users
	perfsift record -q -e cpu-clock:u -u 60001 -- setpriv --reuid 60001 perfsift test -w noploop 0.1
	warns excluded '.share == null'
	holds summary.json '.events[0] | .samples > 0 and .coverage == null'
}

test_a_file_of_perfs_gives_what_it_holds_and_no_more() {
	needs_corpus
	ledger '.events | all(.coverage == null) and (map(.lost_to.kernel) | add) == 2' "$CORPUS/perf.data.lost_samples-4.4"
	warns throttled '.share == null' "$CORPUS/perf.data.throttle-3.8"
	holds summary.json '.events[0].throttled_ns > 0'
	refuses 1 'unknown' report --min-coverage 1 -i "$CORPUS/perf.data.singleprocess-3.8"
	has out '^OK.*as far as the file tells'
}

# The kernel may date the time of a cgroup that is running from boot, or give it none.
test_a_busy_cgroup_has_some_time_and_no_more_than_the_recording_took() {
	needs_a_busy_cgroup
	local event from target_ns
	for event in '' --event={cpu-clock,page-faults}; do
		for from in 'taskset -c 0' 'in_cgroup .'; do
			SECONDS=0
			$from perfsift record -q ${event:+"$event"} -G "$TOP" --timeout 300
			target_ns=$(perfsift script -D | grep -oP 'COVERAGE.* target_ns \K[0-9]+' | sort -n | tail -n 1)
			((target_ns > 0 && target_ns <= (SECONDS + 1) * 1000000000)) ||
				fail "$from, $event: $target_ns ns in $SECONDS s"
		done
	done
}
