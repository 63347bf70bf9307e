# shellcheck shell=bash
# perf reads ours, we read perf's, and the two print the same.

# both ARGUMENT...: the same bytes from each. But a return address that is past its function's end
# has that function's name here, and in perf the next one's or none.
both() {
	"$PERF" "$@" >theirs 2>err || fail "perf $*: $(cat err)"
	perfsift "$@" >ours 2>err
	[ -s ours ] || fail "$*: nothing printed"
	cmp -s ours theirs || paste -d'\n' ours theirs | awk 'NR % 2 { ours = $0; address = $1; next }
		$0 != ours { differ++; wrong += $0 !~ /^\t.*(\+0x0|\[unknown\]) / || $1 != address }
		END { exit wrong || differ > NR / 40 }' || fail "$*: $(diff ours theirs | head -n 8 | cut -c -300)"
}

# table PROGRAM ARGUMENT...: the figures in their order, and then the rows and branches in any, since
# ties may fall either way. An address without a name is printed differently, and so is the pointer to
# a function that start-up code leaves where a return address would be.
table() {
	local has_trees=1
	[[ $* != *'-g none'* ]] || has_trees=0
	"$1" report --stdio "${@:2}" 2>err | grep -vE '^#|\] (0x)?[0-9a-f]{16}|__do_global_dtors_aux|register_tm_clones' |
		sed -E 's/:[a-z]* *$//; s/0x[0-9a-f]+|[0-9a-f]{16}/ADDRESS/g' >rows
	# By time, perf orders the rows by their share, and we by the clock.
	if ((!has_trees)) && [[ $* != *'--sort time'* ]]; then awk 'NF { print $1 + 0 }' rows; fi
	awk -v has_trees=$has_trees -f "$SOURCE/tests/support/tree_paths.awk" rows | sort
}

both_tables() {
	table "$PERF" "$@" >theirs
	table perfsift "$@" >ours
	has ours '[0-9]%'
	cmp -s ours theirs || fail "$*: $(diff ours theirs | head -n 8 | cut -c -400)"
}

reads_ours() {
	needs_events
	local options record=(perfsift record -q -e page-faults -c 1 -d --filter 'addr & 0x1000' -e cpu-clock/freq=1000/u)
	for options in '' -z -g "${@:2}"; do
		# shellcheck disable=SC2086
		"${record[@]}" $options -- perfsift test -w forks
		# shellcheck disable=SC2086
		"${record[@]}" $options -o- -- perfsift test -w forks >pipe.data
		# Older versions of perf pad otherwise.
		perfsift script -G -F tid,time,event,ip | tr -d ' ' >ours
		"$1" script -G -F tid,time,event,ip 2>err | tr -d ' ' >theirs
		same_files ours theirs
		same "$(cat err)" ''
		perfsift script -G -F tid,time,event,ip -i pipe.data | tr -d ' ' >ours
		"$1" script -G -F tid,time,event,ip -i- <pipe.data 2>err | tr -d ' ' >theirs
		same_files ours theirs
		same "$(cat err)" ''
		"$1" report --stdio --header >out 2>err
		same "$(cat err)" ''
	done
}

# The largest stacks don't fit in one compressed record.
reads_our_compressed_noise() {
	needs_root # for a buffer that holds them all
	local bits size record=(perfsift record -q -z -m 16M -e page-faults -c 1 -d --filter "$OWN_PAGES")
	build noise
	for bits in 8 7 4; do
		for size in 8192 65528; do
			"${record[@]}" --call-graph dwarf,$size ./noise $bits
			perfsift convert -q -z -o- >pipe.data
			perfsift script -q -F addr | tr -d ' ' >ours
			"$1" script -G -F addr 2>err | tr -d ' ' >theirs
			same_files ours theirs
			same "$(cat err)" ''
			"$1" script -G -F addr -i- <pipe.data 2>err | tr -d ' ' >theirs
			same_files ours theirs
			same "$(cat err)" ''
		done
	done
}

test_the_systems_perf_reads_our_files_and_pipes() {
	needs perf
	reads_ours perf
}

test_the_systems_perf_reads_what_hardly_compresses() {
	needs perf
	reads_our_compressed_noise perf
}

test_the_peer_reads_our_files_and_pipes() {
	needs_peer
	reads_ours "$PERF" '--filtered-record misc-flag'
}

test_the_peer_reads_what_hardly_compresses() {
	needs_peer
	reads_our_compressed_noise "$PERF"
}

test_the_peers_dropped_samples_are_filtered_not_lost() {
	needs_peer
	needs_bpf
	"$PERF" record -q --no-bpf-event -e page-faults -c 1 -d --filter "${OWN_PAGES/ \&\&/,}, addr & 0x1000" \
		-- perfsift test -w faults 2000
	ledger '.events[0] | .samples == 1000 and .filtered > 1000 and .lost == 0 and .count == null'
	perfsift convert --attr-size 128 -o old.data
	if command -v perf >/dev/null; then same "$(perf script -i old.data | wc -l)" 1000; fi
}

test_the_peers_loss_counts_once() {
	needs_peer
	needs_events
	"$PERF" record -q --no-bpf-event -e page-faults -c 1 -m 2 -- sh -c \
		'kill -STOP $PPID; perfsift test -w faults 20000; size=$(stat -c %s perf.data); kill -CONT $PPID
		until [ "$(stat -c %s perf.data)" -gt "$size" ]; do sleep 0.1; done; perfsift test -w faults 1'
	perfsift report --stats --json >stats.json
	holds stats.json '[.records[].name] | index("LOST") and index("LOST_SAMPLES")'
	# Counted twice, it would be over 38,000. A sanitizer's own faults add up to 11,000.
	ledger '.events[0] | .lost > 19000 and .samples + .lost > 20000 and .samples + .lost < 38000'
}

test_a_killed_perfs_file_is_read_and_repaired() {
	needs_peer
	needs_events
	exits 137 "$PERF" record -q --no-bpf-event -e page-faults -c 1 -m 16 -- sh -c \
		'until [ "$(stat -c %s perf.data)" -gt 500000 ]; do perfsift test -w faults 5000; done; kill -9 $PPID'
	exits 3 perfsift script -F tid,time,ip
	mv out ours
	exits 3 perfsift convert -o repaired
	"$PERF" script -F tid,time,ip -i repaired >theirs 2>err
	same_files ours theirs
}

test_a_directory_of_threads_is_read() {
	needs_peer
	needs_events
	"$PERF" record -q --no-bpf-event --threads -e cpu-clock:u -- perfsift test -w thloop 0.3
	both script --ns -F time
	# Samples of one nanosecond, in different files, may fall either way.
	perfsift script -q -F comm,tid,time,ip | sort >ours
	"$PERF" script -F comm,tid,time,ip 2>err | sort >theirs
	same_files ours theirs
}

test_script_prints_every_field_as_the_peer_does() {
	needs_peer
	needs_root
	build nest
	local recorder fields
	for recorder in "$PERF" perfsift; do
		"$recorder" record -q --no-bpf-event -e cpu-clock,page-faults -g -d -W --phys-data --data-page-size --code-page-size \
			--sample-cpu --all-cgroups --switch-events --namespaces -I --user-regs -- taskset -c 0 sh -c './nest; true'
		for fields in comm,pid,tid,cpu,time,period,event ip,sym,symoff,dso addr,ip,dso misc,flags,weight,data_src \
			phys_addr,data_page_size,code_page_size,cgroup iregs,uregs +pid,-period sw:comm,ip; do
			both script --no-inline -F $fields
		done
		both script --no-inline
		both script -G --ns
		both script --no-inline --max-stack 2
		both script -G --show-task-events --show-mmap-events --show-switch-events --show-namespace-events \
			--show-cgroup-events
		both script -G --comms nest --symbols leaf
		both script -G --dsos nest -C 0,1 --time 10%-60%
	done
}

test_the_time_of_day_prints_as_the_peer_prints_it() {
	needs_peer
	needs_events
	local fields
	perfsift record -q -e page-faults:u -c 1 -- true
	for fields in tod comm,misc,tod,time,period '+tod,-ip,-sym,-symoff,-dso' 'tod --ns' 'tid,tod,time --show-task-events'; do
		# shellcheck disable=SC2086
		TZ=IST-5:30 "$PERF" script -F $fields >theirs
		# shellcheck disable=SC2086
		TZ=IST-5:30 perfsift script -q -F $fields >ours
		same_files ours theirs
	done
}

test_tracepoints_print_as_the_peer_prints_them() {
	needs_peer
	needs_root
	local recorder
	for recorder in "$PERF" perfsift; do
		"$recorder" record -q --no-bpf-event -e 'sched:sched_process_*,syscalls:sys_enter_openat,sched:sched_switch,kmem:kmalloc' \
			-- taskset -c 0 sh -c 'ls; true' >/dev/null
		both script
	done
}

test_script_prints_the_corpus_as_the_peer_does() {
	needs_peer
	needs_corpus
	local file compared=0
	for file in "$CORPUS"/*data*; do
		# perf decodes a hardware trace into more samples, and can't read some files at all.
		if [[ $file == *intel_pt* ]] || ! "$PERF" script -i "$file" >/dev/null 2>&1; then continue; fi
		both script -i "$file" -F pid,tid,time,period,event,ip --show-task-events --show-mmap-events --show-lost-events
		# perf forgets a thread's name at its EXIT record, and we keep it.
		paste <("$PERF" script -G -i "$file" -F comm 2>err) <(perfsift script -G -q -i "$file" -F comm) |
			awk -F'\t' '$1 != $2 && $1 !~ /:[0-9]+ $/ { print; exit 1 }'
		if [[ $file == *branch* ]]; then both script -i "$file" -F brstack; fi
		compared=$((compared + 1))
	done
	((compared > 25))
}

test_report_has_the_peers_figures() {
	needs_peer
	needs_events
	build nest -O0 -static
	profile -g -e page-faults:u -- sh -c './nest; ./nest deep; ./nest signal'
	local options
	# perf judges a selection by a row's first sample, so only keys that tell the selected apart compare.
	for options in '--no-children -n --show-total-period' --children '--no-children --dsos nest --sort dso,comm,sym -t,' \
		'--no-children --percent-limit 5' '--no-children --group' '--no-children --symbols leaf'; do
		# shellcheck disable=SC2086
		both_tables -g none --comms nest $options
	done
	both_tables -g none --no-children --sort pid
	both_tables -g none --no-children --sort time
	for options in graph,0.5,caller graph,1,callee flat folded,0,callee,count fractal; do
		both_tables --no-children --comms nest --symbols leaf -g $options
	done
}

test_dwarf_stacks_are_the_peers() {
	needs_peer
	build nest -O2 -fomit-frame-pointer
	profile --call-graph dwarf -- ./nest
	both script --no-inline --symbols leaf -F ip,sym,dso
}
