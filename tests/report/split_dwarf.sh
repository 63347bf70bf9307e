# shellcheck shell=bash

# build_units COMPILER FLAG...: as ./app. Another unit comes first, so ours is at no table's start.
build_units() {
	needs "$1"
	"$@" -g -Os -Dmain=unused -c "$SOURCE/tests/programs/inlined.c" -o first.o
	"$@" -g -O2 -c "$SOURCE/tests/programs/inlined.c" -o second.o
	# One id for all, so that a build can stand in for another with the same code.
	"$1" first.o second.o -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 -o app
}

frames() {
	perfsift script -F ip,sym,srcline "$@" 2>err
}

# record_twins COMPILER FLAG...: leaves a split build, and in `whole` the frames of an unsplit one.
record_twins() {
	rm -f ./*.dwo app.dwp
	build_units "$@"
	profile --call-graph dwarf,1024 -- ./app
	frames >whole
	has whole ' inner'
	has whole "inlined.c:$(grep -n 'the outer call' "$SOURCE/tests/programs/inlined.c" | cut -d: -f1)\b"
	build_units "$@" -gsplit-dwarf
}

is_whole() {
	frames "$@" >joined
	same_files whole joined
	lacks err 'inlined frames'
}

# is_missed REGEX
is_missed() {
	frames >joined
	lacks joined ' inner'
	has joined 'inlined.c:[0-9]'
	same "$(grep -c 'inlined frames are missing' err)" 1
	has err "$1"
}

test_dwo_files_and_packages_give_what_unsplit_dwarf_does() {
	needs llvm-dwp dwp
	local compiler version
	for compiler in gcc clang; do
		for version in 4 5; do
			record_twins $compiler -gdwarf-$version
			is_whole
			# binutils 2.40 crashes on DWARF 5, and llvm-dwp 14 may hang on gcc's.
			case $compiler$version in
			*4) dwp -e app -o app.dwp ;;
			clang5) llvm-dwp -e app -o app.dwp ;;
			*) continue ;;
			esac
			rm ./*.dwo
			is_whole --jobs 1
			is_whole --jobs 4
		done
	done
}

test_rarer_forms_give_the_same() {
	record_twins gcc -gz -gdwarf64
	is_whole
	record_twins clang -gdwarf-4 -fsplit-dwarf-inlining
	is_whole
	rm ./*.dwo
	is_whole
}

test_rust_has_its_inlined_frames() {
	local kind
	needs_rust
	for kind in unpacked packed; do
		rm -f ./*.dwo
		rustc -O -g -C split-debuginfo=$kind -o app "$SOURCE/tests/programs/inlined.rs"
		profile --call-graph dwarf -- ./app
		mostly 'inlined::outer[^;]*;inlined::inner'
	done
}

test_split_files_are_found_under_symfs_and_beside_a_moved_binary() {
	record_twins gcc
	mkdir -p "root$PWD" moved
	mv app ./*.dwo "root$PWD"
	mostly 'outer[; ]' --symfs root
	has folded 'outer;middle;inner '
	mv "root$PWD"/* moved
	profile --call-graph dwarf -- moved/app
	mostly 'outer[; ]'
	has folded 'outer;middle;inner '
}

test_a_copy_of_a_binary_keeps_split_files_by_their_id() {
	needs readelf
	record_twins gcc -gdwarf-4
	local id
	id=$(readelf --debug-dump=info second.dwo 2>err | awk '/dwo_id/ && !seen++ { print $NF }')
	mkdir app.dwo
	mv second.dwo "$(printf 'app.dwo/%016x.dwo' "$id")"
	is_whole
}

test_an_archive_holds_the_split_files() {
	needs llvm-dwp
	local packs
	for packs in no yes; do
		record_twins clang
		if [ $packs = yes ]; then llvm-dwp -e app -o app.dwp && rm ./*.dwo; fi
		profile -N --call-graph dwarf -- ./app
		perfsift archive -q
		rm -f app app.dwp ./*.dwo
		mostly 'outer[; ]' -i perf.data.tar.zst
		has folded 'outer;middle;inner '
	done
}

test_a_missing_or_stale_file_is_explained_and_the_advice_works() {
	needs llvm-dwp
	record_twins gcc -gdwarf-4
	mkdir kept
	llvm-dwp -e app -o kept/app.dwp
	mv second.dwo kept
	is_missed "of 1 unit: $PWD/second.dwo is missing.* beside the binary.* as $PWD/app.dwp"
	mkfifo second.dwo
	is_missed 'second.dwo is missing'
	rm second.dwo
	cp first.dwo second.dwo
	is_missed 'second.dwo is of another build'
	rm second.dwo
	llvm-dwp first.dwo -o app.dwp
	is_missed 'app.dwp is of another build'
	cp kept/second.dwo .
	is_whole
	rm second.dwo
	cp kept/app.dwp .
	is_whole
}

test_more_units_than_descriptors_are_read() {
	needs gcc
	local i
	for ((i = 0; i < 40; i++)); do
		echo "static inline void touch$i(char *page) { *page = 1; }
			void unit$i(char *pages) { touch$i(pages + ($i + 1) * 65536); }" >unit$i.c
		echo "void unit$i(char *); unit$i(pages);" >>calls
	done
	echo "char pages[42 * 65536]; int main(void) { $(cat calls) }" >main.c
	gcc -O1 -g -gsplit-dwarf -c ./*.c
	gcc ./*.o -o app
	needs_events
	perfsift record -q -e page-faults:u -c 1 --call-graph dwarf,512 -- ./app
	(ulimit -n 24 && frames --jobs 1 >out)
	same "$(grep -oE 'touch[0-9]+' out | sort -u | wc -l)" 40
}
