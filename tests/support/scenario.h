/* A scenario is a shell function that uses perfsift as a person would. */
#pragma once

#include <criterion/criterion.h>

void run_scenario(const char *file, const char *name);

#define SCENARIO(suite, name, file)                                                                \
	Test(suite, name)                                                                          \
	{                                                                                          \
		run_scenario(file, #name);                                                         \
	}
