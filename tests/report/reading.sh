# shellcheck shell=bash
# These need no kernel, so they also run under an emulator.

RECORDINGS=$SOURCE/tests/recordings

test_the_corpus_has_its_counts_from_a_path_and_from_stdin() {
	needs_corpus
	local file samples lost types seen=0
	while IFS=$'\t' read -r file samples lost types; do
		[ "$file" != file ] || continue
		ledger "([.events[].samples] | add) == $samples and ([.events[].lost] | add) + .lost_unattributed == $lost" "$CORPUS/$file"
		# shellcheck disable=SC2002 # a pipe is the point
		cat "$CORPUS/$file" | perfsift report --stats --json -i- >stats.json
		same "$file $(jq -r '[.records[] | select(.type != 81 and .type != 83) | "\(.type):\(.count)"] | join(" ")' stats.json)" "$file $types"
		exits 0 perfsift script -i "$CORPUS/$file"
		exits 0 perfsift report -i "$CORPUS/$file"
		seen=$((seen + 1))
	done <"$CORPUS/expected.tsv"
	((seen > 0))
}

test_the_corpus_survives_convert() {
	needs_corpus
	local file
	for file in "$CORPUS"/*data*; do
		[[ $file != */LICENSE* ]] || continue
		perfsift script -q --json -i "$file" >before
		perfsift convert -q -i "$file" -z -o- | perfsift convert -q -i- -o converted
		perfsift script -q --json -i converted >after
		cmp -s before after || fail "$file"
		cat after >>all
	done
	has all '"type": "sample"'
}

# Keys may be added. Those that were there stay, with their values, be they null or false.
KEEPS='def keeps($was): . as $now | type == ($was | type) and
	if type == "object" then all($was | keys[]; . as $key | $now | has($key) and (.[$key] | keeps($was[$key])))
	elif type == "array" then length == ($was | length) and all(keys[]; . as $i | $now[$i] | keeps($was[$i]))
	else . == $was end;'

# These files are as released versions wrote them. Never make them anew.
test_released_recordings_read_as_they_always_did() {
	local file
	for file in "$RECORDINGS"/*.data; do
		perfsift report --summary --json -i- <"$file" >now.json
		holds now.json "$KEEPS keeps($(cat "${file%.data}.json"))"
		perfsift script -q -i "$file" -G -F comm,tid,time,event,ip --show-filtered-events --show-lost-events >now.txt
		same_files now.txt "${file%.data}.txt"
	done
}

test_released_waits_keep_their_states_and_their_ledger() {
	perfsift report -q --summary --wall --no-names --json -i "$RECORDINGS/waits.data" >threads.json
	holds threads.json '[.threads[].wall_ns] | add == 770617081'
	perfsift report -q --wall --folded -i "$RECORDINGS/waits.data" >folded
	same "$(awk '/blocked: sleep/ { sum += $NF } END { print sum }' folded)" 373720254
}

test_the_closing_loss_of_the_first_format_has_no_time_or_cpu() {
	perfsift report --summary --json --interval 10 -i "$RECORDINGS/wrapped.data" >summary.json
	holds summary.json '.events[0] | .lost == 127 and .lost_undated == 127 and (.intervals | all(.lost == null and (.blind | not)))'
	perfsift report --summary --json --interval 10 -i "$RECORDINGS/coverage.data" >summary.json
	holds summary.json '.events[0] | .lost_undated == 0 and ([.losses[].lost] | add) == 115'
}

test_wrong_input_is_named() {
	: >empty
	mkdir folder
	echo 'just some words that go on for a while' >text
	perfsift script -q -i "$RECORDINGS/bare.data" >lines
	refuses 1 'empty' report -i empty
	refuses 1 'directory|folder' report -i folder
	refuses 1 'is text' report -i text
	refuses 1 'script' script -i lines
	refuses 1 'ELF' report -i "$PERFSIFT"
	refuses 1 'perf.data.*perfsift record' report
	needs script
	if script -qec 'perfsift report -i-' /dev/null >out; then fail 'read a terminal'; fi
	has out terminal
}

test_a_recording_compressed_as_a_whole_just_opens() {
	needs zstd gzip
	local tool file
	for file in wrapped compressed-pipe; do
		perfsift script -q -i "$RECORDINGS/$file.data" >plain
		for tool in zstd gzip; do
			$tool -c <"$RECORDINGS/$file.data" | tee packed | perfsift script -q -i- >piped
			perfsift script -q -i packed >opened
			same_files plain piped
			same_files plain opened
		done
	done
	{ head -c 2000 "$RECORDINGS/wrapped.data" && head -c 300M /dev/zero; } | zstd -qc >bomb
	refuses 1 'limit' report -i bomb
}

test_text_after_a_stream_costs_nothing() {
	{ cat "$RECORDINGS/compressed-pipe.data" && echo '[ perf record: Woken up 1 times to write data ]'; } >chatty
	ledger '.complete and .events[0].samples == 20' chatty
}

test_a_cut_file_gives_what_is_there_and_convert_repairs_it() {
	head -c 20001 "$RECORDINGS/wrapped.data" >perf.data
	refuses 3 'offset 20001' script -F event
	mv out before
	refuses 3 'now in' convert -o repaired
	exits 3 perfsift script -F event -i repaired
	same_files before out
}

test_convert_changes_the_form_and_not_the_ledger() {
	local options
	perfsift report --summary --json -i- <"$RECORDINGS/wrapped.data" >before
	cp "$RECORDINGS/wrapped.data" perf.data
	for options in -z --pipe '--filtered-record bare' '--attr-size 128' '--filtered-record misc-flag' ''; do
		# shellcheck disable=SC2086
		perfsift convert -q $options -o perf.data
		perfsift report --summary --json -i- <perf.data >after
		same_files before after
	done
	perfsift convert -q --filter 'addr & 0x2000' -o half
	local kept
	kept=$(perfsift script -q --filter 'addr & 0x2000' -F event | wc -l)
	ledger ".events[0] | .samples == $kept and $kept > 0 and .unaccounted == 0 and .clauses[3].text == \"addr & 0x2000\"" half
	cp perf.data untouched
	exits 1 perfsift convert --attr-size 64 -o perf.data
	cmp perf.data untouched
}

test_several_inputs_make_one_profile() {
	perfsift report -q --folded -i "$RECORDINGS/compressed-pipe.data" -i "$RECORDINGS/compressed-pipe.data" >out
	same "$(awk '{ sum += $NF } END { print sum }' out)" 40
}
