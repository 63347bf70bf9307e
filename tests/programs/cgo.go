// usage: cgo [clobber]
// Spends its time in C. With an argument, that code has something else in its frame pointer.
package main

/*
#ifdef __x86_64__
#define CLOBBER __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp")
#else
#define CLOBBER __asm__ volatile("mov x29, 0" ::: "x29")
#endif
#define SPIN for (volatile int i = 0; i < 100000000; i++)

__attribute__((noinline)) void c_leaf(void) { SPIN; }
__attribute__((noinline)) void c_outer(void) { c_leaf(); __asm__ volatile(""); }
__attribute__((optimize("omit-frame-pointer"), noinline)) void c_clobber(void) { SPIN CLOBBER; }
*/
import "C"
import "os"

//go:noinline
func caller() {
	if len(os.Args) > 1 {
		C.c_clobber()
	} else {
		C.c_outer()
	}
}

func main() {
	caller()
}
