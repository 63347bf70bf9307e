/*
 * usage: selfie OWN_PATH >FILE
 * Writes a recording in pipe mode with one DWARF sample of itself, as an arm64 kernel would.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define REGISTERS 33
#define STACK_POINTER 31
#define APART __attribute__((noinline, used))
#define NO_TAIL_CALL __asm__ volatile("")

static void put(uint32_t type, const void *body, size_t size, const void *more, size_t more_size)
{
	const struct perf_event_header header = {type, PERF_RECORD_MISC_USER,
						 (uint16_t)(sizeof(header) + size + more_size)};

	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(body, size, 1, stdout);
	fwrite(more, more_size, 1, stdout);
}

static APART void leaf(const char *path)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = (UINT64_C(1) << REGISTERS) - 1};
	static struct {
		uint64_t ip, ids, callchain_count, abi, registers[REGISTERS], size;
		uint8_t stack[8192];
		uint64_t used;
	} sample = {.ids = 1, .abi = PERF_SAMPLE_REGS_ABI_64, .size = sizeof(sample.stack)};
	static char name[4096];
	const uint8_t *stack = NULL;

#ifdef __aarch64__
	__asm__ volatile("stp x29, x30, [%2]; mov %0, sp; adr %1, ."
			 : "=&r"(stack), "=&r"(sample.ip)
			 : "r"(&sample.registers[29])
			 : "memory");
	/* The arguments lie above all the frames. */
	sample.used = (uint64_t)((const uint8_t *)path - stack) % sizeof(sample.stack);
	memcpy(sample.stack, stack, sample.used);
#endif
	sample.registers[STACK_POINTER] = (uintptr_t)stack;
	sample.registers[STACK_POINTER + 1] = sample.ip;
	snprintf(name, sizeof(name), "%s", path);
	fwrite("PERFILE2\20\0\0\0\0\0\0", 16, 1, stdout);
	put(64, &attr, sizeof(attr), &(uint64_t){1}, 8);
	put(80, &(uint64_t){6}, 8, "\14\0\0\0aarch64\0\0\0\0", 16);
	put(PERF_RECORD_MMAP, (uint64_t[]){1, 0x400000, 0x100000, 0}, 32, name, sizeof(name));
	put(PERF_RECORD_SAMPLE, &sample, sizeof(sample), "", 0);
}

static APART void middle(const char *path)
{
	leaf(path);
	NO_TAIL_CALL;
}

static APART void outer(const char *path)
{
	middle(path);
	NO_TAIL_CALL;
}

int main(int argc, char **argv)
{
	outer(argv[argc - 1]);
	return 0;
}
