/* Builds a file into the binary. The path is relative to the source or the build folder. */
#pragma once

#include <stddef.h>

/* Defines `const char name[]`, followed by a NUL that embedded_size(name) doesn't count. */
#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n.globl " #name ", " #name "_end\n.balign 8\n" #name         \
		":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection");                  \
	extern const char name[] __attribute__((visibility("hidden")));                            \
	extern const char name##_end[] __attribute__((visibility("hidden")))

#define embedded_size(name) ((size_t)(name##_end - (name)))
