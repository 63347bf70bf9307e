# shellcheck shell=bash
# Probes, on a program that calls triple() with 0, 1, 2... and has a child that does the same.

needs_uprobes() {
	needs_root
	[ -e /sys/kernel/tracing/uprobe_events ] || skip 'needs a kernel with uprobes'
	build marked
}

needs_markers() {
	needs_uprobes
	grep -q stapsdt marked || skip 'needs <sys/sdt.h>'
}

# The definitions that are on this scenario's files.
defined() {
	grep -F "$PWD/" /sys/kernel/tracing/uprobe_events || true
}

nothing_is_defined() {
	[ -z "$(defined)" ]
}

test_a_function_and_its_return_are_events_with_stacks_and_a_ledger() {
	needs_uprobes
	perfsift record -q --call-graph dwarf -e uprobe:./marked:triple --filter 'arg1 >= 90' \
		-e 'uretprobe:./marked:triple/call-graph=no/' -- ./marked 100
	nothing_is_defined
	balances
	ledger '.events[0] | .name == "uprobe:./marked:triple" and .samples == 20 and .filtered == 180'
	mostly ';main;serve;triple '
	perfsift report -q --json -s retval --no-children >out
	holds out '.events[1].entries | length == 100 and (map(.retval | tonumber) | add) == 3 * 4950 and all(.samples == 2)'
	needs perf
	same "$(perf script -G -F event 2>err | grep -c 'uprobe:./marked:triple')" 20
}

test_stat_counts_in_a_library_a_glob_a_group_and_an_awkward_path() {
	needs_uprobes
	mkdir 'a b' && cp marked 'a b/x#y'
	perfsift stat -x';' -o counts -e "{uprobe:$PWD/marked:tri*,cs},uprobe:libc:fork,uprobe:./marked:serve" -- ./marked 50
	same "$(awk -F';' '/uprobe/ { print $1 }' counts | xargs)" '100 1 2'
	has counts ";uprobe:$PWD/marked:triple;"
	perfsift stat -x';' -o counts -e 'uprobe:a b/x#y:triple' -- 'a b/x#y' 5
	has counts '^10;'
	nothing_is_defined
}

test_a_marker_has_its_arguments_and_its_semaphore() {
	needs_markers
	perfsift record -q -e usdt:./marked:shop:order --filter 'arg1 < -7' -e usdt:./marked:guarded -- ./marked 10
	ledger '[.events[0, 1] | .samples, .filtered] == [4, 16, 20, 0]'
	perfsift script -q -F trace >out
	has out 'arg1=-9 arg2=7'
	has out 'arg1=135$'
	same "$(perfsift probe -x ./marked -F '%*' | xargs)" '%shop:guarded %shop:order'
}

test_nothing_is_left_after_a_kill() {
	needs_uprobes
	start perfsift record -q -e uprobe:./marked:triple -- ./marked 1 hold >said
	wait_for test -s said
	[ -n "$(defined)" ]
	kill -9 -- -$!
	wait_for nothing_is_defined
}

test_the_next_run_sweeps_up_for_a_janitor_that_was_killed() {
	needs_uprobes
	sh -c 'echo "p:perfsift_$$_1/left $PWD/marked:0x10"' >>/sys/kernel/tracing/uprobe_events
	perfsift probe -q -x ./marked "kept_$$:triple=triple"
	perfsift stat -o counts -e uprobe:./marked:serve true
	defined >left
	perfsift probe -q -d "kept_$$:*"
	same "$(cut -d' ' -f1 left)" "p:kept_$$/triple"
}

test_probe_adds_lists_and_deletes() {
	needs_uprobes
	local name=marked$$
	cp marked $name
	exits 0 perfsift probe -x $name --add triple --add 'triple%return $retval'
	has out "^  probe_$name:triple +\(on triple in $PWD/$name\)"
	exits 1 perfsift probe -x $name triple
	has err 'exists already'
	perfsift probe -l "probe_$name:*" >listed
	perfsift stat -x, -o counts -e "probe_$name:*" ./$name 4
	perfsift probe -n -d "probe_$name:*" >/dev/null
	perfsift probe -d "probe_$name:*" >removed
	has listed "triple__return \(on triple%return in $PWD/$name with arg1=\\\$retval\)"
	same "$(grep -c '^8,' counts)" 2
	same "$(grep -c '^Removed event' removed)" 2
	nothing_is_defined
	refuses 1 'no probe fits' probe -d "probe_$name:*"
}

test_the_peer_defines_the_same() {
	needs_peer
	needs_uprobes
	local probe
	for probe in 'serve%return' 'triple%return $retval' 'other=triple%return'; do
		same "$(perfsift probe -x ./marked -D "$probe")" "$("$PERF" probe -x ./marked -D "$probe")"
	done
	"$PERF" probe -x ./marked -F | sort >theirs
	perfsift probe -x ./marked -F | sort >ours
	has ours '^triple$'
	same "$(comm -23 ours theirs)" ''
}

test_a_function_of_the_kernel_is_an_event() {
	needs_root
	[ -e /sys/kernel/tracing/kprobe_events ] || skip 'needs a kernel with kprobes'
	perfsift record -q -g -e kprobe:do_sys_openat2,kretprobe:do_sys_openat2 --filter 'common_pid > 0' -- perfsift test -w syscalls 1000
	balances
	ledger '.events[0].samples >= 100 and .events[1].samples == .events[0].samples'
	perfsift report -q --json -s retval --no-children >out
	holds out '.events[1].entries[0] | .retval == "-2" and .samples >= 100'
	lacks /sys/kernel/tracing/kprobe_events perfsift_
	refuses 2 'kernel has no function' stat -e kprobe:no_such_function true
}

test_an_offset_must_be_that_of_an_instruction() {
	needs_uprobes
	needs_x86
	needs c++
	printf 'template <class A, class B> int pair() { asm(".byte 0x0f, 0x1f, 0"); return 0; }\nint main() { return pair<int, long>(); }\n' >pair.cc
	c++ -O1 -fno-inline -fcf-protection=none -o pair pair.cc
	perfsift stat -x';' -o counts -e 'uprobe:./pair:pair<int, long>+3,cs' ./pair
	has counts '^1;;uprobe'
	refuses 2 'no instruction starts at .*One starts at \+0' stat -e 'uprobe:./pair:pair<int, long>+1' ./pair
	exits 0 perfsift probe -x ./pair -D 'pair<int, long>%return'
	refuses 2 'no function' probe -x ./pair -a main -a none
	nothing_is_defined
}

test_a_binary_that_was_replaced_is_named_through_its_process() {
	needs_uprobes
	cp /bin/sleep sleeper
	start ./sleeper 100
	wait_for grep -q sleeper /proc/$!/maps
	rm sleeper && cp marked sleeper
	exits 0 perfsift stat -e uprobe:./sleeper:triple -p $! true
	has err "won't fire in $!, which runs an older"
	refuses 2 "/proc/$!/exe has no function" stat -e uprobe:/proc/$!/exe:triple -p $! true
}

test_what_cant_be_probed_is_explained() {
	needs_uprobes
	refuses 2 "no function 'tripel'. Did you mean 'triple'" stat -e uprobe:./marked:tripel true
	refuses 2 'no marker' stat -e usdt:./marked:none true
	refuses 2 'takes the form uprobe:BINARY:FUNCTION' stat -e uprobe:./marked true
	refuses 2 'only [0-9]+ bytes' stat -e uprobe:./marked:triple+4096 true
	refuses 1 'neither a file' stat -e uprobe:no-such-program:main true
	refuses 2 'no source lines' probe -x ./marked marked.c:20
	refuses 2 'variables' probe -x ./marked 'triple number'
	refuses 2 "no field 'arg'. Did you mean 'arg1'.*fields are: .* arg6" record -e uprobe:./marked:triple --filter 'arg1 > 0 && arg == 1' true
	nothing_is_defined
	needs_users
	exits 1 as_user 60001 perfsift stat -e uprobe:./marked:triple true
	has err 'as root'
}
