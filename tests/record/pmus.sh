# shellcheck shell=bash
# Hardware PMUs, as tests/programs/pmus.c stands in for them. Each event there counts page faults.

# shellcheck source=tests/support/steering
. "$SOURCE/tests/support/steering"

# 3,000 faults on CPU 0, and then 9,000 on CPU 1.
ON_BOTH='taskset -c 0 perfsift test -w faults 3000; taskset -c 1 perfsift test -w faults 9000'

# pmu NAME FILE=TEXT...
pmu() {
	local folder=sys/bus/event_source/devices/$1 file
	mkdir -p "$folder"/{events,format,caps}
	for file in format/event=config:0-7 format/umask=config:8-15 "${@:2}"; do
		echo "${file#*=}" >"$folder/${file%%=*}"
	done
}

# machine RULE...: from here on, perfsift runs on it.
machine() {
	needs_events
	[ -f pmus.so ] || OUTPUT=pmus.so build pmus -shared -fPIC -ldl
	RULES=$*
	rm -rf sys opened
	if [[ $RULES == *hybrid* ]]; then
		taskset -c 0 taskset -c 1 true || skip 'needs CPUs 0 and 1'
		pmu cpu_core type=4 cpus=0 events/stores=event=0xd0
		pmu cpu_atom type=110 "cpus=$([[ $RULES == *offline* ]] || echo 1)" events/stores=event=0xd0
	else
		pmu cpu type=4
	fi
}

perfsift() {
	LD_PRELOAD=$PWD/pmus.so SYSFS_PATH=$PWD/sys PMU_RULES=$RULES \
		ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 command perfsift "$@"
}

# last_opened REGEX WANTED: of the events that match.
last_opened() {
	grep -E -e "$1" opened | tail -n 1 >last
	has last "$2"
}

# Some kernels give all the samples of one fault the id of its first event.
needs_two_events_at_once() {
	perfsift record -q -c 1 -e cycles:u -e instructions:u -o probe.data -- taskset -c 0 true
	[ "$(perfsift script -q -F event -i probe.data | sort -u | grep -cE '^ *(cpu_core/)?(cycles|instructions)')" = 2 ] ||
		skip 'needs a kernel that keeps two events of page faults apart'
	rm opened
}

recorded_events() {
	perfsift report --summary --json | jq -r '[.events[].name | select(startswith("dummy") | not)] | join(" ")'
}

# counted NAME [FIELD]: in the file `counts`. A user who may not count in the kernel gets a u after names.
counted() {
	awk -F';' -v name="$1" -v field="${2:-1}" '$3 == name || $3 == name "u" || $3 == name ":u" { print $field }' counts
}

count() {
	perfsift stat -x';' -o counts "$@"
}

# The faults of `perfsift test -w faults PAGES`, with those of starting it.
faults_of() {
	command perfsift stat -x, -e page-faults -- taskset -c 0 perfsift test -w faults "$1" 2>&1 | cut -d, -f1
}

test_an_old_kernel_costs_no_precision() {
	machine before-6.0
	exits 0 perfsift record -e cycles:uP true
	last_opened . 'precise=3 lost=0 no_guest=1'
	same "$(grep -c "doesn't count each event's lost samples" err)" 1
}

test_ibs_costs_only_what_it_refuses() {
	needs_root
	machine ibs
	local event
	for event in cycles:pp cycles:P; do
		exits 0 perfsift record -e $event true
		last_opened . 'precise=2 lost=1 no_guest=0 no_kernel=0'
		lacks err 'lost samples|virtual machines'
	done
	exits 0 perfsift record -a -e cycles:pp true
	has err "can't leave out virtual machines"
	machine ibs before-6.0
	perfsift record -q -e cycles:P true
	last_opened . 'precise=2 lost=0 no_guest=0'
}

test_ibs_never_widens_the_modes_that_were_asked_for() {
	machine ibs
	perfsift record -q -e cycles:uP true
	last_opened . 'precise=0 lost=1 no_guest=1 no_kernel=1'
	refuses 1 "can't be sampled that precisely" record -e cycles:uppp true
	refuses 1 'precisely.*:P' record -e cycles:upp true
	if [ "$(id -u)" = 0 ]; then refuses 1 "can't leave out any mode" record -e cycles:ppH true; fi
}

test_each_kind_of_core_gets_the_same_settings() {
	machine hybrid
	local event
	for event in cpu_atom/event=0x3c/uP r3c:uP stores:uP; do
		rm -f opened
		perfsift record -q -e $event true
		last_opened pmu=110 'precise=3 lost=1 no_guest=1'
	done
}

test_a_kind_of_core_that_the_target_lacks_is_left_out() {
	needs_root
	machine hybrid
	needs_two_events_at_once
	exits 0 perfsift record -C 0 -c 1 -e '{cycles,instructions}' -e cs -e '{branches,faults}' --filter "$OWN_PAGES" -- \
		taskset -c 0 perfsift test -w faults 1000
	has err "'cpu_atom/cycles/' is left out"
	same "$(recorded_events)" 'cpu_core/cycles/ cpu_core/instructions/ cs faults cpu_core/branches/'
	ledger '.events[0].samples >= 1000 and .events[3].samples == 1000 and .events[4].samples == 1000'
	perfsift report --header-only >header
	same "$(grep '^# group' header)" '# group: {cpu_core/cycles/,cpu_core/instructions/}'
	refuses 1 'none of the chosen CPUs' record -C 0 -e cpu_atom/cycles/ true
}

test_running_on_another_kind_of_core_is_not_multiplexing() {
	machine hybrid
	perfsift record -q -c 1 -e cycles -- sh -c "$ON_BOTH"
	ledger 'all(.reasons[]; .cause == "excluded")'
	# The share is one of time, and the same work can take twice as long on one CPU.
	perfsift record -q -c 1 -e cpu_core/cycles/ -- taskset -c 1 sh -c "$ON_BOTH; for _ in 1 2 3 4 5 6 7 8 9; do perfsift test -w faults 9000; done"
	warns other_cores '.share > 0.5 and .share < 1'
	# shellcheck disable=SC2046
	perfsift record -q -c 1 $(advised other_cores '-e [a-z]+') -- taskset -c 1 sh -c "$ON_BOTH"
	spared other_cores
}

test_a_recorded_event_that_takes_turns_has_its_share() {
	machine multiplexed
	perfsift record -q -c 1 -e instructions -- perfsift test -w faults 20000
	warns multiplexed '.share > 0.45 and .share < 0.55'
}

test_an_interval_whose_times_lag_keeps_its_count() {
	machine lagging
	perfsift stat -I 10 -x, -o counts -e instructions -- perfsift test -w faults 20000
	awk -F, '/^[0-9]/ { sum += $2 } END { print sum }' counts >sum
	holds sum '. >= 20000 and . < 40000'
}

# Records whole CPUs, with instructions disabled for the second half.
rest_instructions() {
	steered -q -a -c 100 -e cycles -e instructions
	order perfsift test -w noploop 0.2
	tell disable instructions
	order perfsift test -w noploop 0.2
	finish
}

test_a_disabled_event_has_not_lost_its_counter_though_others_go_on() {
	needs_root
	machine plain
	rest_instructions
	spared multiplexed
	machine multiplexed
	rest_instructions
	ledger 'first(.reasons[] | select(.event == "instructions" and .cause == "multiplexed")).share | . > 0.4 and . < 0.6'
}

folded_total() {
	perfsift report -q --folded "$@" | awk '{ sum += $NF } END { print sum }'
}

test_exports_merge_the_kinds_of_core() {
	machine hybrid
	needs_two_events_at_once
	perfsift record -q -c 1 -e cycles:u --filter "$OWN_PAGES" -e cycles:u --filter 'addr == 0x200000000000' -- sh -c "$ON_BOTH"
	same "$(folded_total)" 12000
	same "$(folded_total --event cycles:u)" 12000
	same "$(folded_total --event cpu_atom/cycles/u)" 9000
	perfsift report -q --flamegraph page.html --pprof profile.gz
	unpack_page page.html >page.json
	holds page.json '[.events[] | [.name, .samples]] == [["cycles:u", 12000], ["cycles:u", 2]]'
	gzip -dc profile.gz >profile
	has profile 'cycles:u: 12,?000 kept'
	perfsift report --stdio >table 2>err
	has table "9K of event 'cpu_atom/cycles/u'"
}

test_exports_merge_the_kinds_of_core_in_perfs_files() {
	needs_corpus
	command perfsift report -q --flamegraph page.html -i "$CORPUS/perf.data.hybrid_topology"
	unpack_page page.html >page.json
	holds page.json '[.events[] | [.name, .samples]] == [["cycles:ppp", 7]]'
}

test_offline_cores_are_not_all_cores() {
	machine hybrid offline
	perfsift record -q -e cycles:u,stores:u true
	same "$(recorded_events)" 'cpu_core/cycles/u cpu_core/stores/u'
	refuses 1 offline record -e cpu_atom/cycles/u true
	count -e cycles,cpu_atom/instructions/ -- taskset -c 0 true
	(($(counted cpu_core/cycles/) > 0))
	same "$(counted cpu_atom/instructions/)" '<not supported>'
}

test_older_big_little_drivers_are_chosen_by_cpu() {
	machine hybrid old-arm
	perfsift record -q -c 1 -e cycles:u --filter "$OWN_PAGES" -- sh -c "$ON_BOTH"
	ledger '[.events[:2][] | [.name, .samples]] == [["cpu_atom/cycles/u", 9000], ["cpu_core/cycles/u", 3000]]'
	last_opened pmu=110 'config=0 .* lost=1 no_guest=1'
	counts_each_kind_of_core
}

# The shell and each taskset may run on either CPU, so their faults are the margin.
counts_each_kind_of_core() {
	local start big little
	start=$(faults_of 1)
	count "$@" -e cycles,instructions -- sh -c "$ON_BOTH"
	big=$(counted cpu_core/cycles/) little=$(counted cpu_atom/cycles/)
	((big > 2900 && big < 3200 + 3 * start && little > 8900 && little < 9200 + 3 * start))
}

test_shared_counters_keep_the_kinds_of_core_apart() {
	needs_bpf
	machine hybrid
	counts_each_kind_of_core --bpf-counters
	machine hybrid old-arm
	counts_each_kind_of_core --bpf-counters
}

test_time_on_another_kind_of_core_is_not_multiplexing() {
	machine hybrid
	counts_each_kind_of_core
	same "$(counted cpu_core/cycles/ 5) $(counted cpu_atom/cycles/ 5)" '100.00 100.00'
	machine hybrid multiplexed
	counts_each_kind_of_core
	near "$(counted cpu_atom/cycles/ 5)" 50 1
}

test_multiplexing_scales_on_some_cpus_of_a_task() {
	taskset -c 0 taskset -c 1 true || skip 'needs CPUs 0 and 1'
	machine multiplexed
	mkfifo finished never
	local cpus
	for cpus in 0 0,1; do
		gated sh -c "$ON_BOTH; echo >finished; read -r _ <never"
		count -C $cpus -p "$GATED" -e cycles,faults -- sh -c 'echo >gate; read -r _ <finished'
		near "$(counted cycles)" "$(counted faults)" 5
		near "$(counted cycles 5)" 50 5
		same "$(counted faults 5)" 100.00
	done
	(($(counted faults) > 12000 && $(counted faults) < 12200 + 3 * $(faults_of 1)))
}

sapphire_rapids() {
	machine "$@"
	pmu "cpu$([ $# = 0 ] || echo _core)" events/slots=event=0,umask=4 events/topdown-retiring=event=0,umask=0x80 \
		events/topdown-bad-spec=event=0,umask=0x81 events/mem-loads=event=0xcd,umask=1 \
		events/mem-loads-aux=event=3,umask=0x82
}

counted_events() {
	count -e "$1" -- taskset -c 0 true
	lacks counts 'not supported'
	awk -F';' 'NF > 2 { print $3 }' counts | sed -E 's/:u$//; s/\/u$/\//' | paste -sd' '
}

test_topdown_events_get_their_leader() {
	sapphire_rapids
	same "$(counted_events '{slots,topdown-retiring}')" 'slots topdown-retiring'
	same "$(counted_events '{topdown-retiring,cycles,slots}')" 'slots topdown-retiring cycles'
	same "$(counted_events topdown-retiring,cs,topdown-bad-spec)" 'cpu/slots/ topdown-retiring topdown-bad-spec cs'
	same "$(counted_events topdown-retiring,topdown-bad-spec,cs,slots)" 'cs slots topdown-retiring topdown-bad-spec'
	perfsift record -q -e '{slots,topdown-retiring}:uS' true
	same "$(recorded_events)" 'slots topdown-retiring'
	refuses 1 'counted, but not sampled' record -e topdown-retiring:u true
	refuses 2 'Put that one first' record -e '{cycles,topdown-retiring}:uS' true
}

test_a_group_is_split_among_the_kinds_of_core() {
	sapphire_rapids hybrid
	pmu cpu_atom events/topdown-retiring=event=0xc2
	same "$(counted_events '{slots,topdown-retiring}')" 'cpu_core/slots/ cpu_core/topdown-retiring/ cpu_atom/topdown-retiring/'
}

test_mem_loads_gets_its_auxiliary_event() {
	sapphire_rapids
	needs_two_events_at_once
	local events
	for events in cpu/mem-loads/uP '{cpu/mem-loads-aux/,cpu/mem-loads/}:uP' '{cpu/mem-loads/,cpu/mem-loads-aux/}:uP'; do
		perfsift record -q -d -c 1 -e "$events" -- perfsift test -w faults 1000
		ledger '.events[0].name == "cpu/mem-loads-aux/" and .events[1].samples >= 1000 and
			all(.reasons[]; .event != "cpu/mem-loads-aux/")'
		last_opened config=0x1cd 'precise=3 lost=1 no_guest=1'
	done
	perfsift record -q -c 1 -e cpu/mem-loads/u --filter 'mem_op != store' true
	ledger '.events[0].samples == 0 and .events[0].filter == null and .events[1].filter != null'
	perfsift record -q -e cpu/mem-loads/u true
	same "$(recorded_events)" cpu/mem-loads/u
}

test_a_group_too_large_is_refused_unless_weak() {
	machine
	local group='{cycles,instructions,branches,branch-misses,cache-misses}'
	refuses 1 "'cache-misses.*doesn't fit in its group" stat -e "$group" true
	refuses 1 "'cache-misses.*doesn't fit in its group" record -e "$group:uP" true
	same "$(counted_events "$group:W")" 'cycles instructions branches branch-misses cache-misses'
}

test_uncore_events_imply_whole_cpus_and_add_up() {
	needs_root
	machine
	local unit work=(taskset -c 0 perfsift test -w faults 5000)
	for unit in 0 1; do
		pmu uncore_imc_$unit type=12$unit cpumask=0 events/reads=event=4 events/writes=event=5
	done
	count -e '{uncore_imc/reads/,uncore_imc/writes/},uncore_imc_0/reads/,uncore_imc_1/reads/' -- "${work[@]}"
	same "$(grep -c uncore counts)" 4
	(($(counted uncore_imc_0/reads/) >= 5000))
	near "$(counted uncore_imc/writes/)" $(($(counted uncore_imc_0/reads/) + $(counted uncore_imc_1/reads/))) 5
	count -a -A -e uncore_imc/reads/ true
	same "$(grep uncore counts | cut -d';' -f1,4 | paste -sd' ')" 'CPU0;uncore_imc_0/reads/ CPU0;uncore_imc_1/reads/'
	exits 0 perfsift stat -e uncore_imc/reads/,cs true
	has err 'only on whole CPUs. Add -a'
	same "$(grep -c '<not supported>' err)" 1
	refuses 1 "counted, but not sampled. Use 'perfsift stat -a'" record -a -e uncore_imc/reads/ true
}

test_hardware_traces_are_refused() {
	machine
	pmu intel_pt type=130
	pmu arm_spe_0 type=130 cpumask=0
	refuses 1 "intel_pt//u': it writes a hardware trace" record -e intel_pt//u true
	refuses 1 'hardware trace' record -e cycles,arm_spe// true
	[ ! -e perf.data ]
}

test_a_clock_that_an_nmi_cant_read_is_named() {
	machine
	local clock
	for clock in realtime boottime tai; do
		refuses 1 "the clock '$clock'.* -k monotonic" record -k $clock -e cycles:uP true
	done
	perfsift record -q -k monotonic_raw -e cycles:u true
}

# Each time that a tracepoint's last event is closed, the kernel waits for some 50 ms.
test_a_tracepoint_is_registered_only_once() {
	needs_root
	machine
	local events='syscalls:sys_enter_get?id' command
	perfsift list --raw-dump "$events" >names 2>err || skip 'needs the syscalls tracepoints'
	for command in 'stat -r 3' record; do
		rm -f registered
		# shellcheck disable=SC2086
		perfsift $command -e "$events" true 2>err
		has registered .
		same "$(sort registered | uniq -d)" ''
	done
}

test_topdown_shows_the_shares_of_the_slots() {
	sapphire_rapids
	pmu cpu events/topdown-fe-bound=event=0,umask=0x82 events/topdown-be-bound=event=0,umask=0x83 events/topdown-be-bound.scale=5
	perfsift stat --topdown -j -o counts true
	holds counts '. == {"retiring": "12.50", "bad speculation": "12.50", "frontend bound": "12.50", "backend bound": "62.50"}'
	machine
	refuses 1 'no topdown events' stat --topdown true
	pmu cpu events/topdown-{total-slots,slots-issued,slots-retired,fetch-bubbles,recovery-bubbles}=event=0x3c \
		events/topdown-total-slots.scale=10 events/topdown-slots-issued.scale=4 events/topdown-slots-retired.scale=3
	perfsift stat --topdown -j -o counts true
	jq -r '[.retiring, .["bad speculation"], .["frontend bound"], .["backend bound"]] | map(tonumber / 5 | round * 5) | @sh' counts >shares
	same "$(<shares)" '30 20 10 40'
}

test_only_the_metrics_are_the_peers() {
	machine
	needs_peer
	local options=(stat --metric-only -e 'instructions:u,branches:u,branch-misses:u') layout
	# The peer has an empty column first, for a rate that it can't work out without a clock.
	for layout in -j '-x,'; do
		perfsift "${options[@]}" $layout true 2>&1 | tail -n 1 >ours
		LD_PRELOAD=$PWD/pmus.so PMU_RULES='' "$PERF" "${options[@]}" $layout true 2>&1 | tail -n 1 | sed 's/^,//' >theirs
		same_files ours theirs
	done
	exits 0 perfsift stat --metric-only -e cs true
	has err 'nothing to show'
}

test_kinds_of_core_are_chosen_or_added_up() {
	machine hybrid
	count --cputype atom -e cycles,cs true
	same "$(cut -d';' -f3 -s counts | sed -E 's/:?u$//' | xargs)" 'cpu_atom/cycles/ cs'
	count --hybrid-merge -e cycles,page-faults -- sh -c "$ON_BOTH"
	near "$(counted cycles)" "$(counted page-faults)" 1
	refuses 2 'no kind of core' stat --cputype huge true
}

test_vendors_names_are_encoded() {
	machine
	perfsift version --build-options >built
	grep -q 'libpfm4: . on' built || skip 'needs a build with libpfm4'
	needs_x86
	export LIBPFM_FORCE_PMU=skl
	count -e br_misp_retired.all_branches:u,UOPS_ISSUED:ANY:c=1:u true
	has opened 'config=0x(51|53|11|)00?c5\b|config=0xc5\b'
	has opened 'config=0x1[0-9a-f]{2}010e\b'
	(($(counted br_misp_retired.all_branches) > 0))
	perfsift list -j 'mem_load_retired.l1_*' >out
	holds out 'any(.EventName == "mem_load_retired.l1_miss" and (.BriefDescription | length > 10) and (.Encoding | test("8d1$")))'
	refuses 2 'no event or PMU' stat -e br_misp_retired.none true
}

test_verbose_tells_each_fallback() {
	machine before-6.0
	exits 0 perfsift record -v -e cycles:uP true
	has err "fallback: 'cycles:uP' opens only without PERF_FORMAT_LOST"
}
