# shellcheck shell=bash
# The browser, in a real terminal.

# shellcheck source=tests/report/views/commands
. "$SOURCE/tests/report/views/commands"
# shellcheck source=tests/support/terminal
. "$SOURCE/tests/support/terminal"

REPORT='perfsift report --symfs root --kallsyms kallsyms'

# browse SCRIPT [OPTION...]
browse() {
	needs tmux
	[ -x scripted ] || make_world
	scripted "$1" >perf.data
	open_terminal 80 24 "$REPORT ${*:2}"
	sees '^(OK|Warning):'
}

rows_of() {
	sed -nE 's/^[-+ ] *([0-9.]+%)/\1/p' "$1" | tr -s ' ' | sed 's/ $//; s/\[kernel\.kall[^ ]*/kernel/'
}

has_rows_of_the_text() {
	look
	rows_of screen | cmp -s - wanted
}

# shows_as_text OPTION...: the screen has the rows that the text has with these.
shows_as_text() {
	report --stdio -g none "$@" 2>/dev/null | awk '/^# Samples/ { tables++ } tables == 1' >text
	rows_of text >wanted
	[ -s wanted ]
	(wait_for has_rows_of_the_text) 2>/dev/null || fail "not as with '$*': $(rows_of screen | diff - wanted)"
}

sort_by() {
	press s Enter "$1" Enter
}

test_the_time_pane_has_a_folder_on_the_wall_clock() {
	needs tmux
	make_world
	mkdir night
	night night/1.data 0
	night night/2.data 8 up=5000000000
	open_terminal 80 24 "TZ=UTC $REPORT night"
	sees 'OK:'
	press T End
	sees '^2 samples \(--time 2026-12-29T03:00:09.900,03:00:10.050\)' '^10.05 s in all' '^[^ ]+ {30,}[^ ]+ *$'
	press Enter
	sees '^Only: time 03:00:09.900 to 03:00:10.050'
}

test_each_sort_and_event_has_the_rows_of_the_text_without_reading_again() {
	local keys
	browse browsing
	cp perf.data copy.data && : >perf.data && mv copy.data perf.data
	shows_as_text
	for keys in sym dso tid,sym cpu,comm; do
		sort_by "$keys"
		shows_as_text -s "$keys"
	done
	sort_by symoff
	shows_as_text -s symoff --no-children
	sort_by srcline
	shows_as_text -s srcline --no-children
	sort_by nonsense
	sees "there is no sort key 'nonsense'"
	sort_by sym
	press c n
	shows_as_text -s sym --no-children -n
	press Tab
	sees '^page-faults: 1 kept.* event 2 of 2' '100.00% +1 +\[\.\] emit'
	press q
	ends_with 0
}

test_a_pipe_and_the_options_of_text_keep_the_text() {
	local line
	browse browsing
	report --stdio >wanted 2>/dev/null
	for line in "$REPORT --stdio" "$REPORT | cat" "$REPORT -i- < <(cat perf.data)" "TERM=dumb $REPORT" \
		"$REPORT --no-pager" "$REPORT --tui | cat" "$REPORT </dev/null"; do
		open_terminal 120 200 "export PAGER=cat; $line"
		ends_with 0
		has screen '^# Children +Self +Command'
	done
	open_terminal 80 24 "TERM=dumb $REPORT --tui"
	ends_with 1
	has screen "can't draw on a terminal of the kind 'dumb'"
}

test_callers_and_callees_unfold() {
	browse browsing
	press / EVAL Enter Enter
	sees '^- +60.00% +40.00% .* eval$' ' 50.00% <- main$' ' 10.00% <- parse$' ' 20.00% -> emit$' '!compress'
	press End Enter
	sees '^ {13}-> compress$'
	press C
	sees '!<-'
	press c e
	sees '^- +40.00% .* eval$' ' 30.00% <- main$' ' 10.00% <- parse$' '^ {13}<- _start$' '!->'
	press P
	sees 'Wrote perf.hist.0'
	has perf.hist.0 ' 10.00% <- parse$'
	press Escape
	sees '!^Only'
	press E
	sees ' 5.00% <- sys_read$'
	press C
	sort_by dso
	press Home Enter
	sees ' 30.00% in checksum$' ' 20.00% in compress$'
}

test_zooms_narrow_the_table_and_escape_undoes_them() {
	browse browsing --no-children
	press Down t
	sees '30.00%  all threads called worker' '18.00%  thread 101' '12.00%  thread 102'
	press End Enter
	sees '^Only: thread 102 \(worker\) +1 samples'
	shows_as_text --no-children --tid 102
	press F
	sees '100.00% .* checksum'
	press F t
	sees '!^Only' 'eval'
	press Home Down d
	sees '^Only: binary libwork.so' '30.00% .* checksum' '20.00% .* compress' '!eval'
	press k
	sees '5.00% .* copy_page' '!checksum'
	press Escape
	sees '!^Only'
	press T End
	sees '^1.000 s to 1.020 s: 3 samples'
	press Enter
	sees '^Only: time 3.000 to 3.020'
	shows_as_text --no-children --time 3,3.02
	press T Home Space Right Enter
	shows_as_text --no-children --time 2,2.04
	press Escape
	sees '!^Only'
	press L 25 Enter
	shows_as_text --no-children --percent-limit 25
}

test_the_flame_graph_is_to_scale_and_zooms() {
	browse browsing
	open_terminal 100 24 "NO_COLOR=1 $REPORT"
	sees '^OK'
	press g
	sees '^\|_start {63}\|tree::walk$' '^\|eval {45}\|parse$' '^\|emit {45}\|eval {5}\|ent…$'
	press Down Down Down Right
	sees '^20.00%, self 5.00%, 3 samples: parse in app$'
	press Enter
	sees '^\|eval {45}\|entry_syscall$' '!walk'
	press c Down
	sees '^Inverted: 40.00%, 2 samples: eval'
	in_tmux capture-pane -p -e >screen
	lacks screen $'\e''\[([0-9]+;)*[34][0-8][;m]'
	press q q
	ends_with 0
}

test_a_function_is_annotated_with_the_samples_of_the_zoom() {
	needs_x86
	browse browsing --no-children
	press a
	sees '^Percent; 40.00%, 2 samples: eval in app' '^ +75.00 +5304:'
	press Tab
	sees '^ +25.00 +5344:'
	press P q
	sees 'Overhead'
	has eval.annotation.0 '75.00 : +5304:'
	press T End Enter / check Enter t End Enter a
	sees ' 1 samples: checksum in libwork.so'
	open_terminal 80 24 'perfsift annotate --symfs root parse'
	sees 'parse in app' '^ +100.00 +0.00 +5210:'
	press q c
	sees '70.00% +0.00% +0.00% +0.00% .* main$'
	open_terminal 80 24 'PAGER=cat perfsift annotate --symfs root parsec'
	ends_with 1
	has screen "Did you mean 'parse'"
}

test_a_binary_that_is_overwritten_is_not_read_again() {
	browse browsing --no-children
	: >root/opt/app
	press a
	sees '^app has been overwritten'
	press Home
	sees '^\? keys'
	sort_by srcline
	sees '^app has been overwritten'
	press q
	ends_with 0
}

test_any_event_of_a_group_can_lead() {
	browse events
	sees '^cycles: .*; branch-misses: ' '60.00% +10.00% .* eval$'
	press 1
	sees '^branch-misses: .*; cycles: ' '70.00% +30.00% .* parse$'
	same "$(sed -n 4p screen | grep -o 'parse')" parse
	press g Down
	sees '^70.00%, self 70.00%, 1 samples: parse'
}

test_the_verdict_is_on_every_screen_and_stays_behind() {
	local key
	browse ledger
	for key in '?' g T a v i s m; do
		press "$key"
		sees '!Overhead' '^page-faults: 6 kept, 80 filtered, 14 lost' '^Warning: page-faults: 14 samples were lost'
		press q
		sees Overhead
	done
	press v
	sees '50 dropped by  addr > 0x1000'
	press q '?'
	sees '^g +flame graph'
	press q q
	ends_with 0
	has screen 'Warning: page-faults: 14 samples were lost'
	truncate -s 700 perf.data
	open_terminal 80 24 "$REPORT"
	sees '^Error: '
	press q
	ends_with 3
}

test_names_stay_text_and_keep_the_columns() {
	browse browsing
	printf '%s\n' $'7e0000000000 100 \e[2J\e]0;title\a' $'7e0000000100 100 关键e\xcc\x81\xff' >root/tmp/perf-5000000.map
	printf '%s\n' 'event name=cycles fields=USUAL' 'set pid=jit_pid' 'comm name=漢字漢字漢' 'mmap2 start=JIT offset=0 path=//anon' \
		'sample period=3 ip=JIT' 'sample ip=JIT+0x100 period=1' >names.script
	./scripted "$VIEWS/world.script" names.script >perf.data
	open_terminal 80 24 "$REPORT -s sym,comm"
	sees '75.00%  \[\.\] \\x1b\[2J\\x1b\]0;title\\x…  漢字漢字漢$' $'25.00%  \\[\\.\\] 关键e\xcc\x81\\\\xff {15}漢字漢字漢$'
	press / 键 Enter
	sees '^Only: "键"' '!75.00'
	in_tmux resize-window -x 45 -y 6
	sees '^Only: "键" +1 samples$' '  漢字漢字漢$'
	in_tmux resize-window -x 37 -y 6
	sees '  漢字漢字漢$'
	in_tmux resize-window -x 30 -y 6
	sees '  漢字…$'
	open_terminal 80 24 "LC_ALL=C $REPORT -s sym,comm"
	sees '25.00%  \[\.\] \?\?e\?\\xff +\?{5}$'
}

test_any_size_of_terminal_will_do() {
	local size written=0
	browse browsing
	for size in '1 1' '2 3' '9 5' '200 4' '20 70'; do
		in_tmux resize-window -x "${size% *}" -y "${size#* }"
		press E End g Down Down Enter '?' q q T Right q / eval Enter a End q s q / a Enter C P
		wait_for test -e "perf.hist.$((written++))"
	done
	in_tmux resize-window -x 80 -y 24
	press Home
	sees '^Only: "a" .* own samples$' '^\? keys .* q end$'
	same "$(wc -l <screen)" 24
	press q
	ends_with 0
}

test_the_terminal_is_given_back_however_it_ends() {
	local way
	browse browsing
	for way in INT:0 TERM:0 QUIT:131 ABRT:134; do
		open_terminal 80 24 "ulimit -c 0; sh -c 'echo \$\$ >pid; exec $REPORT'"
		sees '^OK'
		if is_as_usual; then fail 'the terminal was not taken'; fi
		kill "-${way%:*}" "$(<pid)"
		ends_with "${way#*:}"
	done
	open_terminal 80 24 'PS1=ready: bash --norc --noediting'
	press "$REPORT" Enter
	sees '^OK'
	press g
	sees '^_start'
	press C-z
	sees 'Stopped' '^ready:$'
	is_as_usual
	press 'stty -g >modes.stopped; fg' Enter
	sees '^_start'
	same "$(<modes.stopped)" "$(<modes.before)"
	press Down
	sees 'samples: _start'
	press C-c
	sees '^ready:$'
	press exit Enter
	ends_with 0
}

test_it_fills_in_while_it_reads_and_can_be_left_meanwhile() {
	local feed piece=0
	browse browsing
	scripted wide --pipe rounds=6 >whole.data
	mkfifo stream
	exec {feed}<>stream
	open_terminal 80 24 "$REPORT --tui -i stream -s comm"
	head -c 400000 whole.data >&"$feed"
	sees 'reading$' '^No verdict yet'
	# Each piece gives it the chance of a new picture.
	until look && grep -q '100.00%  vm' screen; do
		dd if=whole.data bs=8 skip=$((50000 + piece++)) count=1 status=none >&"$feed"
		((piece < 10000))
	done
	has screen '^No verdict yet'
	press q
	ends_with 0
}
