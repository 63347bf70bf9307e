#!/bin/bash
# Turns a finished recording into rows, one JSON object a line. It is fit for record --on-output.
# docs/fleet.md has the columns.
set -euo pipefail
export LC_ALL=C

usage() {
	cat >&2 <<-'END'
		usage: fleet-rows.sh RECORDING                                   print the rows
		       fleet-rows.sh --into FOLDER RECORDING                     add a file, for fleet.sql
		       fleet-rows.sh --clickhouse [CLIENT_OPTION...] RECORDING   insert them, for fleet-clickhouse.sql
	END
	exit 2
}

die() {
	printf 'fleet-rows.sh: %s\n' "$1" >&2
	exit 1
}

# Values are passed on as perfsift spelled them: no name is ever decoded, and no count is rounded
# to a double. A quote within a JSON string has a backslash, so "KEY": is always a key.
# shellcheck disable=SC2016
TO_ROWS='
function value(text, key, otherwise,    at) {
	if (!(at = index(text, "\"" key "\": ")))
		return otherwise
	text = substr(text, at + length(key) + 4)
	match(text, /^("([^"\\]|\\.)*"|[-0-9]+)/)
	return RSTART ? substr(text, 1, RLENGTH) : otherwise
}

function quoted(text,    result, i, letter) {
	for (i = 1; i <= length(text); i++) {
		letter = substr(text, i, 1)
		result = result (letter == "\"" || letter == "\\" ? "\\" : "") letter
	}
	return "\"" result "\""
}

# A double holds the seconds, or the nanoseconds, but not both.
function on_wall(time,    digits, s, ns) {
	digits = length(time)
	s = (digits > 9 ? substr(time, 1, digits - 9) : 0) + wall[1] - own[1]
	ns = (digits > 9 ? substr(time, digits - 8) : time) + wall[2] * 1000 - own[2]
	for (; ns < 0; ns += 1e9) s--
	for (; ns >= 1e9; ns -= 1e9) s++
	return sprintf("%.0f%09d", s, ns)
}

# Code without a name goes by its binary, as in report --folded.
function name_of(frame,    name) {
	if ((name = value(frame, "sym", "")) != "")
		return name
	name = value(frame, "dso", UNKNOWN)
	name = substr(name, 2, length(name) - 2)
	sub(/.*\//, "", name)
	return name ~ /^\[/ ? "\"" name "\"" : "\"[" name "]\""
}

# A sample without a call chain is its own one frame.
function stack_of(sample, chain,    frames, i, result) {
	for (i = split(chain, frames, /[{]"ip": /); i > 1; i--)
		result = result name_of(frames[i]) (i > 2 ? "," : "")
	return "[" (result != "" ? result : name_of(sample)) "]"
}

function add_up(text, key,    parts, i, sum) {
	for (i = split(text, parts, "\"" key "\": "); i > 1; i--)
		sum += parts[i]
	return sum + 0
}

BEGIN {
	UNKNOWN = "\"[unknown]\""
	host = quoted(ENVIRON["HOST"])
	file = value(ENVIRON["SUMMARY"], "input")
	split(ENVIRON["WALL"], wall, ".")
	split(ENVIRON["OWN"], own, ".")
	run = wall[1] wall[2] "000"
}

{
	at = index($0, "\"callchain\": ")
	head = at ? substr($0, 1, at) : $0
	type = value(head, "type")
	if (type !~ /^"(sample|filtered|lost)"$/)
		next
	event = value(head, "event", "\"\"")
	if (type == "\"lost\"" && event ~ /^"dummy[":]/)
		type = "\"lost_side_band\""
	time = value(head, "time", own[1] own[2])
	count = value(head, "count", 1)
	total[type] += count

	# This tells a row from all others of its run, in whichever snapshot it is. It has no names
	# of code, as those may be better on a second try. Rows that are alike in it are numbered.
	key = sprintf("\"type\":%s,\"event\":%s,\"wall_ns\":%s,\"cpu\":%s,\"tid\":%s,\"state\":%s,\"period\":%s,\"count\":%s",
		type, event, on_wall(time), value(head, "cpu", -1), value(head, "tid", -1),
		value(head, "state", "\"\""), value(head, "period", 0), count)
	if (type != "\"sample\"") {
		nth = drops[key]++
	} else {
		if (time != moment) split("", samples)
		moment = time
		nth = samples[key]++
	}
	unknown = type == "\"sample\"" ? UNKNOWN : "\"\""
	print "{\"host\":" host ",\"file\":" file ",\"run\":" run "," key ",\"nth\":" nth \
		",\"comm\":" value(head, "comm", "\"\"") ",\"pid\":" value(head, "pid", -1) \
		",\"sym\":" value(head, "sym", unknown) ",\"dso\":" value(head, "dso", unknown) \
		",\"stack\":" (type == "\"sample\"" ? stack_of(head, at ? substr($0, at) : "") : "[]") "}"
}

# A file of perf may state a loss only in its totals.
END {
	lost = add_up(ENVIRON["SUMMARY"], "lost") + add_up(ENVIRON["SUMMARY"], "lost_unattributed")
	if (lost != total["\"lost\""])
		printf "fleet-rows.sh: %s: the ledger has %.0f lost samples, but the rows have %.0f\n",
			file, lost, total["\"lost\""] >"/dev/stderr"
}'

print_rows() {
	perfsift script -q --json --show-lost-events --show-filtered-events --jobs 1 -i "$recording" |
		HOST=$host WALL=$wall OWN=$own SUMMARY=$summary awk "$TO_ROWS"
}

case $#:${1:-} in
0:* | 1:--into | 1:--clickhouse | 1:--help | 1:-h) usage ;;
1:*) destination=stdout ;;
3:--into) destination=folder folder=$2 ;;
*:--clickhouse) destination=clickhouse client_options=("${@:2:$#-2}") ;;
*) usage ;;
esac
recording=${!#}
[[ $recording != -* ]] || recording=./$recording
[ -f "$recording" ] || die "${recording@Q} is not a file"

summary=$(perfsift report -q --summary --no-names --json -i "$recording")
header=$(perfsift script --header-only -i "$recording")
[[ $header =~ $'\n# hostname : '([^$'\n']+) ]] || die "${recording@Q} doesn't name its host"
host=${BASH_REMATCH[1]}
[[ $header =~ $'\n# reference time: '[^=]*=\ ([0-9.]+)\ \(TOD\)\ =\ ([0-9.]+) ]] ||
	die "${recording@Q} doesn't hold the wall clock. With perf, record with -k mono"
wall=${BASH_REMATCH[1]} own=${BASH_REMATCH[2]}

case $destination in
stdout)
	print_rows
	;;
folder)
	# The file gets its name once it is whole, and from its content, so hosts can share a folder.
	[[ $folder != -* ]] || folder=./$folder
	mkdir -p "$folder"
	rows=$(mktemp "$folder/.rows.XXXXXX")
	trap 'rm -f "$rows"' EXIT
	print_rows >"$rows"
	sum=$(sha256sum <"$rows")
	chmod '=rw' "$rows"
	[ ! -s "$rows" ] || mv "$rows" "$folder/${sum:0:32}.jsonl"
	;;
clickhouse)
	rows=$(mktemp)
	trap 'rm -f "$rows"' EXIT
	print_rows >"$rows"
	[ ! -s "$rows" ] ||
		clickhouse-client "${client_options[@]}" --query 'INSERT INTO perfsift_rows FORMAT JSONEachRow' <"$rows"
	;;
esac
