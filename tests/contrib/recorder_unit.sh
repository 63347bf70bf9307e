# shellcheck shell=bash
# These do by hand what systemd does with the unit, with the scenario's folder for /var.

write_unit() {
	sed "s|@bindir@|$PWD/bin|" "$SOURCE/contrib/perfsift-recorder.service.in" >perfsift-recorder.service
}

setting() {
	sed -n "s|%S|$WORK/lib|g; s|%C|$WORK/cache|g; s|^$1=||p" "$WORK/perfsift-recorder.service"
}

# Splits at blanks and removes quotes, as systemd does.
words_of() {
	xargs -r printf '%s\n' <<<"$1"
}

# prepare [NAME=VALUE...]: as if they were in the EnvironmentFile.
prepare() {
	write_unit
	mapfile -t ENVIRONMENT < <(words_of "$(setting Environment)")
	ENVIRONMENT+=("$@")
	STATE=lib/$(setting StateDirectory)
	mkdir -p "$STATE" "cache/$(setting CacheDirectory)"
}

variable() {
	env "${ENVIRONMENT[@]}" printenv "$1"
}

# execute SETTING: in place of this shell, with the unit's environment, folder and capabilities.
execute() {
	local word command=() capabilities
	while IFS= read -r word; do
		# shellcheck disable=SC2016
		case $word in
		'${'*'}') command+=("$(variable "${word:2:-1}")") ;;
		'$'[A-Z]*) mapfile -t -O ${#command[@]} command < <(words_of "$(variable "${word:1}")") ;;
		*) command+=("${word//'$$'/$}") ;;
		esac
	done < <(words_of "$(setting "$1")")
	capabilities=$(setting CapabilityBoundingSet | sed 's/CAP_/+/g; y/ /,/')
	exec setpriv --no-new-privs --bounding-set "-all,${capabilities,,}" \
		env -C "$(setting WorkingDirectory)" "${ENVIRONMENT[@]}" "${command[@]}"
}

takes_reloads() {
	((0x$(sed -n 's/^SigBlk:\t//p' "/proc/$RECORDER/status") >> ($(kill -l USR2) - 1) & 1)) &&
		[ "/proc/$RECORDER/exe" -ef bin/perfsift ]
}

start_unit() {
	(execute ExecStartPre)
	start execute ExecStart
	RECORDER=$!
	ENVIRONMENT+=("MAINPID=$RECORDER")
	wait_for takes_reloads
}

recordings() {
	find "$STATE" -maxdepth 1 -type f -name 'perf.data.[0-9]*' | sort
}

has_more_than() {
	[[ $(recordings | tail -n 1) > $1 ]]
}

reload_unit() {
	local newest
	newest=$(recordings | tail -n 1)
	(execute ExecReload)
	wait_for has_more_than "$newest"
}

# With this KillMode, only the main process gets SIGTERM.
stop_unit() {
	same "$(setting KillMode)" mixed
	kill -TERM "$RECORDER"
}

needs_the_unit() {
	needs_events
	needs_root
	needs setpriv /bin/kill
}

test_systemd_finds_no_fault_in_the_unit() {
	needs systemd-analyze
	write_unit
	exits 0 systemd-analyze verify --man=no --recursive-errors=no "$PWD/perfsift-recorder.service"
	lacks err perfsift-recorder
}

test_a_reload_and_a_stop_each_write_a_whole_recording_with_names() {
	needs_the_unit
	prepare
	start_unit
	reload_unit
	cp bin/perfsift spinner
	as_user 60001 ./spinner test -w noploop 0.3
	reload_unit
	stop_unit
	wait "$RECORDER"
	rm spinner
	local files file
	mapfile -t files < <(recordings)
	same ${#files[@]} 3
	for file in "${files[@]}"; do ledger .complete "$file"; done
	for file in "${files[@]:1}"; do
		XDG_CACHE_HOME=$WORK/cache perfsift report -q --folded -c spinner "$file" >folded
		has folded '^spinner;.*noploop'
	done
	perfsift script --header-only -i "$file" >header
	has header 'sample_freq \} = 99, .*CALLCHAIN'
	[ -n "$(ls cache/perfsift/objects)" ] || fail 'the cache is empty'
	[ ! -e .cache ] || fail 'the cache is in the home'
}

test_a_stop_waits_for_on_output_and_the_files_of_all_runs_are_bounded() {
	needs_the_unit
	mkfifo release
	# shellcheck disable=SC2016
	printf '#!/bin/sh\ntouch %s/begun; read -r _ <%s/release; cp "$1" %s/delivered\n' "$PWD"{,,} >bin/deliver
	chmod +x bin/deliver
	prepare MAX_FILES=2 "OPTIONS=-N --on-output 'exec deliver'"
	touch "$STATE"/perf.data.202001010000000{1,2,3} "$STATE/perf.data.kept"
	mkdir "$STATE"/perf.data.202001010000000{1,2}.objects
	start_unit
	same "$(cd "$STATE" && echo *)" 'perf.data.2020010100000002 perf.data.2020010100000002.objects perf.data.2020010100000003 perf.data.kept'
	stop_unit
	wait_for test -e begun
	kill -0 "$RECORDER"
	echo >release
	wait "$RECORDER"
	same_files delivered "$(recordings | tail -n 1)"
	ledger .complete delivered
}
