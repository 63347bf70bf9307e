#!/bin/sh
# Prints the system calls' names by number, from the headers of the compiler given as arguments.
set -eu

# table NAME HEADER COMPILER...
table() {
	name=$1 header=$2
	shift 2
	echo "static const struct call_number ${name}[] = {"
	# Some numbers are macros of other macros, so the preprocessor runs twice.
	{
		echo "#include <$header>"
		echo "#include <$header>" | "$@" -dM -E -x c - 2>/dev/null |
			sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/{"\1", __NR_\1},/p' |
			grep -v -e '"syscalls"' -e '"arch_specific_syscall"' | sort
	} | "$@" -P -E -x c - 2>/dev/null | grep '^{"' || true
	echo '{0}};'
}

table native_numbers asm/unistd.h "$@"
case $("$@" -dumpmachine) in
x86_64*) table compat_numbers asm/unistd_32.h "$@" ;;
*) echo 'static const struct call_number compat_numbers[] = {{0}};' ;;
esac
