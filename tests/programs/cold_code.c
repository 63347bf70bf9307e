/*
 * Calls clock_gettime with the pages of its PLT stub, of libc's function and of the vDSO unmapped.
 * So a page fault is sampled at the first instruction of each, where a timer might never land.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* The linker puts this and then the PLT before all other code. */
void _init(void); /* NOLINT(bugprone-reserved-identifier) */

/* On a page of its own, or a return to it would bring the PLT back. */
__attribute__((aligned(1 << 16))) int main(void)
{
	const uintptr_t in_libc = (uintptr_t)dlsym(RTLD_DEFAULT, "clock_gettime");
	const uintptr_t page_bytes = (uintptr_t)getpagesize();
	const uintptr_t plt = (uintptr_t)_init & -page_bytes;
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOLOAD | RTLD_LAZY);
	const uintptr_t in_vdso = (uintptr_t)(dlsym(vdso, "__vdso_clock_gettime")
						      ?: dlsym(vdso, "__kernel_clock_gettime"));
	struct timespec now;

	madvise((void *)(in_vdso & -page_bytes), 1, MADV_DONTNEED);
	madvise((void *)(in_libc & -page_bytes), 1, MADV_DONTNEED);
	madvise((void *)plt, (uintptr_t)main - plt, MADV_DONTNEED);
	return clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}
