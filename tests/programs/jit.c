/*
 * usage: jit map|dump
 * Runs x86-64 code that it makes. The jitdump names it twice, as if it had been replaced.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* mov ecx, 0x10000000; 1: dec ecx; jnz 1b; ret */
static const uint8_t loop[] = {0xb9, 0, 0, 0, 0x10, 0xff, 0xc9, 0x75, 0xfc, 0xc3};

static void announce(FILE *dump, const uint8_t *code, const char name[8], uint64_t index)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	const struct {
		uint32_t kind, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, address, code_size, index;
	} load = {0,
		  sizeof(load) + 8 + sizeof(loop),
		  (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
		  (uint32_t)getpid(),
		  (uint32_t)getpid(),
		  (uintptr_t)code,
		  (uintptr_t)code,
		  sizeof(loop),
		  index};

	fwrite(&load, sizeof(load), 1, dump);
	fwrite(name, 8, 1, dump);
	fwrite(loop, sizeof(loop), 1, dump);
	fflush(dump);
}

int main(int argc, char **argv)
{
	const int dumps = argc > 1 && !strcmp(argv[1], "dump");
	const uint32_t header[10] = {0x4a695444, 1, sizeof(header), 62, 0, (uint32_t)getpid()};
	uint8_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(code, loop, sizeof(loop));
	snprintf(path, sizeof(path), dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());

	FILE *file = fopen(path, "w+");

	if (!file)
		return 1;
	if (dumps) {
		fwrite(header, sizeof(header), 1, file);
		announce(file, code, "first\0\0", 1);
		(void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
		((void (*)(void))code)();
		announce(file, code, "second\0", 2);
	} else {
		fprintf(file, "%p 10 made; at <run> time\n", (void *)code);
		fflush(file);
	}
	((void (*)(void))code)();
	return fclose(file);
}
