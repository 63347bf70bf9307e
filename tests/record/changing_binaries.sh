# shellcheck shell=bash
# What the recorder unwinds and filters by name is right or unknown, whatever is done to the files.

# A tracepoint is always unwound in the recorder. Each run of `descent` passes this one once.
RECORD=(perfsift record -q -N --call-graph full -e syscalls:sys_enter_unlink -m 1024)

needs_the_tracepoint() {
	needs_root
	[ -d /sys/kernel/tracing/events/syscalls/sys_enter_unlink ] || skip 'needs the tracepoint of unlink'
}

# Builds whose frames differ in size take turns at one path, faster than they can be read. With the
# rules of one, a stack of another would go astray.
test_a_program_that_is_overwritten_and_deleted_gets_no_wrong_frame() {
	local level
	needs_the_tracepoint
	for level in 0 1 2; do
		mkdir -p "$level$PWD"
		OUTPUT=$level$PWD/app build descent -O$level
	done
	# shellcheck disable=SC2016
	"${RECORD[@]}" -- sh -c 'run() { cp "$1$PWD/app" app && touch stop && ./app aligned; }
		for i in $(seq 10); do run 0; run 2; : >app; rm app; done; run 1'
	ledger '.complete and .events[0].samples == 21'
	for level in 0 1 2; do
		perfsift script -q --json --no-inline --symfs $level
	done | jq -s 'map(select(any(.callchain[]; .sym == "bottom")) | {stack_end, frames: [.callchain[].sym | strings] | join(";")})' >stacks.json
	holds stacks.json 'length == 21 and any(.stack_end == null)'
	holds stacks.json 'all(.stack_end | . == null or . == "no_file" or . == "unknown")'
	holds stacks.json 'map(select(.stack_end == null).frames) | all(test("bottom;(next_step;)+aligned;(next_step;)*main"))'
}

test_half_a_copy_is_not_taken_for_the_program() {
	needs_the_tracepoint
	build descent
	touch stop
	# What the recorder finds when it goes on has the build id, but no rules.
	"${RECORD[@]}" -- "${UNDRAINED[@]}" sh -c 'cp descent app && ./app aligned && truncate -s 4096 app'
	perfsift report --summary --json >summary.json
	holds summary.json '.stacks.unwound | .recorder == 1 and (.causes | .no_file == 1 or .unknown == 1)'
}

test_a_program_that_was_read_serves_after_it_is_cut_short() {
	needs_the_tracepoint
	build descent
	mkfifo go
	# shellcheck disable=SC2016
	start sh -c 'exec "$@" <>go' sh "${RECORD[@]}" --filter 'stack == aligned' -- sh -c \
		'run() { cp descent app && touch stop && ./app "$@"; }
		run aligned; read -r _; run deep=2; run aligned deep=2; : >app'
	wait_for shows '.events[0].samples == 1'
	echo >go
	wait $!
	cp descent app
	ledger '.events[0] | .samples == 2 and .filtered == 1'
	perfsift report --folded --no-inline >folded
	has folded '^app;_start;.*;aligned;(next_step;)+(descend;)+(next_step;)+bottom;'
}
