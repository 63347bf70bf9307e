/* usage: spin MILLIONS. Runs that many million instructions in spin(), and under 1% more. */
#include <stdlib.h>

static __attribute__((noinline)) void spin(long thousands)
{
	while (thousands--)
		__asm__ volatile(".rept 1000\n nop\n .endr");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	spin(strtol(argv[1], NULL, 10) * 1000);
	return 0;
}
