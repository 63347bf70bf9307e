# shellcheck shell=bash

# app FUNCTION [FLAG...]: as ./app or ./$OUTPUT, which spins in that function for a quarter second.
app() {
	OUTPUT=${OUTPUT:-app} build homeless -Down_spin="$1" -ldl "${@:2}"
}

plugin() {
	needs_x86
	app own_spin
	OUTPUT=plug.so build homeless -shared -fPIC -DSPIN=plugged "$@"
}

NO_ID=-Wl,--build-id=none

# unnamed HINT [OPTION...]
unnamed() {
	exits 0 perfsift report --sort sym --no-children -g none "${@:2}"
	lacks out 'old_name|new_name|plugged|own_spin'
	has err "no name in $1"
}

cached() {
	find .cache/perfsift/objects -type f "$@"
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# attach OPTION... -- COMMAND...: profiles it only once its code is in place.
attach() {
	local options=()
	while [ "$1" != -- ]; do options+=("$1") && shift; done
	rm -f ready
	start env WAIT=yes "${@:2}"
	local pid=$!
	wait_for test -e ready
	rm -f perf.data
	start perfsift record -q -e cpu-clock:u -F 1000 "${options[@]}" -p $pid
	local recorder=$!
	wait_for shows '.events[0].samples > 50'
	kill -INT $recorder && wait $recorder
	kill $pid
	wait $pid || true
}

test_record_rebuild_record_leaves_both_with_names() {
	local ids
	for ids in -Wl,--build-id $NO_ID; do
		app old_name "$ids"
		profile -- ./app
		app new_name "$ids"
		profile -z -- ./app
		rm app
		mostly ';new_name '
		mostly ';old_name ' -i perf.data.old
	done
}

test_a_binary_without_an_id_is_never_named_from_a_newer_one() {
	app old_name $NO_ID
	OUTPUT=next app new_name $NO_ID
	profile -N -- ./app
	mostly ';old_name '
	cp -p app kept
	touch -r app next && cp -p next app
	unnamed '.*/app: the file has changed.*other contents'
	perfsift convert -z --filtered-record bare -o converted.data
	unnamed '.*/app: the file has changed' -i converted.data
	perfsift convert -o- | unnamed '.*/app: the file has changed' -i-
	unnamed '.*/app: the file has changed' --symfs /
	mkdir -p "root$PWD" && cp kept "root$PWD/app"
	mostly ';old_name ' --symfs root
}

test_a_large_binary_without_an_id_is_told_by_pieces_and_its_time() {
	app old_name $NO_ID
	truncate -s 20M app
	profile -N -- ./app
	mostly ';old_name '
	touch app
	unnamed '.*/app: the file has changed'
	mostly ';old_name ' --symfs /
}

test_a_binary_rewritten_in_place_during_the_run_has_both_names() {
	local ids
	for ids in -Wl,--build-id $NO_ID; do
		app old_name "$ids"
		OUTPUT=next app new_name $NO_ID
		# Until the first is in the cache, as a busy machine may keep the recorder from it.
		profile -- sh -c './app; until grep -qr old_name .cache; do :; done; cat next >app; ./app'
		same "$(perfsift script -F ip,sym | grep -oE '(old|new)_name' | uniq | paste -sd' ')" 'old_name new_name'
		rm -r .cache
	done
}

test_a_file_that_changed_before_the_recorder_saw_it_stays_unknown() {
	app old_name $NO_ID
	OUTPUT=next app new_name $NO_ID
	cp app kept
	profile -- "${UNDRAINED[@]}" sh -c './app; cp -p next app'
	unnamed '.*/app: .*before the recorder could look.*--symfs'
	mkdir -p "root$PWD" && cp kept "root$PWD/app"
	mostly ';old_name ' --symfs root
}

test_perfs_recording_is_no_more_trusted_once_it_is_converted() {
	needs_events
	needs_peer
	app old_name $NO_ID
	OUTPUT=next app new_name $NO_ID
	"$PERF" record -q -N -e cpu-clock:u -F 1000 -- ./app
	perfsift convert -o- >before.data
	mostly ';old_name ' -i before.data
	cp -p next app # in place, and with a time from before the recording
	perfsift convert -o- >after.data
	unnamed '.*/app: .*--symfs /' -i after.data
	perfsift convert -i after.data -o- | unnamed '.*/app: .*--symfs /' -i-
	"$PERF" report -i after.data --stats >out 2>err
	has out 'SAMPLE events'
	lacks err .
}

test_perf_names_our_binaries_that_have_no_id() {
	needs_peer
	app old_name $NO_ID
	profile -- ./app
	"$PERF" report --stdio --sort sym >out 2>err
	has out '[89][0-9]\.[0-9]+%.*old_name|100\.00%.*old_name'
	lacks err .
	perfsift buildid-list >out
	lacks out /app
}

test_saved_objects_follow_old_and_convert() {
	app old_name $NO_ID
	profile -N --save-objects -- ./app
	app new_name $NO_ID
	profile -N -- ./app
	mostly ';new_name '
	[ ! -e perf.data.objects ]
	mostly ';old_name ' -i perf.data.old
	perfsift convert -i perf.data.old -o other.data
	perfsift convert -z -i other.data -o other.data
	profile -N -- true
	[ ! -e perf.data.old.objects ]
	mostly ';old_name ' -i other.data
}

test_each_file_of_switch_output_has_its_objects() {
	app old_name
	profile -N --save-objects --switch-output -- sh -c './app; kill -USR2 $PPID; until ls perf.data.2* >/dev/null 2>&1; do :; done; ./app'
	rm app
	local files=(perf.data.*[0-9])
	same ${#files[@]} 2
	[ ! -e perf.data.objects ]
	mostly ';old_name ' -i "${files[0]}"
	mostly ';old_name ' -i "${files[1]}"
}

test_objects_saved_by_the_first_release_open_whole() {
	cp "$SOURCE/tests/recordings/saved/first.data" perf.data
	cp -r "$SOURCE/tests/recordings/saved/first.data.objects" perf.data.objects
	perfsift report --folded >out
	has out '^with_id;.*named_by_id '
	has out '^without_id;.*named_by_path '
	has out '^with_id;.*named_by_map '
	perfsift archive -q
	rm -r perf.data.objects
	perfsift report --folded -i perf.data.tar.zst >archived
	same_files out archived
}

test_the_cache_is_left_alone_on_request_and_holds_only_what_was_sampled() {
	app old_name
	profile -N -- ./app
	profile -B -- ./app
	PERFSIFT_CACHE_SIZE=0 profile -- ./app
	[ ! -e .cache ]
	OUTPUT=idle app new_name
	profile --filter 'comm == app' -- sh -c './idle; ./app'
	cmp app "$(cached -name "$(build_id_of app)")"
	same "$(cached -name "$(build_id_of idle)")" ''
}

test_the_cache_drops_what_was_least_recently_used() {
	local name
	for name in a b c; do
		OUTPUT=$name app $name
		truncate -s 20M $name
	done
	export PERFSIFT_CACHE_SIZE=50M
	profile -o a.data -- ./a
	profile -o b.data -- ./b
	rm a b
	mostly ';a ' -i a.data
	profile -- ./c
	same "$(cached -size +10M | wc -l)" 2
	mostly ';a ' -i a.data
	unnamed '.*/b: no regular file' -i b.data
}

test_recorders_share_the_cache() {
	needs_events
	app old_name $NO_ID
	local i
	for i in 1 2 3; do start perfsift record -q -e cpu-clock:u -o $i.data -- ./app; done
	wait
	rm app
	for i in 1 2 3; do mostly ';old_name ' -i $i.data; done
	same "$(cached -name 'part-*')" ''
}

test_a_home_that_is_full_or_anothers_costs_only_the_cache() {
	needs_root
	app old_name
	mkdir small theirs own
	mount -t tmpfs -o size=64k none small
	HOME=$PWD/small profile -- ./app
	same "$(find small -name 'part-*')" ''
	mount -o remount,ro small
	HOME=$PWD/small profile -- ./app
	mostly ';old_name '
	umount small
	printf 'root:x:0:0::%s:/bin/sh\n' "$PWD/own" >passwd
	mount --bind passwd /etc/passwd
	chown 60001 theirs
	HOME=$PWD/theirs profile -- ./app
	same "$(ls -A theirs)" ''
	rm app
	(unset HOME && mostly ';old_name ')
}

test_a_library_with_no_file_has_names() {
	local ids
	for ids in -Wl,--build-id $NO_ID; do
		plugin "$ids"
		profile -- ./app memfd plug.so
		mostly ';plugged '
		attach -N --save-objects -- ./app memfd plug.so
		rm -r .cache
		mostly ';plugged '
		attach -- ./app unlinked ./plug.so
		mostly ';plugged '
		rm -r .cache
	done
}

test_an_ordinary_user_gets_names_and_stacks_of_a_deleted_library() {
	needs_users
	local style
	for style in -Wl,--hash-style=gnu "-Wl,--hash-style=sysv $NO_ID"; do
		# shellcheck disable=SC2086
		plugin -fomit-frame-pointer $style
		chown 60001 plug.so
		as_user 60001 perfsift record -q -e cpu-clock:u -F 500 --call-graph dwarf -- ./app unlinked ./plug.so
		exits 0 as_user 60001 perfsift report --folded
		has out ';main;plugged [0-9]{2}'
	done
}

test_a_deleted_librarys_local_names_come_for_root() {
	needs_users
	plugin -fvisibility=hidden
	chown 60001 plug.so && cp plug.so kept
	as_user 60001 perfsift record -q -e cpu-clock:u -- ./app unlinked ./plug.so
	exits 0 as_user 60001 perfsift report
	has err 'no name in .*/plug.so: .*only its exported names. Record as root'
	rm -r .cache && cp kept plug.so
	profile -- ./app unlinked ./plug.so
	mostly ';plugged '
}

test_the_vdso_of_a_32_bit_process_has_names() {
	needs_events
	needs_x86
	build homeless -m32 -idirafter /usr/include/x86_64-linux-gnu -ldl 2>/dev/null || skip 'needs a compiler for 32-bit x86'
	./homeless 2>/dev/null || skip 'needs a kernel that runs 32-bit programs'
	# The kernel faults a vDSO's pages in one by one, at their first use.
	perfsift record -q -e page-faults:u -c 1 -- ./homeless
	perfsift script -F ip,sym,dso >out
	has out ' __(kernel|vdso)_[a-z_0-9]+ \(\[vdso\]\)'
	# No other process has that vDSO, so this is as on another kernel.
	perfsift archive -q
	rm -r .cache
	exits 0 perfsift report --dsos '[vdso]'
	has err "no name in \[vdso\]: .*'perfsift archive'"
	perfsift script -F ip,sym,dso -i perf.data.tar.zst >archived
	has archived ' __(kernel|vdso)_[a-z_0-9]+ \(\[vdso\]\)'
}

test_a_memfd_that_was_not_kept_is_named_from_a_copy() {
	plugin
	profile -N -- ./app memfd plug.so
	unnamed '/memfd:plug.*only ever in memory.*--symfs as /memfd:plug, or record with --save-objects'
	mkdir root && cp plug.so root/memfd:plug
	mostly ';plugged ' --symfs root
}

test_a_memfd_that_is_no_elf_file_is_a_jits() {
	plugin
	profile -- ./app jit
	perfsift report --sort dso >out 2>err
	has out '[0-9]{2}\.[0-9]+%.*\[JIT\]'
}

# The part of ./app that maps plug.so out of FILE, where it lies at OFFSET.
embed() {
	{ head -c "$2" "$3" && cat plug.so && echo trailer; } >"$1"
	local entry
	entry=$(objdump -h plug.so | awk '$2 == "hot" { print "0x" $6 }')
	part=(./app part "$1" $(($2 + entry)) 4096 0)
}

test_a_library_within_another_file_has_names() {
	plugin
	local part
	embed base.apk 12288 /dev/zero
	profile -N -- "${part[@]}"
	mostly ';plugged '
	cp app outer && truncate -s 1M outer
	embed bundle 1048576 outer
	attach -- "${part[@]}"
	mostly ';plugged '
	rm bundle
	mostly ';plugged '
}

test_a_library_within_a_zip_has_names_in_perfs_recording() {
	needs_events
	needs_peer
	plugin
	local part
	embed base.apk 12288 /dev/zero
	"$PERF" record -q -N -e cpu-clock:u -F 1000 -- "${part[@]}"
	mostly ';plugged '
	perfsift archive -q
	rm base.apk
	mostly ';plugged ' -i perf.data.tar.zst
}

test_text_moved_to_anonymous_memory_keeps_its_names() {
	plugin $NO_ID
	profile -- ./app moved
	mostly ';own_spin '
	profile -- "${UNDRAINED[@]}" ./app moved
	mostly ';own_spin '
	profile -- ./app moved ./plug.so
	mostly ';plugged '
	attach -- ./app moved ./plug.so
	mostly ';plugged '
}

test_other_code_in_a_files_place_gets_none_of_its_names() {
	plugin
	profile -- ./app reused ./plug.so
	unnamed '/tmp/perf-'
	profile -- "${UNDRAINED[@]}" ./app reused ./plug.so
	unnamed '/tmp/perf-'
	profile -- ./app overwritten
	unnamed '/tmp/perf-'
	attach -- ./app overwritten
	unnamed '/tmp/perf-'
}

test_an_archive_gives_names_lines_and_stacks_with_the_originals_hidden() {
	needs_root
	needs_x86
	needs dwz
	mkdir build
	OUTPUT=build/nest build nest -O2
	OUTPUT=build/other build nest -O2
	OUTPUT=build/jit build jit $NO_ID
	(
		cd build || exit
		dwz -m "$PWD/common" nest other
		objcopy --only-keep-debug nest nest.debug
		objcopy --strip-all --add-gnu-debuglink=nest.debug nest
	)
	profile -N --call-graph dwarf -- sh -c 'build/nest; echo $$ >pid; exec build/jit map'
	local fields=(-F 'comm,ip,sym,dso,srcline')
	perfsift script "${fields[@]}" >here 2>err
	has here 'nest\.c:[0-9]+'
	has here ' helper'
	has here 'made; at'
	perfsift archive 2>err
	has err 'wrote perf.data.tar.zst'
	rm "/tmp/perf-$(cat pid).map" perf.data
	mount -t tmpfs none build
	if [ -d /usr/lib/debug ]; then mount -t tmpfs none /usr/lib/debug; fi
	mkdir scratch
	TMPDIR=$PWD/scratch perfsift script "${fields[@]}" -i perf.data.tar.zst >there 2>err
	same_files here there
	same "$(ls -A scratch)" ''
	needs zstd
	tar xf perf.data.tar.zst
	perfsift script "${fields[@]}" >there 2>err
	same_files here there
}

test_an_archive_has_the_kernels_symbols_and_the_vdso() {
	needs_root
	needs zstd
	build cold_code -fPIE -pie -ldl
	perfsift record -q -g -e page-faults -c 1 -- ./cold_code
	perfsift archive -q --all -o out.tar.zst perf.data
	tar xf out.tar.zst perf.data.objects
	has "perf.data.objects/kallsyms-$(perfsift buildid-list -k)" ' T _text$'
	[ -s "perf.data.objects/$(perfsift buildid-list | awk '$2 == "[vdso]" { print $1 }')" ]
}

test_a_bad_archive_is_refused_and_leaves_nothing() {
	cp "$SOURCE/tests/recordings/bare.data" perf.data
	perfsift archive -q
	mkdir scratch perf.data.objects
	export TMPDIR=$PWD/scratch
	head -c -3 perf.data.tar.zst >cut.tar.zst
	refuses 3 'archive is cut short' report -i cut.tar.zst
	refuses 1 'it is an archive' report -i- <perf.data.tar.zst
	touch x
	tar cPf climbs.tar perf.data x --transform 's|^x|perf.data.objects/../../x|'
	refuses 1 "not from 'perfsift archive'" report -i climbs.tar
	ln -s .. perf.data.objects/link
	tar cf links.tar perf.data perf.data.objects
	refuses 1 "not from 'perfsift archive'" report -i links.tar
	same "$(ls -A scratch)" ''
	refuses 2 'would replace' archive -o perf.data
}

test_one_who_saved_objects_is_told_to_bring_them() {
	app old_name
	profile -N --save-objects -- ./app
	rm app
	mv perf.data moved.data
	unnamed '.*/app: .*saved objects at moved.data.objects' -i moved.data
	lacks err --save-objects
	mv perf.data.objects moved.data.objects
	mostly ';old_name ' -i moved.data
}

test_a_program_that_its_author_stripped_is_named_from_the_same_build() {
	app old_name
	cp app whole
	objcopy --only-keep-debug app symbols
	strip app
	profile --save-objects -- ./app
	unnamed '.*/app: it is stripped. Put the same build there unstripped'
	cp whole app
	mostly ';old_name '
	objcopy --strip-all --add-gnu-debuglink=symbols app
	mv symbols elsewhere
	profile -N -- ./app
	unnamed '.*/app: .*its symbols are in symbols. Put that file .* beside it'
	mv elsewhere symbols
	mostly ';old_name '
}

test_a_program_of_the_distribution_is_named_from_its_debug_package() {
	needs_root
	app old_name
	objcopy --only-keep-debug app symbols
	objcopy --strip-all --add-gnu-debuglink=symbols app
	local id
	id=$(build_id_of app)
	[[ -d /usr/games && -d /usr/lib/debug ]] || skip 'needs /usr/games and /usr/lib/debug to mount on'
	mount -t tmpfs none /usr/games && mount -t tmpfs none /usr/lib/debug
	mv app /usr/games
	profile -- /usr/games/app
	unnamed '/usr/games/app: .*Install its debug package'
	install -D symbols "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	mostly ';old_name '
}

test_a_binary_without_its_local_symbols_is_not_called_stripped() {
	build nest -Wl,-x
	profile -- ./nest
	unnamed ".*/nest: its symbols don't cover.*no -x"
	build nest
	profile -- ./nest
	mostly ';leaf '
}

test_a_file_that_cant_be_read_is_named_for_one_who_may() {
	needs_users
	app old_name
	profile -N -- ./app
	chmod 644 perf.data && chmod 700 app
	exits 0 as_user 60001 perfsift report
	has err "no name in .*/app: the file can't be read"
	mostly ';old_name '
}

test_the_vdso_of_a_cut_recording_is_not_called_another_kernels() {
	needs_events
	needs_peer
	build cold_code -fPIE -pie -ldl
	"$PERF" record -q -N -e page-faults:u -c 1 -- ./cold_code
	local offset size
	read -r offset size < <(od -An -tu8 -j40 -N16 perf.data)
	truncate -s $((offset + size)) perf.data
	exits 3 perfsift report --dsos '[vdso]' --sort sym
	has err 'no name in \[vdso\]: .*header is cut off.*--symfs /'
	exits 3 perfsift report --dsos '[vdso]' --sort sym --symfs /
	has out clock_gettime
}
