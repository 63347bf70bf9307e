# shellcheck shell=bash
# Most of these place their samples by script, so that they know where each must be shown.

needs_disassembler() {
	needs_x86
	needs cc objdump readelf nm
	if grep -aq 'built without Zydis' "$PERFSIFT"; then skip 'needs a build with Zydis'; fi
}

# write_recording: from the script on stdin, as perf.data.
write_recording() {
	local folder=$SOURCE/tests/programs/scripted
	[ -x scripted ] || OUTPUT=scripted build scripted/main "$folder"/{script,records,container}.c -O0 -g0
	cat >script
	./scripted script >perf.data
}

# mapping FILE: the lines that start a script, after which BASE+ADDRESS is in the file's code.
mapping() {
	local offset address size
	read -r _ offset address _ size _ < <(readelf -lW "$1" | grep 'LOAD.* R E')
	echo "event name=${EVENT:-cycles} fields=IP+TID+TIME+PERIOD as=first"
	echo 'let BASE=0x10000000'
	echo 'set pid=100 period=1000'
	echo 'comm name=app'
	echo "mmap2 start=BASE+$address length=$size offset=$offset path=$(realpath "$1")"
}

# sample_at FILE ADDRESS...
sample_at() {
	{ mapping "$1" && printf 'sample ip=BASE+0x%s\n' "${@:2}"; } | write_recording
}

address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "", $1); print $1 }'
}

# addresses_in FILE FUNCTION: of its instructions.
addresses_in() {
	objdump -d --no-show-raw-insn "--disassemble=$2" "$1" | awk -F '[ :]+' '/^ +[0-9a-f]+:/ { print $2 }'
}

# sample_all_of FILE FUNCTION: once at each instruction.
sample_all_of() {
	local addresses
	mapfile -t addresses < <(addresses_in "$1" "$2")
	sample_at "$1" "${addresses[@]}"
}

# A script has no fingerprints, so the files are vouched for.
annotate() {
	perfsift annotate --symfs / "$@"
}

# agrees_with OBJDUMP FILE LEAST_INSTRUCTIONS: leaves "ADDRESS MNEMONIC OPERANDS" in ours and theirs.
agrees_with() {
	local start size
	read -r start size < <(readelf -SW "$2" | sed 's/.*\] //' | awk '$1 == ".text" { print $3, $5 }')
	{
		mapping "$2"
		printf '%s\n' "let at=0x$start" "repeat times=$((0x$size / 64))" 'sample ip=BASE+at' 'let at=at+64' end
	} | write_recording
	annotate -q --no-source | awk '$2 == ":" && !/inside the instruction/ { sub(/^[^:]*: */, ""); sub(/: [-|,`+>^ ]*(v  )?/, " "); print }' >ours
	"$1" -dz -j .text --no-show-raw-insn "$2" | grep '^ ' | tr ':\t' '  ' >theirs
	lacks ours '\(bad\)|\.inst|no code'
	# Within a function, each instruction must follow the one that it follows in objdump.
	awk -v least="$3" 'function target(i) { for (i = 3; i <= NF; i++) if ($i ~ /^</) return $(i - 1) }
		NR == FNR { number[$1] = NR; mnemonic[$1] = $2; goes[$1] = target(); total++; next }
		!($1 in number) { print "objdump has no", $0; exit 1 }
		goes[$1] && !index($0 " ", " " goes[$1] " ") { print "objdump goes to", goes[$1], "from", $0; exit 1 }
		{ ours++; alike += $2 == mnemonic[$1]; seen[number[$1]] }
		END { for (n in seen) breaks += !((n + 1) in seen)
			printf "%d of %d instructions, %d breaks, %d mnemonics alike\n", ours, total, breaks, alike
			exit ours < least || ours < 0.9 * total || breaks > ours / 50 || alike < 0.97 * ours }' theirs ours >out ||
		fail "$(cat out)"
	cat out
}

test_x86_64_agrees_with_objdump_across_the_c_library() {
	needs_disassembler
	agrees_with objdump "$(cc -print-file-name=libc.so.6)" 100000
	has ours 'vmovdqu64 .*%zmm'
	has ours 'vpcmp.*\{%k[1-7]\}'
}

test_arm64_agrees_with_objdump_across_the_c_library() {
	needs cc aarch64-linux-gnu-gcc aarch64-linux-gnu-objdump llvm-objdump
	agrees_with aarch64-linux-gnu-objdump "$(aarch64-linux-gnu-gcc -print-file-name=libc.so.6)" 100000
	has ours 'ld1b .*z[0-9]+\.b'
	has ours 'bl +[0-9a-f]+ <malloc@plt>'
}

test_each_file_is_decoded_for_its_own_machine() {
	needs_disassembler
	printf '%s\n' .globl\ _start _start: 'inc %eax' 'push %ebp' ret '.size _start, 3' >old.s
	as --32 old.s -o old.o && ld -m elf_i386 old.o -o old
	sample_at old "$(address_of old _start)"
	annotate --json >out
	holds out '[.functions[0].instructions[].text] == ["inc    %eax", "push   %ebp", "ret"]'
	annotate -M intel --asm-raw >out
	has out ' 55 +push +ebp$'
	printf '\363' | dd of=old bs=1 seek=18 conv=notrunc status=none # RISC-V
	exits 1 annotate --json
	has err 'another machine'
	holds out '.functions[0].instructions | length == 1 and .[0].text == null and .[0].samples == 1'
}

# A build without Zydis runs this too.
test_without_the_disassembler_the_lines_remain_and_the_lack_is_named() {
	needs_x86
	needs cc objdump readelf
	build inlined
	sample_all_of inlined outer
	for version in 0 1 2; do cc -shared -x c /dev/null -o libZydis.so.4.$version; done
	LD_LIBRARY_PATH=$PWD exits 1 annotate outer
	has err "can't disassemble outer in inlined: .*Zydis.*[Ii]nstall"
	has out 'the rare line'
	LD_LIBRARY_PATH=$PWD exits 0 perfsift script --symfs / -F ip,insn
	has err 'instructions of [0-9]+ samples in .*inlined are unknown: .*Zydis'
}

test_lines_and_inlines_are_those_of_addr2line() {
	needs_disassembler
	needs clang llvm-addr2line llvm-objdump
	local compiler
	for compiler in 'cc -no-pie' 'cc -gdwarf-4 -gz' 'cc -gdwarf-3 -flto' 'cc -gsplit-dwarf' 'cc -m32' \
		'cc -gdwarf64 -gno-as-loc-support' 'clang -gdwarf-5 -gdwarf64' 'clang -gdwarf-4 -ffunction-sections -Wl,--gc-sections'; do
		$compiler -g -O2 -o app "$SOURCE/tests/programs/inlined.c"
		sample_all_of app outer
		annotate --json outer >out
		jq -r '.functions[0].instructions[] | .srcline // "none", .inlined[]?.srcline' out >ours
		addresses_in app outer | sed 's/^/0x/' | llvm-addr2line -ie app | sed 's,.*/,,; s/ (disc.*//; s/.*:0$/none/' >theirs
		same_files ours theirs
		holds out '.functions[0] | all(.instructions[]; .samples == 1) and any(.instructions[]; .inlined[0].sym == "inner")'
	done
	annotate outer >out
	has out '\[inner, inlined at inlined.c:15 in middle, at inlined.c:23 in outer\]'
	has out 'inlined.c:9 +sink = value / \(sink \| 1\); /\* the rare line'
	annotate --no-inline outer >out
	lacks out 'inlined at'
	annotate --no-source -l outer >out
	lacks out 'rare line'
	has out 'div .* // inlined.c:9$'
}

test_the_hottest_lines_come_first_and_events_stand_side_by_side() {
	needs_disassembler
	build inlined -O0
	local division first
	division=$(objdump -d --disassemble=outer inlined | awk -F '[ :]+' '/\tdiv/ && !seen++ { print $2 }')
	first=$(address_of inlined outer)
	{
		EVENT=cpu_core/cycles/ mapping inlined
		echo 'event name=cpu_atom/cycles/ fields=IP+TID+TIME+PERIOD as=second'
		printf 'sample event=%s ip=BASE+0x%s period=%s\n' first "$first" 100 first "$first" 100 first "$division" 600 \
			second "$division" 50 first "$(address_of inlined main)" 200
	} | write_recording
	annotate outer >out
	same "$(grep -A2 '^Hottest lines' out | awk 'NR > 1 { print $1, $2, $3 }' | paste -sd,)" '75.00 100.00 inlined.c:9,25.00 0.00 inlined.c:21'
	has out "^ +75.00 +100.00 : +$division: .*div"
	annotate -s outer -n >out
	has out "^ +2 +0 : +$first: "
	annotate outer --show-total-period >out
	has out "^ +600 +50 : +$division: "
	annotate --percent-type global-hits outer >out
	has out "^ +50.00 +0.00 : +$first: "
	annotate --json >out
	holds out '[.functions[] | .sym, .dso, .samples] == ["outer", "inlined", 4, "main", "inlined", 1]'
	annotate --json --percent-limit 21 --objdump /nowhere >out
	holds out '[.functions[].sym] == ["outer"]'
	exits 1 annotate main --percent-limit 21
	has err 'Lower --percent-limit'
	exits 1 annotate otuer
	has err "Did you mean 'outer'"
	exits 1 annotate -d libc.so.6
	exits 2 annotate outer main
	truncate -s $(($(perfsift script -D | awk '/RECORD_SAMPLE/ { for (i = 1; i < NF; i++) if ($i ~ /^0x/) { at = $i; break } } END { print at }') + 8)) perf.data
	exits 3 annotate --json
	holds out '.complete == false and [.functions[].samples] == [4]'
}

test_no_sample_vanishes_in_awkward_code() {
	needs_disassembler
	cc -nostdlib -static -o tangled "$SOURCE/tests/programs/tangled.s"
	local inside
	inside=$(printf %x $((0x$(address_of tangled skips_prefix) + 3)))
	sample_at tangled "$inside" "$inside" "$(address_of tangled parted)" "$(address_of tangled parted.cold)" "$(address_of tangled braid)"
	annotate --json skips_prefix >out
	holds out '.functions[0] | [.instructions[] | .text[:6], .samples] == ["je    ", 0, "lock i", 0, "incl  ", 2, "(bad)", 0, "ret", 0]'
	holds out ".functions[0] | .instructions[2] as \$row | \$row.inside and \$row.address == \"$inside\" and (.notes[0] | test(\"inside\"))"
	annotate --json parted >out
	holds out '[.functions[].sym] == ["parted", "parted.cold"] and .functions[0].instructions[0].target_sym == "parted.cold"'
	annotate braid | sed -nE 's/^ *[0-9.]+ : +[0-9a-f]+: (.{8}).*/\1/p' >ours
	printf '%s\n' '     ,-v' '    ,|-v' '   ,||-v' '  ,|||-v' ' ,||||-v' ',|||||-v' '|||||| v' '|||||| v' '|||||`> ' '||||`-> ' \
		'|||`--> ' '||`---> ' '|`----> ' '`-----> ' '      > ' '      > ' '       ^' >theirs
	same_files ours theirs
}

test_calls_are_named_and_namesakes_stay_apart() {
	needs_disassembler
	local flags
	echo 'int puts(const char *); static int twin(void) { return puts("a") + 1; } int other(void) { return twin(); }' >a.c
	echo 'int other(void); static int twin(void) { return other() + 2; } int main(void) { return twin(); }' >b.c
	for flags in -fplt -fno-plt; do
		cc -g "$flags" a.c b.c -o app
		# shellcheck disable=SC2046
		sample_at app $(address_of app twin)
		annotate --json twin >out
		holds out '[.functions[].instructions[].target_sym // empty | rtrimstr("@plt")] == ["puts", "other"]'
		holds out '[.functions[] | .samples, .lines[0].srcline] == [1, "a.c:1", 1, "b.c:1"]'
	done
}

test_a_stripped_function_is_bounded_by_its_unwind_entry() {
	needs_disassembler
	build inlined -O2
	addresses_in inlined outer >theirs
	strip -o stripped inlined
	sample_at stripped "$(sed -n 2p theirs)" "$(sed -n 5p theirs)"
	annotate --json "0x$(head -n 1 theirs)" >out 2>err
	holds out '.functions | length == 1 and .[0].sym == null and .[0].samples == 2'
	jq -r '.functions[0].instructions[].address' out >ours
	same_files ours theirs
	objcopy --only-keep-debug inlined app.debug
	objcopy --add-gnu-debuglink=app.debug stripped
	annotate outer >out
	has out 'the rare line'
}

# source_is STATE [OPTION...]
source_is() {
	annotate --json outer "${@:2}" >out
	holds out ".functions[0].sources | map(.state) == [\"$1\"]"
	annotate outer "${@:2}" >out
}

test_a_source_that_changed_is_marked() {
	needs_disassembler
	needs clang
	cp "$SOURCE/tests/programs/inlined.c" app.c
	clang -gdwarf-5 -O1 app.c -o app
	sample_all_of app outer
	touch -d tomorrow app.c
	source_is proven
	lacks out ' ! |Note'
	sed -i 's/rare/RARE/' app.c && touch -d yesterday app.c
	source_is changed
	has out 'app.c has changed since the build'
	has out 'app.c:9 ! sink'
	cc -g -O1 app.c -o app
	sample_all_of app outer
	source_is presumed
	touch -d tomorrow app.c
	source_is newer
	has out 'app.c:9 ! sink'
	mkdir elsewhere && cp -p app.c elsewhere && touch -d yesterday elsewhere/app.c
	sed -i '12,$d' app.c && touch -d yesterday app.c
	source_is changed
	rm app.c && mkfifo app.c
	source_is missing
	has out "can't read .*app.c.*--prefix"
	source_is presumed --prefix elsewhere --prefix-strip 99
	has out 'the RARE line'
	mkdir -p "root$PWD" && mv elsewhere/app.c "root$PWD"
	source_is presumed --prefix root
}

test_names_and_source_stay_text() {
	needs_disassembler
	printf '\357\273\277int main(void) { /* \033[2J \377 */\r\n\treturn\t0;\r\n}' >$'a\033[1m.c'
	cc -g ./a*.c -o app
	objcopy --redefine-sym main=$'ma\033]0;in' app
	sample_all_of app $'ma\033]0;in'
	annotate -l -P >out 2>err
	annotate --json >json
	perfsift script --symfs / -F ip,sym,disasm >>out
	cat json err >>out
	lacks out $'[\033\r\377]|\357\273\277'
	has out '^ma\\x1b\]0;in at'
	has out 'a\\x1b\[1m.c:1 +int main\(void\) \{ /\* \\x1b\[2J \\xff \*/$'
	has out '\.c:2 +return  0;$'
	holds json '.functions[0].sym == "ma\u001b]0;in"'
}

test_only_the_recorded_build_is_disassembled() {
	needs_disassembler
	build inlined -O2
	addresses_in inlined outer >theirs
	profile --save-objects -- ./inlined
	build inlined -O0
	perfsift annotate --json outer >out
	jq -r '.functions[0].instructions[].address' out >ours
	same_files ours theirs
	perfsift report --json --sort sym -S outer >report.json
	same "$(jq '.functions[0] | [.instructions[].samples] | add' out)" "$(jq '.events[0].entries[0].samples' report.json)"
	rm -rf perf.data.* .cache .debug
	refuses 1 "no (sample|function)" annotate outer
	has err 'have no name in .*inlined'
}

test_the_output_is_the_same_for_any_number_of_jobs() {
	needs_disassembler
	local library
	library=$(cc -print-file-name=libc.so.6)
	{ mapping "$library" && printf '%s\n' 'repeat times=20000' 'sample ip=BASE+0x80000..0x98000 period=1..9' end; } | write_recording
	for jobs in 1 5; do
		annotate --json --jobs $jobs >"out$jobs" 2>&1
		perfsift script --symfs / -F ip,insn,disasm --jobs $jobs >>"out$jobs" 2>&1
	done
	same_files out1 out5
}

test_samples_and_bytes_are_those_of_the_peer() {
	needs_disassembler
	needs_peer
	needs_events
	build inlined -O2
	"$PERF" record -q -e cpu-clock:u -- ./inlined
	for reader in perfsift "$PERF"; do
		"$reader" annotate --stdio -n outer | awk '$2 == ":" && $3 ~ /:$/ { print $1, $3 }' >"${reader##*/}.txt"
		"$reader" script -F ip,insn,insnlen >>"${reader##*/}.txt"
	done
	same_files perfsift.txt "${PERF##*/}.txt"
}

test_script_prints_each_samples_instruction() {
	needs_disassembler
	cc -nostdlib -static -o tangled "$SOURCE/tests/programs/tangled.s"
	sample_at tangled "$(address_of tangled parted)" "$(address_of tangled parted.cold)" fff0000
	perfsift script --symfs / -F insnlen,insn,disasm >out 2>err
	printf ' ilen: %b\n' "2 insn: 75 01\t\tjne    $(address_of tangled parted.cold) <parted.cold>" '2 insn: 0f 0b\t\tud2' 0 >wanted
	same_files out wanted
	perfsift script --symfs / --json -F +insn,+disasm >out 2>err
	holds out '.[1].insn == "0f 0b" and .[1].disasm == "ud2" and (.[2] | has("insn") and .insn == null)'
}

test_the_vdso_and_a_plt_stub_are_listed() {
	needs_disassembler
	needs_events
	build cold_code
	perfsift record -q -e page-faults:u -c 1 -- ./cold_code
	perfsift annotate --json -d '[vdso],cold_code' >out
	holds out 'any(.functions[]; .dso == "[vdso]" and .instructions[0].samples > 0 and all(.instructions[]; .text and .text != "(bad)"))'
	holds out 'any(.functions[]; .sym == "clock_gettime@plt" and any(.instructions[]; .target_sym == "clock_gettime"))'
}

test_jit_code_that_was_replaced_keeps_its_own_samples() {
	needs_disassembler
	build jit
	profile -- ./jit dump name=loop run rewrite name=loop fork run
	perfsift annotate --json loop >out
	holds out '[.functions[].instructions[1].text] | sort == ["dec    %ecx", "inc    %ecx"]'
	profile -- ./jit dump name=loop run rewrite name=loop run
	perfsift annotate --json loop >out
	holds out '[.functions[].instructions[1].text] | sort == ["dec    %ecx", "inc    %ecx"]'
	holds out 'all(.functions[]; .instructions[2].target == "200000000005" and (.notes | join("") | test("other code") | not))'
	perfsift script -S loop -F disasm | grep -oE 'dec|inc|jne' | uniq | paste -sd' ' >out
	lacks out 'inc.*dec'
	profile -k realtime -- ./jit dump name=loop run rewrite name=loop run
	perfsift annotate loop >out
	has out 'other code has been at these addresses'
	profile -- ./jit map name=loop run
	exits 1 perfsift annotate loop
	rm "/tmp/perf-$(tail -n 1 pids).map"
	has err 'no code.*jitdump'
	has out ' 20000000000[57]: .*\(no code\)'
}

test_jit_code_has_the_lines_of_its_jitdump() {
	needs_disassembler
	build jit
	seq 101 110 >source
	profile -- ./jit dump lines=source name=loop run
	perfsift annotate --json loop >out
	holds out '.functions[0] | [.instructions[].srcline] == ["source:7", "source:8", "source:8", "source:8"] and .lines[0].text == "108"'
	holds out '.functions[0].path | endswith(".dump")'
	profile -- ./jit dump lines=$'\x98\x01' name=loop run
	perfsift annotate --json loop >out
	holds out '.functions[0] | .lines == [] and any(.notes[]; test("garbled"))'
}

test_the_samples_of_node_are_on_its_instructions() {
	needs_disassembler
	needs node
	profile -- node --perf-prof -e 'function hot(n) { return n < 2 ? n : hot(n - 1) + hot(n - 2) } hot(36)'
	perfsift annotate --json >out 2>err
	holds out 'first(.functions[] | select(.sym // "" | test(":.hot "))) | any(.instructions[]; .text == "push   %rbp") and all(.instructions[]; .inside | not)'
}

test_go_needs_no_dwarf() {
	needs_disassembler
	needs go
	printf '%s\n' 'package main' '//go:noinline' 'func spin(n int) (s int) {' 'for i := 0; i < n; i++ { s += i * i % 7 }' 'return }' \
		'func main() { spin(100000000) }' >spin.go
	GOCACHE=$PWD/cache CGO_ENABLED=0 go build -ldflags='-s -w' spin.go
	profile -- ./spin
	perfsift annotate --json main.spin >out
	holds out '.functions[0].lines[0] | .srcline == "spin.go:4" and (.text | test("for i"))'
}

test_another_kernel_is_read_from_its_image() {
	needs_disassembler
	local views=$SOURCE/tests/report/views id
	printf '%s\n' '.file 1 "read.c"' '.globl _text, sys_read' _text: ret '.balign 0x2000' sys_read: '.loc 1 7' 'push %rbx' 'call _text' \
		'.size sys_read, 6' >kernel.s
	as kernel.s -o kernel.o
	id=$(printf 'e5%.0s' {1..20})
	ld -Ttext=0xffffffff81000000 -e _text "--build-id=0x$id" kernel.o -o vmlinux
	ld -Ttext=0xffffffff81000000 -e _text --build-id kernel.o -o other
	{
		cat "$views/world.script"
		printf '%s\n' 'event name=cycles fields=USUAL' 'build_id pid=-1 build_id=kernel_id path=[kernel.kallsyms]' \
			'mmap pid=-1 tid=0 start=KERNEL length=0x5000 offset=KERNEL path=[kernel.kallsyms]_text' 'sample pid=100 period=1 ip=sys_read+1'
	} | write_recording
	exits 1 perfsift annotate --kallsyms "$views/kallsyms" sys_read
	has err 'another machine.*-k VMLINUX'
	has out 'ffffffff81002001: .*no code'
	refuses 1 'not the kernel that was recorded' annotate -k other
	perfsift annotate --json -k vmlinux >out
	holds out '.functions[0] | (.notes[0] | test("patches")) and (.instructions[1] | .samples == 1 and .target_sym == "_text" and .srcline == "read.c:7")'
	# The names are from a table of the recorded boot, and the image is found by its build id.
	sed 's/^ffffffff81/ffffffff82/' "$views/kallsyms" >moved
	mkdir -p .debug/.build-id/e5/"${id:2}" && cp vmlinux .debug/.build-id/e5/"${id:2}"/elf
	perfsift annotate --json --kallsyms moved >found
	same "$(jq -c '.functions[0].instructions[:2]' found | sed s/_stext/_text/g)" "$(jq -c '.functions[0].instructions' out)"
}

test_the_running_kernel_is_read_from_its_memory() {
	needs_disassembler
	needs_root
	needs unshare hostname
	head -c 4 /proc/kcore >/dev/null 2>&1 || skip 'needs a kernel with /proc/kcore'
	perfsift record -q -e cpu-clock:k -- dd if=/dev/urandom of=/dev/null bs=1M count=50 2>err
	perfsift annotate --json -d '[kernel.kallsyms]' --percent-limit 5 >out
	holds out '.functions | length > 0 and all(.notes[0] | test("as it is now"))'
	holds out 'all(.functions[].instructions[]; .text and .text != "(bad)" and (.inside | not))'
	exits 0 unshare -u sh -c 'hostname elsewhere && perfsift annotate --json --skip-missing'
	lacks out 'as it is now'
}

test_a_function_is_found_by_any_name_that_it_has() {
	needs_disassembler
	needs c++ strip
	local addresses symbol
	cat >app.cc <<-'EOF'
		volatile int sink;
		static inline __attribute__((always_inline)) void mix(int n) { sink = n * sink; }
		void work(int n) { mix(n); }
		void work(long n) { sink = n; }
		int main() {}
	EOF
	c++ -O1 -g -o app app.cc
	mapfile -t addresses < <(addresses_in app _Z4worki && addresses_in app _Z4workl)
	sample_at app "${addresses[@]}"
	exits 0 annotate work
	has out '^work\(int\) at'
	has out '^work\(long\) at'
	for symbol in 'work(int)' _Z4worki mix "0x${addresses[1]}"; do
		exits 0 annotate --json "$symbol"
		holds out '[.functions[].signature] == ["work(int)"]'
	done
	exits 0 annotate -P mix
	has out 'inlined at /.*/app.cc:3'
	exits 1 annotate -S main work
	has err 'the selection leaves them out'
	exits 2 annotate -s work -s main
	strip app
	sample_at app "${addresses[1]}"
	exits 0 annotate --json "0x${addresses[1]}"
	holds out "[.functions[].address] == [\"0x${addresses[0]}\"] or [.functions[].address] == [\"${addresses[0]}\"]"
}

test_events_of_one_name_have_columns_of_two() {
	needs_disassembler
	echo 'int main(void) { return 0; }' >app.c
	cc -o app app.c
	{
		echo 'event name=cycles fields=IP+TID+TIME+PERIOD as=second'
		mapping app
		printf "sample event=%s ip=BASE+0x$(address_of app main)\n" first second
	} | write_recording
	exits 0 annotate main
	has out 'for cycles #1, cycles #2 '
}
