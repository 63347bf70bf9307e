# shellcheck shell=bash
# How many workers a reading command starts by default.

build_cpus() {
	build cpus -I"$SOURCE" "$SOURCE"/base/{cpus,quota,file,alloc,text,vec}.c -Wl,--wrap=sched_getaffinity
}

# Sets CGROUP_ROOT to the hierarchy that has the cpu controller, and MOUNT to the options that mount it.
needs_cpu_cgroups() {
	needs_root
	local type options
	read -r CGROUP_ROOT type options < <(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ { v1 = $2 " " $3 " " $4 }
		$3 == "cgroup2" && !v2 { v2 = $2 " " $3 " rw" } END { print v1 ? v1 : v2 }' /proc/mounts)
	[ -w "$CGROUP_ROOT" ] || skip 'needs a cgroup hierarchy to write in'
	MOUNT=(-t "$type" -o "$options" none)
	# shellcheck disable=SC2034
	TOP=perfsift-test-$$
	make_cgroups ''
	[[ -e $CGROUP_ROOT/$TOP/cpu.max || -e $CGROUP_ROOT/$TOP/cpu.cfs_quota_us ]] ||
		skip 'needs cgroups with CPU quotas'
	build_cpus
	[ "$(in_cgroup '' ./cpus)" -gt 3 ] || skip 'needs a CPU quota of more than 3 CPUs'
	make_cgroups outer 'outer/in ner'
	if [ "$type" = cgroup2 ]; then echo +cpu | tee "$CGROUP_ROOT/$TOP"/{,outer/}cgroup.subtree_control; fi
}

# limit CGROUP QUOTA_US PERIOD_US
limit() {
	local folder=$CGROUP_ROOT/$TOP/$1
	if [ -e "$folder/cpu.max" ]; then
		echo "$2 $3" >"$folder/cpu.max"
	else
		echo "$3" >"$folder/cpu.cfs_period_us"
		echo "$2" >"$folder/cpu.cfs_quota_us"
	fi
}

test_a_real_quota_is_rounded_up_and_holds_below_its_cgroup() {
	needs_cpu_cgroups
	limit '' 300000 100000
	same "$(in_cgroup 'outer/in ner' ./cpus)" 3
	limit outer 60000 50000
	same "$(in_cgroup 'outer/in ner' ./cpus)" 2
	limit 'outer/in ner' 50000 100000
	same "$(in_cgroup 'outer/in ner' ./cpus)" 1
}

test_a_real_quota_is_found_from_a_container() {
	needs_cpu_cgroups
	limit outer 300000 100000
	# A namespace with the mounts of its host.
	same "$(in_cgroup 'outer/in ner' unshare -C ./cpus)" 3
	limit 'outer/in ner' 150000 100000
	mkdir own
	# One with a mount of its own, and no namespace but a part of the host's mount.
	same "$(in_cgroup 'outer/in ner' unshare -Cm sh -c 'mount "$@" own && umount -l "$0" && ./cpus' "$CGROUP_ROOT" "${MOUNT[@]}")" 2
	same "$(in_cgroup 'outer/in ner' unshare -m sh -c 'mount --bind "$1" own && umount -l "$0" && ./cpus' \
		"$CGROUP_ROOT" "$CGROUP_ROOT/$TOP/outer/in ner")" 2
}

test_more_than_1024_cpus_are_counted() {
	build_cpus
	local quota
	quota=$(./cpus /proc/self)
	same "$(./cpus)" "${quota/none/5000}"
}

# pretend CGROUP_LINES MOUNT_ROOT TYPE OPTIONS: prints the quota, with ./top as the mount.
pretend() {
	mkdir -p proc
	printf '%s\n' "$1" >proc/cgroup
	printf '%s\n' '1 0 8:1 / / rw - ext4 /dev/sda1 rw' "2 1 0:9 $2 $PWD/top rw shared:4 - $3 none $4" >proc/mountinfo
	./cpus proc
}

test_the_tightest_ancestor_holds_in_both_versions() {
	build_cpus
	mkdir -p top/a/b/c top/ab
	same "$(pretend 0::/a/b/c / cgroup2 rw)" none
	echo 'max 100000' >top/a/b/c/cpu.max
	echo '800000 100000' >top/a/b/cpu.max
	echo '400001 100000' >top/a/cpu.max
	echo '1000 100000' >top/ab/cpu.max
	same "$(pretend 0::/a/b/c / cgroup2 rw)" 5
	same "$(pretend 0::/ab / cgroup2 rw)" 1
	same "$(pretend 0::/pod/a/b /pod cgroup2 rw)" 5
	same "$(pretend 0::/pod2/a/b /pod cgroup2 rw)" none
	same "$(pretend 0::/../top/a / cgroup2 rw)" none

	echo -1 >top/a/b/cpu.cfs_quota_us
	echo 700000 >top/a/cpu.cfs_quota_us
	echo 100000 | tee top/a/{,b/}cpu.cfs_period_us >/dev/null
	same "$(pretend $'3:cpuset:/ab\n2:cpu,cpuacct:/a/b\n0::/ab' / cgroup rw,cpu,cpuacct)" 7
	same "$(pretend $'3:cpuset:/a/b\n2:cpu,cpuacct:/a/b' / cgroup rw,cpuset)" none
}

test_files_that_make_no_sense_mean_no_quota() {
	build_cpus
	same "$(./cpus absent)" none
	mkdir top
	local text
	for text in '' 100000 '100000 0' '0 100000' words; do
		echo "$text" >top/cpu.max
		same "$(pretend 0::/ / cgroup2 rw)" none
	done
	echo '100000 100000' >top/cpu.max
	same "$(pretend 0::/ / cgroup2 rw)" 1
	same "$(pretend words / cgroup2 rw)" none
}
