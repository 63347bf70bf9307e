# shellcheck shell=bash disable=SC2317

ROWS=$SOURCE/contrib/fleet-rows.sh
ODD_HOST="b'\"\\ \$(touch pwned)"
ODD_COMM=$'\'"\\\t\n\xff`>pwned`'
ODD_SYMBOL=$'"sym": \'\\"), {"ip": \t\n\xff;--'
ODD_FILE=$'-$(touch pwned) \'"\\\t\n\xff*'

# on_host NAME COMMAND...: the name is that of a new namespace.
on_host() {
	unshare -u sh -c 'printf %s "$0" >/proc/sys/kernel/hostname && exec "$@"' "$@"
}

# record_a_fleet COMMAND: into files/, with that for --on-output. The host alpha has two snapshots
# that overlap, with waits, filtered and lost samples. The other host has odd names for everything.
# The kernel is left out, as each command would take long to read its symbols.
record_a_fleet() {
	needs_bpf
	needs objcopy
	mkdir files
	cat >alpha.sh <<-'END'
		overflow() {
			kill -STOP $PPID
			until grep -q '^State:.T' /proc/$PPID/status; do :; done
			perfsift test -w faults 1000
			kill -CONT $PPID
			sleep 0.01
		}
		overflow
		kill -USR2 $PPID
		until ls files/alpha.[0-9]* >/dev/null 2>&1; do sleep 0.02; done
		overflow
	END
	on_host alpha perfsift record -q -N -g --user-callchains --off-cpu -e page-faults:u -c 1 --filter 'addr & 0x1000' -m 4 \
		--keep-last 1h -o files/alpha --on-output "$1" -- sh alpha.sh
	build spin
	objcopy --redefine-sym "spin=$ODD_SYMBOL" spin "$ODD_COMM"
	on_host "$ODD_HOST" perfsift record -q -N -g --user-callchains --off-cpu -e cpu-clock:u -o "files/$ODD_FILE" --on-output "$1" -- \
		sh -c '"$0" 400; sleep 0.01' "./$ODD_COMM"
}

as_json() {
	jq -nc '$ARGS.positional' --args -- "$@"
}

# The rest use `ask SQL`, which prints an object for each row.

# agrees SQL: with the arrays in the file `wanted`, in any order.
agrees() {
	ask "$1" | jq -c '[.[]]' | sort >got
	sort -o wanted wanted
	same_files got wanted
}

# The window is long, so alpha's last snapshot holds the whole run.
loss_is_as_reported() {
	local totals='[$host] + (.events | [map(.samples), map(.filtered), map(.lost)] | map(add))'
	{
		perfsift report -q --json files/alpha | jq -c --arg host alpha "$totals"
		perfsift report -q --json "files/$ODD_FILE" | jq -c --arg host "$ODD_HOST" "$totals"
	} >wanted
	agrees 'SELECT * FROM perfsift_loss'
	# There was something to leave out.
	ledger '.events | map(.samples), map(.filtered), map(.lost) | add > 0' files/alpha.[0-9]*
}

functions_are_as_reported() {
	perfsift report -q --json --no-children -g none --sort sym files | jq -c '
		[.events[] | select(.name | startswith("offcpu-") | not) | .name as $event | .entries[] |
			{$event, sym: (.sym // "0x" | sub("^0x.*"; "[unknown]")), samples, period}] |
		group_by([.event, .sym])[] | [.[0].event, .[0].sym, (map(.samples), map(.period) | add)]' >wanted
	agrees 'SELECT event, sym, samples, total_period FROM perfsift_hottest'
}

# Folded stacks spell the odd symbol in their own way, so it counts only by state.
waits_are_as_reported() {
	perfsift report -q --folded -e offcpu-time --weight period files | jq -Rnc '
		[inputs | select(contains("\"sym\"") | not) | capture("^[^;]*;?(?<frames>.*) (?<ns>[0-9]+)$")] |
		group_by(.frames)[] | [.[0].frames, (map(.ns | tonumber) | add)]' >wanted
	agrees "SELECT frames, sum(ns) AS total FROM perfsift_waiting WHERE frames NOT LIKE '%;--%' GROUP BY frames"
	perfsift script -q --json -i files | jq -sc 'map(select(.event == "offcpu-time")) |
		group_by(.state)[] | [.[0].state, (map(.period) | add)]' >wanted
	has wanted '^\["sleep'
	agrees "SELECT state, sum(ns) AS total FROM perfsift_waiting GROUP BY state"
}

odd_names_stay_text() {
	as_json "$ODD_HOST" "files/$ODD_FILE" "$ODD_COMM" "$ODD_SYMBOL" "$PWD/$ODD_COMM" >wanted
	agrees "SELECT DISTINCT host, file, comm, sym, dso FROM perfsift_records
		WHERE event = 'cpu-clock:u' AND sym LIKE '%;--' AND stack[-1] = sym"
	[ ! -e pwned ] || fail 'a name was run'
}

answers_as_report_does() {
	loss_is_as_reported
	functions_are_as_reported
	waits_are_as_reported
	odd_names_stay_text
}

test_duckdb_counts_each_sample_of_a_fleet_once() {
	needs duckdb
	# Its sums have 128 bits, and so it quotes them.
	ask() { duckdb -readonly -jsonlines fleet.db -c "$1" | sed -E 's/:"([0-9]+)"/:\1/g'; }
	record_a_fleet '"$SOURCE/contrib/fleet-rows.sh" --into rows'
	"$ROWS" --into rows files/alpha
	same "$(find rows -type f | wc -l)" 3
	"$ROWS" files/alpha >rows/again.jsonl
	(cd rows && duckdb -bail -csv ../fleet.db <"$SOURCE/contrib/fleet.sql") >out
	has out '^alpha,[0-9]+,'
	answers_as_report_does
}

clickhouse() {
	clickhouse-client --host 127.0.0.1 --port "$PORT" "$@"
}

# The kernel picks the port.
find_port() {
	PORT=$(ss -Hltnp | awk -v owner="pid=$SERVER," 'index($0, owner) { sub(/.*:/, "", $4); print $4 }')
	[ -n "$PORT" ]
}

start_clickhouse() {
	mkdir server
	cat >server/config.xml <<-END
		<yandex>
			<logger><level>warning</level><console>1</console></logger>
			<listen_host>127.0.0.1</listen_host>
			<tcp_port>0</tcp_port>
			<path>$PWD/server/</path>
			<mark_cache_size>16777216</mark_cache_size>
			<users_config>config.xml</users_config>
			<profiles><default/></profiles>
			<quotas><default/></quotas>
			<users><default>
				<password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
			</default></users>
		</yandex>
	END
	start clickhouse-server --config-file="$PWD/server/config.xml"
	SERVER=$!
	wait_for find_port
	export PORT
}

test_clickhouse_counts_each_sample_of_a_fleet_once() {
	PATH=$PATH:/usr/sbin
	needs clickhouse-server clickhouse-client ss
	needs_bpf
	ask() { clickhouse --output_format_json_quote_64bit_integers=0 --query "$1 FORMAT JSONEachRow"; }
	start_clickhouse
	clickhouse --multiquery <"$SOURCE/contrib/fleet-clickhouse.sql"
	# Or a merge might hide a query that counts twice.
	clickhouse --query 'SYSTEM STOP MERGES'
	record_a_fleet '"$SOURCE/contrib/fleet-rows.sh" --clickhouse --host 127.0.0.1 --port "$PORT"'
	"$ROWS" --clickhouse --host 127.0.0.1 --port "$PORT" files/alpha
	clickhouse --multiquery <"$SOURCE/contrib/fleet-clickhouse.sql" >out
	has out $'^alpha\t[0-9]+\t'
	answers_as_report_does
	if "$ROWS" --clickhouse --host 127.0.0.1 --port "$PORT" --database system "$SOURCE/tests/recordings/wrapped.data" 2>err; then
		fail 'it hid that the table is missing'
	fi
	has err perfsift_rows
	kill -9 "$SERVER"
}

test_rows_have_the_wall_clock_to_the_microsecond() {
	local recording=$SOURCE/tests/recordings/wrapped.data ours theirs
	"$ROWS" "$recording" | sed -n '/"type":"sample"/s/.*"wall_ns":\([0-9]*\).*/\1/p' >ours
	perfsift script -q --json -F +tod -i "$recording" | jq -r .tod | date -f - +%s%N >theirs
	has ours '^[0-9]{19}$'
	while read -r ours theirs; do
		((theirs - ours >= 0 && theirs - ours < 1000)) || fail "$ours is not $theirs"
	done < <(paste ours theirs)
}

test_what_is_no_recording_gives_an_error_and_no_rows() {
	exits 2 "$ROWS"
	has err '^usage'
	exits 2 "$ROWS" --into rows
	exits 1 "$ROWS" --into rows missing
	has err "'missing' is not a file"
	echo 'This is some text, and no recording.' >text
	exits 1 "$ROWS" --into rows text
	has err '^perfsift: text: '
	[ ! -e rows ] || fail 'it wrote rows'
}
