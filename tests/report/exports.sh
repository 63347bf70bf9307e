# shellcheck shell=bash

test_pprof_reads_the_profile() {
	needs go
	build nest -O0
	profile -g -- ./nest
	perfsift report -q --pprof profile.pb.gz
	go tool pprof -top -cum profile.pb.gz >out 2>err
	has out '(9[0-9][.0-9]*|100)% +outer'
	go tool pprof -comments profile.pb.gz >out 2>err
	has out 'kept.*filtered.*lost'
	synthesize names 3
	perfsift report -q --pprof profile.pb.gz
	go tool pprof -raw profile.pb.gz >out 2>err
	has out 'cpu_core/cycles/'
}

# Runs a script after the page's own, and leaves the page in dom.
browse() {
	needs chromium
	perfsift report -q --flamegraph page.html "${@:2}"
	echo "<script>{ $1 }</script>" >>page.html
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --user-data-dir="$PWD/browser" '--window-size=1200,800')
	[ "$(id -u)" != 0 ] || options+=(--no-sandbox)
	chromium "${options[@]}" --dump-dom "file://$PWD/page.html" >dom 2>err
}

test_the_flame_graph_zooms_searches_inverts_and_switches_events() {
	build nest -O0
	profile -g -e page-faults:u -- ./nest
	browse "const id = n => document.getElementById(n), seen = [];
		const key = k => id('graph').dispatchEvent(new KeyboardEvent('keydown', {key: k, bubbles: true}));
		const act = (n, e) => { id(n).dispatchEvent(new Event(e)); draw(); };
		id('search').value = '^leaf'; act('search', 'input');
		seen.push(parseFloat(id('matched').textContent) > 90);
		const whole = zoomed; key('ArrowDown'); key('ArrowDown'); key('ArrowUp'); key('Enter'); seen.push(zoomed.depth === 1);
		key('Escape'); seen.push(zoomed === whole);
		let picture = id('graph').toDataURL(); id('invert').click(); draw(); seen.push(picture !== id('graph').toDataURL());
		const kept = id('kept').textContent; id('event').selectedIndex = 1; act('event', 'change');
		seen.push(kept !== id('kept').textContent); document.title = seen.join()"
	has dom '<title>true,true,true,true,true</title>'
	lacks page.html '(src|href)="?http'
}

test_the_flame_graph_keeps_names_as_text() {
	synthesize names 3
	browse "draw(); document.title = 'images ' + document.images.length"
	has dom '<title>images 0</title>'
}

test_the_flame_graph_draws_only_what_can_be_seen_of_many_stacks() {
	synthesize stacks 100000
	same "$(perfsift report -q --folded | wc -l)" 100000
	browse "draw(); document.title = 'boxes ' + drawn.length"
	has dom '<title>boxes [1-9][0-9]{1,3}</title>'
}

test_colour_and_the_pager_are_for_terminals() {
	needs script
	cp "$SOURCE/tests/recordings/wrapped.data" perf.data
	export TERM=xterm PAGER='sed s/^/paged:/'
	perfsift report -q >out
	lacks out $'\033|paged'
	script -qec 'perfsift report -q --stdio' /dev/null >out
	has out $'^paged:.*\033\\['
	NO_COLOR=1 script -qec 'perfsift report -q --no-pager' /dev/null >out
	lacks out $'\033|paged'
}
