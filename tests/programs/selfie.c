/*
 * usage: selfie dump|chain OWN_PATH >FILE
 * Writes a recording in pipe mode with one sample of itself, as an arm64 kernel would. Return
 * addresses are left signed.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define REGISTERS 33
#define FRAME_POINTER 29
#define LINK 30
#define STACK_POINTER 31
#define PC 32
#define STACK_WORDS 1024
#define APART __attribute__((noinline, used))
#define NO_TAIL_CALL __asm__ volatile("")

struct moment {
	const uint64_t *top; /* of all the frames */
	uint64_t registers[REGISTERS];
	uint64_t stack[STACK_WORDS], words;
};

static void put(uint32_t type, const void *body, size_t size, const void *more, size_t more_size)
{
	const struct perf_event_header header = {type, PERF_RECORD_MISC_USER,
						 (uint16_t)(sizeof(header) + size + more_size)};

	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(body, size, 1, stdout);
	fwrite(more, more_size, 1, stdout);
}

/* It calls nothing. */
static APART void leaf(struct moment *moment)
{
	const volatile uint64_t *stack = moment->top;

#ifdef __aarch64__
	__asm__ volatile("stp x29, x30, [%2]; mov %0, sp; adr %1, ."
			 : "=&r"(stack), "=&r"(moment->registers[PC])
			 : "r"(&moment->registers[FRAME_POINTER])
			 : "memory");
#endif
	moment->registers[STACK_POINTER] = (uintptr_t)stack;
	while (stack < moment->top && moment->words < STACK_WORDS)
		moment->stack[moment->words++] = *stack++;
}

static APART void middle(struct moment *moment)
{
	leaf(moment);
	NO_TAIL_CALL;
}

static APART void outer(struct moment *moment)
{
	middle(moment);
	NO_TAIL_CALL;
}

static uint64_t *add_chain(uint64_t *start, const struct moment *moment)
{
	const uint64_t bottom = moment->registers[STACK_POINTER];
	uint64_t *next = start + 1;

	*next++ = PERF_CONTEXT_USER;
	*next++ = moment->registers[PC];
	for (uint64_t at = (moment->registers[FRAME_POINTER] - bottom) / 8; at + 1 < moment->words;
	     at = (moment->stack[at] - bottom) / 8)
		*next++ = moment->stack[at + 1];
	*start = (uint64_t)(next - start - 1);
	*next++ = PERF_SAMPLE_REGS_ABI_64;
	*next++ = moment->registers[LINK];
	return next;
}

static uint64_t *add_dump(uint64_t *next, const struct moment *moment)
{
	*next++ = 0;
	*next++ = PERF_SAMPLE_REGS_ABI_64;
	next = mempcpy(next, moment->registers, sizeof(moment->registers));
	*next++ = sizeof(moment->stack);
	next = mempcpy(next, moment->stack, sizeof(moment->stack));
	*next++ = moment->words * 8;
	return next;
}

int main(int argc, char **argv)
{
	static struct moment moment;
	static uint64_t sample[2 * STACK_WORDS];
	static char name[4096];
	const int dumps = argc == 3 && !strcmp(argv[1], "dump");
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | (dumps ? PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = dumps ? (UINT64_C(1) << REGISTERS) - 1 : UINT64_C(1) << LINK};

	moment.top = (const uint64_t *)argv;
	outer(&moment);
	sample[0] = moment.registers[PC];
	sample[1] = 1;

	const uint64_t *end =
		dumps ? add_dump(sample + 2, &moment) : add_chain(sample + 2, &moment);

	snprintf(name, sizeof(name), "%s", argv[argc - 1]);
	fwrite("PERFILE2\20\0\0\0\0\0\0", 16, 1, stdout);
	put(64, &attr, sizeof(attr), &(uint64_t){1}, 8);
	put(80, &(uint64_t){6}, 8, "\14\0\0\0aarch64\0\0\0\0", 16);
	put(PERF_RECORD_MMAP, (uint64_t[]){1, 0x400000, 0x100000, 0}, 32, name, sizeof(name));
	put(PERF_RECORD_SAMPLE, sample, (size_t)(end - sample) * 8, "", 0);
	return 0;
}
