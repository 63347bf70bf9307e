/*
 * usage: hash ALGORITHM MILLISECONDS
 * Has the kernel hash for that much CPU time.
 */
#include <linux/if_alg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sockaddr_alg address = {.salg_family = AF_ALG, .salg_type = "hash"};
	const int algorithm = socket(AF_ALG, SOCK_SEQPACKET, 0);
	char data[65536] = "";

	if (argc != 3)
		return 2;
	snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s", argv[1]);
	if (bind(algorithm, (struct sockaddr *)&address, sizeof(address)) < 0)
		return 1;

	const int hash = accept(algorithm, NULL, NULL);
	const clock_t end = clock() + strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		if (write(hash, data, sizeof(data)) < 0)
			return 1;
	return 0;
}
