# shellcheck shell=bash

ENDLESS_FAULTS='while :; do perfsift test -w faults 5000; done'

test_the_status_is_the_commands() {
	needs_events
	exits 7 perfsift record -e cpu-clock -- sh -c 'exit 7'
	same "$(stat -c %a perf.data)" 600
}

test_cycles_or_its_stand_in_is_the_default() {
	needs_events
	build nest
	perfsift record -- ./nest 2>err
	ledger '[.events[].samples] | add > 20'
	if ! grep -q '"name": "[a-z_/]*cycles' summary.json; then has err 'perfsift: .*cpu-clock'; fi
}

test_an_old_file_survives_a_failed_start_and_then_becomes_old() {
	needs_events
	echo precious >perf.data
	refuses 1 'no-such-command' record -e cpu-clock -- no-such-command
	refuses 2 'cycels' record -e cycels true
	same "$(cat perf.data)" precious
	perfsift record -q -e cpu-clock true
	same "$(cat perf.data.old)" precious
	same "$(echo perf.data*)" 'perf.data perf.data.old'
}

test_a_pipe_gets_only_the_recording() {
	needs_events
	perfsift record -e page-faults -c 1 -o- echo hello 2>err >pipe.data
	has err '^hello$'
	balances pipe.data
	needs script
	exits 2 script -qec 'perfsift record -e cpu-clock -o- true' /dev/null
	has out terminal
}

test_lines_appear_while_the_workload_runs() {
	needs_events
	perfsift record -q -e cpu-clock -o- -- sh -c 'until [ -e seen ]; do perfsift test -w noploop 0.05; done' |
		perfsift script -i- | { grep -m 1 noploop >out && touch seen && cat >/dev/null; }
	has out ' noploop[.a-z_0-9]*\+0x'
}

test_a_closed_pipe_and_ctrl_c_end_cleanly() {
	needs_events
	SECONDS=0
	perfsift record -e cpu-clock -o- -- perfsift test -w noploop 100 2>err | head -c 1 >/dev/null
	start perfsift record -e cpu-clock -- perfsift test -w noploop 100 2>err
	wait_for shows '.events[0].samples > 0'
	kill -INT $!
	wait $!
	ledger '.complete and .events[0].samples > 0'
	((SECONDS < 60))
}

# record_and_linger PAGES ARGUMENT...: in the background, until the gate is opened.
record_and_linger() {
	needs_events
	[ -p gate ] || mkfifo gate
	start perfsift record -e page-faults -c 1 "${@:2}" -- sh -c "perfsift test -w faults $1; read -r _ <gate"
	recorder=$!
}

# survives FILE JQ_EXPRESSION
survives() {
	exits 3 perfsift report --summary --json -i "$1"
	holds out "(.complete | not) and (.events[0] | (.name | test(\"^page-faults(:u)?$\")) and $2)"
	if command -v "$PERF" >/dev/null; then
		same "$("$PERF" script -i "$1" -F addr | wc -l)" "$(jq '.events[0].samples' out)"
	fi
}

test_a_killed_recorder_leaves_its_samples_and_its_ledger() {
	local compress whole='.samples == 1000 and .clauses[2].filtered == 1000'
	for compress in -q -z; do
		rm -f perf.data
		record_and_linger 2000 $compress -d --filter "$OWN_PAGES, addr & 0x1000"
		wait_for shows ".events[0] | $whole"
		kill -9 -- -$recorder
		exits 137 wait $recorder
		survives perf.data "$whole"
	done
}

test_a_file_can_be_read_while_it_is_recorded() {
	record_and_linger 700 -q --filter "$OWN_PAGES"
	wait_for shows '.events[0].samples == 700'
	exits 3 perfsift report --summary --json
	holds out '.complete == false and .events[0].samples == 700'
	has err 'still running'
	open_gate
	wait $recorder
	ledger '.complete and .events[0].samples == 700'
}

test_a_full_disk_is_reported_and_leaves_a_recording() {
	needs_root
	mkdir small && mount -t tmpfs -o size=1m none small
	refuses 1 'No space left' record -e page-faults -c 1 -d -o small/perf.data -- sh -c "$ENDLESS_FAULTS"
	survives small/perf.data '.samples > 5000'
}

test_a_file_size_limit_is_reported_and_leaves_a_recording() {
	needs_events
	(ulimit -f 1000 && refuses 1 'too large' record -e page-faults -c 1 -d -- sh -c "$ENDLESS_FAULTS")
	survives perf.data '.samples > 5000'
}

# Each burst fits in the buffer, and the next waits until the recorder is idle again.
test_a_slow_pipe_loses_nothing() {
	needs_events
	perfsift record -q -e page-faults -c 1 -d -o- -- sh -c 'for i in $(seq 50); do
		perfsift test -w faults 2000; until grep -q "^State:.S" /proc/$PPID/status; do :; done; done; touch done' |
		{ wait_for test -e 'done' && cat >perf.data; }
	ledger '.events[0] | .samples > 100000 and .lost == 0'
}

test_size_and_time_limits_stop_the_recording() {
	needs_events
	perfsift record -e page-faults -c 1 -m 64 --max-size 1M -- sh -c "$ENDLESS_FAULTS" 2>err
	has err 'size'
	(($(stat -c %s perf.data) < 3000000))
	ledger .complete
	perfsift record -q -e cpu-clock --timeout 200 -- sleep 100
	ledger .complete
}

test_switched_outputs_are_each_whole_and_add_up() {
	needs_events
	perfsift record -q -e page-faults -c 1 --filter "$OWN_PAGES" --switch-output -- sh -c \
		'perfsift test -w faults 100; kill -USR2 $PPID
		until ls perf.data.2* >/dev/null 2>&1; do :; done; exec perfsift test -w faults 300'
	local file
	for file in perf.data.*; do perfsift report --summary --json -i "$file"; done >all.json
	holds all.json 'map(.events[0].samples) == [100, 300] and all(.complete)'
	perfsift script -i "$file" -F comm,ip,sym >out
	has out 'perfsift .* touch_pages'
}

test_options_put_their_fields_in_the_samples() {
	needs_events
	local physical=()
	[ "$(id -u)" != 0 ] || physical=(--phys-data)
	perfsift record -q -e page-faults -c 1 -d -W "${physical[@]}" --data-page-size --code-page-size --sample-cpu \
		--switch-events --all-user -k boottime -z3 -- taskset -c 0 sh -c 'perfsift test -w faults 10; true'
	perfsift script -F cpu,addr,weight,"${physical:+phys_addr,}"data_page_size,code_page_size --show-switch-events --header >out
	has out '200000009000 .* 4K'
	has out 'PERF_RECORD_SWITCH OUT'
	has out 'clockid = 7'
	has out 'exclude_kernel = 1'
}

test_a_group_is_read_with_its_leader() {
	needs_events
	perfsift record -q -e '{page-faults/period=100/,minor-faults}:S' -- perfsift test -w faults 100000
	perfsift script --json >lines.json
	near "$(jq -s 'map(select(.event | test("minor")).period) | add' lines.json)" 100000 10
}

test_a_breakpoint_sees_every_write() {
	needs_events
	needs_x86
	[ -z "${EMULATED:-}" ] || skip 'needs real debug registers'
	build watched -no-pie
	perfsift record -q -c 1 -e "mem:0x$(nm watched | awk '$3 == "watched" { print $1 }')/8:w:u" ./watched
	ledger '.events[0].samples == 1234'
}

test_list_and_doctor_tell_what_is_here() {
	needs_events
	local user=()
	perfsift list >out
	has out 'cpu-clock'
	if [ "$(id -u)" = 0 ]; then
		needs_users
		has out 'sched:sched_switch'
		user=(as_user 60001)
	fi
	"${user[@]}" perfsift doctor >out || true
	has out 'paranoid'
	has out 'setup-filter pin|without BPF'
	if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 0 ]; then
		exits 1 "${user[@]}" perfsift record -a -e cpu-clock true
		has err 'sysctl.*perf_event_paranoid'
	fi
}

# attribute TOOL FIELD OPTION...: of the first event that the tool records with these options.
attribute() {
	"$1" record -q -o attribute.data -e page-faults:u "${@:3}" true
	perfsift evlist -v -i attribute.data | sed -n 1p | grep -oE "\b$2(, sample_freq \})?: [^,]*" || echo none
}

test_options_set_the_attribute_as_the_peers_do() {
	needs_events
	needs_peer
	needs_x86
	local line
	for line in 'sample_regs_intr -Iax,R15,flags' 'sample_regs_user --user-regs=sp,ip' 'inherit_stat -s' 'sample_period -n' \
		'inherit --per-thread'; do
		# shellcheck disable=SC2086
		same "$(attribute perfsift $line)" "$(attribute "$PERF" $line)"
	done
	attribute perfsift read_format --running-time >out
	has out 'TOTAL_TIME_ENABLED.TOTAL_TIME_RUNNING'
	refuses 2 "no register 'xx'. They are: AX BX" record -Ixx true
}

test_each_thread_that_ends_tells_its_count() {
	needs_events
	perfsift record -q -s -n -e page-faults -- sh -c 'perfsift test -w faults 30000; true'
	ledger '.events[0].samples == 0'
	perfsift record -q -s -c 1000 -e page-faults -- sh -c 'perfsift test -w faults 30000; true'
	perfsift report --stats >counts
	grep -q ' READ events' counts || skip "needs a kernel that tells a child's count when it ends"
	perfsift report -q -T | sed -n '/PID/,$p' | grep '^ ' | sort >ours
	# A sanitizer adds faults, and a thread.
	near "$(awk '{ most = $3 > most ? $3 : most } END { print most }' ours)" 33000 10
	needs_peer
	"$PERF" report -T --stdio 2>err | sed -n '/PID/,$p' | grep -E '^ +[0-9]' | sort >theirs
	same "$(xargs <ours)" "$(xargs <theirs)"
}

test_synth_says_what_is_recorded_of_the_start() {
	needs_events
	local kind
	start sleep 100
	wait_for grep -q sleep /proc/$!/comm
	for kind in no task mmap; do
		perfsift record -q --synth $kind -e page-faults:u -p $! --timeout 1
		perfsift script -q --show-task-events --show-mmap-events | grep -oE 'RECORD_(COMM|MMAP2)' | uniq | xargs >$kind || true
	done
	same "$(cat no task mmap)" $'\nRECORD_COMM\nRECORD_COMM RECORD_MMAP2'
}

test_a_dry_run_and_a_strict_frequency_run_nothing() {
	needs_events
	perfsift record --dry-run -g touch ran
	refuses 2 'cycels' record --dry-run -e cycels
	refuses 1 "more than the kernel's limit" record --strict-freq -F 100000000 touch ran
	same "$(echo ran* perf.data*)" 'ran* perf.data*'
}

test_only_the_recorder_gets_the_realtime_priority() {
	needs_events
	needs chrt
	if ! chrt -f 7 true 2>/dev/null; then
		refuses 1 'realtime priority' record -r 7 true
		return
	fi
	perfsift record -q -r 7 -- sh -c 'chrt -p $PPID; chrt -p $$' >out
	same "$(awk '{ print $NF }' out | xargs)" 'SCHED_FIFO|SCHED_RESET_ON_FORK 7 SCHED_OTHER 0'
}

test_exclude_perf_leaves_out_every_thread_of_ours() {
	needs_root
	perfsift record -q -a -m 256 -e syscalls:sys_enter_pwrite64,syscalls:sys_enter_write --exclude-perf -- \
		sh -c 'echo $PPID >recorder; until [ $(stat -c %s perf.data) -gt 300000 ]; do dd if=/dev/zero of=/dev/null count=500 status=none; done'
	ledger '([.events[].filtered] | add) > 0 and .events[1].samples >= 500'
	same "$(perfsift script -q --pid "$(<recorder)")" ''
	refuses 2 'after an -e of tracepoints' record -e cs --exclude-perf true
}

test_verbose_tells_what_was_opened_and_why() {
	needs_events
	build nest
	exits 0 perfsift record -v -e cpu-clock:u --filter 'period > 1' ./nest
	has err "opened 'cpu-clock:u' on [0-9]+ descriptors?: type: 1 .*exclude_kernel: 1"
	has err "'cpu-clock:u' is filtered in "
	exits 0 perfsift report -v
	has err "^perfsift: $PWD/nest: opened .* symbols"
	exits 0 perfsift stat -v -e cs,r1234567 true
	has err "opened 'cs"
}
