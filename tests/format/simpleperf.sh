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

# named FILE: leaves each frame's symbol and binary in out.
named() {
	perfsift script -F ip,sym,dso -i "$SIMPLEPERF_FILES/$1.data" >out 2>err
}

test_its_embedded_symbols_name_files_that_are_not_here() {
	needs_simpleperf_files
	named perf_with_symbols_for_nonzero_minvaddr_dso
	same "$(grep -c ' memcpy (/system/lib64/libc.so)' out)" 316
	named perf_sched_stat_runtime
	same "$(grep -c ' update_curr (\[kernel' out)" 2430
	named perf_with_trace_offcpu_v2
	has out ' android::Looper::pollOnce \(/system/lib64/libutils.so\)'
	has out ' android.app.ActivityThread.main \(/system/framework/framework.jar\)'
	has out ' __kernel_clock_gettime \(\[vdso\]\)'
	has out ' android.os.MessageQueue.next \(perf.data_jit_app_cache'
	# It has no symbols for this one.
	grep -v eglSubDriverAndroid out >others
	lacks others '\[unknown\]'
}

test_its_embedded_symbols_stay_with_their_recording() {
	needs_simpleperf_files
	local first=$SIMPLEPERF_FILES/perf_sched_stat_runtime.data
	local second=$SIMPLEPERF_FILES/perf_with_tracepoint_event_dynamic_field.data
	perfsift report --sort sym -i "$first" -i "$second" >out
	has out ' update_curr'
	has out ' do_sys_open'
	lacks out '\[k\] 0x'
}
