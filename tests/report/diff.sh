# shellcheck shell=bash
# diff, on scripted recordings, on real builds and against perf. noise.c has its statistics.

# shellcheck source=tests/report/views/commands
. "$SOURCE/tests/report/views/commands"

# finds JQ_EXPRESSION ARGUMENT...
finds() {
	exits 0 compare --json "${@:2}"
	holds out "$1"
}

test_the_table_has_each_column_and_order() {
	make_builds
	follows diff
}

test_no_byte_depends_on_the_number_of_workers() {
	local view jobs
	make_builds
	scripted busy rounds=20 >perf.data.old
	scripted busy rounds=30 seed=2 >perf.data
	for view in '' '--json -s comm,srcline' '-s pid,cpu,sym -c ratio'; do
		for jobs in 1 3; do
			# shellcheck disable=SC2086
			compare $view --jobs $jobs >"out$jobs" 2>&1
		done
		same_files out1 out3
	done
}

test_figures_are_those_of_perf() {
	needs_peer
	local options
	build pipeline
	profile -F 5000 -o perf.data.old -- ./pipeline 500
	profile -F 5000 -o new.data -- ./pipeline 500 200
	for options in '' '-c delta -p' '-c ratio' '-d pipeline' '-C pipeline -s comm,dso' \
		'-S checksum,pack --percentage relative'; do
		# shellcheck disable=SC2086
		"$PERF" diff -q -t '|' $options perf.data.old new.data | sed 's/ *| */|/g; s/ *$//' >peer
		# shellcheck disable=SC2086
		perfsift diff -q -t '|' $options perf.data.old new.data | sed -E 's/(\|[^|]*){3}$//' >own
		# perf leaves the change of what is gone blank, and keeps clones apart.
		grep -E '^[0-9.]+\|[-+0-9].*(checksum|pack|tree_insert|search|\|pipeline)$' peer | sort >expected
		grep -Fx -f expected own | sort >found
		same_files expected found
	done
}

test_a_function_is_itself_after_optimization_in_place() {
	cat >app.c <<-'EOF'
		static __attribute__((noinline)) void hot(long step, long unused) {
			for (volatile long i = 0; i < 40000000; i += step);
		}
		int main(int argc, char **argv) { hot(1, argc); hot(1, argc); }
	EOF
	needs gcc nm
	gcc -o app app.c
	profile -- ./app
	gcc -O3 -o app app.c
	nm app >symbols
	has symbols ' hot\.(constprop|isra)'
	profile -- ./app
	perfsift diff --json >diff.json
	holds diff.json '[.rows[] | select(.sym // "" | startswith("hot"))] | length == 1 and .[0].sym == "hot" and .[0].before > 50 and .[0].after > 50'
}

test_rust_functions_match_across_their_hashes() {
	local mangling style
	needs_rust
	echo '#[inline(never)] fn hot() { for i in 0..60000000u64 { unsafe { std::ptr::read_volatile(&i); } } } fn main() { hot() }' >app.rs
	for mangling in '' v0; do
		rustc -O -C metadata=1 ${mangling:+-C symbol-mangling-version=$mangling} -o before app.rs
		rustc -O -C metadata=2 ${mangling:+-C symbol-mangling-version=$mangling} -o after app.rs
		profile -F 5000 -- ./before
		profile -F 5000 -- ./after
		for style in --demangle --no-demangle; do
			perfsift diff --json $style >diff.json
			holds diff.json 'any(.rows[]; (.sym // "" | test("hot")) and .before > 50 and .after > 50)'
		done
	done
}

test_different_programs_and_go_names_stay_apart() {
	make_builds
	changes >perf.data.old
	cp root/opt/plugin.so root/opt/app-v3
	edited 's/ip=\(eval\|parse\|emit\)/ip=APP/' version=3 build=0xc3 >perf.data
	finds '.renamed == [] and any(.rows[]; .dso == "app-v3" and .before == 0)'
	# Most of libwork.so's time is in a function that is a small part of this program's.
	sed 's/emit.llvm.1234/compress/' "$VIEWS/clones.s" >static.s
	cp "$VIEWS/binaries.ld" .
	VIEWS=. link_binary static.s /opt/app-v5 a5
	edited '/ip=\(compress\|checksum\|nameless\)/s/ip=.*/ip=parse/' version=5 build=0xa5 >static.data
	edited 's/^mmap2 start=APP.*//' >perf.data
	finds '.renamed == []' perf.data static.data
	sed 's/parse.constprop.0/main.cold/; s/emit.llvm.1234/runtime.mallocgc/' "$VIEWS/clones.s" >go.s
	VIEWS=. link_binary go.s /opt/app-v4 a4
	changes version=4 build=0xa4 >perf.data
	finds 'any(.rows[]; .sym == "main.cold")' perf.data perf.data
}

test_it_warns_of_what_was_recorded_differently() {
	make_builds
	changes >perf.data.old
	changes evals=6 >perf.data
	finds '.warnings == []'
	edited 's/cpu-clock/cpu-clock:u/' >perf.data
	finds '[.warnings[].cause] == ["events"] and all(.rows[]; .delta == 0)'
	has err "events differ.*'cpu-clock:u'"
	edited 's/^event.*/&\nfilter flags=1 clauses=1 text="cpu < 2" first="cpu < 2"/
		$ a totals clauses=1 kept=2600 by_clause=0,0' >perf.data
	finds 'any(.warnings[]; .cause == "filters")'
	has err "filters differ.*'cpu < 2'"
	edited '$ a lost count=500' >perf.data
	finds '[.warnings[].cause] == ["coverage"] and .verdict == "warning"'
	has err 'coverage differs: 100.0% .* 83.9%'
	changes build=0x77 >perf.data
	finds '[.warnings[].cause] == ["names"]'
}

test_a_new_phase_is_no_burst() {
	make_builds
	changes >perf.data.old
	edited '$ a repeat times=200\nsample ip=walk\nend' >perf.data
	finds '[.rows[] | select(.significant).sym] == ["tree::walk"]'
}

test_the_gate_never_passes_blind() {
	make_builds
	changes >perf.data.old
	changes >perf.data
	exits 0 compare --fail-above 0
	edited 's/name=cpu-clock type=1 config=0/name=page-faults type=1 config=2/' >perf.data
	finds '(.rows | length > 0 and all(.after == null and .significant == null)) and .others[0].event == "page-faults"'
	exits 1 compare --fail-above 50
	has err 'no event has samples in both'
	edited '/sample/d' >perf.data
	exits 1 compare --fail-above 50
	finds '.rows == []' perf.data perf.data
	changes rounds=2 >perf.data
	exits 1 compare --fail-above 50
	has err 'only 52 samples'
	changes build=0x77 >perf.data
	exits 1 compare --fail-above 100
	has err 'have no name'
}

test_the_gate_sees_everything_slower_in_several_runs() {
	needs_events
	local run
	mkdir old new
	for run in 1 2 3; do
		perfsift record -q -e page-faults:u -c 1 -m 1024 -o old/$run.data -- perfsift test -w faults 2000
		perfsift record -q -e page-faults:u -c 1 -m 1024 -o new/$run.data -- perfsift test -w faults 6000
	done
	exits 1 perfsift diff -s comm --fail-above 20 --json old new
	holds out '.total.significant and .rows[0].significant and .rows[0].change > 20'
	exits 0 perfsift diff -q -s comm --fail-above 20 old/1.data new/1.data
	has err 'the total of .* lets it pass'
}

test_the_gate_adds_up_rows_that_all_grow_a_little() {
	local run
	make_builds
	mkdir old new
	for run in 1 2 3; do
		changes rounds=$((100 + run)) >old/$run.data
		# As long by the clock, on a busier CPU.
		changes rounds=$((125 + run)) step=800000 >new/$run.data
		changes rounds=$((125 + run)) >long$run.data
	done
	exits 1 compare --fail-above 20 old new
	has err 'the total of .* grew by 24'
	exits 0 compare --fail-above 20 --before old --after long?.data
}

test_a_damaged_recording_is_compared_and_then_reported() {
	make_builds
	changes >perf.data.old
	scripted changes --pipe rounds=100 evals=10 extras=1 extra=0x100 version=1 build=0xa1 >whole.data
	finds 'any(.rows[]; .sym == "eval" and .significant)' perf.data.old - <whole.data
	head -c 100003 whole.data >perf.data
	exits 3 compare --json
	holds out '.complete == false and any(.rows[]; .sym == "eval" and .after > 30)'
}

test_names_never_reach_the_terminal_raw() {
	local view name=$'a\e[2Jb'
	make_builds
	printf '7e0000000000 100 %s\n' "$name" >root/tmp/perf-5000000.map
	cp root/opt/app "root/opt/$name-v1"
	changes >perf.data.old
	edited "s/app-v/${name}-v/; s/name=cpu-clock/name=$name/; s/pid=100/pid=jit_pid/; s/ip=APP+extra/ip=JIT/
		s|^comm.*|&\nmmap2 start=JIT offset=0 path=//anon|" extras=9 >"$name.data"
	edited "s/name=cpu-clock/name=$name/" >plain.data
	for view in '' '-s comm,sym' --json '-t ,' '--fail-above 1'; do
		# shellcheck disable=SC2086
		compare $view plain.data "$name.data" perf.data.old >out 2>&1 || true
		has out 'a\\(x1b|u001b)\[2Jb'
		lacks out $'\e'
	done
}

test_bad_usage_is_explained() {
	mkdir empty
	cp "$SOURCE/tests/recordings/bare.data" a
	refuses 1 "can't open 'perf.data.old'.*record' twice" diff
	refuses 1 'has no \*.data' diff a empty
	refuses 2 'both --before and --after' diff --before a
	refuses 2 'both --before and --after' diff a --before a --after a
	refuses 2 'on one side twice' diff --before a ./a --after a
	refuses 2 'names no side' diff a a -o 2
	refuses 2 "don't match" diff a a -s time
	refuses 2 'delta-abs, delta, ratio' diff a a -c wdiff:1,2
	refuses 2 'option of perf' diff a a --stream
	refuses 2 'only once' diff - -
	refuses 1 "can't open '-q'" diff a -- -q
}

test_what_is_shown_does_not_move_the_gate() {
	make_builds
	changes >perf.data.old
	changes extras=5 extra=0x500 >perf.data
	exits 1 compare -b --fail-above 5
	has err 'tree::walk grew'
	changes evals=10 >perf.data
	exits 0 compare --fail-above 50 -S eval --percentage relative
	finds '.rows[0].cost | . > 19 and . < 20' -S eval --percentage relative
}

test_a_short_side_does_not_make_its_regression_the_drift() {
	make_builds
	changes rounds=200 >perf.data.old
	changes rounds=15 evals=40 >perf.data
	finds '[.rows[] | select(.significant).sym] == ["eval"] and (.total.drift + 92.5 | fabs) < 1'
	exits 1 compare --fail-above 5
	finds '[.rows[] | select(.significant).sym] == ["eval"]' perf.data perf.data.old
}

test_the_gate_needs_what_it_is_told_to_watch() {
	make_builds
	changes >perf.data.old
	edited 's/ip=eval/ip=parse/' >perf.data
	exits 1 compare --fail-above 50 -S eval
	has err 'no row is chosen in perf.data,'
	changes >perf.data
	exits 1 compare --fail-above 50 -S eval,nosuch
	has err "'nosuch' in -S has no samples"
	exits 1 compare --fail-above 50 -d nosuch,app-v1
	has err "'nosuch' in -d has no samples"
	exits 0 compare --fail-above 50 -d app-v1 -S eval,parse
}

test_the_gate_judges_the_chosen_part_and_each_run() {
	local run
	make_builds
	mkdir old new few
	for run in 1 2 3; do
		changes rounds=$((100 + run)) >old/$run.data
		changes rounds=$((150 + run)) step=600000 >new/$run.data
		changes rounds=3 >few/$run.data
	done
	exits 1 compare --fail-above 20 -d app-v1 old new
	has err "in new, the chosen part of 'cpu-clock' grew"
	exits 0 compare --fail-above 20 -S eval old new
	exits 1 compare --fail-above 20 old few
	has err 'few/1.data has only 78 samples'
	changes rounds=10 >new/4.data
	finds 'any(.warnings[]; .cause == "runs" and (.finding | test("new/4.data")))' old new
	exits 1 compare --fail-above 20 old new
	has err 'new/4.data has under half'
}

test_a_script_s_functions_match_across_lines_and_tiers() {
	make_builds
	edited 's/pid=100/pid=jit_pid/; s/ip=APP+extra/ip=JIT/; s/ip=eval/ip=JIT+0x100/; s/ip=parse/ip=JIT+0x200/
		s/ip=emit/ip=JIT+0x300/; s|^comm.*|&\nmmap2 start=JIT offset=0 path=//anon|' >perf.data
	printf '7e0000000%s00 100 JS:%s\n' 0 '*f a.js:5:1' 1 '~f a.js:5:1' 2 '*g a.js:7:1' 3 '*g a.js:9:1' >root/tmp/perf-5000000.map
	finds '[.rows[] | select(.dso == "[JIT]").sym] | sort == ["JS:f a.js", "JS:g a.js:7:1", "JS:g a.js:9:1"]' perf.data perf.data
}

test_an_event_is_paired_with_the_nearest_of_its_kind() {
	make_builds
	changes >perf.data.old
	edited 's/^event name=cpu-clock\(.*\)/event name=cpu-clock:k\1 as=small\nevent name=cpu-clock:u\1 as=large/
		s/sample ip=/sample event=large ip=/; $ a sample event=small ip=eval' >perf.data
	finds '.total.after.samples == 2600'
}

test_each_side_may_have_its_own_time() {
	make_builds
	changes >perf.data
	finds '.total.after.samples > 4 * .total.before.samples' --stdio --time 10%/1:50%/2 perf.data perf.data
	exits 2 compare --time 10%/1:10%/2:10%/3 perf.data perf.data
	edited 's/fields=USUAL/fields=IP+TID+TIME+PERIOD/; s/ cpu=1//' >perf.data
	exits 1 compare -s cpu perf.data perf.data
	has err 'Record with --sample-cpu'
}

# Each sleep reaches over several of diff's slices of time.
test_longer_waits_are_no_drift() {
	make_world
	cat >sleeps.script <<-'END'
		event name=cpu-clock type=1 config=0 fields=USUAL+CALLCHAIN as=clock
		event name=offcpu-time type=1 config=10 fields=USUAL+CALLCHAIN+WEIGHT_STRUCT as=waits
		set pid=100
		comm name=app
		mmap2 start=APP build_id=app_id path=/opt/app
		let step=0
		repeat times=40
			repeat times=5
				let now=now+3ms
				sample event=clock period=1ms chain=U,eval
				sample event=clock period=1ms chain=U,parse
				sample event=clock period=1ms chain=U,emit
			end
			let now=now+sleep
			sample event=waits period=sleep weight=1+SLEEP chain=U,main
		end
	END
	./scripted "$VIEWS/world.script" sleeps.script sleep=10000000 >a.data
	./scripted "$VIEWS/world.script" sleeps.script sleep=80000000 >b.data
	compare -q --wall --json a.data b.data >diff.json
	holds diff.json '.total.drift == 0 and [.rows[] | select(.significant).sym] == ["main"]'
}
