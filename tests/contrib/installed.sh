# shellcheck shell=bash

install_here() {
	needs make pkg-config
	make -s -C "$BUILD" install DESTDIR="$PWD/root" prefix=/usr libdir=/usr/lib >/dev/null
	export PKG_CONFIG_PATH=$PWD/root/usr/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/root \
		PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
}

test_uninstall_removes_all_that_install_put() {
	install_here
	root/usr/bin/perfsift --version >out
	has out "perfsift $(pkg-config --modversion perfsift)"
	has root/usr/lib/systemd/system/perfsift-recorder.service '^ExecStart=/usr/bin/perfsift record '
	exits 2 root/usr/share/perfsift/fleet-rows.sh
	make -s -C "$BUILD" uninstall DESTDIR="$PWD/root" prefix=/usr libdir=/usr/lib
	same "$(find root ! -type d)" ''
}

test_each_command_has_a_clean_man_page() {
	needs man
	install_here
	local command
	perfsift help --words >commands
	has commands record
	for command in $(<commands); do
		man --warnings -l "root/usr/share/man/man1/perfsift-$command.1" >out 2>err
		has out EXAMPLES
		same "$(cat err)" ''
	done
}

test_the_example_builds_in_c_and_cpp_against_the_installed_library() {
	needs cc c++
	install_here
	local flags=(-Wall -Werror) program
	if is_sanitized; then flags+=('-fsanitize=address,undefined'); fi
	# shellcheck disable=SC2046
	{
		cc "${flags[@]}" "$SOURCE/contrib/ledger.c" $(pkg-config --cflags --libs perfsift) -o shared
		c++ "${flags[@]}" -x c++ "$SOURCE/contrib/ledger.c" -x none $(pkg-config --cflags perfsift) \
			root/usr/lib/libperfsift.a -lzstd -lz -o static
	}
	for program in shared static; do
		LD_LIBRARY_PATH=root/usr/lib "./$program" "$SOURCE/tests/recordings/wrapped.data" >out
		has out "$(jq -r '.events[0] | "\(.name) \(.samples) kept, \(.filtered) filtered, \(.lost) lost"' "$SOURCE/tests/recordings/wrapped.json")"
		LD_LIBRARY_PATH=root/usr/lib exits 1 "./$program" missing
	done
}

test_the_library_exports_its_header_and_cant_print_or_exit() {
	grep -o 'sift_[a-z_]*(' "$SOURCE/format/library/perfsift.h" | tr -d '(' | sort -u >declared
	nm -D --defined-only "$BUILD/libperfsift.so" | sed -n 's/.* T \(.*\)@@PERFSIFT_.*/\1/p' | sort >shared
	nm -g --defined-only "$BUILD/libperfsift.a" | awk 'NF == 3 { print $3 }' | sort >static
	same_files declared shared
	same_files declared static
	nm -u "$BUILD/libperfsift.a" >needed
	lacks needed ' (_?exit|abort|stderr|stdout|v?printf|puts|perror)$'
}

test_the_units_commands_pin_and_unpin() {
	needs_bpf
	install_here
	local step
	for step in Start Stop; do
		sed -n "s|^Exec$step=|root|; T; s|%i|nobody|p" root/usr/lib/systemd/system/perfsift-filter@.service | sh
		perfsift record --setup-filter status >$step
	done
	has Start nobody
	lacks Stop nobody
}
