#!/bin/sh
# usage: demo.sh PERFSIFT
# The main job: filter samples as they are taken, and tell the filtered from the lost.
set -eu
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

if ! perfsift record -q -e cpu-clock true; then
	perfsift doctor
	exit 1
fi

show() {
	printf '\n$ %s\n' "$1"
	eval "$1"
}

show "perfsift record -e cpu-clock --filter 'ip < 0xffffffff00000000' \\
                  -e page-faults --filter 'period < 100000' \\
                  -o- perfsift test -w noploop | perfsift script -i- >samples.txt"
show 'grep -m 5 noploop samples.txt'

printf '\nA buffer of 2 pages loses samples. To be sure that it does, the workload stops the\n'
printf 'recorder for a moment, as a busy machine would.\n'
show "perfsift record -e page-faults -c 1 -d -m 2 --filter 'addr & 0x1000' -- sh -c '
      kill -STOP \$PPID; perfsift test -w faults 10000; kill -CONT \$PPID; perfsift test -w faults'"
show 'perfsift report --summary'
