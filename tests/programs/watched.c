/* Writes 1234 times to a variable whose address is known when it is linked without PIE. */
volatile long watched;

int main(void)
{
	for (int i = 0; i < 1234; i++)
		watched = i;
	return 0;
}
