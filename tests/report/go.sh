# shellcheck shell=bash
# Go programs, with whichever release is first on the PATH.

# build_go [FLAG...]: as ./app, with any other .go file that is here.
build_go() {
	needs go
	cp "$SOURCE/tests/programs/inlined.go" .
	GOCACHE=$PWD/cache GOFLAGS='' go build -o app "$@" ./*.go
}

line_of() {
	grep -n "$1" inlined.go | cut -d: -f1
}

has_names_and_lines() {
	mostly ';main.outer '
	perfsift report --sort srcline >lines
	has lines "inlined.go:$(line_of 'the hot line')\b"
}

test_a_stripped_program_has_names_lines_and_inlined_frames() {
	build_go -ldflags='-s -w'
	profile --call-graph dwarf -- ./app
	mostly 'main.outer[; ]'
	has folded 'main.outer;main.middle;main.inner '
	perfsift script -F ip,sym,srcline | grep -A1 ' main.middle' >out
	has out "inlined.go:$(line_of 'the inner call')\b"
	build_go -ldflags=-w
	profile -- ./app
	has_names_and_lines
}

test_a_stripped_program_is_described_as_by_the_tools_of_go() {
	needs strip
	build_go
	mv app whole
	strip -o app whole
	# Page faults land all over the runtime.
	needs_events
	perfsift record -q -e page-faults:u -c 1 -g -- ./app
	perfsift script -G -F ip,sym,dso,srcline | grep -A1 '/app)$' | grep -v '^--' | paste - - |
		awk '{ print $1, $2, $NF }' | sort -u >ours
	[ "$(wc -l <ours)" -gt 20 ] || fail "too few addresses: $(cat ours)"
	cut -d' ' -f1 ours | GOCACHE=$PWD/cache go tool addr2line whole | paste - - |
		sed 's|\t.*/| |' >theirs
	cut -d' ' -f2- ours >named
	same_files named theirs
}

# lld leaves each pointer zero in the file, and puts C code before Go's.
test_a_table_is_found_after_an_external_link() {
	needs cc ld.lld
	printf 'package main\nimport "C"\n' >c.go
	CGO_ENABLED=1 build_go -buildmode=pie -ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld'
	profile -- ./app
	has_names_and_lines
	profile --call-graph dwarf -- ./app
	mostly 'main.outer[; ]'
	has folded 'main.outer;main.middle;main.inner '
}

# The C code runs on another stack, which alone is dumped.
test_stacks_lead_from_c_back_into_go() {
	needs cc go
	local strip
	cp "$SOURCE/tests/programs/cgo.go" .
	export GOCACHE=$PWD/cache GOFLAGS='' CGO_ENABLED=1
	for strip in '' -w; do
		go build -o app -ldflags="$strip" cgo.go
		profile --call-graph dwarf -- ./app
		mostly '^app;runtime.goexit[^[]*;main.main;main.caller;.*;c_outer;c_leaf '
		profile --call-graph dwarf -- ./app clobber
		mostly '^app;\[truncated\];runtime.asmcgocall.*;c_clobber '
		has err 'stacks go on in a stack that was not dumped.*CGO_CFLAGS'
	done
}

test_a_stripped_programs_stacks_are_whole() {
	local kind
	build_go -ldflags='-s -w'
	for kind in fp dwarf; do
		profile --call-graph $kind -- ./app
		mostly '^app;runtime.goexit;runtime.main;(main.main;)?main.outer[; ]'
		perfsift report --summary --json >summary.json
		holds summary.json '.stacks.share > 0.9'
	done
	has folded ';main.main;main.outer'
}

test_a_32_bit_program_has_names_and_lines() {
	needs_x86
	GOARCH=386 build_go -ldflags='-s -w'
	./app || skip 'needs a kernel that runs 32-bit programs'
	profile -- ./app
	has_names_and_lines
}

# overwrite OFFSET COUNT: in a fresh copy of ./app under ./root.
overwrite() {
	mkdir -p "root$PWD"
	cp app "root$PWD/app"
	head -c "$2" /dev/zero | tr '\0' '\377' |
		dd of="root$PWD/app" bs=64K seek="$1" oflag=seek_bytes conv=notrunc status=none
}

test_a_damaged_table_gives_no_names() {
	needs readelf
	# With a build id, and nothing in the cache, the damaged copy is taken for the real one.
	build_go -ldflags='-s -w -B 0x0123456789abcdef'
	profile -N --call-graph dwarf -- ./app
	mostly 'main.outer[; ]'
	local start size at
	read -r start size < <(readelf -SW app | sed -n 's/.* .gopclntab *[A-Z]* *[^ ]* \([^ ]*\) \([^ ]*\).*/0x\1 0x\2/p')
	for at in 0 7 8 32 64; do
		overwrite $((start + at)) 4
		exits 0 perfsift report --folded --symfs root
		lacks out 'main\.'
	done
	for ((at = 100; at < size; at += size / 12)); do
		overwrite $((start + at)) $((size / 12))
		exits 0 perfsift script -F ip,sym,srcline --symfs root
	done
}

test_a_program_without_sections_has_names_and_lines() {
	build_go -ldflags='-s -w'
	dd if=/dev/zero of=app bs=1 seek=60 count=4 conv=notrunc status=none
	dd if=/dev/zero of=app bs=1 seek=40 count=8 conv=notrunc status=none
	profile -- ./app
	has_names_and_lines
}
