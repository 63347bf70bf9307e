# shellcheck shell=bash
# What a recording's header says of the machine, as perf reads it.

# put FOLDER FILE=TEXT...: in the made-up sysfs.
put() {
	local file
	mkdir -p "sys/$1"
	for file in "${@:2}"; do echo "${file#*=}" >"sys/$1/${file%%=*}"; done
}

# cache CPU INDEX LEVEL TYPE SIZE CPUS
cache() {
	put "devices/system/cpu/cpu$1/cache/index$2" "level=$3" "type=$4" "size=$5" "shared_cpu_list=$6" \
		coherency_line_size=64 number_of_sets=64 ways_of_associativity=8
}

# Two sockets, each a node with two cores of two threads. CPU 8 is offline.
make_up_a_server() {
	local cpu core socket threads sockets=('0-1,4-5' '2-3,6-7')
	put devices/system/cpu online=0-7 present=0-8
	for cpu in {0..7}; do
		core=$((cpu % 4)) socket=$((cpu % 4 / 2)) threads=$((cpu % 4)),$((cpu % 4 + 4))
		put "devices/system/cpu/cpu$cpu/topology" core_id=$((core % 2 * 3)) physical_package_id=$socket \
			thread_siblings_list=$threads "core_siblings_list=${sockets[socket]}"
		cache "$cpu" 0 1 Data 48K $threads
		cache "$cpu" 1 3 Unified $((8192 << socket))K "${sockets[socket]}"
	done
	put devices/system/memory block_size_bytes=8000000
	put devices/system/node online=0-1
	for socket in 0 1; do
		put devices/system/node/node$socket "cpulist=${sockets[socket]}" memory$((socket * 70))= memory$((socket * 70 + 1))= \
			memory_failure= "meminfo=Node $socket MemTotal: $((socket + 5))000 kB"$'\n'"Node $socket MemFree: 42 kB"
	done
}

hardware_lines() {
	grep -E '^# (nrcpus|cpuid|cpudesc|sibling|CPU [0-9]|node[0-9]| L[0-9]|memory nodes| +[0-9]+ \[|.* cpu list|.*pmu capabilities: [^n])' |
		sed 's/, free = .*//' | sort
}

test_perf_sees_this_machine_as_in_its_own_recordings() {
	needs_events
	needs_peer
	"$PERF" record -q -e cpu-clock:u -o theirs.data true
	"$PERF" report --header-only -I -i theirs.data | hardware_lines >theirs
	has theirs 'Socket ID'
	perfsift record -q -d --sample-cpu -e page-faults:u -c 1 true
	"$PERF" report --header-only -I | hardware_lines >ours
	same_files ours theirs
	perfsift record -q -e page-faults:u -o- true >pipe.data
	"$PERF" report --header -I --stdio -i- <pipe.data 2>err | hardware_lines >ours
	same_files ours theirs
	"$PERF" report --stdio --sort socket >sockets 2>err
	has sockets '% +[0-9]+ *$'
	lacks sockets '% +-0*1'
	[ -d /sys/devices/system/node ] || return 0
	exits 0 "$PERF" c2c report --stdio
	has out 'Total records +: +[1-9]'
}

test_perf_reads_sockets_nodes_and_caches() {
	needs_events
	needs perf
	make_up_a_server
	put bus/event_source/devices/cpu type=4
	put bus/event_source/devices/cpu/caps branches=32 max_precise=3
	SYSFS_PATH=$PWD/sys perfsift record -q -e page-faults:u true
	SYSFS_PATH=$PWD/sys perfsift record -q -e page-faults:u -o- true >pipe.data
	perfsift convert -i pipe.data -o converted.data
	local reader line
	for reader in perf "$PERF"; do
		"$reader" report --header-only -I >header
		for line in 'nrcpus online : 8' 'nrcpus avail : 9' 'sibling sockets : 2-3,6-7' 'sibling threads : 3,7' \
			'CPU 7: Core ID 3, Socket ID 1' 'CPU 8: Core ID -1, Socket ID -1' 'node1 meminfo +: total = 6000 kB, free = 42 kB' \
			'node1 cpu list : 2-3,6-7' 'L1 Data +48K \[3,7\]' 'L3 Unified +16384K \[2-3,6-7\]' ' 1 \[.*\]: 70-71' \
			'cpu pmu capabilities: branches=32, max_precise=3'; do
			has header "$line"
		done
		same "$(grep -c ' L[13] ' header)" 6
		hardware_lines <header >of_file
		"$reader" report --header -I --stdio -i- <pipe.data 2>err | hardware_lines >of_pipe
		same_files of_pipe of_file
		"$reader" report --header-only -I -i converted.data | hardware_lines >of_converted
		same_files of_converted of_file
	done
}

test_perf_reads_the_kinds_of_core() {
	needs_events
	needs_peer
	make_up_a_server
	put bus/event_source/devices/cpu_core type=4 cpus=0-1,4-5
	put bus/event_source/devices/cpu_core/caps branches=32 pmu_name=big
	put bus/event_source/devices/cpu_atom type=10 cpus=2-3,6-7
	put bus/event_source/devices/cpu_atom/caps pmu_name=little
	cache 3 0 1 Data 32K 3,7
	SYSFS_PATH=$PWD/sys perfsift record -q -e page-faults:u true
	"$PERF" report --header-only -I >header
	has header 'cpu_atom cpu list : 2-3,6-7'
	has header 'cpu_core pmu capabilities: branches=32, pmu_name=big'
	has header 'L1 Data +32K \[3,7\]'
	grep '^# cpu_' header >theirs
	perfsift report --header-only | grep '^# cpu_' >ours
	same_files ours theirs
}

test_sysfs_is_read_for_each_core_and_not_for_each_file() {
	needs_events
	needs strace
	! is_sanitized || skip "LeakSanitizer doesn't run under strace"
	make_up_a_server
	SYSFS_PATH=$PWD/sys strace -o calls -e trace=openat perfsift record -q -e page-faults:u true
	# CPU 1 is a further core of the first socket, and CPU 4 a further thread.
	same "$(grep -c "$PWD/sys/.*/cpu1/" calls)" 2
	lacks calls "$PWD/sys/.*/cpu4/"
}
