# shellcheck shell=bash

# shellcheck source=tests/support/terminal
. "$SOURCE/tests/support/terminal"

# Of those in the file "out".
last_table() {
	awk '/^# Total Lost/ { text = "" } { text = text $0 "\n" } END { printf "%s", text }' out
}

# The four figures of its ledger.
last_ledger() {
	last_table | sed -nE 's/^# Ledger: ([0-9]+) kept, ([0-9]+) filtered, ([0-9]+) lost(, ([0-9]+) expired)?$/\1 \2 \3 0\5/p'
}

tables() {
	grep -c '^# Total Lost' out || true
}

has_tables() {
	(($(tables) >= $1))
}

test_each_sample_is_kept_filtered_lost_or_expired() {
	needs_events
	local kept filtered lost expired
	perfsift top --stdio -d 3600 -e page-faults -c 1 --filter "$OWN_PAGES" -s sym -- perfsift test -w faults 100000 >out 2>err
	read -r kept filtered lost expired <<<"$(last_ledger)"
	same $((kept + lost + 10#$expired)) 100000
	((kept > 10000 && kept <= 32768 && filtered > 0))
}

test_old_samples_fade_and_with_zero_they_go() {
	needs_events
	local options kept expired
	for options in '' -z; do
		rm -f touched
		# shellcheck disable=SC2086
		start perfsift top --stdio -d 0.1 $options -e page-faults -c 1 --filter "$OWN_PAGES" -m 512 -- \
			sh -c 'perfsift test -w faults 8000; : >touched; exec sleep 1000' >out 2>err
		wait_for test -e touched
		wait_for has_tables $(($(tables) + 4))
		kill -INT $! && wait $!
		read -r kept _ _ expired <<<"$(last_ledger)"
		if [ -n "$options" ]; then
			same "$(last_ledger)" ''
			continue
		fi
		same $((kept + 10#$expired)) 8000
		((kept > 0 && kept < 6000))
	done
}

saved() {
	compgen -G 'perf.data.2*'
}

test_what_is_on_the_screen_is_saved_as_a_recording() {
	needs_events
	start perfsift test -w thloop 1000
	local workload=$! kept
	open_terminal 100 30 "perfsift top -d 0.1 -g -n -e cpu-clock:u -s sym -p $workload"
	sees '[1-9][0-9]* expired +live$' '^\+ .* \[\.\] '
	press f w
	sees 'frozen$' '^Wrote perf.data.2'
	kept=$(sed -nE '1s/.*: ([0-9]+) kept.*/\1/p' screen)
	ledger ".complete and .events[0].samples == $kept and .events[0].expired > 0" "$(saved)"
	perfsift report -i "$(saved)" -q -g none -n -s sym --short-names | head -n 2 | tr -s ' ' >wanted
	same "$(sed -n 's/^+//p' screen | head -n 2 | tr -s ' ')" "$(sed '/^$/d' wanted)"
	press f g
	sees 'live$' '^all$'
	kill $workload
	sees 'ended$'
	press q q
	ends_with 0
	has screen 'wrote perf.data.2'
}

test_perf_reads_what_a_signal_saved() {
	needs_events
	needs_peer
	start perfsift top --stdio -d 0.1 -e cpu-clock:u -- sh -c 'while :; do perfsift test -w noploop 0.02; done' >out 2>err
	wait_for has_tables 5
	kill -USR2 $!
	wait_for grep -q wrote err
	kill -INT $! && wait $!
	perfsift script -q -i "$(saved)" -F comm,tid,ip,sym,dso | tr -s ' ' >ours
	"$PERF" script -i "$(saved)" -F comm,tid,ip,sym,dso 2>err | tr -s ' ' >theirs
	same "$(grep -c noploop ours) $(wc -l <ours)" "$(grep -c noploop theirs) $(wc -l <theirs)"
	has ours noploop
}

test_the_kernel_or_user_space_can_be_left_out() {
	needs_root
	local command=(perfsift top --stdio -d 3600 -e cpu-clock -s sym -E 1000)
	"${command[@]}" -K -- perfsift test -w syscalls 500000 >out 2>err
	last_table >table
	lacks table '\[k\]'
	near "$(awk '/\[\.\]/ { sum += $1 } END { print sum }' table)" 100 2
	"${command[@]}" -U -E 2 -- perfsift test -w syscalls 500000 >out 2>err
	same "$(last_table | grep -o '\[[k.]\]' | paste -sd' ')" '[k] [k]'
}

test_code_that_a_jit_replaces_gets_its_new_name() {
	needs_events
	needs_x86
	build jit
	local format
	for format in map dump; do
		# shellcheck disable=SC2094 # the JIT goes on once top has shown its first name
		perfsift top --stdio -d 0.1 -z -e cpu-clock:u -s sym -- \
			./jit $format name=before run run run run run run run run pause name=after run run run run run run run run \
			< <(wait_for grep -qs '% .* before$' out) >out 2>err
		has out '% .* before$'
		has out '% .* after$'
		rm -f out "/tmp/perf-$(tail -n 1 pids).map"
	done
}

test_a_program_that_is_overwritten_loses_its_names_and_gives_no_others() {
	needs_usual_speed
	needs_events
	build spin
	perfsift top --stdio -d 0.1 -e cpu-clock:u -s dso,sym -E 100000 -- sh -c '
		until grep -qs "% .* spin  *\[\.\] [a-z]" out; do ./spin 200; done; cp /bin/true spin; perfsift test -w noploop 0.1' >out 2>err
	last_table >table
	has table '% +spin +\[\.\] 0x0'
	lacks table '% +spin +\[\.\] [a-z]'
	has err 'have no name in .*/spin'
}

test_the_keys_and_graphs_that_are_asked_for_are_recorded() {
	needs_events
	perfsift top --stdio -z -d 0.1 -e cpu-clock:u -s cpu --call-graph fp,folded,callee -- perfsift test -w noploop 0.2 >out 2>err
	# In any table: the last may hold only the command's exit.
	has out '% +[0-9]{3}$'
	has out '^[0-9.]+% noploop'
}

test_a_command_keeps_off_the_screen_and_gives_its_status() {
	needs_events
	open_terminal 80 24 "perfsift top -e cpu-clock:u -- sh -c 'echo noise; perfsift test -w noploop 0.1; exit 7'"
	sees 'ended$' noploop
	press q
	ends_with 7
	lacks screen noise
	open_terminal 80 24 'perfsift top --stdio -d 0.1 -e cpu-clock:u -p $$'
	sees '^# Total Lost'
	press q
	ends_with 0
}

test_what_cant_roll_is_refused() {
	needs_events
	refuses 2 'seconds from 0.1' top -d 0
	refuses 2 'nothing to show' top -K -U
	refuses 2 'none can expire' top -e '{cpu-clock,page-faults}:Su' true
	refuses 1 'no process' top -p 99999999
	refuses 1 "can't run" top -e cpu-clock:u ./absent
}
