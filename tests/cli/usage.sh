# shellcheck shell=bash

test_a_mistyped_word_suggests_the_right_one() {
	refuses 2 "'record'" recrod
	refuses 2 'mean --summary' report --sumary
	refuses 2 'sym' report --sort sim
	refuses 2 'period' script -F perod
	refuses 2 'noploop' test -w nooploop
}

test_what_only_perf_has_is_named() {
	refuses 2 'command of perf.*--mem-mode' c2c
	refuses 2 'option of perf record.*record -b' record --aux-sample true
	refuses 2 'option of perf script.*--json' script -s x.py
}

test_a_new_option_takes_no_prefix_from_an_older_one() {
	refuses 2 '--timestamp takes' record --timest=x
	refuses 2 '--switch-output takes' record --switch-o=x true
	refuses 2 '--keep-last takes' record --kee x true
	refuses 2 '--buildid-cache takes' top --b=x
	refuses 2 '--hide-idle takes' report --hi=x
	refuses 2 '--before needs' diff --bef
	refuses 2 'could be --wall or --wakers' report --wa
}

test_a_bad_value_is_a_usage_error() {
	local line
	for line in 'record -c x true' 'record -F 0 true' 'record -z99 true' 'record --call-graph up true' 'record -o' \
		'report --percent-limit x' 'report -g sideways' 'stat -r -1 true' 'trace --summary-mode x true'; do
		# shellcheck disable=SC2086
		refuses 2 '^perfsift: ' $line
	done
}

test_an_option_of_the_table_is_not_dropped_in_silence() {
	cp "$SOURCE/tests/recordings/bare.data" perf.data
	exits 0 perfsift report --folded -g graph,srcline
	has err 'shape the table'
	refuses 2 'take no selection' report --tasks --pid 1
	refuses 2 'sort by state' report --wall --show-cpu-utilization
}

test_text_on_stdin_is_left_for_its_reader() {
	cp "$SOURCE/tests/recordings/bare.data" perf.data
	same "$(printf 'one\ntwo\n' | while read -r line; do perfsift report -q >out && echo "$line"; done | paste -sd' ')" 'one two'
	perfsift convert -i "$SOURCE/tests/recordings/compressed-pipe.data" -o- | perfsift report --summary --json >out
	holds out '.events[0].samples == 20'
}

test_output_that_cant_be_written_is_a_failure() {
	exits 1 sh -c 'perfsift script -q -i "$0" >/dev/full' "$SOURCE/tests/recordings/bare.data"
	has err 'No space left'
}

test_every_example_in_the_help_runs() {
	needs_bpf
	local command example ran=0
	for command in $(perfsift help --words); do
		perfsift record -q -g -e cpu-clock -- perfsift test -w noploop 0.1
		while read -r example; do
			exits 0 bash -o pipefail -c "$example"
			ran=$((ran + 1))
		done < <(perfsift "$command" --help | sed '1,/^Examples:/d; /^ *#/d')
	done
	((ran > 20))
}

# Blocks marked "sh" run here, in order. Those marked "sh build" are run by tests/machines/fresh.
test_every_command_in_the_manual_runs() {
	needs_bpf
	needs cc pkg-config
	local page ran=0
	ln -s bin/perfsift perfsift
	printf '#!/bin/sh\nexec "$@"\n' >bin/sudo && chmod +x bin/sudo
	for page in "$SOURCE/README.md" "$SOURCE"/docs/*.md; do
		sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page" >commands
		USER=nobody exits 0 bash -e -o pipefail commands
		ran=$((ran + $(wc -l <commands)))
	done
	((ran > 20))
}

test_every_command_in_the_guide_runs() {
	needs_bpf
	needs cc
	ln -s "$SOURCE/tests" tests
	sed -n 's/^\$ //p' "$SOURCE/docs/guide.md" >commands
	exits 0 bash -e commands
	has out 'pipeline.c:199 +sum = sum'
	has out '[0-9] +sleep +[0-9].* sleep (9[0-9]|100)%'
}

test_the_manual_has_every_filter_term_and_its_links_lead_somewhere() {
	local word page link links=0
	perfsift list --raw-dump filter >terms
	has terms period
	for word in $(<terms); do has "$SOURCE/docs/filters.md" "\`$word\`"; done
	for page in "$SOURCE/README.md" "$SOURCE"/docs/*.md; do
		while read -r link; do
			[ -e "$(dirname "$page")/$link" ] || fail "$page: $link"
			links=$((links + 1))
		done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
	done
	((links > 10))
}
