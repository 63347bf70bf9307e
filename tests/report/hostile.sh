# shellcheck shell=bash
# Recordings from someone else.

test_names_stay_text_in_every_output() {
	synthesize names 3
	local view
	for view in report 'report --summary' 'report --stats' 'report --header' 'report --folded' 'report -t,' \
		'script --header --show-task-events --show-mmap-events' 'script -D' buildid-list; do
		# shellcheck disable=SC2086
		exits 0 perfsift $view
		lacks out $'\033|\xff'
		lacks err $'\033|\xff'
	done
	for view in report 'report --summary' script; do
		# shellcheck disable=SC2086
		perfsift $view --json -q | iconv -f utf-8 -t utf-8 >out.json
		holds out.json '[.. | strings] | any(contains("</script>"))'
	done
	perfsift report -q --folded >out
	same "$(awk -F';' '{ print NR, NF }' out)" '1 2'
	has out '^a.\[1\].2.* 3$'
}

test_a_path_that_is_no_regular_file_is_not_opened() {
	mkfifo trap
	synthesize path 3 "$PWD/trap"
	exits 0 timeout 20 perfsift report
	has err 'regular file'
}

# Quadratic work would take hours, and the scenario's time runs out long before.
test_hundreds_of_thousands_of_maps_and_threads_are_read() {
	local mode
	for mode in maps threads; do
		synthesize $mode 400000
		same "$(perfsift report -q -g none --no-children --sort pid,dso | grep -c %)" 400000
	done
}

test_little_memory_is_a_clear_error() {
	if is_sanitized; then skip 'needs a build without ASan, which reserves terabytes'; fi
	synthesize maps 400000
	(ulimit -v 60000 && refuses 1 'memory' report)
}

test_little_memory_never_passes_for_missing_names() {
	if is_sanitized; then skip 'needs a build without ASan, which reserves terabytes'; fi
	local limit status
	build nest -O2 -gz
	profile --call-graph dwarf -- ./nest
	perfsift script -q -F +srcline >whole
	for limit in $(seq 24000 2000 90000) 400000; do
		status=0
		(ulimit -v "$limit" && perfsift script -q --jobs 4 -F +srcline >out 2>err) || status=$?
		if [ $status = 0 ]; then same_files whole out; fi
	done
	same $status 0
}
