# shellcheck shell=bash
# The page of --flamegraph in real browsers, and the SVG. page/journeys.cjs has what is done there.

# shellcheck source=tests/report/views/commands
. "$SOURCE/tests/report/views/commands"

# drive JOURNEY...: through page.html, in $BROWSER_NAME. They get `report --json` from ./bin/table.
drive() {
	needs node "${BROWSER_NAME:=chromium}"
	node -e 'require("puppeteer-core")' 2>/dev/null || skip 'needs puppeteer-core: set NODE_PATH'
	printf '#!/bin/sh\nexec perfsift report -q --json --symfs root --kallsyms kallsyms "$@"\n' >bin/table
	chmod +x bin/table
	BROWSER_NAME=$BROWSER_NAME node "$SOURCE/tests/report/page/drive.cjs" "$@" >out 2>&1 || fail "$(head -c 3000 out)"
}

scripted_page() {
	make_world
	printf '%s\n' '7e0000000200 80 Sorter<std::vector<int, std::allocator<int> > >::operator()' \
		'7e0000000300 80 OPERATOR_new' '7e0000000400 80 libworkshop' >>root/tmp/perf-5000000.map
	scripted page >perf.data
	report -q --flamegraph page.html "$@"
}

test_the_table_and_the_boxes_have_the_figures_of_report() {
	scripted_page
	drive figures neighbours names
}

test_a_stretch_and_threads_are_chosen_as_with_options() {
	scripted_page
	drive dragging threads
}

test_the_timeline_shows_what_was_filtered_and_lost() {
	scripted_page
	drive ledger
}

test_search_is_literal_and_steps_through_its_matches() {
	scripted_page
	drive searching
}

test_the_view_is_in_the_url() {
	scripted_page
	drive history
}

test_keys_always_work_and_the_graph_is_never_blank() {
	scripted_page
	drive keys scrolling
}

test_it_can_be_read_in_the_dark_and_on_a_phone() {
	scripted_page
	drive contrast phone
}

test_the_main_path_works_in_firefox() {
	scripted_page
	BROWSER_NAME=firefox-esr drive figures dragging searching history
}

test_a_page_of_a_part_says_so() {
	scripted_page --time 11,12 --tid 101 -S compress
	drive part
}

test_running_runnable_and_blocked_are_told_apart() {
	make_world
	waits flushes=1 >perf.data
	report -q --wall --flamegraph page.html
	drive wall
}

# As `changes`, with stacks: eval is called by main, and parse by emit.
stacked_changes() {
	edited 's/fields=USUAL/&+CALLCHAIN/; s/ip=eval/& chain=U,eval,main+8/; s/ip=parse/& chain=U,parse,emit+8/
		/chain/!s/sample ip=\(.*\)/& chain=U,\1/' "$@"
}

# coloured ARGUMENT...: the boxes of diff's changes.svg that aren't grey.
coloured() {
	compare -q --flamegraph changes.svg "$@"
	boxes_of changes.svg | awk '$1 != "#d4d4d4" { print $NF }' | sort | xargs
}

test_a_comparison_colours_only_what_is_more_than_noise() {
	make_builds
	stacked_changes >a.data
	stacked_changes evals=10 >b.data
	compare -q --json a.data b.data >alone.json
	compare -q --json --flamegraph page.html a.data b.data >diff.json
	same_files alone.json diff.json
	same "$(coloured a.data b.data)" 'all app-v1 eval main'
	drive comparison sameColours
	has changes.svg '<title>19.23→32.26%, 1000 samples: eval<'
	exits 1 compare -q --fail-above 5 --flamegraph gated.html a.data b.data
	same_files page.html gated.html
	refuses 2 'Leave out -s' diff --flamegraph page.html -s comm a.data b.data
	same "$(coloured -S eval,parse a.data b.data)" 'all app-v1 eval main'
	has changes.svg '<title>19.23→32.26%, 1000 samples: eval<'
}

test_time_that_moves_between_callers_or_grows_everywhere_is_coloured() {
	make_builds
	stacked_changes >a.data
	./scripted "$VIEWS/world.script" <(sed 's/eval,main+8/eval,walk+8/' edited.script) \
		rounds=100 evals=5 extras=1 extra=0x100 version=1 build=0xa1 >moved.data
	same "$(coloured a.data moved.data)" 'eval main tree::walk'
	compare -q --flamegraph page.html a.data moved.data
	drive sameColours
	mkdir old new
	local rounds
	for rounds in 100 101 102; do
		edited 's/^event .*/& on_exec=1/' rounds=$rounds >old/$rounds.data
		edited 's/^event .*/& on_exec=1/' rounds=$((2 * rounds)) >new/$rounds.data
	done
	same "$(coloured old/100.data new/100.data)" ''
	same "$(coloured old new)" '[libwork.so] all app-v1 checksum compress emit eval main parse'
	has changes.svg 'The total changed by \+100.0% .* which is more than noise'
	compare -q --flamegraph changes.svg a.data old/100.data
	has changes.svg 'Warning: the stacks differ: a.data has stacks by frame pointers, and old/100.data has no stacks'
}

test_two_stretches_of_a_recording_have_its_ledger_once() {
	scripted_page
	compare -q --before-time 0%-50% --after-time 50%-100% --flamegraph page.html
	unpack_page page.html >page.json
	holds page.json '.events[0].samples == 1650 and (.verdict_text | [scan("Warning")] | length == 1)'
}

test_it_has_the_notes_that_only_its_maker_would_see() {
	scripted_page
	rm root/opt/libwork.so
	report --flamegraph page.html 2>err
	has err 'no name in /opt/libwork.so'
	unpack_page page.html >page.json
	holds page.json '.notes | any(test("no name in /opt/libwork.so"))'
	report -q --flamegraph picture.svg
	has picture.svg '>Note: .*no name in /opt/libwork.so'
	waits flushes=1 >perf.data
	report -q --wall --filter 'state != poll' --flamegraph picture.svg
	has picture.svg '1000.000 ms of waiting were filtered'
}

test_an_export_overwrites_no_recording() {
	cp "$SOURCE/tests/recordings/wrapped.data" perf.data
	cp perf.data perf.data.old
	cp perf.data night
	refuses 2 "'night' is a recording" report --flamegraph night
	refuses 2 "'night' is a recording" report --pprof night
	refuses 2 "'night' is a recording" diff --flamegraph night perf.data
	refuses 2 "'perf.data' is a recording" report --flamegraph perf.data
	same_files night perf.data.old
	gzip night
	refuses 2 "'night.gz' is a recording" report --pprof night.gz night.gz
	# What an export wrote is written again, whatever its name.
	perfsift report -q --pprof again.data --flamegraph page.data
	perfsift report -q --pprof again.data --flamegraph page.data
	refuses 2 'not with an export' report --flamegraph page.html --max-lost 1
}

test_hot_lines_have_their_text_until_the_source_changes() {
	needs cc
	cp "$SOURCE/tests/programs/nest.c" .
	cc -g -O0 -o nest nest.c
	profile -g -- ./nest
	perfsift report -q --flamegraph page.html
	perfsift report -q --json --no-children -s sym,srcline >lines.json
	drive lines
	perfsift report -q --flamegraph page.html --no-source
	unpack_page page.html >page.json
	holds page.json '.tables[0].lines | any(.[0] == "nest.c") and all(.[2] == null)'
	sed -i '1i /* A new line. */' nest.c
	touch -d tomorrow nest.c
	perfsift report -q --flamegraph page.html
	unpack_page page.html >page.json
	holds page.json '.tables[0].lines | map(select(.[0] == "nest.c")) | length > 0 and all(.[2] == null)'
}

test_a_function_that_debug_info_calls_otherwise_has_its_callers() {
	needs cc objcopy
	build nest -O0
	objcopy --redefine-sym leaf=renamed nest
	profile --call-graph dwarf -- ./nest
	mostly ';leaf '
	perfsift report -q --flamegraph page.html
	unpack_page page.html | jq -r -f "$VIEWS/page_stacks.jq" >stacks
	has stacks ';outer;.*renamed [0-9]+$'
	lacks stacks leaf
}

test_names_stay_text() {
	synthesize names 3
	cp perf.data '<img src=x onerror=document.title=42>.data'
	perfsift report -q --flamegraph page.html ./*42*.data
	perfsift report -q --flamegraph picture.svg ./*42*.data
	drive hostile
}

test_recordings_with_nothing_to_show_say_so() {
	scripted_page --tid 999
	drive nothing
}

# The first colour of each box of an SVG, and then its tooltip.
boxes_of() {
	sed -n 's|^<g><title>\([^<]*\)</title><rect [^>]*fill="\([^"]*\)".*|\2 \1|p' "$1"
}

test_a_name_that_ends_in_svg_gives_a_picture() {
	scripted_page
	report -q --flamegraph picture.SVG
	report -q --json -s sym >table.json
	same "$(boxes_of picture.SVG | awk '$NF == "emit" { print $2 }')" \
		"$(jq -r '.events[0].entries[] | select(.sym == "emit").children' table.json | xargs printf '%.2f%%,')"
	has picture.SVG '>Warning: page-faults: 90007 samples were lost'
	lacks picture.SVG '<script|<html'
	report -q --flamegraph picture.svg -e page-faults --time 11,12
	has picture.svg '>Filter: addr &#38; 0x1000<'
	has picture.svg '>This is a part, made with --time 11,12<'
	same "$(boxes_of picture.svg | cut -d' ' -f2- | xargs)" '100.00%, 100 samples: all 100.00%, 100 samples: app 100.00%, 100 samples: main'
	refuses 1 "no event 'absent'" report --flamegraph picture.svg -e absent
	has picture.svg '</svg>'
}

test_a_steady_filter_is_level_and_still_adds_up() {
	scripted_page
	unpack_page page.html >page.json
	holds page.json '[.recordings[0].events[1].intervals[].filtered] | add == 4000 and (.[1:-1] | min >= 9 and max <= 11)'
	page_data --time 11,12 >page.json
	holds page.json '[.recordings[0].events[1].intervals[].filtered] | add >= 990 and add <= 1011'
}

test_the_timeline_reaches_over_a_long_wait_in_few_intervals() {
	make_world
	sed 's/^let step=0/& now=4000000s/; s/period=1s weight=1+POLL/period=3600000s weight=1+POLL/' "$VIEWS/waits.script" >long.script
	./scripted "$VIEWS/world.script" long.script flushes=1 >perf.data
	page_data --wall >page.json
	holds page.json '.axis | .slots <= 600 and .slots * .interval_ns >= 3600000e9'
}

test_perfs_totals_of_waits_have_no_time() {
	make_world
	sed 's/^loss_span.*/sample pid=100 period=5 time=0xffffffff00000000 chain=U,main/' "$VIEWS/page.script" >totals.script
	./scripted "$VIEWS/world.script" totals.script >perf.data
	page_data >page.json
	holds page.json '.axis | .interval_ns == 10e6 and .slots == 401'
}

test_a_stream_of_unknown_length_gives_the_page_that_its_file_does() {
	make_world
	sed 's/now+5ms/now+700ms/; /^loss_span/d' "$VIEWS/page.script" >slow.script
	./scripted --pipe "$VIEWS/world.script" slow.script >perf.data
	page_data | jq -c '.axis, .tables, .numbers' >of_file
	local jobs
	for jobs in 1 3; do
		page_data --jobs $jobs -i- < <(cat perf.data) | jq -c '.axis, .tables, .numbers' >of_stream
		same_files of_file of_stream
	done
	has of_file '"interval_ns":1280000000'
}
