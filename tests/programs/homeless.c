/*
 * Runs code that is no plain file at its path, for as long as `spin` takes. With WAIT in the
 * environment, it makes the file "ready" once the code is in place, and runs until it is killed.
 *
 *     memfd LIBRARY                 loads a copy from memory
 *     unlinked LIBRARY              loads it and deletes it
 *     part FILE OFFSET SIZE ENTRY   maps that part of a file, and calls ENTRY bytes into it
 *     moved [LIBRARY]               moves its code, or our own, to anonymous memory
 *     reused LIBRARY                unloads it, and has a copy of its code where it was
 *     overwritten                   has other code where our own was
 *     jit                           has code in a memfd that is no ELF file
 *
 * Built with -DSPIN=NAME as a library, it has only that function, as `spin` points to.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define CPU_NS 250000000

typedef void code(void);

#ifndef SPIN
#define SPIN own_spin
#define IS_PROGRAM
#endif

__attribute__((section("hot"), aligned(PAGE), noinline)) void SPIN(void)
{
	for (volatile long i = 0; i < 1000000; i++)
		continue;
}

/* So that the page is its alone, whichever of the two comes first. */
__attribute__((section("hot"), aligned(PAGE), used)) static void next_page(void)
{
}

__attribute__((visibility("default"))) code *const spin = SPIN;

#ifdef IS_PROGRAM
static void *must(void *pointer)
{
	if (!pointer || pointer == MAP_FAILED)
		abort();
	return pointer;
}

static code *spin_of(void *library)
{
	return *(code **)must(dlsym(must(library), "spin"));
}

static code *from_memory(const char *path)
{
	const int file = open(path, O_RDONLY), copy = memfd_create("plug", 0);
	char name[32];

	while (sendfile(copy, file, NULL, 1 << 20) > 0)
		continue;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", copy);
	return spin_of(dlopen(name, RTLD_NOW));
}

static code *unlinked(const char *path)
{
	code *function = spin_of(dlopen(path, RTLD_NOW));

	if (unlink(path) < 0)
		abort();
	return function;
}

static code *from_part(char **words)
{
	char *start = must(mmap(NULL, strtoul(words[2], NULL, 0), PROT_READ | PROT_EXEC,
				MAP_PRIVATE, open(words[0], O_RDONLY), strtol(words[1], NULL, 0)));

	return (code *)(start + strtoul(words[3], NULL, 0));
}

/* The function has no address in it, so it runs anywhere. */
static code *put_anonymous(code *at, const char *page, size_t shift)
{
	char *memory = must(mmap(at, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	if (shift)
		memset(memory, 0x90, PAGE);
	memcpy(memory + shift, page, PAGE - shift);
	for (size_t i = PAGE / 2; shift && i < PAGE; i++)
		memory[i] = (char)i;
	mprotect(memory, PAGE, PROT_READ | PROT_EXEC);
	return at;
}

static code *prepare(const char *mode, char **words)
{
	static char page[PAGE];

	if (!strcmp(mode, "memfd"))
		return from_memory(*words);
	if (!strcmp(mode, "unlinked"))
		return unlinked(*words);
	if (!strcmp(mode, "part"))
		return from_part(words);

	void *library = *words ? dlopen(*words, RTLD_NOW) : NULL;
	code *function = *words ? spin_of(library) : spin;

	memcpy(page, function, PAGE);
	if (!strcmp(mode, "jit")) {
		const int memory = memfd_create("jit", 0);

		if (write(memory, page, PAGE) != PAGE)
			abort();
		return must(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, memory, 0));
	}
	if (!strcmp(mode, "reused"))
		dlclose(must(library));
	return put_anonymous(function, page, strcmp(mode, "overwritten") ? 0 : 1);
}

int main(int argc, char **argv)
{
	code *function = argc > 1 ? prepare(argv[1], argv + 2) : spin;
	const int waits = getenv("WAIT") != NULL;
	struct timespec used = {};

	if (waits)
		close(creat("ready", 0644));
	while (waits || (!used.tv_sec && used.tv_nsec < CPU_NS)) {
		function();
		clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	}
	return 0;
}
#endif
