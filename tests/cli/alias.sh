# shellcheck shell=bash
# alias perf=perfsift

# A value that this flag of this command takes.
value_for() {
	case $1\ $2 in
	*' --input') echo perf.data ;;
	'record --output' | 'inject --output' | 'list --output' | 'stat --output' | 'trace --output') echo other ;;
	*' --event' | *' --pfm-events' | *' --switch-output-event') [ "$1" = trace ] && echo getsid || echo cs ;;
	'report --switch-o'* | 'script --switch-o'*) echo cpu-clock ;;
	*' --expr') echo getsid ;;
	'record --filter' | 'top --filter') echo 'period>0' ;;
	*' --filter') [ "$1" = probe ] && echo 'm*' || echo 'common_pid>0' ;;
	'report --call-graph') echo none ;;
	*' --call-graph') echo fp ;;
	'script --fields') echo +pid ;;
	*' --fields' | *' --sort') echo sym ;;
	*' --cpu' | *' --uid' | *' --socket-filter' | *' --group-sort-idx' | *' --prefix-strip' | *' --min-stack') echo 0 ;;
	*' --pid' | *' --tid' | *' --filter-pids') echo $$ ;;
	*' --cgroup' | *' --for-each-cgroup' | *' --symfs' | *' --prefix') echo / ;;
	*' --clockid') echo mono ;;
	*' --max-size') echo 10M ;;
	*' --control') echo fifo:fifo ;;
	*' --synth' | *' --pf') echo all ;;
	*' --branch-filter') echo any ;;
	*' --setup-filter') echo status ;;
	*' --kallsyms') echo /proc/kallsyms ;;
	*' --vmlinux') echo /dev/null ;;
	*' --disassembler-style') echo intel ;;
	*' --percent-type') echo global-hits ;;
	*' --percentage') echo relative ;;
	*' --stdio-color') echo never ;;
	*' --time') echo 0%-100% ;;
	*' --time-quantum') echo 10ms ;;
	*' --compute') echo ratio ;;
	'annotate --symbol' | *' --symbols' | *' --add' | *' --definition' | *' --funcs') echo leaf ;;
	*' --dsos' | *' --comms' | *' --exec') echo nest ;;
	*' --known-build-ids') echo '00 /none' ;;
	*' --pre' | *' --post') echo true ;;
	*' --unit') echo software ;;
	*' --bpf-attr-map') echo /sys/fs/bpf/map ;;
	*' --log-fd') echo 2 ;;
	*' --timeout' | *' --interval-print' | *' --mmap-pages' | *' --count' | *' --freq') echo 100000 | cut -c -$((${#2} == 12 ? 3 : 4)) ;;
	*) echo 1 ;;
	esac
}

# The words before the flag, with which the command has all else that it needs.
words_for() {
	case $1\ $2 in
	'record --exclude-perf' | 'stat --filter' | 'trace --filter') echo '-e sched:sched_switch' ;;
	'record --switch-max-files') echo --switch-output ;;
	'stat --no-aggr' | 'stat --per-'* | 'trace --filter-pids') echo -a ;;
	'stat --interval-count') echo '-I 100' ;;
	'stat --table') echo '-r 2' ;;
	'inject --known-build-ids') echo '-b -o other' ;;
	inject*) echo '-o other' ;;
	top*) echo '--stdio --timeout 1 -g' ;;
	annotate*) echo '--skip-missing --prefix /' ;;
	'probe --list' | 'probe --del') ;;
	'probe --add' | 'probe --definition') echo '-n -x nest' ;;
	probe*) echo '-x nest -Fleaf' ;;
	esac
}

# Prints the letter or "-", the name, and whether it needs a value.
flags_of() {
	{ "$PERF" "$1" -h 2>&1 || true; } | sed -nE 's/^    (-(.), |    )(--[^ =[]+)( <)?.*/-\2 \3\4/p; s/^    -(.) .*/-\1 -\1/p'
}

# We read these letters otherwise, and have since the first release: see docs/coming-from-perf.md.
OWN_LETTERS=' script-d '
# These work only with what this test can't count on. Others have tests of their own.
BY_CIRCUMSTANCE='^(record|top) --branch-|^(record|top) --realtime|^stat --(topdown|cputype|bpf-prog|per-cache)|^report --branch-stack|^probe --del'

test_every_flag_of_the_peers_works_or_has_a_reason() {
	needs_peer
	needs_bpf
	local command letter name takes flag value operands status all=0 working=0
	build nest
	mkfifo fifo
	perfsift record -q -g -d --sample-cpu -e cpu-clock -F 200 taskset -c 0 ./nest
	cp perf.data perf.data.old
	for command in record report script stat trace top annotate diff list buildid-list evlist inject probe version; do
		while read -r letter name takes; do
			value=() operands=()
			[ -z "$takes" ] || value=("$(value_for $command "$name")")
			[[ $command != @(record|stat|trace) ]] || operands=(-- true)
			[[ "$command $name" != *' --input' || $command != trace ]] || operands=()
			[ $command != record ] || value+=(-o recorded)
			[ "$command $name" != 'list --output' ] && [ $command = list ] && operands=(sw)
			all=$((all + 1)) status=0
			# shellcheck disable=SC2046
			perfsift $command $(words_for $command "$name") "$name" "${value[@]}" "${operands[@]}" >out 2>err </dev/null || status=$?
			if ! grep -qE "option of perf $command that perfsift doesn't have: ...." err; then
				[[ $status = 0 || "$command $name" =~ $BY_CIRCUMSTANCE ]] || fail "$command $name: status $status: $(<err)"
				working=$((working + 1))
			fi
			[[ $letter != - && $OWN_LETTERS != *" $command$letter "* ]] || continue
			# A letter takes a value if the name does, and is refused if that is.
			for flag in "$letter" "$name"; do
				exits 2 perfsift $command "$flag" "${value[@]:0:${#takes}}" --no-such-option
				sed -E 's/^perfsift: -[^ ]+ is/is/' err >"parsed$flag"
			done
			[ "$command$letter" = trace-i ] || same_files "parsed$letter" "parsed$name"
		done < <(flags_of $command)
	done
	echo "$working of $all"
	((all > 400 && working * 100 >= all * 80))
}

test_each_command_of_the_peers_is_ours_or_names_another_way() {
	needs_peer
	local command commands=0
	for command in $("$PERF" --list-cmds); do
		commands=$((commands + 1))
		perfsift help "$command" >out 2>err || has err "command of perf that perfsift doesn't have\. .{10}"
	done
	((commands > 25))
}

test_perfconfig_gives_defaults_that_flags_override() {
	needs_events
	build nest
	printf '\xef\xbb\xbf[Report]\r\n\tchildren = no ; a comment\r\n\tsort_order = "sym"\r\n\tpercent-limit = 50\r\n' >.perfconfig
	printf '[call-graph]\n record-mode = dwarf\n dump-size = 4096\n print-type = folded\n order = caller\n' >>.perfconfig
	perfsift record -q -g -e cpu-clock:u ./nest
	perfsift evlist -v >out
	has out 'sample_stack_user: 4096'
	perfsift report -q >ours
	PERF_CONFIG=/dev/null perfsift report -q --no-children -s sym --percent-limit 50 -g folded,50,caller >flags
	same_files ours flags
	perfsift report --children -s dso >out
	has out '^# Children +Self +Shared Object *$'
	printf '[report]\nchildren = maybe\n' >.perfconfig
	exits 0 perfsift report
	has err "^perfsift: $PWD/.perfconfig: report.children is ignored: 'maybe' is neither"
	printf '[report]\nsort_order = socket\n' >.perfconfig
	exits 0 perfsift report --summary
	perfsift report -q -F overhead,comm >out
	same "$(xargs <out | cut -d' ' -f1-2)" '100.00% nest'
	printf '[report]\nsort_order = bogus\ngroup = false\n' >.perfconfig
	perfsift record -q -o group.data -e '{cpu-clock,page-faults}:u' ./nest
	exits 0 perfsift report --group -s comm group.data
	has err "report.sort_order is ignored: there is no sort key 'bogus'"
	has out '100.00% +100.00% +nest'
	needs_peer
	printf '[report]\nchildren = false\nsort_order = dso\n[call-graph]\nprint-type = flat\nthreshold = 101\n' >.perfconfig
	same "$(perfsift report | grep '% ' | grep -v '^#' | xargs)" "$("$PERF" report --stdio 2>err | grep '% ' | xargs)"
}

# From here on, perf is the link that `make install` makes.
use_the_link() {
	needs make
	make -s -C "$BUILD" install DESTDIR="$PWD/root" prefix=/usr libdir=/usr/lib >/dev/null
	PATH=$PWD/root/usr/libexec/perfsift:$PATH
	same "$(ls root/usr/libexec/perfsift)" perf
	perf --version >out
	has out '^perf version 6\.12.*perfsift'
}

# As FlameGraph's stackcollapse-perf reads the text: a line for the sample, and then one for each frame.
collapse() {
	awk '/^#/ { next } /^[^ \t]/ { stack = ""; comm = $1; next }
		/^[ \t]+[0-9a-f]+ .* \(.*\)$/ { sub(/\+0x[0-9a-f]+$/, "", $2); stack = ";" $2 stack; next }
		/^$/ && comm { count[comm stack]++; comm = "" } END { for (each in count) print each, count[each] }'
}

test_the_link_serves_pipelines_for_flame_graphs() {
	needs_events
	use_the_link
	build nest
	perf record -F 999 -g -- ./nest 2>err
	perf --no-pager script --header | collapse | grep ';main;outer;middle;leaf ' >ours
	perf report --folded -q | grep ';main;outer;middle;leaf ' >folded
	same "$(sed 's/.*;main;/main;/' ours)" "$(sed 's/.*;main;/main;/' folded)"
	perf record -F 999 -g -o - -- ./nest 2>err | perf inject -b | perf script -i - -F comm,pid,tid,time,event,ip,sym,dso | collapse >out
	has out ';main;outer;middle;leaf [0-9]+$'
}

test_the_link_serves_hotspot() {
	needs_root
	use_the_link
	build nest
	perf version --build-options >out
	has out 'zstd: \[ on  \]'
	perf record --help >out
	has out '--sample-cpu'
	has out '--switch-events'
	mkfifo control ack
	perf record -o hot.data --call-graph dwarf,8192 --aio -z --sample-cpu -m 16M --event cpu-clock --switch-events \
		--event sched:sched_switch -D -1 --control fifo:control,ack sh -c 'echo enable >control; read -r _ <ack; exec ./nest' 2>err
	mostly ';main;outer;middle;(helper;)?leaf' -i hot.data
	local parser
	parser=$(compgen -G '/usr/lib/*/libexec/hotspot-perfparser') || skip 'needs hotspot'
	# Debian's can't decompress.
	perf inject -i hot.data -o plain.data
	"$parser" --input plain.data --print-stats >out 2>err
	ledger true hot.data
	same "$(awk '/^samples:/ { print $2 }' out)" "$(jq '[.events[].samples] | add' summary.json)"
}
