# shellcheck shell=bash

test_the_demo_filters_and_loses_for_root_and_for_others() {
	needs_events
	sh "$SOURCE/contrib/demo.sh" bin/perfsift >out 2>err
	has out 'cpu-clock.* noploop'
	has out 'all are accounted for'
	has out '^Warning'
	needs_users
	cp "$SOURCE/contrib/demo.sh" .
	as_user 60001 sh demo.sh bin/perfsift >out 2>err
	has out 'all are accounted for'
}

test_the_gate_fails_on_loss_and_not_on_filtering() {
	exits 0 "$SOURCE/contrib/loss-gate.sh" 0 "$SOURCE/tests/recordings/compressed-pipe.data"
	exits 1 "$SOURCE/contrib/loss-gate.sh" 10 "$SOURCE"/tests/recordings/{wrapped,compressed-pipe}.data
}

test_duckdb_adds_up_a_fleet() {
	needs duckdb
	local machine
	for machine in wrapped bare; do
		perfsift script -q --json --show-lost-events --show-filtered-events -i "$SOURCE/tests/recordings/$machine.data" >$machine.jsonl
	done
	duckdb -csv <"$SOURCE/contrib/fleet.sql" >out
	for machine in wrapped bare; do
		has out "^$machine,$(jq -r '.events | [map(.samples), map(.filtered), map(.lost) | add] | @csv' "$SOURCE/tests/recordings/$machine.json")"
	done
	has out '^page-faults:u,.*,2'
}

# What is typed, and a word that must be offered.
CASES=('perfsift rec|record' 'perfsift record --filter-e|--filter-engine' 'perfsift stat -e cs,page-f|page-faults'
	'perfsift record --filter phys|phys_addr')

test_bash_completes() {
	local case
	# shellcheck source=contrib/completion/perfsift.bash
	. "$SOURCE/contrib/completion/perfsift.bash"
	for case in "${CASES[@]}"; do
		COMP_LINE=${case%|*} COMP_POINT=${#COMP_LINE}
		read -ra COMP_WORDS <<<"$COMP_LINE"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_perfsift perfsift "${COMP_WORDS[-1]}"
		[[ ${COMPREPLY[*]} == *"${case#*|}" ]] || fail "$case: ${COMPREPLY[*]}"
	done
}

test_fish_completes() {
	needs fish
	local case
	for case in "${CASES[@]}"; do
		fish -N -c "source '$SOURCE/contrib/completion/perfsift.fish'; complete -C '${case%|*}'" >out
		has out "${case#*|}"
	done
}

test_zsh_completes() {
	needs zsh
	local case
	cp "$SOURCE/contrib/completion/perfsift.zsh" _perfsift
	for case in "${CASES[@]}"; do
		timeout 20 zsh -fc 'zmodload zsh/zpty; zpty z zsh -fi
			zpty -w z "fpath=(\$PWD \$fpath); autoload compinit; compinit -u -D; echo rea\"\"dy"; zpty -r z line "*ready*"
			zpty -wn z "$1"$'\''\t'\''; zpty -r z line "*${2: -5}*"' zsh "${case%|*}" "${case#*|}" || fail "$case"
	done
}
