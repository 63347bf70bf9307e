# shellcheck shell=bash
# Filters in BPF for ordinary users, through pinned slots.

pin() {
	needs_bpf
	needs_users
	perfsift record --setup-filter pin "$@" >out 2>err
}

# as UID ARGUMENT...
as() {
	as_user "$1" perfsift record --filter-engine bpf -c 1 "${@:2}"
}

slots_in_use() {
	perfsift record --setup-filter status | grep -q " $1 in use"
}

test_a_user_filters_several_events_and_children_in_bpf() {
	pin --user 60001
	for _ in 1 2; do
		as 60001 -q -e page-faults --filter "$OWN_PAGES, addr & 0x1000" -e minor-faults --filter "$OWN_PAGES" \
			-- perfsift test -w forks 10 100
		balances
		ledger '[.events[] | .engine, .samples] == ["bpf", 500, "bpf", 1000] and .events[0].clauses[2].filtered == 500'
	done
}

test_a_user_filters_a_running_process() {
	pin --user 60001
	mkfifo -m 666 gate
	start setpriv --reuid 60001 --regid 60001 --clear-groups sh -c 'touch up; read -r _ <gate; exec perfsift test -w faults 1000'
	local target=$!
	wait_for test -e up
	start as 60001 -q -e page-faults --filter "$OWN_PAGES" -p $target
	wait_for test -s perf.data
	open_gate
	wait $!
	ledger '.events[0] | .engine == "bpf" and .samples == 1000'
}

test_many_users_record_at_once() {
	local user pids=()
	for user in 60001 60002 60003; do pin --user $user --slots 3; done
	for user in 6000{1,2,3}{,,}; do
		start as "$user" -q -o "${#pids[@]}.data" -e page-faults --filter "$OWN_PAGES" \
			-- sh -c "touch up${#pids[@]}; until [ -e go ]; do sleep 0.1; done; perfsift test -w faults $((100 + ${#pids[@]}))"
		pids+=($!)
	done
	for user in "${!pids[@]}"; do wait_for test -e "up$user"; done
	touch go
	for user in "${!pids[@]}"; do
		wait "${pids[user]}"
		ledger ".events[0].samples == 100 + $user" "$user.data"
	done
}

test_one_user_cant_reach_the_slots_of_another() {
	pin --user 60001
	find /sys/fs/bpf/perfsift -type f >pins
	has pins /60001/0/
	same "$(find /sys/fs/bpf/perfsift -perm -o+w)" ''
	same "$(find /sys/fs/bpf/perfsift -type f -perm /077)" ''
	exits 2 as_user 60002 ls /sys/fs/bpf/perfsift/60001/0/
	exits 1 as 60002 -e page-faults --filter 'ip > 0' true
	exits 1 as_user 60001 perfsift record --setup-filter pin
}

test_a_full_pool_is_named_and_a_killed_recorder_frees_its_slot() {
	pin --user 60001 --slots 1
	start setpriv --reuid 60001 --regid 60001 --clear-groups \
		perfsift record -q -o held.data -e page-faults --filter 'ip > 0' -- sh -c 'touch up; while [ -e up ]; do sleep 0.1; done'
	local holder=$!
	wait_for test -e up
	slots_in_use 1
	exits 1 as 60001 -e page-faults --filter 'ip > 0' true
	has err 'all 1 of your pinned filter slots are in use'
	kill -9 $holder
	wait_for slots_in_use 0
	rm up
	as 60001 -q -e page-faults --filter "$OWN_PAGES" -- perfsift test -w faults 10
	balances
}

test_root_takes_no_slot_and_unpin_removes_all() {
	pin --user 0 --slots 1
	perfsift record -q -a -e page-faults --filter 'ip > 0' -- perfsift record --setup-filter status >out
	has out '0 in use'
	perfsift record --setup-filter unpin --user 0
	same "$(find /sys/fs/bpf -path '*perfsift/*')" ''
}

test_a_group_pins_for_its_members() {
	pin --group "$(id -g nobody)" --slots 2
	perfsift record --setup-filter status >out
	has out 'nobody.*2 slots'
}

test_pins_of_another_version_are_named() {
	pin --user 60001 --slots 1
	local pins=(/sys/fs/bpf/perfsift/60001/0/*)
	mv "${pins[0]}" "${pins[0]}_of_old"
	exits 1 as 60001 -e page-faults --filter 'ip > 0' true
	has err 'another version'
}
