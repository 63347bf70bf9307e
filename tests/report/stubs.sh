# shellcheck shell=bash
# Stacks through code that no compiler wrote.

# With pages of its own, the PLT faults at its first use.
test_dwarf_finds_the_caller_of_a_stub_that_has_no_cfi() {
	needs_events
	needs cc ld.lld
	echo 'int getpid(void); __attribute__((noinline)) int caller(void) { return !getpid(); }
		int main(void) { return 2 * caller(); }' >stub.c
	cc -O2 -fomit-frame-pointer -no-pie -fuse-ld=lld -Wl,--section-start=.plt=0x800000 -o stub stub.c
	perfsift record -q -e page-faults:u -c 1 --call-graph dwarf -- ./stub
	perfsift report --folded >folded
	has folded '^stub;_start;.*main;caller;getpid@plt '
}
