# shellcheck shell=bash

# Before a command: it notes its pid, by which the scenario's files in /tmp are removed.
NOTED=(sh -c 'echo $$ >>pids; exec "$@"' sh)
# Before a command: an earlier process with its pid has left a map that fits its code.
STALE=(sh -c 'echo "200000000000 10 stale" >/tmp/perf-$$.map; touch -d "$0 seconds ago" /tmp/perf-$$.map; exec "$@"')

remove_files_at_end() {
	: >pids
	trap 'clean_up; while read -r pid; do rm -f "/tmp/perf-$pid.map" "/tmp/jit-$pid.dump"; done <pids' EXIT
}

needs_jit() {
	needs_events
	needs_x86
	build jit
	remove_files_at_end
}

# jit_names [OPTION...]: the names of the JIT's samples in their order, with "-" for none.
jit_names() {
	perfsift script -F ip,sym,dso "$@" 2>err | awk '/perf-[0-9]*\.map/ { print $2 == "[unknown]" ? "-" : $2 }' | uniq | paste -sd' '
}

test_a_map_older_than_its_process_gives_no_names() {
	needs_jit
	profile -- "${STALE[@]}" 0.1 ./jit map run
	same "$(jit_names)" -
	has err 'older than the process'
	perfsift convert -o converted.data
	same "$(jit_names -i converted.data)" -
	same "$(profile -o- -- "${STALE[@]}" 0.1 ./jit map run | jit_names -i-)" -
	profile -k monotonic_raw -- "${STALE[@]}" 0.1 ./jit map run
	same "$(jit_names)" -
	# One that is written just after the exec is its own, though its time may be from before that.
	profile -- "${STALE[@]}" 0.1 ./jit map name=own run
	same "$(jit_names)" own
	touch -d "@$(stat -c %Y "/tmp/perf-$(tail -n 1 pids).map")" "/tmp/perf-$(tail -n 1 pids).map"
	same "$(jit_names)" own
}

test_perfs_recordings_tell_a_stale_map_without_a_clock() {
	needs_peer
	needs_jit
	local record=("$PERF" record -q -N --no-bpf-event -e cpu-clock:u -F 1000) age
	age=$(awk '{ print 10 + $1 / 1000 }' /proc/uptime)
	"${record[@]}" -- sh -c '"$@"; ./jit map name=own run' sh "${STALE[@]}" "$age" ./jit map run
	same "$(jit_names)" '- own'
	perfsift convert -o converted.data
	same "$(jit_names -i converted.data)" '- own'
	same "$(jit_names -i- < <(perfsift convert -o-))" '- own'
	touch -d '1 second' "/tmp/perf-$(tail -n 1 pids).map"
	same "$(jit_names)" -
}

test_a_running_process_takes_no_map_from_before_it() {
	needs_jit
	mkfifo input
	start sh -c 'exec "$@" <input >said' sh "${STALE[@]}" 1 ./jit map pause run
	local pid=$!
	exec 3>input
	wait_for grep -q paused said
	start perfsift record -q -e cpu-clock:u -F 1000 -p $pid 3>&-
	wait_for test -s perf.data
	exec 3>&-
	wait $!
	same "$(jit_names)" -
	has err 'older than the process'
}

test_a_map_from_after_its_process_needs_vouching_but_a_saved_copy_does_not() {
	needs_jit
	profile --save-objects -- ./jit map name=own run
	touch -d '1 minute' perf.data.objects/perf-*.map "/tmp/perf-$(cat pids).map"
	same "$(jit_names)" own
	rm -r perf.data.objects
	same "$(jit_names)" -
	has err 'after the process had ended.*give --symfs /'
	same "$(jit_names --symfs /)" own
}

test_an_exec_ends_a_processs_names() {
	needs_jit
	local format
	for format in map dump; do
		profile -- ./jit $format name=before run exec ./jit $format run
		same "$(jit_names)" 'before -'
		profile -- ./jit $format name=before run exec ./jit $format run name=after run
		same "$(jit_names)" '- after'
		same "$(jit_names -i- <perf.data)" '- after'
	done
}

test_a_pid_that_is_used_twice_has_one_map() {
	needs_root
	needs_jit
	profile -- sh -c './jit map name=first run; ./jit map pid=$(tail -n 1 pids) run'
	same "$(sort pids | uniq -d | wc -l)" 1
	same "$(jit_names)" 'first -'
	profile -- sh -c './jit map name=first run; ./jit map pid=$(tail -n 1 pids) run name=second'
	same "$(jit_names)" '- second'
}

test_a_child_has_the_names_that_its_parent_had_at_the_fork() {
	needs_jit
	local format
	for format in map dump; do
		profile -- ./jit $format name=inherited fork fork run
		same "$(jit_names)" inherited
		profile -- ./jit $format name=inherited rename=later run
		same "$(jit_names)" inherited
		profile -- ./jit $format name=inherited diverge=parents run
		same "$(jit_names)" -
		has err 'lacks these addresses'
	done
	same "$(profile -o- -- ./jit map name=inherited fork name=own fork run | jit_names -i-)" own
	profile -- ./jit dump name=inherited fork run name=own run
	same "$(jit_names)" 'inherited own'
}

test_a_child_that_was_forked_before_the_recording_has_its_parents_names() {
	needs_jit
	mkfifo input
	start sh -c 'exec ./jit map name=parents fork pause run <input >said'
	exec 3>input
	wait_for grep -q paused said
	start perfsift record -q -e cpu-clock:u -p "$(tail -n 1 pids)" 3>&-
	wait_for test -s perf.data
	exec 3>&-
	wait
	same "$(jit_names)" parents
}

test_a_saved_map_that_a_later_namespace_wrote_is_refused() {
	needs_jit
	needs_root
	profile --save-objects -- unshare -m sh -c 'mount -t tmpfs none /tmp
		for name in first second; do unshare -pf ./jit map run name=$name; done'
	same "$(jit_names)" '- second'
	has err 'written anew by a later program'
}

test_a_file_of_switch_output_gets_the_names_that_are_written_after_it() {
	needs_jit
	mkfifo input
	start sh -c 'exec perfsift record -q -e cpu-clock:u --save-objects --switch-output ./jit map run pause name=late <input >said'
	exec 3>input
	wait_for grep -q paused said
	kill -USR2 $!
	wait_for compgen -G 'perf.data.*[0-9]'
	exec 3>&-
	wait
	rm "/tmp/perf-$(cat pids).map"
	local files=(perf.data.*[0-9])
	same "$(jit_names -i "${files[0]}")" late
}

test_a_jitdumps_unwinding_records_lead_through_its_code() {
	needs_jit
	profile --call-graph dwarf -- ./jit dump call
	mostly '^jit;_start;.*main;.*caller;callee '
}

test_a_jitdump_that_is_gone_is_explained() {
	needs_jit
	profile -- ./jit dump name=own run
	rm jit-*.dump
	same "$(jit_names)" -
	has err 'jitdump file is gone.*--save-objects'
	profile --save-objects -- ./jit dump name=own run
	rm jit-*.dump
	same "$(jit_names)" own
}

test_the_hint_for_node_gives_names() {
	needs node
	remove_files_at_end
	local work='function hot(n) { return n < 2 ? n : hot(n - 1) + hot(n - 2) } hot(36)'
	profile -- node -e "$work"
	exits 0 perfsift report
	has err 'no JIT map names this code. Run node with --perf-basic-prof'
	lacks err 'jvm|[pP]ython'
	profile -- "${NOTED[@]}" node --perf-basic-prof -e "$work"
	exits 0 perfsift report --sort sym
	has out '[1-9][0-9]+\.[0-9]+%.*hot'
}

# needs_python MINOR: sets PYTHON to one of at least that version.
needs_python() {
	needs_events
	local python candidates=(python3 python3.{20..12})
	if [ -n "${PYTHON:-}" ]; then candidates=("$PYTHON"); fi
	for python in "${candidates[@]}"; do
		PYTHON=$("$python" -c "import sys; assert sys.version_info >= (3, $1); print(sys.executable)" 2>/dev/null) && break
	done
	[ -n "$PYTHON" ] || skip "needs Python 3.$1 or later: set PYTHON"
	remove_files_at_end
	cat >work.py <<-'END'
		import os, sys, time
		def leaf():
		    end = time.process_time() + float(sys.argv[1])
		    while time.process_time() < end:
		        for i in range(100000): pass
		def middle(): leaf()
		def child():
		    print(os.getpid(), file=open('pids', 'a'), flush=True)
		    middle()
		    libc.fflush(None)  # A worker ends without writing the rest of its jitdump.
		def top():
		    if len(sys.argv) == 2: return middle()
		    global libc
		    import ctypes, multiprocessing
		    libc = ctypes.CDLL(None)
		    process = multiprocessing.get_context('fork').Process(target=child)
		    process.start()
		    process.join()
		top()
	END
}

# python_stacks_are_whole OPTION
python_stacks_are_whole() {
	profile --call-graph dwarf,32768 -F 500 -- "${NOTED[@]}" "$PYTHON" -S -X "$1" work.py 0.3
	mostly ';_start;.*py::<module>.*py::top.*py::middle.*py::leaf'
	profile --call-graph dwarf,32768 -F 500 -- "${NOTED[@]}" "$PYTHON" -S -X "$1" work.py 0.3 forked
	mostly ';_start;.*py::<module>.*py::top.*py::child.*py::middle.*py::leaf' --pid "$(tail -n 1 pids)"
}

test_python_has_whole_stacks_from_its_map() {
	needs_python 12
	python_stacks_are_whole perf
}

test_python_has_whole_stacks_from_its_jitdump() {
	needs_python 13
	python_stacks_are_whole perf_jit
}

test_a_recording_with_no_header_is_not_said_to_be_of_another_kernel() {
	needs_peer
	needs_root
	"$PERF" record -q -N --no-bpf-event -e cpu-clock:k -- perfsift test -w faults 50000
	local offset size
	read -r offset size < <(od -An -tu8 -j40 -N16 perf.data)
	truncate -s $((offset + size)) perf.data
	exits 3 perfsift report --sort sym
	lacks err 'another kernel'
	has err 'header is cut off.*--kallsyms /proc/kallsyms'
	exits 3 perfsift report --sort sym --kallsyms /proc/kallsyms
	has out '\[k\] [a-z_]*(fault|page)'
}

test_cpythons_guide_can_be_followed_word_for_word() {
	needs_python 13
	perfsift record -q -F 999 -g -k 1 --call-graph dwarf -o perf.data "${NOTED[@]}" "$PYTHON" -S -Xperf_jit work.py 0.2
	perfsift inject -i perf.data --jit --output perf.jit.data 2>err
	perfsift report -g -i perf.jit.data >out 2>err
	has out 'py::leaf'
}
