# shellcheck shell=bash

test_names_and_stacks_are_right_for_every_linker_and_layout() {
	needs ld.lld mold
	local linker layout
	for linker in bfd lld mold; do
		for layout in -pie -no-pie -static; do
			build nest -fuse-ld=$linker $layout -O2 -fomit-frame-pointer
			profile --call-graph dwarf -- ./nest
			mostly '^nest;_start;.*main;outer;middle;helper;leaf '
		done
	done
}

test_two_executable_segments_have_their_own_offsets() {
	build nest -no-pie -ffunction-sections -c -o nest.o
	objcopy --rename-section .text.leaf=.elsewhere nest.o
	cc -no-pie -Wl,--section-start=.elsewhere=0x900000 nest.o -o nest
	same "$(readelf -lW nest | grep -c 'LOAD.* R E')" 2
	profile --call-graph dwarf -- ./nest
	mostly 'main;outer;middle;helper;leaf '
}

test_a_library_that_takes_anothers_place_has_its_own_names() {
	OUTPUT=one.so build nest -shared -fPIC -DLEAF=one
	OUTPUT=two.so build nest -shared -fPIC -DLEAF=two
	build plugins -ldl
	profile -- ./plugins ./one.so ./two.so
	perfsift script -F ip,sym,dso | awk '$2 ~ /^(one|two)$/ { print $2, $3 }' | uniq | sed 's|(.*/||' >out
	same "$(paste -sd' ' out)" 'one one.so) two two.so)'
}

stripped_nest() {
	build nest "$@"
	objcopy --only-keep-debug --compress-debug-sections nest nest.debug
	id=$(readelf -n nest | awk '/Build ID/ { print $3 }')
	cp nest unstripped
	strip nest
}

test_a_stripped_binary_is_explained_and_keeps_its_dynamic_names() {
	stripped_nest -rdynamic
	profile -g -- ./nest
	mostly 'main;outer;'
	has err '% of samples have no name in .*/nest: .*(strip|debug)'
	perfsift buildid-list >out
	has out "^$id $PWD/nest"
}

test_debug_files_are_found_by_link_by_id_and_in_perfs_cache() {
	stripped_nest
	objcopy --add-gnu-debuglink=nest.debug nest
	profile --call-graph dwarf -- ./nest
	mostly 'middle;helper;leaf '
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}" "root$PWD" ".debug/.build-id/${id:0:2}/${id:2}"
	mv nest.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	mv nest "root$PWD"
	mostly 'middle;helper;leaf ' --symfs root
	mv unstripped ".debug/.build-id/${id:0:2}/${id:2}/elf"
	mostly 'middle;helper;leaf '
}

test_minidebuginfo_gives_names() {
	needs xz
	stripped_nest
	objcopy --strip-debug nest.debug mini && xz mini
	rm nest.debug
	objcopy --add-section .gnu_debugdata=mini.xz nest
	profile -- ./nest
	mostly ';leaf '
}

test_debug_info_shared_by_dwz_gives_inlines_and_lines() {
	needs dwz
	build nest -O2
	OUTPUT=other build nest -O2
	dwz -m "$PWD/common" nest other
	profile --call-graph dwarf -- ./nest
	mostly 'middle;helper;leaf '
}

test_debuginfod_is_asked() {
	needs debuginfod
	stripped_nest
	mkdir served && mv nest.debug served/
	profile -- ./nest
	# A network of its own, so that only this test can reach the server.
	unshare -n true 2>/dev/null || skip 'needs a network namespace'
	needs ip
	unshare -n bash -c 'ip link set lo up; debuginfod -p 8002 -d db -F served 2>log & trap "kill $!" EXIT
		while kill -0 $!; do
			rm -rf .cache
			DEBUGINFOD_URLS=http://127.0.0.1:8002 perfsift report --folded 2>&1 | grep ";leaf " && exit
			sleep 0.2
		done; exit 1'
}

test_a_binary_that_changed_is_not_used() {
	local ids
	for ids in sha1 none; do
		build nest -Wl,--build-id=$ids
		profile -N -- ./nest
		mostly ';leaf '
		build nest -Wl,--build-id=$ids -DLEAF=impostor
		touch -d '1 minute' nest
		exits 0 perfsift report
		lacks out 'impostor|leaf'
		has err 'no name in .*/nest: .*(changed|another)'
	done
}

test_the_vdso_and_plt_stubs_have_names() {
	needs_events
	build cold_code -fPIE -pie -ldl
	perfsift record -q -e page-faults:u -c 1 -- ./cold_code
	perfsift script -F ip,sym,dso >out
	has out ' clock_gettime@plt \(.*/cold_code\)'
	has out ' [_a-z]*clock_gettime[@A-Z_.0-9]* \(.*/libc[-.0-9]*\.so'
	has out ' [_a-z]*clock_gettime \(\[vdso\]\)'
}

test_cpp_and_rust_names_are_demangled() {
	local pair
	for pair in '_ZN5space5thingIiE4workEv space::thing<int>::work' \
		'_ZN4core3fmt5write17h0123456789abcdefE core::fmt::write' \
		'_RNvNtCs1234_7mycrate3foo3bar mycrate::foo::bar'; do
		build nest -DLEAF="${pair% *}"
		profile -- ./nest
		mostly ";${pair#* } "
	done
}

test_the_kernel_has_names_only_from_its_own_table() {
	needs_root
	perfsift record -q -e cpu-clock:k -- perfsift test -w faults 200000
	perfsift report --sort sym >live
	has live '\[k\] [a-z_]*(fault|page)'
	cp /proc/kallsyms table
	perfsift report --sort sym --kallsyms table >copied
	same_files live copied
}

test_another_machines_kernel_gets_none_of_our_names() {
	needs_corpus
	perfsift report --sort sym -i "$CORPUS/perf.data.systemwide.1-3.8" >out 2>err
	has out '\[k\] 0x'
	lacks out '\[k\] [a-z_]'
	has err 'kallsyms'
}

test_bpf_programs_have_names() {
	needs_bpf
	perfsift record -q -a -e cpu-clock -F 10000 -- perfsift trace -s -o /dev/null -- perfsift test -w syscalls 2000000 2>err
	perfsift report --sort sym >out 2>err
	has out 'bpf_prog_[0-9a-f]+_sift_exit'
}

test_node_has_names() {
	needs node
	profile -g -- sh -c 'echo $$ >pid; exec node --perf-basic-prof -e "function hot(n) { return n < 2 ? n : hot(n - 1) + hot(n - 2) } hot(38)"'
	perfsift report --no-children -g none --sort sym >out 2>err
	rm "/tmp/perf-$(cat pid).map"
	has out '[1-9][0-9]\.[0-9]+%.*hot'
}

test_a_jitdump_names_code_as_of_each_sample() {
	needs_x86
	build jit
	profile -- ./jit dump
	same "$(perfsift script -F ip,sym | grep -oE 'first|second' | uniq | paste -sd' ')" 'first second'
}

test_a_jit_map_of_the_wrong_owner_needs_force() {
	needs_x86
	needs_root
	build jit
	profile -- sh -c 'echo $$ >pid; exec ./jit map'
	local map
	map=/tmp/perf-$(cat pid).map
	perfsift report >mine
	chown 60001 "$map"
	perfsift report >theirs 2>err
	perfsift report -f >forced
	rm "$map"
	has mine 'made; at <run> time'
	lacks theirs made
	has err 'belongs to another user'
	same_files mine forced
}

test_a_container_resolves_while_it_lives_and_from_saved_objects() {
	needs_x86
	needs_root
	build nest
	build jit
	local container=(unshare -mpf sh -c 'mount -t tmpfs none /mnt; cp nest jit /mnt; mount -t tmpfs none /tmp
		/mnt/nest; /mnt/jit map; true')
	profile --save-objects -- "${container[@]}"
	rm nest jit
	perfsift report --sort dso,sym >out
	has out 'nest +\[\.\] leaf'
	has out 'made; at <run> time'
	build nest -DLEAF=alive
	profile -o- -- unshare -m sh -c 'mount -t tmpfs none /mnt; cp nest /mnt; while [ ! -e seen ]; do /mnt/nest; done' |
		perfsift script -i- | { grep -m 1 ' alive+' && touch seen && cat >/dev/null; }
}

test_pids_are_those_of_the_recorders_namespace() {
	needs_root
	unshare -pf --mount-proc perfsift record -q -e page-faults -c 1 --filter 'pid == 2 || pid == 3' -- sh -c 'echo $$ >pid'
	same "$(perfsift script -F pid | sort -u | tr -d ' ')" "$(cat pid)"
}
