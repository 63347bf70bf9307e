/*
 * usage: noise BITS
 * Takes 100 page faults where the faults workload has them. At each, its stack is full of fresh
 * bytes with that many random bits, so a dump of it hardly compresses.
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FAULTS 100

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	const size_t page_bytes = (size_t)getpagesize();
	const unsigned long bits = strtoul(argv[1], NULL, 10);
	volatile char *pages = mmap((void *)0x200000000000, FAULTS * page_bytes,
				    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	volatile uint8_t stack[1 << 16];
	uint64_t state = 1;

	for (size_t page = 0; page < FAULTS; page++) {
		for (size_t i = 0; i < sizeof(stack); i++) {
			state = state * 6364136223846793005 + 1442695040888963407;
			stack[i] = (uint8_t)(state >> (64 - bits));
		}
		pages[page * page_bytes] = (char)stack[page];
	}
	return 0;
}
