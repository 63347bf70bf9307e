# shellcheck shell=bash
# Real recordings of Android's simpleperf.

needs_simpleperf_files() {
	SIMPLEPERF_FILES=${SIMPLEPERF_FILES:-$CORPUS/../cases/data}
	[ -f "$SIMPLEPERF_FILES/perf_sched_stat_runtime.data" ] ||
		skip 'needs the corpus of real recordings: set CORPUS'
}

test_its_files_open_and_convert_to_the_same_samples() {
	needs_simpleperf_files
	local file
	for file in "$SIMPLEPERF_FILES"/*.data; do
		exits 0 perfsift report -i "$file"
		perfsift script -i "$file" >before
		lacks before 'no format|fit its'
		perfsift convert -i "$file" -o converted.data
		perfsift script -i converted.data >after
		same_files before after
		perfsift convert -i "$file" -o- | perfsift script -G -F tid,time,event,trace -i- >after
		perfsift script -G -F tid,time,event,trace -i "$file" >before
		same_files before after
	done
}

test_its_tracepoints_are_decoded() {
	needs_simpleperf_files
	perfsift script -G -F event,trace -i "$SIMPLEPERF_FILES/perf_sched_stat_runtime.data" >out
	same "$(grep -c ' runtime=[0-9]' out)" 2430
	perfsift script -G -F event,trace -i "$SIMPLEPERF_FILES/perf_with_tracepoint_event_dynamic_field.data" >out
	same "$(grep -c ' name="[^"]' out)" 10
}
