#include "format/registers.h"

#include <stdio.h>

#include "base/text.h"

void register_name(char name[REGISTER_NAME_BYTES], const char *architecture, unsigned int number)
{
	static const char *const x86[] = {"AX", "BX",	 "CX", "DX", "SI", "DI", "BP", "SP",
					  "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS"};
	static const char *const arm64[] = {"lr", "sp", "pc"};

	if (starts_with(architecture, "x86") || ends_with(architecture, "86")) {
		if (number < ARRAY_SIZE(x86))
			snprintf(name, REGISTER_NAME_BYTES, "%s", x86[number]);
		else if (number < 32)
			snprintf(name, REGISTER_NAME_BYTES, "R%u", number - 8);
		else
			snprintf(name, REGISTER_NAME_BYTES, "XMM%u", (number - 32) / 2);
	} else if (equal(architecture, "aarch64") && number - 30 < ARRAY_SIZE(arm64)) {
		snprintf(name, REGISTER_NAME_BYTES, "%s", arm64[number - 30]);
	} else {
		snprintf(name, REGISTER_NAME_BYTES, "%c%u",
			 equal(architecture, "aarch64") ? 'x' : 'r', number);
	}
}
