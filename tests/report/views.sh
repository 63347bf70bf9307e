# shellcheck shell=bash
# Every view of recordings that are written from scripts, held to the byte. views/commands explains
# the transcripts, and tests/programs/scripted/script.h the scripts.

# shellcheck source=tests/report/views/commands
. "$SOURCE/tests/report/views/commands"

test_the_table_has_each_key_and_column() {
	follows table
}

test_selections_keep_what_they_name() {
	follows selections
}

test_filters_take_the_names_of_code() {
	follows names
}

test_call_graphs_have_each_style_and_order() {
	follows graphs
}

test_script_prints_each_field() {
	follows script
}

test_script_shows_each_kind_of_record() {
	follows side_band
}

test_running_and_waiting_are_one_profile_in_each_view() {
	follows wall
}

test_each_view_shows_the_ledger() {
	follows ledger
}

test_folded_stacks_and_the_page_hold_every_stack() {
	follows exports
}

test_a_return_address_is_of_its_call() {
	follows returns
}

test_the_page_weighs_periods() {
	follows page_weights
}

test_pprof_finds_every_stack_and_value() {
	needs go
	follows pprof
}

test_tasks_keep_their_own_names_and_maps() {
	follows tasks
}

test_a_thread_is_named_as_of_its_last_sample() {
	follows thread_names
}

test_a_later_map_takes_only_what_it_covers() {
	follows maps
}

test_an_address_belongs_to_the_innermost_symbol() {
	follows nested
}

test_kernel_symbols_come_and_go() {
	follows ksymbols
}

test_deferred_chains_join_their_samples() {
	follows deferred
}

test_groups_weigh_what_each_counter_gained() {
	follows groups
}

test_rounds_are_put_in_time_order() {
	follows rounds
}

test_past_the_ordering_limit_no_sample_is_dropped() {
	follows ordering_limit
}

test_several_inputs_add_up() {
	follows several
}

test_a_folder_lies_on_one_timeline_by_the_wall_clock() {
	follows moment
}

test_stack_dumps_unwind_through_inlined_functions() {
	needs_x86
	follows unwound
}

test_what_weighs_alike_is_in_an_order_that_time_has_no_part_in() {
	local view
	make_world
	scripted ties turn=0 >forward.data
	scripted ties turn=0x200 >backward.data
	for view in '' --no-children '--no-children -g fractal,0,caller' '--no-children -g folded' \
		'--no-children -g none --sort srcline' --json --folded; do
		# shellcheck disable=SC2086
		report -q -i forward.data $view >forward
		# shellcheck disable=SC2086
		report -q -i backward.data $view >backward
		same_files forward backward
	done
}

test_each_of_thousands_of_events_keeps_its_samples() {
	make_world
	scripted many_events count=2000 >perf.data
	report -q --json --sort comm >table.json
	holds table.json '.events | length == 2000 and all(.samples == 2 and .period == 4) and .[1999].name == "event2000"'
}

test_exports_grow_no_faster_than_the_events() {
	needs go
	local count
	make_world
	for count in 2000 16000; do
		scripted many_events count=$count >perf.data
		page_data >page.json
		holds page.json ".events | length == $count and all(.samples == 2 and .unnarrowed_weight == 4 and .cells > 0)"
		jq '.numbers | length' page.json >>page_sizes
		report -q --pprof profile.pb.gz
		zcat profile.pb.gz | wc -c >>sizes
	done
	(($(tail -n 1 sizes) < 10 * $(head -n 1 sizes))) || fail "8 times the events, and the sizes are $(cat sizes)"
	(($(tail -n 1 page_sizes) < 10 * $(head -n 1 page_sizes))) || fail "the pages have $(cat page_sizes) bytes of numbers"
	same "$(jq '.events |= .[-1:] | .tables |= .[-1:]' page.json | jq -r -f "$VIEWS/page_stacks.jq" | awk '/^ / { sum += $NF } END { print sum }')" 4
	go tool pprof -symbolize=none -sample_index=period -tagfocus 'event=^event15999$' -top profile.pb.gz >out 2>err
	has out 'accounting for 4, '
}

test_the_note_on_many_chains_is_close_to_the_summarys_count() {
	make_world
	scripted busy rounds=90 >perf.data
	report --summary --json >summary.json
	report --folded >out 2>err
	near "$(sed -n 's/.*about \([0-9]*\)% of stacks stop in code without.*/\1/p' err)" \
		"$(jq '.stacks | 100 * .no_frame_pointer / .samples' summary.json)" 10
}

test_a_module_listed_at_zero_gets_no_samples() {
	make_world
	scripted hidden_modules >perf.data
	same "$(script -q -F ip,dso | awk '{ print $2 }' | uniq -c | xargs)" '2 ([kernel.kallsyms])'
}

test_folded_stacks_say_when_periods_would_tell_another_story() {
	make_world
	scripted stacks >perf.data
	report --folded >out 2>err
	has out '^app;_start;main;eval 2$'
	has err "'eval' has 26.7% of the samples and 66.7% of the period.*--weight period"
	report --folded --weight period >out 2>err
	has out '^app;_start;main;eval 4400$'
	lacks err 'weight period'
	report --folded --weight samples >out 2>err
	has out '^app;_start;main;eval 2$'
	lacks err 'weight period'
	scripted even >perf.data
	report --folded >out 2>err
	lacks err 'weight period'
	exits 2 report --weight period
	exits 2 report --folded --weight time
}

test_pprof_has_lines() {
	needs go
	make_world
	scripted stacks >perf.data
	report -q --pprof profile.pb.gz
	mkdir -p sources/app && seq -f 'line %g' 50 >sources/app/eval.c
	go tool pprof -symbolize=none -trim_path /src -source_path sources -list '^eval$' profile.pb.gz >out 2>err
	has out '^ +4800 +4800 +30:line 30$'
	has out '^ +1300 +1590 +31:line 31$'
}

test_exports_name_nothing_that_was_not_selected() {
	make_world
	scripted stacks >perf.data
	report -q --pprof all.pb.gz && report -q --pprof some.pb.gz --comms worker
	zcat all.pb.gz | tr -c '[:print:]' '\n' >all
	zcat some.pb.gz | tr -c '[:print:]' '\n' >some
	has all kernel.kallsyms
	has all parse
	has some checksum
	lacks some 'kernel|parse|sys_read'
	report -q --pprof some.pb.gz --symbols checksum
	zcat some.pb.gz | tr -c '[:print:]' '\n' >some
	lacks some 'kernel|parse|sys_read'
	page_data --symbols checksum >some
	has some checksum
	lacks some 'parse|sys_read'
}

test_another_build_under_symfs_is_called_that() {
	make_world
	scripted stacks >perf.data
	link_binary binaries.s /opt/app 77 --defsym app=1
	report >out 2>err
	has err '/opt/app: the file has changed'
}

test_a_live_pipe_finds_what_a_jit_has_just_named() {
	make_world
	scripted live_jit --pipe count=1 >first.data
	scripted live_jit --pipe count=2 >both.data
	mkfifo live
	script -q -F ip,sym -i live >out &
	exec 3>live
	cat first.data >&3
	wait_for grep -q interpret out
	echo '7e0000000800 10 just compiled' >>root/tmp/perf-5000000.map
	tail -c +$(($(wc -c <first.data) + 1)) both.data >&3
	exec 3>&-
	wait $!
	has out 'just compiled'
}

test_the_table_takes_any_layout_and_lens() {
	follows layouts
}
