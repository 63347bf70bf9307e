# shellcheck shell=bash
# Only the JVMs that a scenario starts are ever sampled, and so only those are asked for a map.

JAVA=(java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-BackgroundCompilation -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Busy::*' -cp .)
# Before a command: it notes its pid, by which the scenario's files in /tmp are removed.
NOTED=(sh -c 'echo $$ >>pids; exec "$@"' sh)

needs_java() {
	needs_events
	needs java javac
	[[ $(javac -version 2>&1) =~ ^javac\ (1[7-9]|[2-9][0-9]) ]] || skip 'needs Java 17 or later'
	javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -d . "$SOURCE/tests/programs/Busy.java"
	: >pids && chmod 666 pids
	trap 'touch stop; clean_up; remove_maps' EXIT
}

remove_maps() {
	local pid
	while read -r pid; do
		rm -f "/tmp/perf-$pid.map" "/tmp/perfsift-$pid.map" "/tmp/.java_pid$pid" /tmp/hsperfdata_*/"$pid"
	done <pids
}

# running COMMAND...: a JVM that computes until it is stopped. Sets JVM to its pid.
running() {
	rm -f ready stop
	start "${NOTED[@]}" "$@" Busy 0 >said 2>&1
	JVM=$!
	wait_for test -e ready
}

# It ends as usual, and has printed nothing, such as its threads.
stop_unharmed() {
	touch stop
	wait "$JVM"
	lacks said .
}

# sample OPTION...: until there are some samples, and then as if by Ctrl-C.
sample() {
	rm -f perf.data
	start perfsift record -q -e cpu-clock:u -F 1000 --jvm-map "$@" 2>remarks
	wait_for shows '.events[0].samples > 100'
	kill -INT $!
	wait $!
}

has_java_names() {
	perfsift report --no-children -g none --sort sym "$@" >out 2>err
	has out '[1-9][0-9]+\.[0-9]+%.*Busy\.leaf'
}

test_the_hint_for_a_jvm_gives_names_and_its_flag_gives_stacks() {
	needs_java
	profile -- "${NOTED[@]}" "${JAVA[@]}" Busy 30
	exits 0 perfsift report
	has err 'no JIT map names this code.*--jvm-map'
	lacks err 'node|python'
	profile -g --jvm-map -- sh -c '"$@"; true' sh "${NOTED[@]}" "${JAVA[@]}" -XX:+PreserveFramePointer '-XX:CompileCommand=CompileThresholdScaling,Busy::*,0.01' Busy 100 2>remarks
	lacks remarks 'gave no'
	has_java_names
	perfsift report --folded >folded
	has folded 'JavaMain;.*;[^;]*Busy\.middle[^;]*;[^;]*Busy\.leaf'
	profile --jvm-map -o- -- "${NOTED[@]}" "${JAVA[@]}" Busy 100 | perfsift script -i- -F ip,sym,dso >live
	has live 'Busy\.leaf'
	holds <(awk '/perf-.*map/ { all++; unknown += /unknown/ } END { print unknown / all }' live) '. < 0.05'
}

test_a_running_jvm_is_asked_unless_that_would_harm_it() {
	needs_java
	running "${JAVA[@]}"
	sample -p "$JVM"
	has_java_names
	rm "/tmp/perf-$JVM.map"
	# It now ends by itself, with no warning.
	start perfsift record -q -e cpu-clock:u -F 1000 --jvm-map -p "$JVM" -o ended.data
	wait_for shows '.events[0].samples > 100' ended.data
	wait_for grep -q Busy.leaf "/tmp/perf-$JVM.map"
	stop_unharmed
	wait $!
	has_java_names -i ended.data

	running "${JAVA[@]}" -Xrs
	sample -p "$JVM"
	stop_unharmed
	has_java_names

	echo -XX:+DisableAttachMechanism >options
	running "${JAVA[@]}" @options
	sample -p "$JVM"
	stop_unharmed
	has remarks "JVM with pid $JVM gave no JIT map: .*DisableAttachMechanism"
	local -a advice
	read -ra advice < <(grep -oE -e '-XX:\+Unlock.*' remarks)
	running "${JAVA[@]}" @options "${advice[@]}"
	sample -p "$JVM"
	stop_unharmed
	has_java_names
}

test_a_command_is_asked_before_it_is_stopped() {
	needs_java
	# The shell is stopped, and the JVM never hears of it.
	start perfsift record -q -e cpu-clock:u -F 1000 --jvm-map -- sh -c '"$@"; true' sh "${NOTED[@]}" "${JAVA[@]}" Busy 0
	wait_for test -e ready
	wait_for shows '.events[0].samples > 300'
	kill -INT $!
	wait $!
	has_java_names
	touch stop
	wait_for test ! -e "/proc/$(cat pids)/root"
}

test_another_users_jvm_and_a_containers_have_names_when_they_are_gone() {
	needs_users
	as_user 60001 unshare -rm true 2>/dev/null || skip 'needs user namespaces'
	needs_java
	running setpriv --reuid 60001 --regid 60001 --clear-groups "${JAVA[@]}" -XX:-UsePerfData
	sample -p "$JVM"
	stop_unharmed
	has_java_names

	# The folder that it works in stays its own, though a new /tmp hides the path.
	running setpriv --reuid 60001 --regid 60001 --clear-groups unshare -rmpf --mount-proc sh -c 'mkdir classes && cp Busy.class classes && mount --no-canonicalize --bind classes /mnt &&
		mount -t tmpfs none /tmp && exec "$@"' sh "${JAVA[@]}" -cp /mnt -Duser.dir=/proc/self/cwd
	local inner
	inner=$(tr -d ' ' <"/proc/$JVM/task/$JVM/children")
	echo "$inner" >>pids
	sample -p "$inner"
	stop_unharmed
	has_java_names
}
