#include "replay/wall_clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

struct wall_text wall_text(uint64_t wall_ns, int decimals)
{
	const time_t seconds = (time_t)(wall_ns / NS_PER_S);
	struct wall_text text = {};
	struct tm local;

	if (!localtime_r(&seconds, &local))
		return text;
	strftime(text.date, sizeof(text.date), "%F", &local);

	const size_t length = strftime(text.time, sizeof(text.time), "%T", &local);

	snprintf(text.time + length, sizeof(text.time) - length, ".%09" PRIu64,
		 (uint64_t)(wall_ns % NS_PER_S));
	text.time[length + (size_t)(decimals ? 1 + decimals : 0)] = '\0';
	return text;
}
