# shellcheck shell=bash

# Two hashes, wp512 and rmd160, each of which does its work in a module of that name.
needs_modules() {
	[ -d "${GUEST_MODULES:-}" ] || skip 'needs to load kernel modules, which only the guests of check-vm may'
	needs insmod rmmod
	build hash
	cp "$GUEST_MODULES"/*.ko .
	trap 'clean_up; rmmod wp512 rmd160 algif_hash af_alg 2>/dev/null' EXIT
	insmod af_alg.ko
	insmod algif_hash.ko
}

# names [OPTION...]: leaves the samples' functions and modules in `out`.
names() {
	exits 0 perfsift script -F ip,sym,dso "$@"
}

both_are_named() {
	names "$@"
	has out ' wp512_process_buffer \(.*wp512'
	has out ' rmd160_transform \(.*rmd160'
	lacks out 'wp512_.*rmd160|rmd160_.*wp512|unknown.*(wp512|rmd160)'
}

test_modules_have_their_own_names_or_none() {
	needs_modules
	insmod wp512.ko
	insmod rmd160.ko
	local work=(-q -e cpu-clock:k -F 500 -- sh -c './hash wp512 300; ./hash rmd160 300')
	perfsift record "${work[@]}"
	both_are_named
	if "$PERF" --version >/dev/null 2>&1; then
		"$PERF" record -N -o theirs.data "${work[@]}"
		both_are_named -i theirs.data
	fi
	cp /proc/kallsyms table

	# The other takes its place.
	rmmod wp512 rmd160
	insmod rmd160.ko
	names
	has out ' rmd160_transform \(\[rmd160\]\)'
	has out 'unknown.*\[wp512\]'
	lacks out ' [a-z0-9_]+ \(\[wp512\]\)'
	has err 'no name in \[wp512\]: the module is not loaded now. Load it again, or give --kallsyms'
	both_are_named --kallsyms table
	mkdir -p perf.data.objects
	cp table "perf.data.objects/kallsyms-$(perfsift buildid-list | awk '/kernel.kallsyms/ { print $1 }')"
	both_are_named
	rm -r perf.data.objects
	insmod wp512.ko
	both_are_named

	rmmod wp512
	objcopy --dump-section .note.gnu.build-id=note wp512.ko unused.ko
	{ head -c -4 note && printf 'anew'; } >other-note
	objcopy --update-section .note.gnu.build-id=other-note wp512.ko rebuilt.ko
	insmod rebuilt.ko
	names
	lacks out ' [a-z0-9_]+ \(\[wp512\]\)'
	has err 'another build of the module'
}

test_a_module_that_comes_later_takes_no_others_names() {
	needs_modules
	insmod wp512.ko
	perfsift record -q -e cpu-clock:k -F 500 -- sh -c 'insmod rmd160.ko; exec ./hash rmd160 500'
	names --comms hash
	lacks out 'wp512_'
	has out 'unknown|rmd160_transform'
}

test_a_module_that_takes_anothers_place_during_the_recording_has_its_own_names() {
	needs_modules
	insmod wp512.ko
	cp hash first
	perfsift record -q -e cpu-clock:k -F 500 -- sh -c './first wp512 500; rmmod wp512; insmod rmd160.ko; exec ./hash rmd160 1000'
	insmod wp512.ko
	both_are_named
	names --comms hash
	lacks out wp512
	names --comms first
	lacks out rmd160
}

test_an_archive_names_a_module_that_has_gone() {
	needs_modules
	insmod wp512.ko
	perfsift record -q -e cpu-clock:k -F 500 -- ./hash wp512 500
	perfsift archive -q
	rmmod wp512
	insmod rmd160.ko
	names -i perf.data.tar.zst
	has out 'wp512_'
	lacks out rmd160
}
