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
